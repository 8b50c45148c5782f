// The launches of row operations, with no device.
#include <sinter/codegen/emitter.hpp>

#include "kernels.hpp"

namespace sinter::inline SINTER_ABI::detail::codegen {
namespace {

/// `operation` along the rows of [rows, length], with its first result stored.
ir::Kernel row_kernel(const ir::Operation& operation, Type type, Index rows, Index length, Index result_length) {
  ir::Kernel kernel = empty_kernel({rows, length}, axis_bit(1));
  kernel.result_length = result_length;
  ir::Value value{.operation = operation, .type = Type::i64, .axes = first_axes(2)};
  if (value.is<ir::Histogram>()) kernel.reduced = first_axes(2);
  std::vector<Type> inputs{value.is<ir::Nonzero>() ? Type::boolean : type};
  if (value.is<ir::Scatter>()) inputs = {Type::i64, type};
  if (value.is<ir::Suppress>()) inputs = {type, type, type, type, type, type, Type::i64};
  if (value.is<ir::Scatter>() || value.is<ir::Scan>()) value.type = type;
  for (const Type input : inputs) value.inputs.push_back(add_load(kernel, input, dense_address(kernel, first_axes(2))));
  ir::Address result{.reach = rows * result_length};
  result.at.strides[0] = contains(kernel.reduced, 0) ? 0 : result_length;
  result.at.strides[ir::result_axis] = 1;
  kernel.stores.push_back({add_value(kernel, std::move(value)), 0, result});
  return kernel;
}

std::size_t launches_of(const ir::Operation& operation, Index rows, Index length, Index result_length) {
  return default_schedule(row_kernel(operation, Type::f32, rows, length, result_length)).rows.launches.size();
}

Index local_bytes_of(const Routine& routine) {
  Index bytes = 0;
  for (const Instruction& instruction : remove_dead_code(routine.code).instructions) {
    if (const auto* const array = instruction.as<LocalArray>()) bytes = ceil_div(bytes, 128) * 128 + array->bytes;
  }
  return bytes;
}

constexpr ir::Sort ascending_sort{1, Order::ascending};

TEST_CASE("row operations are launched as the scheduler's worked examples say", "[codegen]") {
  CHECK(launches_of(ascending_sort, 4096, 1024, 1024) == 1);
  CHECK(launches_of(ascending_sort, 1000000, 8, 8) == 1);
  CHECK(launches_of(ascending_sort, 1, 1 << 22, 1 << 22) == 12);
  CHECK(launches_of(ascending_sort, 1, 50257, 40) == 2);
  CHECK(launches_of(ir::Scan{1}, 1, 1 << 24, 1 << 24) == 2);
  CHECK(launches_of(ir::Scan{1}, 1000000, 8, 8) == 1);
}

TEST_CASE("row operations stay within a device's limits, with scratch memory in proportion", "[codegen]") {
  const DeviceLimits device = GENERATE(from_range(device_kinds));
  const Type type = GENERATE(Type::f32, Type::f64);
  const Index length = GENERATE(Index{1}, Index{5000}, ir::longest_ordered_row);
  const std::array<ir::Operation, 6> operations = {
      ascending_sort, ir::Scan{1}, ir::Nonzero{1}, ir::Scatter{1, Combine::add}, ir::Histogram{2, {}}, ir::Suppress{1}};
  for (const ir::Operation& operation : operations) {
    CAPTURE(ir::name_of(operation), device.max_group, device.local_bytes, type, length);
    const ir::Kernel kernel = row_kernel(operation, type, 2, length, length);
    const ScheduledKernel scheduled(kernel, default_schedule(kernel, device));
    CHECK(scheduled.schedule.group_size <= device.max_group);
    CHECK(scheduled.scratch_bytes() <= 2048 + 72 * element_total(kernel));
    CHECK((scheduled.schedule.wide_indices || scheduled.scratch_bytes() < Index{1} << 32));
    for (int program = 0; program < scheduled.program_count(); ++program)
      CHECK(local_bytes_of(emit_routine(Outline(scheduled), program)) <= device.local_bytes);
  }
}

}  // namespace
}  // namespace sinter::inline SINTER_ABI::detail::codegen
