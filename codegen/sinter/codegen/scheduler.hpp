// Chooses how work-items cover a graph, from its strides and the device's limits.
#pragma once

#include <cstdlib>
#include <sinter/codegen/geometry.hpp>
#include <sinter/codegen/tuning.hpp>

namespace sinter::codegen {

class Scheduler {
 public:
  Scheduler(Graph& graph, const DeviceLimits& device, const Tuning& tuning)
      : graph_(graph), schedule_(graph.schedule), device_(device), tuning_(tuning), last_(schedule_.rank - 1) {}

  /// Keeps the rank, the reduced axes and `in_place` of the graph's schedule, and decides the rest.
  void run() {
    schedule_ = {.reduced = schedule_.reduced, .rank = schedule_.rank, .in_place = schedule_.in_place};
    graph_.columns = graph_.lanes = graph_.segments = graph_.segment_length = graph_.strip_length = 1;
    survey();
    set_group(tuning_.group);
    if (schedule_.reduced == 0) {
      schedule_map();
    } else {
      schedule_reduction();
    }
    for (std::size_t value = 0; value < graph_.values.size(); ++value)
      classify(graph_.values[value], graph_.numbers[value]);
  }

 private:
  static Number power_at_least(Number n) { return static_cast<Number>(std::bit_ceil(static_cast<std::uint64_t>(n))); }
  static Number power_at_most(Number n) {
    return static_cast<Number>(std::bit_floor(static_cast<std::uint64_t>(std::max<Number>(n, 1))));
  }

  void set_group(Number size) {
    schedule_.group = static_cast<std::int16_t>(power_at_most(std::min(size, device_.max_group)));
  }

  void survey() {
    // Work-items past the end still compute indices, so 32 bits need some headroom below 2^31.
    constexpr Number narrow_limit = (Number{1} << 31) - (Number{1} << 24);
    schedule_.wide = graph_.count(bit(schedule_.rank) - 1) > narrow_limit;
    for (std::size_t value = 0; value < graph_.values.size(); ++value) {
      Form& form = graph_.values[value];
      const Numbers& numbers = graph_.numbers[value];
      schedule_.wide = schedule_.wide || numbers.capacity > narrow_limit;
      form.level = 0;
      for (int k = 0; k < form.input_count; ++k)
        form.level = std::max(form.level, graph_.values[graph_.input(form, k)].level);
      form.level += form.kind == Kind::reduce ? 1 : 0;
      schedule_.levels = std::max(schedule_.levels, static_cast<std::int16_t>(form.level));
      schedule_.sweeps = schedule_.sweeps || (form.kind == Kind::store && (form.moves & schedule_.reduced) != 0);
      if (form.kind == Kind::resample) {
        taps_ = std::max(taps_, numbers.taps[0] * numbers.taps[1]);
        resampled_ |= bit(form.position_axes[0]) | bit(form.position_axes[1]);
      }
    }
  }

  /// The innermost axes that are all reduced, or all not.
  [[nodiscard]] AxisSet trailing_axes() const {
    AxisSet axes = 0;
    for (int axis = last_; axis >= 0 && has(schedule_.reduced, axis) == schedule_.by_rows(); --axis) axes |= bit(axis);
    return axes;
  }

  [[nodiscard]] bool is_contiguous(const Numbers& numbers, AxisSet axes) const {
    Number expected = 1;
    for (int axis = last_; axis >= 0; --axis) {
      if (!has(axes, axis)) continue;
      if (numbers.strides[axis] != expected) return false;
      expected *= graph_.extents[axis];
    }
    return axes != 0;
  }

  static bool is_aligned(const Form& form, const Numbers& numbers, AxisSet along, Number width) {
    Number all = numbers.offset | (form.kind == Kind::take ? numbers.steps[0] : 0);
    for (int axis = 0; axis < all_axes; ++axis) all |= has(along, axis) ? 0 : numbers.strides[axis];
    return all % width == 0;
  }

  /// Whether a value is as large as the domain, so that it comes from memory and not from a cache.
  [[nodiscard]] bool is_streamed(const Form& form) const {
    return form.touches_memory() && graph_.count(form.axes) * 4 >= graph_.count(bit(schedule_.rank) - 1);
  }

  /// As many lanes as make one full load of the widest operand. Lanes that are fetched one by one cap it.
  [[nodiscard]] Number best_width(AxisSet axes) const {
    int widest = 1;
    Number most = taps_ > 0 ? 4 : 16;
    for (std::size_t value = 0; value < graph_.values.size(); ++value) {
      const Form& form = graph_.values[value];
      if (!form.touches_memory() || (form.axes & axes) == 0) continue;
      if (is_streamed(form) || form.kind == Kind::store) widest = std::max(widest, size_of(form.type));
      if (!is_streamed(form)) continue;
      const Numbers& numbers = graph_.numbers[value];
      if (!is_contiguous(numbers, axes)) most = 4;
      if (!device_.is_cpu && !is_aligned(form, numbers, axes, std::max(tuning_.vector_bytes / size_of(form.type), 1)))
        most = std::min<Number>(most, 8);
    }
    return std::clamp<Number>(tuning_.vector_bytes / widest, 1, most);
  }

  void vectorize(AxisSet axes, Number width) {
    schedule_.width = static_cast<std::int16_t>(axes == 0 ? 1 : width);
    schedule_.vector_axes = schedule_.width == 1 ? 0 : axes;
    // A CPU device builds kernels slowly and loses little by the check, so one kernel serves every length there.
    const bool may_be_short = !schedule_.by_rows() || axes == schedule_.reduced;
    schedule_.partial = schedule_.width > 1 && (graph_.count(axes) % width != 0 || (device_.is_cpu && may_be_short));
  }

  /// The axis, other than the innermost, along which a streamed load is densest; or -1 if all follow the output.
  [[nodiscard]] int transposed_axis() const {
    for (std::size_t value = 0; value < graph_.values.size(); ++value) {
      const Form& form = graph_.values[value];
      if (form.kind != Kind::load || !(is_streamed(form) || form.axes >= bit(domain_axes))) continue;
      int densest = -1;
      const auto& strides = graph_.numbers[value].strides;
      for (int axis = 0; axis < all_axes; ++axis) {
        if (strides[axis] != 0 && (densest < 0 || std::abs(strides[axis]) <= std::abs(strides[densest])))
          densest = axis;
      }
      if (densest >= 0 && densest < last_ && (has(form.moves, last_) || form.axes >= bit(domain_axes))) return densest;
    }
    return -1;
  }

  void repeat(int axis, Number steps) {
    schedule_.repeat_axis = static_cast<std::int16_t>(axis);
    schedule_.unroll = static_cast<std::int16_t>(steps);
  }

  void choose_map_vectors(bool transposes) {
    const Number inner = graph_.extents[last_];
    const Number width = best_width(bit(last_));
    const bool whole = inner % width == 0;
    // With many taps, or a transpose into odd rows, neighbouring work-items must touch neighbouring elements.
    if (taps_ > 4 && has(resampled_, last_)) return vectorize(0, 1);
    if (transposes && taps_ == 0 && !whole) return vectorize(0, 1);
    if (whole || (inner >= 16 && (taps_ > 0 || device_.is_cpu))) return vectorize(bit(last_), width);
    // Vectors run on from one row into the next, so that three channels or odd rows still fill them.
    vectorize(taps_ > 0 ? 0 : trailing_axes(), best_width(trailing_axes()));
  }

  /// A work-item takes a small block, long on both the axis that is read and the one that is written.
  void tile(int axis) {
    int widest = 1;
    for (const Form& form : graph_.values) widest = std::max(widest, is_streamed(form) ? size_of(form.type) : 1);
    const Number extent = graph_.extents[axis];
    const Number wanted = taps_ > 0 ? tuning_.repeats : std::min(tuning_.repeats * std::max(4 / widest, 1), 16);
    repeat(axis, extent <= 4 ? extent : extent < 2 * wanted ? 4 : wanted);
    schedule_.tiled = extent > schedule_.unroll;
    const bool short_runs = schedule_.width * widest < 16;
    graph_.lanes = std::min({power_at_least(steps_along(graph_, axis)),
                             power_at_most(tuning_.tile_height / (short_runs ? 2 : 1)), Number{schedule_.group}});
    graph_.columns = schedule_.group / graph_.lanes;
  }

  void schedule_map() {
    if (last_ < 0) return;
    const Number inner = graph_.extents[last_];
    const int transposed = tuning_.repeats > 1 && inner >= 16 ? transposed_axis() : -1;
    if (taps_ > 0 || transposed >= 0) set_group(tuning_.gather_group);
    choose_map_vectors(transposed >= 0);
    if (transposed >= 0) return tile(transposed);
    if (taps_ == 0 || taps_ > 4 || tuning_.gather_repeats == 1) return;
    // Steps along an axis that is not resampled share their taps.
    int axis = last_;
    while (axis >= 0 && has(resampled_ | schedule_.vector_axes, axis)) --axis;
    if (axis >= 0 && (axis < last_ || inner <= 4)) repeat(axis, graph_.extents[axis] == 3 ? 3 : tuning_.gather_repeats);
  }

  void choose_reduction_vectors() {
    const Number inner = graph_.extents[last_];
    const Number width = best_width(bit(last_));
    if (inner % width == 0 && width > 1) return vectorize(bit(last_), width);
    if (!schedule_.by_rows()) return vectorize(inner < 3 && !device_.is_cpu ? 0 : bit(last_), inner <= 4 ? 4 : width);
    // Only the last vector of a row may be short, so vectors run along all reduced axes as one.
    const bool worthwhile = graph_.count(schedule_.reduced) > (device_.is_cpu ? 4 : 2) &&
                            (device_.is_cpu || trailing_axes() == schedule_.reduced);
    vectorize(worthwhile ? schedule_.reduced : 0, width);
  }

  /// The largest group whose partial results fit local memory.
  [[nodiscard]] Number largest_group() const {
    return power_at_most(std::min(
        {Number{tuning_.largest_group}, device_.max_group, device_.local_bytes / (2 * Number{partial_bytes(graph_)})}));
  }

  /// How many neighbouring outer items a group takes, if together they are to read `bytes` side by side.
  [[nodiscard]] Number columns_for(int bytes) const {
    if (schedule_.by_rows()) return 1;
    for (const Form& form : graph_.values) {
      // An operand that runs along the row is served by more lanes, and so by fewer columns.
      if (is_streamed(form) && (form.unit & schedule_.reduced) != 0 && has(form.moves, last_))
        bytes = std::min(bytes, 32);
    }
    return std::min(
        {steps_along(graph_, last_), power_at_most(bytes / (4 * schedule_.width)), Number{schedule_.group}});
  }

  /// Steps for a work-item to take at a time. Single elements count as half a vector, and taps are work enough.
  [[nodiscard]] Number in_steps(int vectors) const {
    return taps_ > 0 ? 1 : schedule_.width == 1 ? 2 * vectors : vectors;
  }

  void share_rows(Number lanes, Number columns) {
    graph_.lanes = std::clamp<Number>(lanes, 1, schedule_.group / columns);
    graph_.columns = schedule_.by_rows() || graph_.lanes == 1 ? schedule_.group / graph_.lanes
                                                              : schedule_.group / graph_.lanes / columns * columns;
    schedule_.alone = graph_.lanes == 1;
  }

  bool try_resident(Number steps) {
    const Number columns = columns_for(tuning_.resident_column_bytes);
    // A short row of vectors is spread over more work-items, so that together they read whole cache lines.
    const bool spread = schedule_.by_rows() && schedule_.width > 1 && steps <= 8;
    Number unroll = spread ? 1 : steps <= 4 ? std::min<Number>(4, in_steps(4)) : in_steps(tuning_.resident_vectors);
    if (ceil_div(steps, unroll) * columns > schedule_.group) {
      // Odd lengths tend to lie just past a power of two, and their vectors take more registers.
      unroll = std::max(
          unroll, in_steps(tuning_.most_resident_vectors) * (schedule_.partial && schedule_.by_rows() ? 3 : 4) / 4);
    }
    const Number needed = ceil_div(steps, unroll);
    const Number group = std::max<Number>(schedule_.group, power_at_least(needed * columns));
    if (group > largest_group() || (taps_ > 0 && needed > 1)) return false;
    // A power of two keeps each team's loads aligned, but is not worth leaving a team's worth of work-items idle.
    const bool rounds = schedule_.by_rows() && group / power_at_least(needed) == group / needed;
    set_group(group);
    schedule_.resident = true;
    schedule_.unroll = static_cast<std::int16_t>(unroll);
    share_rows(rounds ? power_at_least(needed) : needed, columns);
    return true;
  }

  void schedule_reduction() {
    choose_reduction_vectors();
    set_group(std::min<Number>(tuning_.group, largest_group()));
    const Number steps = graph_.segment_length = steps_over(graph_, schedule_.reduced);
    if (!device_.is_cpu && try_resident(steps)) return;

    const Number items = steps_over(graph_, schedule_.outer());
    const Number wanted_items = device_.compute_units * tuning_.items_per_unit;
    schedule_.unroll = static_cast<std::int16_t>(in_steps(tuning_.loop_vectors));
    const Number columns = columns_for(tuning_.loop_column_bytes);
    const bool enough_items = !schedule_.by_rows() && items * 8 >= wanted_items;
    share_rows(device_.is_cpu || enough_items ? 1 : power_at_least(ceil_div(steps, schedule_.unroll)), columns);

    // A row is split if the device would otherwise stand idle, and always before a work-item's count of elements
    // outgrows a float. One team merges all the segments, so there must not be too many.
    const Number elements_in_group =
        graph_.count(schedule_.reduced) * (schedule_.by_rows() ? 1 : std::min(columns, items) * schedule_.width);
    const Number turns = ceil_div(steps, graph_.lanes);
    Number segments = elements_in_group <= tuning_.shortest_split
                          ? 1
                          : wanted_items / (ceil_div(items, graph_.columns) * schedule_.group);
    segments = std::min(segments, turns / (2 * Number{schedule_.unroll}));
    if (!schedule_.alone) segments = std::min(segments, graph_.lanes * (schedule_.sweeps ? 2 : 16));
    segments = std::max({segments, ceil_div(turns, Number{1} << 22), Number{1}});
    if (segments == 1) return;
    const Number batch = graph_.lanes * schedule_.unroll;
    graph_.segment_length = ceil_div(ceil_div(steps, segments), batch) * batch;
    graph_.segments = ceil_div(steps, graph_.segment_length);
    graph_.strip_length = schedule_.alone ? graph_.segment_length : batch;
    schedule_.split = graph_.segments > 1;
  }

  /// Records what the kernel's text may assume about the numbers of a value.
  void classify(Form& form, const Numbers& numbers) const {
    const Number width = schedule_.width;
    int flags = (numbers.steps[0] == 1 ? Form::first_is_unit : 0) | (numbers.steps[1] == 1 ? Form::second_is_unit : 0);
    bool aligned = false;
    if (form.touches_memory()) {
      flags = is_contiguous(numbers, schedule_.vector_axes) ? Form::contiguous : 0;
      // Under a concat, the vectors may run along a source axis instead.
      const AxisSet along = flags != 0 ? schedule_.vector_axes : form.unit & ~(bit(domain_axes) - 1);
      aligned = !device_.is_cpu && along != 0 && is_aligned(form, numbers, along, width);
      const int repeated = schedule_.repeat_axis;
      if (form.kind == Kind::load && has(form.unit, repeated) &&
          std::has_single_bit(static_cast<unsigned>(schedule_.unroll)) &&
          graph_.extents[repeated] % schedule_.unroll == 0 && form.axes < bit(domain_axes) &&
          is_aligned(form, numbers, bit(repeated), schedule_.unroll)) {
        flags |= Form::across;
      }
    } else if (form.kind == Kind::concat && form.position_axes[0] == last_ && numbers.steps[0] == 1 &&
               !schedule_.partial) {
      aligned = numbers.starts[0] % width == 0 && std::all_of(numbers.extents.begin(), numbers.extents.end(),
                                                              [&](Number end) { return end % width == 0; });
    } else if (form.kind == Kind::resample && !device_.is_cpu) {
      const int k = form.position_axes[0] == last_ || form.position_axes[1] < 0 ? 0 : 1;
      aligned = form.position_axes[k] == last_ && (numbers.starts[k] | numbers.extents[k]) % width == 0;
    }
    form.flags = static_cast<std::uint8_t>(flags | (aligned && width > 1 ? Form::aligned : 0));
  }

  Graph& graph_;
  Schedule& schedule_;
  const DeviceLimits& device_;
  const Tuning& tuning_;
  int last_;
  /// The most taps of any resample, or 0, and the axes along which they move.
  Number taps_ = 0;
  AxisSet resampled_ = 0;
};

inline void schedule(Graph& graph, const DeviceLimits& device, const Tuning& tuning) {
  Scheduler(graph, device, tuning).run();
}

}  // namespace sinter::codegen
