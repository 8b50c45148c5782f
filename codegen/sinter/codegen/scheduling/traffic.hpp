// The memory that a kernel touches, as far as that bears on its schedule.
#pragma once

#include <cstdlib>
#include <sinter/codegen/related_loads.hpp>
#include <sinter/codegen/text_size.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Moving a byte to or from memory takes a GPU as long as this many simple instructions.
inline constexpr double cost_of_byte = 10;

/// A line of a GPU's cache.
inline constexpr int line_bytes = 128;

/// A load or a store.
struct MemoryOperand {
  const ir::Affine* at;
  int element_bytes;
  /// The axes along which it touches other elements: its own, and under a take those of the indices.
  AxisSet axes;
  /// As in `ir::Address`.
  Index reach;
  bool is_store = false;
  /// Whether data decides where it reads.
  bool is_taken = false;
  /// Whether it is about as large as the domain, so that it comes from memory and not from a cache.
  bool is_streamed = false;
};

struct Traffic {
  /// An operand that is this many times smaller than the domain still counts as streamed: one plane of three
  /// channels does, and a bias does not.
  static constexpr Index most_streamed_reuse = 4;

  /// A table of this many bytes stays in the first cache, however it is read.
  static constexpr Index largest_cached_table = 1024;

  explicit Traffic(const ir::Kernel& kernel) : repeats(find_repeats(kernel)) {
    const List<Taken> taken = find_taken(kernel);
    const TextSizes sizes(kernel);
    AxisSet warped = 0;
    for (int number = 0; number < value_count(kernel); ++number) {
      const ir::Value& value = kernel.values[number];
      if (value.is<ir::Load>()) {
        operands.push_back({.at = &value.address()->at,
                            .element_bytes = bytes_of(value.type),
                            .axes = value.axes | taken[number].index_axes,
                            .reach = value.address()->reach,
                            .is_taken = taken[number].is_taken});
        note_bytes(kernel, number);
      } else if (value.is<ir::NestedReduce>()) {
        nested_axes |= axis_bit(value.source_axes()->first);
        has_nested_loop |= sizes.nested_steps(value) < value.source_axes()->input_extents[0];
      } else if (const auto* resample = value.find<ir::Resample>()) {
        most_taps = std::max(most_taps, Index{resample->taps[0].taps_read()} * resample->taps[1].taps_read());
        for (const ir::Position& position : value.source_axes()->positions) resampled |= axis_or_none(position.axis);
      } else if (const auto* warp = value.find<ir::Warp>()) {
        most_taps = std::max(most_taps, warp->reads().taps);
        warped |= choosing_axes(kernel, value);
      } else if (const auto* stencil = value.find<ir::Stencil>()) {
        note_stencil(*stencil, value.source_axes()->positions, sizes.unrolls_taps(value, 0));
      }
    }
    resampled |= warped | unvectored;
    if (resamples()) most_copies = sizes.most_copies();
    // Lanes share the work on a warp's positions, which pays as long as their taps lie within a few bytes.
    for (const MemoryOperand& load : operands) unvectored |= load.is_taken && load.element_bytes > 1 ? warped : 0;
    for (const ir::Store& store : kernel.stores) {
      const ir::Affine& at = store.address.at;
      operands.push_back(
          {&at, bytes_of(kernel.values[store.value].type), at.axes(), store.address.reach, /*is_store=*/true});
      bytes_per_element += static_cast<double>(kernel.count(at.axes())) * operands.back().element_bytes;
    }
    bytes_per_element /= static_cast<double>(element_total(kernel));
    for (MemoryOperand& operand : operands) {
      const bool is_small_table = operand.is_taken && operand.reach * operand.element_bytes <= largest_cached_table;
      operand.is_streamed =
          kernel.count(operand.axes) * most_streamed_reuse >= element_total(kernel) && !is_small_table;
      const bool is_wide =
          std::abs(operand.at->strides[std::max(kernel.rank - 1, 0)]) * operand.element_bytes > word_bytes;
      streams_nested_rows |=
          operand.is_streamed && (unit_axes(*operand.at) & nested_axes) != 0 && is_wide && !resamples();
    }
  }

  [[nodiscard]] bool resamples() const { return most_taps > 0; }

  List<MemoryOperand> operands;
  /// For each value, how often the nested reductions around it ask for it.
  List<double> repeats;
  /// What must come from memory or go there, for each element of the domain.
  double bytes_per_element = 0;
  /// The source axes of nested reductions, and whether any of those has a loop.
  AxisSet nested_axes = 0;
  bool has_nested_loop = false;
  /// Whether a streamed operand is contiguous along one of those axes, in rows that are more than a word apart. Then
  /// neighbouring work-items, and not the lanes of a vector, should take neighbouring rows.
  bool streams_nested_rows = false;
  /// The most taps for one output of any resample, stencil or warp, and the axes along which their outputs lie.
  Index most_taps = 0;
  AxisSet resampled = 0;
  /// The axes that vectors must not run along: each lane would load by itself, and neighbouring work-items would read
  /// farther apart than they do with single elements.
  AxisSet unvectored = 0;
  /// The most steps, and the most lanes, that a work-item may take before the source grows too long.
  Index most_copies = std::numeric_limits<Index>::max();
  /// An axis along which the rows of a stencil's output lie, or -1; and whether those share whole rows of a few taps.
  int stencil_rows = -1;
  bool shares_tap_rows = false;

 private:
  static List<double> find_repeats(const ir::Kernel& kernel) {
    List<double> counts(kernel.values.size(), 1);
    for (int number = value_count(kernel) - 1; number >= 0; --number) {
      const ir::Value& value = kernel.values[number];
      const Index length = value.is<ir::NestedReduce>() ? value.source_axes()->input_extents[0] : 1;
      for (const int input : value.inputs) {
        if ((kernel.values[input].axes & source_axis_set) != 0)
          counts[input] = std::max(counts[input], counts[number] * static_cast<double>(length));
      }
    }
    return counts;
  }

  /// Loads of one buffer are taken to overlap, if they are alike but for their offsets. One with a source axis is taken
  /// to read all that it reaches.
  void note_bytes(const ir::Kernel& kernel, int load) {
    const ir::Value& value = kernel.values[load];
    const auto is_alike = [&](const ir::Value& other) { return differ_only_in_offset(value, other); };
    if (std::any_of(kernel.values.begin(), kernel.values.begin() + load, is_alike)) return;
    const Index reads = (value.axes & source_axis_set) != 0 ? value.address()->reach : kernel.count(value.axes);
    bytes_per_element += static_cast<double>(reads) * bytes_of(value.type);
  }

  void note_stencil(const ir::Stencil& stencil, const std::array<ir::Position, 2>& positions, bool unrolls_rows) {
    most_taps = std::max(most_taps, stencil.tap_count());
    for (const ir::Position& position : positions) unvectored |= axis_or_none(position.axis);
    if (positions[0].axis >= max_rank || positions[0].step != 1 || !unrolls_rows) return;
    stencil_rows = positions[0].axis;
    constexpr Index few_taps = 25;
    shares_tap_rows = stencil.along[0].stride == 1 && std::min(stencil.along[0].size, stencil.along[1].size) > 1 &&
                      stencil.tap_count() <= few_taps;
  }

  /// The axes along which the coordinates vary that a take or a warp is given.
  static AxisSet choosing_axes(const ir::Kernel& kernel, const ir::Value& gather) {
    AxisSet axes = kernel.values[gather.inputs.back()].axes;
    return gather.is<ir::Warp>() ? axes | kernel.values[gather.inputs[ir::Warp::first_position]].axes : axes;
  }

  struct Taken {
    bool is_taken = false;
    AxisSet index_axes = 0;
  };

  /// For each value, whether a take or a warp chooses where it is read, and the axes along which that choice varies.
  static List<Taken> find_taken(const ir::Kernel& kernel) {
    List<Taken> taken(kernel.values.size());
    for (int number = value_count(kernel) - 1; number >= 0; --number) {
      const ir::Value& value = kernel.values[number];
      const Taken own = taken[number];
      const auto mark = [&](int input, AxisSet axes) { taken[input] = {true, taken[input].index_axes | axes}; };
      if (value.is<ir::Take>() || value.is<ir::Warp>())
        mark(value.inputs[0], own.index_axes | choosing_axes(kernel, value));
      for (const int input : value.inputs) {
        if (own.is_taken && (kernel.values[input].axes & source_axis_set) != 0) mark(input, own.index_axes);
      }
    }
    return taken;
  }
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
