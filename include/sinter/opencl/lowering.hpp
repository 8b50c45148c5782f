// From a planned kernel to the code generator's graph.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <sinter/codegen/graph.hpp>
#include <sinter/plan/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

// The code generator stands alone, so it has enums of its own. They list the same things in the same order.
static_assert(static_cast<int>(codegen::Op::atan2) == static_cast<int>(Primitive::atan2) &&
              static_cast<int>(codegen::Op::select) == static_cast<int>(Primitive::select));
static_assert(static_cast<int>(codegen::Type::f64) == static_cast<int>(Type::f64));
static_assert(static_cast<int>(codegen::Reducer::argmin) == static_cast<int>(Reducer::argmin));
static_assert(static_cast<int>(codegen::Kind::take) == static_cast<int>(Value::Kind::take));
static_assert(codegen::domain_axes == max_rank && codegen::all_axes == max_kernel_axes);

inline codegen::Op lower(const Formula::Step& step) {
  using Op = codegen::Op;
  constexpr std::array others = {Op::input, Op::constant, Op::literal, Op::add, Op::cast, Op::saturate_cast};
  return step.kind == Formula::Step::Kind::primitive ? static_cast<Op>(step.primitive)
                                                     : others[static_cast<std::size_t>(step.kind)];
}

/// Equal formulas give one object, so expressions of different C++ types that compute the same share their kernels.
inline const codegen::Function& lower(const Formula& formula) {
  struct Known {
    std::mutex mutex;
    std::map<const Formula*, const codegen::Function*> by_address;
    std::set<codegen::Function> functions;
  };
  static Known& known = *new Known;
  const std::lock_guard lock(known.mutex);
  const codegen::Function*& lowered = known.by_address[&formula];
  if (lowered != nullptr) return *lowered;
  codegen::Function function{.steps = {}, .result = formula.result};
  for (const Formula::Step& step : formula.steps) {
    function.steps.push_back({lower(step), static_cast<codegen::Type>(step.type), step.operands,
                              std::bit_cast<std::uint64_t>(step.literal)});
  }
  return *(lowered = &*known.functions.insert(std::move(function)).first);
}

inline void lower_access(const Affine& at, const Storage* storage, Type type, codegen::Form& form,
                         codegen::Numbers& numbers) {
  form.type = static_cast<codegen::Type>(type);
  numbers.offset = at.offset;
  numbers.strides = at.strides;
  numbers.capacity = storage != nullptr ? storage->bytes / size_of(type) : 0;
  for (int axis = 0; axis < max_kernel_axes; ++axis) {
    form.moves |= at.strides[axis] != 0 ? axis_bit(axis) : 0;
    form.unit |= at.strides[axis] == 1 ? axis_bit(axis) : 0;
  }
}

inline void lower_gather(const Value& value, codegen::Form& form, codegen::Numbers& numbers) {
  const Node& node = *value.node;
  form.source_axis = static_cast<std::int16_t>(value.source_axis);
  numbers.capacity = node.shape[node.axis];
  for (int k = 0; k < 2; ++k) {
    form.position_axes[k] = static_cast<std::int16_t>(value.positions[k].axis);
    numbers.starts[k] = value.positions[k].start;
    numbers.steps[k] = value.positions[k].step;
    if (value.kind != Value::Kind::resample) continue;
    const Taps& taps = *node.taps[k];
    form.taps[k] = taps.fixed_count               ? static_cast<codegen::TapCount>(taps.count)
                   : taps.count > most_plain_taps ? codegen::TapCount::very_many
                                                  : codegen::TapCount::many;
    if (taps.chained && k == 1 && form.taps[k] == codegen::TapCount::two) form.taps[k] = codegen::TapCount::two_chained;
    if (taps.exact) form.taps[k] = codegen::TapCount::one;
    numbers.taps[k] = taps.exact ? 1 : taps.count;
    numbers.extents[k] = taps.outputs;
  }
  Index end = 0;
  for (std::size_t k = 0; value.kind == Value::Kind::concat && k < node.inputs.size(); ++k) {
    numbers.extents.at(k) = end += node.inputs[k]->shape[node.axis];
  }
}

/// Value k of the kernel is value k of the graph, and the stores follow.
inline void lower(const Kernel& kernel, codegen::Graph& graph) {
  graph.schedule = {
      .reduced = kernel.reduced, .rank = static_cast<std::int16_t>(kernel.rank), .in_place = kernel.in_place};
  graph.extents = kernel.extents;
  graph.values.resize(kernel.values.size() + kernel.stores.size());
  graph.numbers.resize(graph.values.size());
  const auto connect = [&](codegen::Form& form, std::span<const int> inputs) {
    form.first_input = static_cast<std::uint16_t>(graph.inputs.size());
    form.input_count = static_cast<std::uint16_t>(inputs.size());
    graph.inputs.insert(graph.inputs.end(), inputs.begin(), inputs.end());
  };

  std::size_t number = 0;
  for (const Value& value : kernel.values) {
    codegen::Form& form = graph.values[number];
    codegen::Numbers& numbers = graph.numbers[number++];
    form.kind = static_cast<codegen::Kind>(value.kind);
    form.axes = value.axes;
    connect(form, value.inputs);
    lower_access(value.at, value.storage, value.type, form, numbers);
    if (value.kind == Value::Kind::map) form.function = reinterpret_cast<std::uintptr_t>(&lower(value.node->formula()));
    if (value.kind == Value::Kind::reduce) form.reducer = static_cast<codegen::Reducer>(value.node->reducer);
    if (value.kind == Value::Kind::iota) numbers.capacity = value.node->shape[0];
    if (value.source_axis != 0) lower_gather(value, form, numbers);
    if (value.kind == Value::Kind::take) {
      numbers.capacity = std::max(numbers.capacity, value.take_extent);
      numbers.extents[0] = value.take_extent;
      numbers.steps[0] = value.take_stride;
    }
  }
  for (const Store& store : kernel.stores) {
    codegen::Form& form = graph.values[number];
    form.kind = codegen::Kind::store;
    connect(form, {&store.value, 1});
    lower_access(store.at, store.storage, kernel.values[store.value].type, form, graph.numbers[number++]);
    form.axes = form.moves;
  }
}

/// A bound on the bytes of arguments that any schedule of the kernel takes.
inline std::size_t argument_bytes(const Kernel& kernel) {
  constexpr int pointer = 8;
  bool wide = kernel.count(first_axes(kernel.rank)) >= Index{1} << 30;
  int indices = 16 + 7 * kernel.rank;
  int others = pointer;
  const auto add_access = [&](const Affine& at, const Storage* storage) {
    wide = wide || (storage != nullptr && storage->bytes >= Index{1} << 30);
    // One index more than it uses allows for the padding before the next pointer.
    indices += 2 + std::popcount(at.axes());
    others += pointer;
  };
  for (const Store& store : kernel.stores) add_access(store.at, store.storage);
  for (const Value& value : kernel.values) {
    if (value.storage != nullptr || value.kind == Value::Kind::iota) add_access(value.at, value.storage);
    if (value.kind == Value::Kind::parameter) others += 8;
    if (value.kind == Value::Kind::map) others += 8 * static_cast<int>(value.node->constants.size());
    if (value.kind == Value::Kind::resample) others += 4 * pointer;
    if (value.kind >= Value::Kind::resample)
      indices += value.kind == Value::Kind::resample ? 10 : 2 + static_cast<int>(value.inputs.size());
  }
  return static_cast<std::size_t>(others) + static_cast<std::size_t>(indices) * (wide ? 8U : 4U);
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl
