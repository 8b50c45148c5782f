// The step that picks elements straight out of an image in memory, at any strides: those of a load in a frame that has
// only some columns, or of a nearest resample of a load, as the chroma of a camera's frame is.
#pragma once

#include <sinter/cpu/row_filters.hpp>
#include <sinter/cpu/step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The load that `value` is, or that it copies pixels of. Null if there is none.
inline const ir::Value* picked_load(const ir::Kernel& kernel, const ir::Value& value) {
  const auto* const resample = value.find<ir::Resample>();
  const ir::Value& source = resample != nullptr && !resample->taps[0].weighted ? kernel.values[value.inputs[0]] : value;
  return source.is<ir::Load>() ? &source : nullptr;
}

/// An element's address is a sum of one offset for each dim. The dims from that of the columns inwards make a run,
/// which is picked at once. A template only so that it is compiled where it is used.
template <class Picker>
class PickedStep final : public Step {
 public:
  /// `value` has a `picked_load`.
  PickedStep(Frame& owner, const ir::Value& value, int column_dim)
      : Step(owner, value),
        load_(*picked_load(frame.kernel, value)),
        at_(load_.address()->at),
        strides_(frame.geometry.strides_of(at_, element_size)),
        picked_dim_(frame.picks != nullptr && contains(axes, frame.picks->axis) ? column_dim : -1),
        run_dim_(column_dim),
        picker_(frame.scratch, extents.capacity[2] * (run_dim_ == 1 ? extents.capacity[1] : 1), element_size) {
    own_dense_tile();
    const ir::SourceAxes* const source = value.source_axes();
    for (int k = 0; source != nullptr && k < 2; ++k) {
      const ir::Position& position = source->positions[k];
      tables_[table_count_++] = {
          .position = &position,
          .indices = frame.context.attachments.table(value.find<ir::Resample>()->taps[k]).indices.data(),
          .dim = frame.geometry.dim_of(position.axis),
          .step = position.axis < 0 ? 0 : position.step * frame.geometry.steps[position.axis],
          .stride = at_.strides[source->first + k] * element_size};
    }
  }

  void compute() override {
    bool run_has_changed = resized();
    if (picked_dim_ >= 0) run_has_changed |= std::exchange(picks_seen_, frame.picks->changes) != frame.picks->changes;
    const std::byte* first =
        frame.buffer(load_.find<ir::Load>()->buffer).host() + frame.locate(at_, axes & load_.axes) * element_size;
    for (Table& table : std::span(tables_.data(), table_count_)) {
      const Index start = frame.locate(*table.position);
      run_has_changed |= start != table.start && table.dim >= run_dim_ && table.dim != no_dim;
      table.start = start;
      if (table.dim == no_dim) first += table.indices[start] * table.stride;
    }
    if (run_has_changed) lay_out_run();

    // A row of chroma serves two rows of the image.
    if (count_[0] * count_[1] == 1) {
      const std::pair present{first + offset_along(0, 0) + (run_dim_ == 2 ? offset_along(1, 0) : 0),
                              frame.start[run_axis]};
      if (std::exchange(picked_, present) != present) picker_(tile.data, present.first);
      return;
    }
    for (Index outer = 0; outer < count_[0]; ++outer) {
      const std::byte* const from = first + offset_along(0, outer);
      std::byte* const to = tile.data + outer * tile.strides[0];
      for (Index inner = 0; inner < count_[1]; ++inner)
        picker_(to + inner * tile.strides[1], from + (run_dim_ == 2 ? offset_along(1, inner) : 0));
    }
  }

 private:
  /// How a nearest resample moves along the rows or the columns of its source.
  struct Table {
    const ir::Position* position;
    const std::int32_t* indices;
    int dim;
    /// In outputs, from one place in the dim to the next; and in bytes, from one source to the next.
    Index step;
    Index stride;
    /// The output at the tile's first element.
    Index start = -1;
  };

  [[nodiscard]] Index offset_along(int dim, Index place) const {
    if (dim == picked_dim_) place = frame.picks->columns[place];
    Index offset = place * strides_[dim];
    for (const Table& table : std::span(tables_.data(), table_count_)) {
      if (table.dim == dim) offset += table.indices[table.start + place * table.step] * table.stride;
    }
    return offset;
  }

  [[gnu::noinline]] void lay_out_run() {
    count_ = counts();
    picked_ = {};
    const Index pixels = run_dim_ == 1 ? std::exchange(count_[1], 1) : 1;
    const Index pitch = run_dim_ == 1 ? extents.capacity[2] : count_[2];
    Index* place = picker_.places();
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      const Index start = run_dim_ == 1 ? offset_along(1, pixel) : 0;
      for (Index i = 0; i < pitch; ++i) *place++ = start + offset_along(2, std::min(i, count_[2] - 1));
    }
    picker_.set_count(pixels * pitch);
  }

  const ir::Value& load_;
  const ir::Affine& at_;
  PerDim strides_;
  /// The dim that has only some columns, or -1; and the first dim of a run, which is 1 or 2.
  int picked_dim_;
  int run_dim_;
  Picker picker_;
  std::array<Table, 2> tables_{};
  std::size_t table_count_ = 0;
  Index picks_seen_ = -1;
  /// The runs along dims 0 and 1.
  PerDim count_{};
  /// Of a tile of one run: where that was picked from, and in which run of the kernel.
  std::pair<const std::byte*, Index> picked_{};
};

/// Whether `value`, a nearest resample, is of one channel whose pixels lie apart in memory. Those are then picked where
/// they lie, with no copy of the row first.
inline bool resamples_spread_pixels(const Frame& frame, const ir::Value& value) {
  const ir::Value* const load = picked_load(frame.kernel, value);
  if (load == nullptr) return false;
  const ir::SourceAxes& source = *value.source_axes();
  const int column_dim = frame.geometry.dim_of(source.positions[1].axis);
  return column_dim == 2 && load->address()->at.strides[source.first + 1] != 1;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
