// Kernels for the code generator's tests, made with no planner and no device.
#pragma once

#include <random>
#include <sinter/codegen/scheduler.hpp>
#include <support/catch.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct Sketch {
  std::vector<Index> extents;
  AxisSet reduced = 0;
  Type type = Type::f32;
  ir::Reducer reducer = ir::Reducer::sum;
  /// Whether the result of the reduction is stored at every element of its row.
  bool writes_rows = false;
  /// Whether the input has its first axis innermost.
  bool transposed = false;
  Index offset = 0;
};

inline ir::Kernel empty_kernel(const std::vector<Index>& extents, AxisSet reduced = 0) {
  ir::Kernel kernel;
  kernel.rank = static_cast<int>(extents.size());
  kernel.reduced = reduced;
  std::copy(extents.begin(), extents.end(), kernel.extents.begin());
  return kernel;
}

inline ir::Address dense_address(const ir::Kernel& kernel, AxisSet axes, bool transposed = false, Index offset = 0) {
  ir::Affine at{.offset = offset};
  Index size = 1;
  for (int k = 0; k < kernel.rank; ++k) {
    const int axis = transposed ? k : kernel.rank - 1 - k;
    if (contains(axes, axis)) at.strides[axis] = std::exchange(size, size * kernel.extents[axis]);
  }
  return {at, offset + size};
}

inline int add_value(ir::Kernel& kernel, ir::Value value) {
  kernel.values.push_back(std::move(value));
  return value_count(kernel) - 1;
}

inline int add_load(ir::Kernel& kernel, Type type, const ir::Address& address) {
  const ir::Load load{value_count(kernel) + 1};
  return add_value(kernel, {.operation = load, .type = type, .placement = address, .axes = address.at.axes()});
}

/// Stores the last value densely.
inline void add_store(ir::Kernel& kernel, AxisSet axes) {
  kernel.stores.push_back({value_count(kernel) - 1, 0, dense_address(kernel, axes)});
}

/// A load, a reduction if the sketch has one, and a store.
inline ir::Kernel kernel_of(const Sketch& sketch) {
  ir::Kernel kernel = empty_kernel(sketch.extents, sketch.reduced);
  const AxisSet all = first_axes(kernel.rank);
  const int input = add_load(kernel, sketch.type, dense_address(kernel, all, sketch.transposed, sketch.offset));
  if (sketch.reduced != 0) {
    add_value(kernel, {.operation = ir::Reduce{.reducer = sketch.reducer},
                       .type = ir::reports_position(sketch.reducer) ? Type::i64 : sketch.type,
                       .inputs = {input},
                       .axes = kept_axes(kernel)});
  }
  add_store(kernel, sketch.writes_rows ? all : kept_axes(kernel));
  return kernel;
}

/// For each of `count` indices, a row of `width` elements from a table that has `rows`. A `width` of 1 has no axis.
inline ir::Kernel take_kernel(Type type, Index count, Index rows, Index width) {
  ir::Kernel kernel = width == 1 ? empty_kernel({count}) : empty_kernel({count, width});
  const AxisSet all = first_axes(kernel.rank);
  ir::Address table = dense_address(kernel, all & ~axis_bit(0));
  table.at.strides[max_rank] = width;
  table.reach = rows * width;
  const int source = add_load(kernel, type, table);
  const int indices = add_load(kernel, Type::i64, dense_address(kernel, axis_bit(0)));
  const ir::SourceAxes gather{.first = max_rank, .output_extent = count, .input_extents = {rows}};
  add_value(kernel,
            {.operation = ir::Take{0}, .type = type, .inputs = {source, indices}, .placement = gather, .axes = all});
  add_store(kernel, all);
  return kernel;
}

/// `operation` of two earlier values.
inline int add_map(ir::Kernel& kernel, Primitive operation, int first, int second) {
  using Kind = ir::Instruction::Kind;
  const std::array<ir::Instruction, 3> lines = {
      {{.kind = Kind::input}, {.kind = Kind::input, .number = 1}, {Kind::primitive, Type::f32, operation, {0, 1, -1}}}};
  const AxisSet axes = kernel.values[first].axes | kernel.values[second].axes;
  return add_value(kernel,
                   {.operation = ir::Map{ir::Formula::intern(lines, 2)}, .inputs = {first, second}, .axes = axes});
}

/// Up to 2^36 elements, with lengths spread evenly over their magnitudes.
inline Sketch random_sketch(std::mt19937_64& random) {
  using ir::Reducer;
  Sketch sketch;
  std::uint64_t bits_left = 36;
  for (std::uint64_t rank = 1 + random() % 3; sketch.extents.size() < rank && bits_left > 2;) {
    const std::uint64_t bits = 1 + random() % (bits_left - 1);
    bits_left -= bits + 1;
    const std::uint64_t power = std::uint64_t{1} << bits;
    sketch.extents.push_back(static_cast<Index>(power + (random() % 2 == 0 ? 0 : random() % power)));
  }
  std::rotate(sketch.extents.begin(), sketch.extents.begin() + static_cast<int>(random() % sketch.extents.size()),
              sketch.extents.end());
  sketch.reduced = static_cast<AxisSet>(random() % (1U << sketch.extents.size()));
  sketch.type = std::array{Type::f32, Type::f32, Type::f64, Type::u8}[random() % 4];
  sketch.reducer = std::array{Reducer::sum, Reducer::max, Reducer::moments, Reducer::argmax}[random() % 4];
  if (sketch.type == Type::u8 || (sketch.reducer == Reducer::argmax && !std::has_single_bit(sketch.reduced)))
    sketch.reducer = Reducer::max;
  sketch.writes_rows = random() % 2 == 0;
  sketch.transposed = random() % 4 == 0;
  sketch.offset = random() % 4 == 0 ? 1 : 0;
  return sketch;
}

inline constexpr DeviceLimits large_gpu{
    .max_group = 1024, .local_bytes = 49152, .compute_units = 132, .has_local_memory = true};

inline constexpr std::array device_kinds = {
    DeviceLimits{.max_group = 1, .local_bytes = 1024, .compute_units = 1},
    DeviceLimits{.max_group = 64, .local_bytes = 32768, .compute_units = 1},
    DeviceLimits{.max_group = 256, .local_bytes = 4096, .compute_units = 4},
    DeviceLimits{.max_group = 384, .local_bytes = 32768, .compute_units = 8},
    DeviceLimits{.family = Family::mali, .max_group = 256, .compute_units = 2},
    DeviceLimits{.family = Family::adreno, .max_group = 256, .compute_units = 2, .has_local_memory = true},
    DeviceLimits{.family = Family::integrated, .max_group = 256, .compute_units = 24, .has_local_memory = true},
    large_gpu,
    DeviceLimits{.family = Family::cpu, .max_group = 4096, .local_bytes = 1 << 20, .compute_units = 2},
};

inline Schedule default_schedule(const ir::Kernel& kernel, const DeviceLimits& device = large_gpu) {
  return choose_schedule(kernel, device, default_tuning(device));
}

/// Visits `count` random kernels, each scheduled for some device with one of its candidates.
template <class Visit>
void for_each_scheduled(int count, const Visit& visit) {
  std::mt19937_64 random(1);
  for (int number = 0; number < count; ++number) {
    const Sketch sketch = random_sketch(random);
    const DeviceLimits& device = device_kinds[random() % device_kinds.size()];
    const List<Tuning> candidates = tuning_candidates(device);
    const std::size_t candidate = random() % candidates.size();
    CAPTURE(number, sketch.extents, sketch.reduced, device.max_group, candidate);
    const ir::Kernel kernel = kernel_of(sketch);
    visit(ScheduledKernel(kernel, choose_schedule(kernel, device, candidates[candidate])), device);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
