// The scheduler, with no device.
#include <sinter/codegen/registers.hpp>

#include "kernels.hpp"

namespace sinter::inline SINTER_ABI::detail::codegen {
namespace {

TEST_CASE("every schedule covers its domain within the limits of the device", "[codegen]") {
  for_each_scheduled(20000, [](const ScheduledKernel& scheduled, const DeviceLimits& device) {
    const Schedule& schedule = scheduled.schedule;
    const Split& along = schedule.along;
    const Split& across = schedule.across;
    const Index elements = element_total(scheduled.kernel);
    REQUIRE((along.axes ^ across.axes) == first_axes(scheduled.kernel.rank));
    REQUIRE((schedule.vector_axes & ~(along.lanes > 1 ? along.axes : across.axes)) == 0);
    REQUIRE((std::min(along.lanes, across.lanes) == 1 && schedule.width() <= most_lanes));
    REQUIRE((schedule.group_size >= 1 && schedule.group_size <= device.max_group));
    REQUIRE((along.items >= 1 && across.items >= 1 && along.items * across.items <= schedule.group_size));
    REQUIRE((schedule.wide_indices || elements < Index{1} << 31));
    if (scheduled.kernel.reduced == 0) {
      REQUIRE(scheduled.group_count(0) * schedule.group_size * schedule.width() * along.registers >= elements);
      return;
    }
    const Index steps = scheduled.row_steps();
    REQUIRE(along.groups * schedule.segment_length >= steps);
    REQUIRE((along.groups - 1) * schedule.segment_length < steps);
    REQUIRE((!schedule.is_resident() || along.items * along.registers >= steps));
    REQUIRE((scheduled.scratch_bytes() > 0) == schedule.is_split());
    // A work-item counts its elements in a float.
    REQUIRE(schedule.segment_length / along.items < Index{1} << 24);
  });
}

TEST_CASE("every default schedule of a mobile or integrated GPU keeps within its budget", "[codegen]") {
  const auto registers_of = [](const ScheduledKernel& scheduled) {
    return held_registers(Outline(scheduled), scheduled.program_count());
  };
  std::mt19937_64 random(2);
  int made_leaner = 0;
  for (int number = 0; number < 300; ++number) {
    const Sketch sketch = random_sketch(random);
    const ir::Kernel kernel = kernel_of(sketch);
    DeviceLimits device = large_gpu;
    device.family = std::array{Family::mali, Family::adreno, Family::integrated}[number % 3];
    const ScheduledKernel scheduled(
        kernel, choose_schedule(kernel, device, tuning_within_budget(kernel, device, registers_of)));
    CAPTURE(number, sketch.extents, sketch.reduced);
    REQUIRE(registers_of(scheduled) <= 48);
    REQUIRE(scheduled.schedule.group_size <= 256);
    made_leaner += scheduled.schedule == default_schedule(kernel, device) ? 0 : 1;
  }
  CHECK(made_leaner > 0);
}

TEST_CASE("rows are scheduled as the scheduler's worked example says", "[codegen]") {
  const auto for_rows = [](Index rows, Index length, AxisSet reduced = 2) {
    return default_schedule(kernel_of({.extents = {rows, length}, .reduced = reduced, .writes_rows = true}));
  };
  const Schedule held = for_rows(65536, 1024);
  CHECK(held.along == Split{.axes = 2, .lanes = 4, .registers = 4, .items = 64});
  CHECK(held.across == Split{.axes = 1, .items = 4});
  CHECK(held.is_resident());

  const Schedule walked = for_rows(65536, 65536);
  CHECK((!walked.is_resident() && !walked.is_split() && walked.along.items == 1024));
  CHECK(for_rows(4, 1 << 20).is_split());

  const Schedule columns = for_rows(65536, 1024, /*reduced=*/1);
  CHECK((columns.along.lanes == 1 && columns.across.lanes == 4));
}

TEST_CASE("a transpose is tiled along the axis that its input runs along", "[codegen]") {
  const Schedule schedule = default_schedule(kernel_of({.extents = {1024, 1024}, .transposed = true}));
  CHECK(schedule.tiled);
  CHECK(schedule.along == Split{.axes = 1, .registers = 4, .items = 8});
  CHECK(schedule.across == Split{.axes = 2, .lanes = 4, .items = 16});
  CHECK_FALSE(default_schedule(kernel_of({.extents = {1024, 1024}})).tiled);
}

TEST_CASE("a take of whole rows has full vectors, and one of single elements short ones", "[codegen]") {
  CHECK(default_schedule(take_kernel(Type::u8, 4096, 100, 256)).width() == 16);
  // The int64 indices are the widest operand. On a CPU device eight fit a load, but a large table is read by lanes.
  CHECK(default_schedule(take_kernel(Type::u8, 4096, 100, 1)).width() == 2);
  CHECK(default_schedule(take_kernel(Type::u8, 4096, 5000, 1), device_kinds.back()).width() == 4);
  CHECK(default_schedule(take_kernel(Type::u8, 4096, 100, 1), device_kinds.back()).width() == 8);
}

TEST_CASE("rows are taken in blocks where an operand that they share outweighs their own", "[codegen]") {
  const auto for_weights = [](Type type, Index rows) {
    ir::Kernel kernel = empty_kernel({rows, 4096}, /*reduced=*/2);
    const int weights = add_load(kernel, type, dense_address(kernel, 3));
    const int products =
        add_map(kernel, Primitive::multiply, weights, add_load(kernel, Type::f32, dense_address(kernel, 2)));
    add_value(kernel, {.operation = ir::Reduce{.reducer = ir::Reducer::sum}, .inputs = {products}, .axes = 1});
    add_store(kernel, 1);
    return default_schedule(kernel);
  };
  CHECK(for_weights(Type::i8, 49152).block_axis == 0);
  CHECK(for_weights(Type::f32, 49152).block_axis == -1);
  // Too few would be left to keep the device busy.
  CHECK(for_weights(Type::i8, 64).block_axis == -1);
}

TEST_CASE("a map takes a block along the axis on which its loads are shifted", "[codegen]") {
  const auto with_second_load_at = [](Index offset) {
    ir::Kernel kernel = empty_kernel({4096, 1022});
    ir::Address address{{.strides = {1024, 1}}, Index{4100} * 1024};
    const int first = add_load(kernel, Type::f32, address);
    address.at.offset = offset;
    const int second = add_load(kernel, Type::f32, address);
    kernel.values[second].operation = kernel.values[first].operation;
    add_map(kernel, Primitive::subtract, first, second);
    add_store(kernel, 3);
    return kernel;
  };
  CHECK(default_schedule(with_second_load_at(2048)).along.axes == 1);
  CHECK(shifts_along(with_second_load_at(2048), 0)[1] == Shift{.leader = 0, .steps = 2, .most_steps = 2});
  CHECK(shifts_along(with_second_load_at(2049), 0)[1] == Shift{});
}

TEST_CASE("a block is never of steps that share a cache line", "[codegen]") {
  const auto with_channels = [](Index channels) {
    ir::Kernel kernel = empty_kernel({1 << 20, channels});
    int last = add_load(kernel, Type::f32, dense_address(kernel, 3));
    for (int factor = 0; factor < 6; ++factor)
      last = add_map(kernel, Primitive::multiply, last, add_load(kernel, Type::f32, dense_address(kernel, 2)));
    add_store(kernel, 3);
    return default_schedule(kernel);
  };
  CHECK(with_channels(3).along.axes == 0);
  CHECK(with_channels(4).along.axes == 0);
  CHECK(with_channels(64).along.axes == 1);
}

TEST_CASE("short runs of a row that lie far apart are pooled, and long ones are not", "[codegen]") {
  const auto for_runs = [](Index run) {
    return default_schedule(kernel_of({.extents = {16384, 32, run}, .reduced = 5}));
  };
  CHECK((for_runs(10).pools_columns && for_runs(10).vector_axes == 6));
  CHECK_FALSE(for_runs(64).pools_columns);
}

TEST_CASE("indices are wide if any address needs it, however small the domain", "[codegen]") {
  CHECK_FALSE(default_schedule(kernel_of({.extents = {8}, .offset = Index{1} << 30})).wide_indices);
  CHECK(default_schedule(kernel_of({.extents = {8}, .offset = Index{1} << 31})).wide_indices);
  CHECK(default_schedule(take_kernel(Type::u8, 8, Index{1} << 28, 16)).wide_indices);
}

}  // namespace
}  // namespace sinter::inline SINTER_ABI::detail::codegen
