// The step that picks elements straight out of an image in memory, at any strides: those of a load in a frame that has
// only some columns, or of a nearest resample of a load, as the chroma of a camera's frame is.
#pragma once

#include <sinter/cpu/pickable.hpp>
#include <sinter/cpu/row_filters.hpp>
#include <sinter/cpu/step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// An element's address is a sum of one offset for each dim. The dims from that of the columns inwards make a run,
/// which is picked at once. A template only so that it is compiled where it is used.
template <class Picker>
class PickedStep final : public Step {
 public:
  /// `value` has a `picked_load`.
  PickedStep(Frame& owner, const ir::Value& value, int column_dim)
      : Step(owner, value),
        buffer_(picked_load(frame.kernel, value)->template find<ir::Load>()->buffer),
        at_(picked_load(frame.kernel, value)->address()->at),
        moving_axes_(at_.axes() & axes & ~(frame.picks != nullptr ? axis_bit(frame.picks->axis) : 0)),
        strides_(frame.geometry.strides_of(at_, element_size)),
        is_picked_(frame.picks != nullptr && contains(axes, frame.picks->axis)),
        run_dim_(column_dim),
        picker_(frame.scratch, extents.capacity[2] * (run_dim_ == 1 ? extents.capacity[1] : 1), element_size) {
    own_dense_tile();
    const ir::SourceAxes* const source = value.source_axes();
    for (int k = 0; source != nullptr && k < 2; ++k) {
      const ir::Position& position = source->positions[k];
      const int dim = frame.geometry.dim_of(position.axis);
      const bool is_in_run = dim >= run_dim_ && dim != no_dim;
      const ir::Taps& taps = frame.context.attachments.table(value.find<ir::Resample>()->taps[k]);
      (is_in_run ? in_run_ : across_runs_)
          .add({.position = position,
                .indices = taps.indices.data(),
                .outputs = taps.outputs,
                .dim = dim,
                .step = position.axis < 0 ? 0 : position.step * frame.geometry.steps[position.axis],
                .stride = at_.strides[source->first + k] * element_size});
    }
  }

  void compute() override {
    bool run_has_changed = resized() && measure();
    for (Table& table : in_run_) run_has_changed |= table.move_to(frame);
    if (run_has_changed) lay_out_run();

    const std::byte* const first = frame.buffer(buffer_).host() + frame.locate(at_, moving_axes_) * element_size;
    for (Table& table : across_runs_) table.move_to(frame);
    if (runs_ == 1) {
      // A row of chroma serves two rows of the image.
      const std::pair present{first + across_runs_.offset_of({}), frame.start[run_axis]};
      if (std::exchange(picked_, present) == present) return;
      if (prefetches && is_picked_ && frame.picks->rows_ahead != 0) picker_.fetch(present.first, bytes_to_row_ahead());
      return picker_(tile.data, present.first);
    }
    picked_ = {};
    for_each_place({count_[0], run_dim_ == 2 ? count_[1] : 1, 1}, [&](const PerDim& run) {
      picker_(tile.data + offset_of(tile.strides, run), first + offset_of(strides_, run) + across_runs_.offset_of(run));
    });
  }

 private:
  /// How a nearest resample moves along the rows or the columns of its source.
  struct Table {
    /// Says whether it has moved.
    bool move_to(const Frame& place) {
      const Index before = std::exchange(start, place.locate(position));
      return start != before;
    }

    ir::Position position;
    const std::int32_t* indices;
    Index outputs;
    int dim;
    /// In outputs, from one place in the dim to the next; and in bytes, from one source to the next.
    Index step;
    Index stride;
    /// The output at the tile's first element.
    Index start = -1;
  };

  struct Tables {
    void add(const Table& table) { all[count++] = table; }
    Table* begin() { return all; }
    Table* end() { return all + count; }

    [[nodiscard]] Index offset_of(const PerDim& place) {
      Index offset = 0;
      for (const Table& table : *this)
        offset += table.indices[table.start + place[table.dim] * table.step] * table.stride;
      return offset;
    }

    Table all[2]{};
    Index count = 0;
  };

  [[nodiscard]] Index bytes_to_row_ahead() {
    const ColumnPicks& picks = *frame.picks;
    Index bytes =
        contains(moving_axes_, picks.row_axis) ? picks.rows_ahead * at_.strides[picks.row_axis] * element_size : 0;
    for (const Table& table : across_runs_) {
      if (table.position.axis != picks.row_axis) continue;
      const Index ahead = std::clamp<Index>(table.start + picks.rows_ahead * table.position.step, 0, table.outputs - 1);
      bytes += (table.indices[ahead] - table.indices[table.start]) * table.stride;
    }
    return bytes;
  }

  /// Says whether a run has changed.
  [[gnu::noinline]] bool measure() {
    const PerDim before = std::exchange(count_, counts());
    runs_ = count_[0] * (run_dim_ == 2 ? count_[1] : 1);
    const Index changes = is_picked_ ? frame.picks->changes : 0;
    return std::exchange(picks_seen_, changes) != changes || before[run_dim_] != count_[run_dim_] ||
           before[2] != count_[2];
  }

  [[gnu::noinline]] void lay_out_run() {
    picked_ = {};
    // Pixels have their full width in the tile, even where it has only some of their channels.
    const Index width = run_dim_ == 1 ? extents.capacity[2] : 1;
    Index* next = picker_.places();
    for (Index pixel = 0; pixel < count_[run_dim_]; ++pixel) {
      for (Index channel = 0; channel < width; ++channel) {
        PerDim place{0, 0, std::min(channel, count_[2] - 1)};
        place[run_dim_] = is_picked_ ? frame.picks->columns[pixel] : pixel;
        *next++ = offset_of(strides_, place) + in_run_.offset_of(place);
      }
    }
    picker_.set_count(count_[run_dim_] * width);
  }

  int buffer_;
  const ir::Affine& at_;
  /// Those of the load, apart from the resample's own and one that is picked.
  AxisSet moving_axes_;
  PerDim strides_;
  /// Whether the frame has only some columns.
  bool is_picked_;
  /// That of the columns, which is 1 or 2.
  int run_dim_;
  Picker picker_;
  Tables in_run_;
  Tables across_runs_;
  Index picks_seen_ = -1;
  PerDim count_{};
  Index runs_ = 0;
  /// Of a tile of one run: where that was picked from, and in which run of the kernel.
  std::pair<const std::byte*, Index> picked_{};
};

/// For `ColumnPicks::make`.
template <class Picker>
Step& make_picked_step(Frame& frame, const ir::Value& value) {
  return frame.scratch.make<PickedStep<Picker>>(frame, value, frame.geometry.dim_of(frame.picks->axis));
}

/// Whether `value`, a nearest resample, is faster as a `PickedStep`. It is if the pixels of a row lie apart in memory,
/// which spares a copy of the row; and if they are narrow and only an operand, which spares a frame.
inline bool is_best_picked(const Frame& frame, const ir::Value& value, bool is_operand) {
  const ir::Value* const load = picked_load(frame.kernel, value);
  const ir::SourceAxes& source = *value.source_axes();
  if (load == nullptr || frame.geometry.dim_of(source.positions[1].axis) != tile_rank - 1) return false;
  return load->address()->at.strides[source.first + 1] != 1 ||
         (is_operand && size_of(value.type) <= widest_picked_element);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
