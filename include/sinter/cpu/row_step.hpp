// The base of the steps that make an image a row at a time from rows of another: resamples and stencils. They work in
// the source's own layout as a rule, and compute only the source rows that some tap reads.
#pragma once

#include <sinter/cpu/band.hpp>
#include <sinter/cpu/sink.hpp>
#include <sinter/cpu/tiling.hpp>
#include <sinter/ir/reach.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// A row is `planes_` runs of pixels with `channels_` channels each. At most one of the two exceeds 1.
class RowStep : public Step {
 public:
  void compute() final {
    const PerDim count = counts();
    PerDim at{};
    for (at[outer_[2]] = 0; at[outer_[2]] < count[outer_[2]]; ++at[outer_[2]]) {
      for (Index j = 0; j < count[outer_[1]]; ++j) {
        for (Index i = 0; i < count[outer_[0]]; ++i) {
          PerDim offsets = at;
          offsets[outer_[1]] = j;
          offsets[outer_[0]] = i;
          compute_image(offsets, count);
        }
      }
    }
  }

 protected:
  /// Some evenly spaced rows or columns of the node's output.
  struct Outputs {
    Index first = -1;
    Index step = 1;
    Index count = 0;
  };

  /// Some neighbouring columns of the source.
  struct Columns {
    Index first;
    Index count;
  };

  struct Row {
    const std::byte* data;
    Index plane_bytes;

    template <class T>
    [[nodiscard]] const T* plane(Index number) const {
      return reinterpret_cast<const T*>(data + number * plane_bytes);
    }
  };

  [[gnu::noinline]] RowStep(Frame& owner, const ir::Value& value)
      : Step(owner, value), value_(value), input_(frame.kernel.values[value.inputs[0]]) {
    choose_dims();
  }

  /// Completes the constructor. No row of a tile reads more than `span` source pixels.
  [[gnu::noinline]] void open_source(Index span, const ColumnPicks* picks = nullptr) {
    const Index size = size_of(input_.type);
    if (span * channels_ > std::numeric_limits<std::int32_t>::max() / 8) {
      channels_ = 1;
      channel_dim_ = no_dim;
      source_is_interleaved_ = false;
    }
    for (int outer = 0, dim = tile_rank - 1; dim >= 0; --dim) {
      if (extents.uses(dim) && dim != dims_[0] && dim != dims_[1] && dim != channel_dim_) outer_[outer++] = dim;
    }

    source_plane_ = span * channels_;
    Geometry inner = source_geometry(span);
    const PerDim strides = input_.is<ir::Load>() ? inner.strides_of(input_.address()->at, size) : PerDim{};
    const auto lies_at = [&](int dim, Index stride) { return !inner.extents.uses(dim) || strides[dim] == stride; };
    in_memory_ = input_.is<ir::Load>() && lies_at(source_dims_.column, channels_ * size) &&
                 (channels_ == 1 || (lies_at(source_dims_.channel, size) && extents.whole[channel_dim_]));
    if (!in_memory_) plan_band(inner, size, picks != nullptr);

    PerDim wanted{};
    wanted[source_dims_.row] = source_plane_ * size;
    wanted[source_dims_.column] = channels_ * size;
    wanted[source_dims_.channel] = planes_ > 1 ? band_.most_rows * source_plane_ * size : size;
    for (int dim = 0; dim < tile_rank; ++dim) wanted[dim] *= inner.extents.uses(dim) ? 1 : 0;
    source_frame_ = &frame.nested(inner);
    source_frame_->picks = picks;
    sink_ = Sink(*source_frame_, value_.inputs[0], inner.axes[0] | inner.axes[1] | inner.axes[2], wanted);
    memory_plane_ = strides[source_dims_.channel];
    memory_pitch_ = in_memory_ ? input_.address()->at.strides[source_axis_] * size : 0;
    source_row_bytes_ = whole_lines(planes_ * source_plane_ * size);
    output_plane_ = extents.capacity[dims_[1]] * channels_;
  }

  /// The tile is in the order that rows are written in, so that a row may spill past its end. `target` is taken only
  /// from a step that never does that.
  [[gnu::noinline]] void lay_out(const PerDim* target) {
    PerDim strides{};
    Index bytes = element_size;
    const bool planar = planes_ > 1;
    const int inner = planar ? no_dim : channel_dim_;
    for (const int dim : {inner, dims_[1], planar ? channel_dim_ : no_dim, dims_[0], outer_[0], outer_[1], outer_[2]}) {
      if (dim != no_dim) strides[dim] = std::exchange(bytes, bytes * extents.capacity[dim]);
    }
    const auto agrees = [&](int dim) { return dim == no_dim || (*target)[dim] == strides[dim]; };
    if (target != nullptr && !frame.kernel.in_place && agrees(inner) && agrees(dims_[1]) && extents.whole[inner]) {
      write_to(*target);
    } else {
      own_tile(strides, bytes);
    }
  }

  /// The outputs along a row have changed. Gives the columns that they read.
  virtual Columns set_columns(const Outputs& columns) = 0;
  /// The source rows from now on are those of another image, other columns or another run.
  virtual void forget_rows() = 0;
  virtual void compute_rows(std::byte* out, Index pitch, Outputs rows) = 0;

  /// Source row `index`: in its own memory if it lies there with `slack` bytes to spare, and otherwise put in `room`.
  Row source_row(Index index, std::byte* room, Index slack) {
    if (in_memory_) {
      const std::byte* data = memory_ + (index - memory_index_) * memory_pitch_;
      if (slack == 0 || memory_reach_ + slack <= memory_end_ - data) return {data, memory_plane_};
    }
    return computed_row(index, room);
  }

  [[gnu::noinline]] Row computed_row(Index index, std::byte* room) {
    const Index size = sink_.source().element_size;
    if (band_.data == nullptr) {
      compute_source(index, room);
    } else {
      const Row row = row_in_band(index);
      for (Index plane = 0; plane < plane_count_; ++plane) {
        copy_bytes(room + plane * source_plane_ * size, row.plane<std::byte>(plane), span_ * channels_ * size);
      }
    }
    return {room, source_plane_ * size};
  }

  [[nodiscard]] bool has_band() const { return band_.data != nullptr; }
  [[nodiscard]] bool band_has(Index index) const { return band_.has(index); }

  /// Source row `index` where it lies in the band, if there is one. It lasts only until the band moves.
  Row row_in_band(Index index) {
    if (!band_.has(index)) move_band(index);
    const Index size = sink_.source().element_size;
    return {band_.data + ((index - band_.top) * source_plane_ + skipped_ * channels_) * size,
            band_.most_rows * source_plane_ * size};
  }

  /// `source_row`, for one that is used up before the next is asked for.
  Row passing_row(Index index, std::byte* room, Index slack) {
    return has_band() ? row_in_band(index) : source_row(index, room, slack);
  }

  [[nodiscard]] int row_dim() const { return dims_[0]; }
  [[nodiscard]] Index most_outputs() const { return extents.capacity[dims_[1]]; }
  [[nodiscard]] Index tile_plane_bytes() const { return tile.strides[channel_dim_]; }
  static Index whole_lines(Index bytes) { return (bytes + Scratch::slack + cache_line - 1) & -cache_line; }

  const ir::Value& value_;
  const ir::Value& input_;
  /// That of rows. Columns have the next.
  int source_axis_ = value_.source_axes()->first;
  /// Of the rows and of the columns: the outputs from one place in its dim to the next.
  std::array<Index, 2> steps_ = {1, 1};
  int channel_dim_ = no_dim;
  Index channels_ = 1;
  Index planes_ = 1;
  bool in_memory_ = false;
  Index memory_pitch_ = 0;
  /// Elements from one plane of a row to the next, in buffers.
  Index source_plane_ = 0;
  Index output_plane_ = 0;
  Index source_row_bytes_ = 0;
  /// It is at the present image.
  Frame* source_frame_ = nullptr;
  /// Of the present tile.
  Index plane_count_ = 1;
  Index span_ = 0;
  Outputs columns_;

 private:
  /// Of the source's frame.
  struct SourceDims {
    int row;
    int column;
    int channel;
  };

  /// One row of the source, computed in the layout that suits what lies under it.
  Geometry source_geometry(Index span) {
    source_dims_ = source_is_interleaved_ ? SourceDims{0, 1, 2} : SourceDims{1, 2, 0};
    Geometry inner;
    inner.steps = frame.geometry.steps;
    inner.from_memory = frame.geometry.from_memory;
    inner.steps[source_axis_] = inner.steps[source_axis_ + 1] = 1;
    inner.axes[source_dims_.column] = axis_bit(source_axis_ + 1);
    inner.extents.set(source_dims_.column, span, false);
    inner.axes[source_dims_.channel] = frame.geometry.axes[channel_dim_];
    inner.extents.set(source_dims_.channel, extents.capacity[channel_dim_], extents.whole[channel_dim_]);
    return inner;
  }

  /// Makes `inner` several rows, if they are short and the tile reads every one.
  void plan_band(Geometry& inner, Index size, bool picks_columns) {
    const ir::Reach& down = reach_[0];
    const ir::Reach& across = reach_[1];
    const Index tile_rows = extents.capacity[dims_[0]];
    if (tile_rows == 1 || down.sources / down.outputs * std::abs(steps_[0]) > down.taps) return;
    const Index under_tile = down.last(tile_rows * std::abs(steps_[0])) - down.first(0) + 1;
    const Index rows = std::min({tuning::band / inner.extents.size(), under_tile, down.sources});
    if (rows < 2) return;
    band_ = {.data = frame.scratch.array(rows * inner.extents.size() * size), .most_rows = rows};
    inner.axes[source_dims_.row] = axis_bit(source_axis_);
    inner.extents.set(source_dims_.row, rows, false);
    // Whole rows follow on from one another, so one loop goes over them all.
    has_whole_rows_ = (picks_columns || inner.extents.capacity[source_dims_.column] == across.sources) &&
                      4 * most_outputs() * std::abs(steps_[1]) > 3 * across.outputs;
    inner.extents.whole[source_dims_.column] = has_whole_rows_;
  }

  /// Whether some memory under the step has the elements along `dim` closer together than its pixels, as HWC has.
  [[nodiscard]] bool is_interleaved(int dim) const {
    for (const ir::Value& value : frame.kernel.values) {
      if (!value.is<ir::Load>() || &value > &input_ || value.axes >> source_axis_ == 0) continue;
      const Index channel = frame.geometry.strides_of(value.address()->at, 1)[dim];
      bool closest = channel != 0;
      for (int axis = source_axis_; axis < ir::max_kernel_axes; ++axis) {
        const Index pixel = value.address()->at.strides[axis];
        closest = closest && (pixel == 0 || distance(channel) < distance(pixel));
      }
      if (closest) return true;
    }
    return false;
  }

  /// Whether a few channels had better be put in the layout that is wanted before the step than after it. That is done
  /// on the side with fewer pixels, except that interpolating along a row is faster in planes.
  [[nodiscard]] bool changes_layout_first(bool to_interleaved) const {
    const Index outputs = reach_[0].outputs * reach_[1].outputs / std::abs(steps_[0] * steps_[1]);
    const Index sources = reach_[0].sources * reach_[1].sources;
    if (!to_interleaved) return outputs >= 2 * sources;
    const auto* const resample = value_.find<ir::Resample>();
    return outputs >= sources && (resample == nullptr || !resample->taps[1].weighted);
  }

  /// Whether it is a pool whose rows fill their packs. Many planes had then better be interleaved after it.
  [[nodiscard]] bool shrinks_long_rows() const {
    return value_.is<ir::Stencil>() && most_outputs() >= 2 * pack_size && reach_[1].sources >= 2 * reach_[1].outputs;
  }

  /// Finds the dims that the output's rows and columns run along, and one of channels to carry along with each row.
  void choose_dims() {
    for (const int input : value_.inputs) input_axes_ |= frame.kernel.values[input].axes;
    for (int axis = 1; axis >= 0; --axis) {
      const ir::Position& position = positions_[axis];
      const int dim = frame.geometry.dim_of(position.axis);
      // A dim that moves along anything else as well is gone through one place at a time.
      if (!extents.uses(dim) || dim == dims_[1] || (frame.geometry.axes[dim] & input_axes_) != 0) continue;
      if (axis == 1 && dim == frame.geometry.dim_of(positions_[0].axis)) continue;
      if (axis == 0 && dim == frame.geometry.dim_of(positions_[1].axis)) continue;
      dims_[axis] = dim;
      steps_[axis] = position.step * frame.geometry.steps[position.axis];
    }
    for (int dim = tile_rank - 1; dim >= 0 && channels_ == 1; --dim) {
      if (!extents.uses(dim) || dim == frame.geometry.dim_of(positions_[0].axis) ||
          dim == frame.geometry.dim_of(positions_[1].axis)) {
        continue;
      }
      const bool is_long = extents.capacity[dim] > tuning::most_planes;
      const bool lies_interleaved = is_interleaved(dim) || (is_long && dim == tile_rank - 1 && !shrinks_long_rows());
      const bool is_wanted_interleaved = dim == tile_rank - 1;
      const bool interleaved =
          !is_long && changes_layout_first(is_wanted_interleaved) ? is_wanted_interleaved : lies_interleaved;
      if (!interleaved && (planes_ > 1 || is_long)) continue;
      channel_dim_ = dim;
      source_is_interleaved_ = lies_interleaved;
      channels_ = interleaved ? extents.capacity[dim] : 1;
      planes_ = interleaved ? 1 : extents.capacity[dim];
    }
  }

  [[gnu::noinline]] void move_band(Index index) {
    band_.move_to(index);
    source_frame_->resize(source_dims_.row, band_.rows);
    compute_source(band_.top, band_.data);
  }

  void compute_source(Index top, std::byte* to) {
    source_frame_->move(source_axis_, top);
    source_frame_->settle();
    sink_.write(to);
  }

  void start_image() {
    band_.forget();
    source_frame_->settle();
    forget_rows();
    if (!in_memory_) return;
    memory_ = sink_.source().get().data;
    memory_index_ = source_frame_->start[source_axis_];
    memory_reach_ =
        std::max<Index>((plane_count_ - 1) * memory_plane_, 0) + span_ * channels_ * sink_.source().element_size;
    const Storage& storage = *frame.buffer(input_.find<ir::Load>()->buffer).storage;
    memory_end_ = storage.host() + storage.bytes;
  }

  void compute_image(const PerDim& offsets, const PerDim& count) {
    Frame& source = *source_frame_;
    source.follow(frame, axes, offsets);
    source.resize(source_dims_.channel, count[channel_dim_]);
    plane_count_ = planes_ > 1 ? count[channel_dim_] : 1;
    bool forget = (source.moved & (input_axes_ | axis_bit(run_axis))) != 0;
    const Outputs columns{source.locate(positions_[1]), steps_[1], count[dims_[1]]};
    if (columns.first != columns_.first || columns.count != columns_.count) {
      columns_ = columns;
      const Columns read = set_columns(columns);
      span_ = read.count;
      skipped_ = has_whole_rows_ ? read.first : 0;
      source.move(source_axis_ + 1, read.first - skipped_);
      if (!has_whole_rows_) source.resize(source_dims_.column, span_);
      forget = true;
    }
    if (forget) start_image();

    std::byte* out = tile.data;
    for (const int dim : outer_) out += offsets[dim] * tile.strides[dim];
    const Outputs rows{source.locate(positions_[0]), steps_[0], count[dims_[0]]};
    if (band_.data != nullptr) {
      const Index last = rows.first + (rows.count - 1) * rows.step;
      band_.expect(reach_[0].first(std::min(rows.first, last)), reach_[0].last(std::max(rows.first, last)));
    }
    compute_rows(out, tile.strides[dims_[0]], rows);
  }

  const std::array<ir::Position, 2>& positions_ = value_.source_axes()->positions;
  /// Those that the image, and any weights, vary along.
  AxisSet input_axes_ = 0;
  /// Of the rows and of the columns.
  std::array<int, 2> dims_ = {no_dim, no_dim};
  std::array<int, tile_rank> outer_ = {no_dim, no_dim, no_dim};
  std::array<ir::Reach, 2> reach_ = ir::reach_of_filter(value_.operation);
  SourceDims source_dims_{};
  /// Whether the source is computed with its channels side by side, however the step then has them.
  bool source_is_interleaved_ = false;
  /// Of a source in memory: one row and its number, and then in bytes the pitch of planes and what a row covers.
  const std::byte* memory_ = nullptr;
  Index memory_index_ = 0;
  Index memory_plane_ = 0;
  Index memory_reach_ = 0;
  const std::byte* memory_end_ = nullptr;
  /// Of any other source. If the band has whole rows, the first `skipped_` pixels of each are not read.
  Band band_;
  bool has_whole_rows_ = false;
  Index skipped_ = 0;
  Sink sink_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
