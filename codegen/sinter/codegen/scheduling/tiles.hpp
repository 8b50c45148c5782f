// Schedules a kernel whose filters are worth computing in two passes over a tile: see staging.hpp.
#pragma once

#include <cstdlib>
#include <sinter/codegen/scheduling/base.hpp>
#include <sinter/ir/filtering.hpp>
#include <tuple>

namespace sinter::inline SINTER_ABI::detail::codegen {

class TileScheduler : SchedulerBase {
 public:
  TileScheduler(const ir::Kernel& kernel, const DeviceLimits& device, const Tuning& tuning)
      : SchedulerBase(kernel, device, tuning), sizes_(kernel) {}

  /// Nothing if the kernel has no such filters, or if their tiles would not fit or would stand mostly empty.
  std::optional<Schedule> choose() {
    // Work-items that only help with the first pass would read elements that others are overwriting.
    if (!device_.has_local_memory || (kernel_.in_place && traffic_.nested_axes != 0) || !find_filters())
      return std::nullopt;
    const bool goes_across =
        !main_.is_window && main_.rows.step <= 1 && main_.taps_across_first() <= main_.taps_down_first();
    staging_.first_pass = goes_across ? FirstPass::across : FirstPass::down;
    if (!is_busier_than_memory() || !find_layout()) return std::nullopt;
    schedule_.tiled = true;
    set_group_size(Index{tuning_.staging_group} * (main_.is_window || goes_across ? 1 : 2));
    const double filled = goes_across ? shape_across() : shape_down();
    const double cost_in_tiles = main_.cost_in_tiles() * static_cast<double>(staging_.filters.size());
    const bool gains = (tuning_.staging_percent > 0 ? cost_in_tiles : 0) < filled * cost_by_taps();
    return gains ? std::optional(schedule_) : std::nullopt;
  }

 private:
  /// With more taps than this, tiles gain even where they cannot read or write whole cache lines.
  static constexpr int many_taps = 49;
  /// The most instructions of one work-item, counting every lane. More take long to compile, and outgrow a GPU's
  /// instruction cache.
  static constexpr Index most_instructions = 3000;
  /// Going across first, this many work-items write a row of whole cache lines.
  static constexpr Index widest_tile = 32;

  [[nodiscard]] const ir::Value& leader() const { return kernel_.values[staging_.filters[0]]; }
  [[nodiscard]] ir::Filtering filtering(int filter) const {
    return *ir::filtering_of(kernel_.values[filter].operation);
  }
  [[nodiscard]] int row_axis() const { return leader().source_axes()->positions[0].axis; }
  [[nodiscard]] int image_bytes() const { return image_ != nullptr ? image_->element_bytes : usual_element_bytes; }
  [[nodiscard]] int source_columns() const { return leader().source_axes()->first + 1; }

  /// Finds the filter with the most taps, and those that can share its tile.
  bool find_filters() {
    List<int> candidates;
    for (const int number : outer_values(kernel_)) {
      const ir::Value& value = kernel_.values[number];
      const std::optional<ir::Filtering> found = ir::filtering_of(value.operation);
      if (!found || !found->gains_in_tiles()) continue;
      const ir::SourceAxes& gather = *value.source_axes();
      const AxisSet nested = first_axes(gather.first) & source_axis_set;
      const auto lies_along_domain = [](const ir::Position& position) {
        return position.axis >= 0 && position.axis < max_rank;
      };
      if (std::ranges::all_of(gather.positions, lies_along_domain) && (value.axes & nested) == nested)
        candidates.push_back(number);
    }
    if (candidates.empty()) return false;
    staging_.filters = {
        *std::ranges::max_element(candidates, {}, [&](int filter) { return filtering(filter).taps(); })};
    main_ = filtering(staging_.filters[0]);
    const auto likeness = [&](int filter) {
      const ir::SourceAxes& gather = *kernel_.values[filter].source_axes();
      return std::tuple(filtering(filter).is_window, gather.first, gather.positions[0].axis, gather.positions[1].axis);
    };
    for (const int filter : candidates) {
      if (filter != staging_.filters[0] && likeness(filter) == likeness(staging_.filters[0]))
        staging_.filters.push_back(filter);
    }
    return true;
  }

  /// The cost of one output of all the filters without tiles, where each tap computes its own element of the image.
  [[nodiscard]] double cost_by_taps() const {
    double cost = 0;
    for (const int filter : staging_.filters) {
      const ir::Filtering each = filtering(filter);
      cost += each.cost_by_taps() + each.taps() * static_cast<double>(producer_size(filter));
    }
    return cost;
  }

  /// The statements that it takes to compute an element of a filter's image, beyond one load.
  [[nodiscard]] Index producer_size(int filter) const {
    return std::max<Index>(sizes_.of(kernel_.values[filter].inputs[0]) - TextSizes::access, 0);
  }

  [[nodiscard]] bool is_busier_than_memory() const {
    const double work = cost_by_taps() * traffic_.repeats[staging_.filters[0]];
    // A kernel with less work than this takes as long as its launch.
    const Index least_work = device_.compute_units * tuning_.blocks_per_unit * 1024;
    return work * static_cast<double>(element_total(kernel_)) >= static_cast<double>(least_work) &&
           work * 100 > traffic_.bytes_per_element * cost_of_byte * tuning_.staging_percent;
  }

  /// Finds the axes that vectors run along, and the channels.
  bool find_layout() {
    const int columns = staging_.column_axis = leader().source_axes()->positions[1].axis;
    const auto is_channels = [&](int axis) {
      return axis != row_axis() && axis != columns && kernel_.extents[axis] <= ir::most_tiled_channels;
    };
    if (columns == innermost_ - 1 && is_channels(innermost_)) staging_.channel_axis = innermost_;
    if (columns == innermost_ || staging_.channel_axis >= 0) vector_axes_ = axis_bit(columns) | axis_bit(innermost_);
    bool is_regular = vector_axes_ != 0;

    for (const MemoryOperand& load : traffic_.operands) {
      if (load.at->strides[source_columns()] != 0 && (image_ == nullptr || load.reach > image_->reach)) image_ = &load;
    }
    for (int axis = 0; axis < kernel_.rank && image_ != nullptr; ++axis) {
      const Index stride = std::abs(image_->at->strides[axis == row_axis() ? source_columns() - 1 : axis]);
      if (stride == 0 || stride >= std::abs(image_->at->strides[source_columns()]) || axis == staging_.channel_axis)
        continue;
      if (!is_channels(axis) || staging_.channel_axis >= 0) {
        is_regular = false;
      } else if (staging_.first_pass == FirstPass::down) {
        staging_.channel_axis = axis;
        // Neighbouring work-items would read taps that are 8 or 16 elements apart, and so in the same few banks.
        is_regular = is_regular && (!main_.is_window || kernel_.extents[axis] % 2 == 1);
      }
    }
    if (staging_.channel_axis >= 0) staging_.channels = static_cast<int>(kernel_.extents[staging_.channel_axis]);
    return is_regular || main_.taps() > many_taps;
  }

  void set_lanes(Index output_lanes, Index staged_lanes) {
    schedule_.vector_axes = vector_axes_;
    schedule_.across.lanes = static_cast<int>(output_lanes);
    schedule_.short_vectors = kernel_.count(vector_axes_) % output_lanes != 0;
    staging_.lanes = static_cast<int>(staged_lanes);
  }

  void set_rows(Index rows) {
    schedule_.along = {.axes = axis_bit(row_axis()), .registers = static_cast<int>(rows)};
    schedule_.across.axes = first_axes(kernel_.rank) & ~schedule_.along.axes;
  }

  /// Whether local memory and the length of the source allow the present lanes, rows and slots.
  [[nodiscard]] bool fits() const {
    const int rows = schedule_.along.registers;
    Index bytes = 0;
    for (const int filter : staging_.filters)
      bytes += ceil_div(staged_bytes(kernel_, filter, staging_, rows), 128) * 128;
    if (bytes > device_.local_bytes) return false;
    if (rows == 1) return true;
    const Index rows_written = staging_.loops_over_rows ? 1 : rows;
    Index instructions = rows_written * schedule_.width() * sizes_.apart_from(staging_.filters);
    for (const int filter : staging_.filters)
      instructions += staging_.lanes * instructions_for_a_lane(filter, rows_written);
    return bytes <= tuning_.staging_bytes && instructions <= most_instructions;
  }

  [[nodiscard]] Index instructions_for_a_lane(int filter, Index rows_written) const {
    constexpr Index sample = TextSizes::access;
    // A driver unrolls a loop over taps this many times.
    constexpr int most_unrolled = 4;
    constexpr Index merges_of_van_herk = 3;
    const ir::Filtering each = filtering(filter);
    const Index rows = schedule_.along.registers;
    const Index source = sample + producer_size(filter);
    const auto* const stencil = kernel_.values[filter].find<ir::Stencil>();
    if (stencil == nullptr) {
      const bool goes_down = staging_.first_pass == FirstPass::down;
      const Index lines = goes_down                  ? rows
                          : staging_.loops_over_rows ? most_unrolled
                                                     : staging_.slots / schedule_.group_size;
      return lines * std::min((goes_down ? each.rows : each.columns).taps, most_unrolled) * source +
             rows * most_unrolled * sample;
    }
    const Index samples = (rows * static_cast<Index>(each.rows.step) + each.rows.taps) * source;
    if (!each.is_separable) return samples + rows * each.taps();
    return samples + rows * (stencil->is_weighted() ? each.rows.taps : merges_of_van_herk) +
           rows_written * each.columns.taps;
  }

  /// The most sources under `outputs` neighbouring outputs of a filter, along its axis `k`.
  [[nodiscard]] Index sources_under(int filter, int k, Index outputs) const {
    const ir::Value& value = kernel_.values[filter];
    const Index distance = (outputs - 1) * std::abs(value.source_axes()->positions[k].step);
    if (const auto* stencil = value.find<ir::Stencil>())
      return distance * stencil->along[k].stride + stencil->along[k].size;
    const ir::TapsOutline& taps = value.find<ir::Resample>()->taps[k];
    return taps.anchor(distance) + 1 + taps.reach();
  }

  // Both of these give the share of a group's work that is useful, which is 0 if no tile fits.

  double shape_across() {
    const Index lanes = vector_axes_ != 0 ? std::clamp<Index>(tuning_.staging_lanes / 2, 1, most_scattered_lanes) : 1;
    set_lanes(lanes, lanes);
    staging_.loops_over_rows = main_.columns.taps > 2;
    const Index steps = draft_.steps_along(draft_.tile_width_axis());
    const Index width = schedule_.across.items =
        std::min({power_at_least(steps), widest_tile, Index{schedule_.group_size}});
    const Index height = schedule_.group_size / width;
    // A nested reduction has partial results for every row to keep in registers.
    const Index wanted = std::max(tuning_.staging_rows / (traffic_.nested_axes != 0 ? 2 : 1), 1);
    for (Index rows = wanted; rows > 0; rows /= 2) {
      set_rows(rows);
      schedule_.along.items = height;
      Index sources = 0;
      for (const int filter : staging_.filters) sources = std::max(sources, sources_under(filter, 0, height * rows));
      // Each size of local memory is one more kernel to build, so there are only three: for enlarging 4 times, twice,
      // and less. A loop over rows skips the slots that it does not need, so it does without the smallest.
      for (const Index for_each_item : {staging_.loops_over_rows ? 0 : rows / 4 + 1, rows / 2 + 2, rows + 2}) {
        staging_.slots = static_cast<int>(for_each_item * schedule_.group_size);
        if (sources * width <= staging_.slots && fits())
          return share_of(steps, width) * share_of(kernel_.extents[row_axis()], height * rows);
      }
    }
    return 0;
  }

  double shape_down() {
    choose_lanes_down();
    const auto is_separable = [&](int filter) { return filtering(filter).is_separable; };
    staging_.loops_over_rows = main_.is_window && traffic_.nested_axes == 0 &&
                               std::ranges::all_of(staging_.filters, is_separable) &&
                               main_.columns.taps * usual_element_bytes >= tuning_.fewest_looped_taps * image_bytes();
    const auto* const resample = leader().find<ir::Resample>();
    // The output rows of a resample share no samples. They share only their columns' tap positions and weights, and
    // only if those taps are unrolled.
    const Index wanted = resample == nullptr             ? tuning_.staging_rows
                         : resample->taps[1].fixed_count ? tuning_.staging_rows / 2
                                                         : 1;
    staging_.slots = schedule_.group_size;
    for (Index rows = std::max<Index>(wanted, 1); rows > 0; rows /= 2) {
      set_rows(rows);
      if (fits()) return choose_lines();
    }
    return 0;
  }

  void choose_lanes_down() {
    const auto moves_evenly = [&](int filter) {
      return filtering(filter).columns.step == 1 && kernel_.values[filter].source_axes()->positions[1].step == 1;
    };
    staging_.shifts_lanes = main_.is_window && vector_axes_ != 0 &&
                            std::ranges::all_of(staging_.filters, moves_evenly) &&
                            (staging_.channel_axis < 0 || contains(vector_axes_, staging_.channel_axis));
    if (staging_.shifts_lanes) {
      // More lanes spread the cost of a wide halo, and fill a load of narrow elements.
      const bool gains =
          (main_.columns.taps - 1) * staging_.channels > tuning_.staging_lanes || image_bytes() < usual_element_bytes;
      const int of_bytes = bytes_of(staged_type(kernel_, staging_.filters[0])) == 1 && main_.is_separable &&
                                   main_.rows.taps <= most_lanes
                               ? 2
                               : 1;
      const Index lanes =
          aligned_lanes(gains ? std::min<Index>(tuning_.staging_lanes * of_bytes, most_lanes) : most_scattered_lanes);
      return set_lanes(lanes, lanes);
    }
    // Both passes should have work for every work-item.
    const Index shrinkage = power_at_most(static_cast<Index>(main_.columns.step * 1.25));
    const Index most_outputs = vector_axes_ != 0 ? most_scattered_lanes : 1;
    const Index full = tuning_.vector_bytes / image_bytes();
    const Index lanes = aligned_lanes(std::min({full, most_outputs * shrinkage, most_lanes}));
    set_lanes(std::clamp<Index>(lanes / shrinkage, 1, most_outputs), lanes);
    // Vectors of two gain little by being whole and aligned, so one kernel serves every image width.
    if (schedule_.width() == 2) {
      schedule_.short_vectors = true;
      schedule_.uses_alignment = false;
    }
  }

  /// The most lanes, up to `wanted`, in which the image can be loaded as aligned vectors. It is never fewer than are
  /// worth loading one by one.
  [[nodiscard]] Index aligned_lanes(Index wanted) const {
    const AxisSet axes = axis_bit(source_columns()) | axis_or_none(staging_.channel_axis);
    const bool is_packed = image_ != nullptr && has_packed_pixels(*image_->at, source_columns(), staging_);
    while (wanted > most_scattered_lanes && !(is_packed && is_aligned(*image_->at, axes, wanted))) wanted /= 2;
    return std::max(wanted, most_scattered_lanes);
  }

  /// The vectors of the source under a tile that is `width` steps wide.
  [[nodiscard]] Index line_vectors(Index width) const {
    const Index outputs = width * schedule_.width();
    const bool is_flat = staging_.channel_axis >= 0 && draft_.spread_channel_axis() < 0;
    const Index columns = is_flat ? ceil_div(outputs - 1, staging_.channels) + 1 : outputs;
    Index elements = 0;
    for (const int filter : staging_.filters) {
      const Index halo = Index{filtering(filter).columns.taps - 1} * staging_.channels;
      elements = std::max(elements, staging_.shifts_lanes
                                        ? first_tap_lane(kernel_.values[filter], staging_) + outputs + halo
                                        : staging_.lanes - 1 + sources_under(filter, 1, columns) * staging_.channels);
    }
    return ceil_div(elements, staging_.lanes);
  }

  /// Chooses the number of lines in a tile that takes the fewest tiles.
  double choose_lines() {
    constexpr double least_gain = 1.05;
    const Index steps = draft_.steps_along(draft_.tile_width_axis());
    const Index lines = draft_.steps_along(row_axis());
    const Index spread = draft_.spread_channel_axis() >= 0 ? staging_.channels : 1;
    const Index group = schedule_.group_size;
    double fewest = std::numeric_limits<double>::infinity();
    Index width = std::min(steps, group);
    for (Index height = 1; height <= std::min(lines, group); ++height) {
      while (width > 0 && (width * height * spread > group || line_vectors(width) * height > group)) --width;
      if (width == 0) break;
      const auto tiles = static_cast<double>(ceil_div(steps, width) * ceil_div(lines, height));
      // Lines of one tile share source rows through the first cache, so a resize takes `staging_lines` of them even if
      // that needs a few more tiles.
      const bool is_too_low = schedule_.along.items < tuning_.staging_lines && !main_.is_window;
      if (is_too_low ? tiles > fewest * least_gain * least_gain : tiles * least_gain > fewest) continue;
      fewest = tiles;
      schedule_.across.items = ceil_div(steps, ceil_div(steps, width));
      schedule_.along.items = height;
    }
    staging_.line_vectors = line_vectors(schedule_.across.items);
    const auto outputs = static_cast<double>(steps * schedule_.width() * spread * kernel_.extents[row_axis()]);
    const auto tile = static_cast<double>(group * staging_.lanes * schedule_.along.registers);
    return outputs * std::max(main_.columns.step, 1.0) / (fewest * tile);
  }

  /// The share of blocks of `size` that `count` things fill.
  static double share_of(Index count, Index size) {
    return static_cast<double>(count) / static_cast<double>(ceil_div(count, size) * size);
  }

  const TextSizes sizes_;
  Staging& staging_ = schedule_.staging;
  /// The taps and steps of the leader: the first of the filters, which has the most taps.
  ir::Filtering main_{};
  /// The largest operand that the filters read directly, or null.
  const MemoryOperand* image_ = nullptr;
  AxisSet vector_axes_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
