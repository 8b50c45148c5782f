// The steps of a resample. They work a row at a time in the source's own layout, and compute only the source rows that
// some tap reads.
#pragma once

#include <sinter/cpu/sink.hpp>
#include <sinter/simd/filters.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// A row is `planes_` runs of pixels with `channels_` channels each. At most one of the two exceeds 1.
class RowResampler : public Step {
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
  /// The most source rows that are held at once.
  static constexpr Index most_rows = 32;

  [[gnu::noinline]] RowResampler(Frame& owner, const ir::Value& value)
      : Step(owner, value), value_(value), input_(frame.kernel.values[value.inputs[0]]) {
    choose_dims();
    const Index size = size_of(input_.type);
    const Index span = longest_span();
    if (span * channels_ > std::numeric_limits<std::int32_t>::max() / 8) {
      channels_ = 1;
      channel_dim_ = no_dim;
    }
    for (int outer = 0, dim = tile_rank - 1; dim >= 0; --dim) {
      if (extents.uses(dim) && dim != dims_[0] && dim != dims_[1] && dim != channel_dim_) outer_[outer++] = dim;
    }

    Geometry inner;
    inner.steps = frame.geometry.steps;
    inner.from_memory = frame.geometry.from_memory;
    inner.steps[source_axis_ + 1] = 1;
    inner_width_ = planes_ > 1 || channels_ == 1 ? 2 : 1;
    inner.axes[inner_width_] = axis_bit(source_axis_ + 1);
    inner.extents.set(inner_width_, span, false);
    inner.axes[3 - inner_width_] = frame.geometry.axes[channel_dim_];
    inner.extents.set(3 - inner_width_, extents.capacity[channel_dim_], extents.whole[channel_dim_]);
    source_frame_ = &frame.nested(inner);

    const PerDim dense = inner.extents.dense_strides(size);
    sink_ = Sink(*source_frame_, value.inputs[0], inner.axes[1] | inner.axes[2], dense);
    const PerDim& strides = sink_.source().tile.strides;
    in_memory_ = input_.is<ir::Load>() && strides[2] == dense[2] && (planes_ > 1 || strides[1] == dense[1]) &&
                 (channels_ == 1 || extents.whole[channel_dim_]);
    source_plane_ = span * channels_;
    memory_plane_ = strides[1];
    memory_pitch_ = in_memory_ ? input_.address()->at.strides[source_axis_] * size : 0;
    source_row_bytes_ = whole_lines(planes_ * source_plane_ * size);
    output_plane_ = extents.capacity[dims_[1]] * channels_;
    ring_size_ = std::min<Index>(most_rows, std::bit_ceil(static_cast<unsigned>(taps(0).count)));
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

  /// The outputs along a row have changed, and their first source pixel is `origin`.
  virtual void set_row_outputs(const OutputRange& range, Index origin) = 0;
  virtual void compute_rows(std::byte* out, Index pitch, OutputRange rows) = 0;

  struct Row {
    const std::byte* data;
    Index plane_bytes;

    template <class T>
    [[nodiscard]] const T* plane(Index number) const {
      return reinterpret_cast<const T*>(data + number * plane_bytes);
    }
  };

  /// Source row `index`: in its own memory if it lies there with `slack` bytes to spare, and otherwise put in `room`.
  Row source_row(Index index, std::byte* room, Index slack) {
    if (in_memory_) {
      const std::byte* data = memory_ + (index - memory_index_) * memory_pitch_;
      if (slack == 0 || memory_reach_ + slack <= memory_end_ - data) return {data, memory_plane_};
    }
    return computed_row(index, room);
  }

  [[gnu::noinline]] Row computed_row(Index index, std::byte* room) {
    source_frame_->move(source_axis_, index);
    source_frame_->settle();
    sink_.write(room);
    return {room, source_plane_ * sink_.source().element_size};
  }

  /// Of a source in memory: from the rows of the first of `outputs` to those of the second, if there is one.
  [[nodiscard]] Index bytes_to_next_rows(const OutputRange& outputs) const {
    const Index next = outputs.first + outputs.step;
    return next < 0 || next >= outputs.taps->outputs ? 0
                                                     : (outputs.source(1, 0) - outputs.source(0, 0)) * memory_pitch_;
  }

  /// The place of a source row among those held.
  [[nodiscard]] Index ring_place(Index index) const { return index & (ring_size_ - 1); }
  [[nodiscard]] const ir::Taps& taps(int axis) const { return *taps_[axis]; }
  [[nodiscard]] Index most_outputs() const { return extents.capacity[dims_[1]]; }
  [[nodiscard]] Index tile_plane_bytes() const { return tile.strides[channel_dim_]; }
  static Index whole_lines(Index bytes) { return (bytes + Scratch::slack + 63) & -64; }

  Index channels_ = 1;
  Index planes_ = 1;
  bool in_memory_ = false;
  /// Elements from one plane of a row to the next, in buffers.
  Index source_plane_ = 0;
  Index output_plane_ = 0;
  Index source_row_bytes_ = 0;
  /// Of the present tile.
  Index plane_count_ = 1;
  Index span_ = 0;
  OutputRange columns_;
  Index ring_size_ = 1;
  /// The source row in each place of the ring, or -1.
  std::array<Index, most_rows> held_{};
  std::array<Row, most_rows> ring_{};

 private:
  /// Whether some memory under the resample has the elements along `dim` closer together than its pixels, as HWC has.
  [[nodiscard]] bool is_interleaved(int dim) const {
    for (const ir::Value& value : frame.kernel.values) {
      if (!value.is<ir::Load>() || &value > &input_ || value.axes >> source_axis_ == 0) continue;
      const Index channel = frame.geometry.strides_of(value.address()->at, 1)[dim];
      bool closest = channel != 0;
      for (int axis = source_axis_; axis < ir::max_kernel_axes; ++axis) {
        const Index pixel = value.address()->at.strides[axis];
        closest = closest && (pixel == 0 || std::max(channel, -channel) < std::max(pixel, -pixel));
      }
      if (closest) return true;
    }
    return false;
  }

  /// Finds the dims that the output's rows and columns run along, and one of channels to carry along with each row.
  void choose_dims() {
    for (int axis = 1; axis >= 0; --axis) {
      const ir::Position& position = positions_[axis];
      const int dim = frame.geometry.dim_of(position.axis);
      // A dim that moves along anything else as well is gone through one place at a time.
      if (!extents.uses(dim) || dim == dims_[1] || (frame.geometry.axes[dim] & input_.axes) != 0) continue;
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
      const bool interleaved = is_interleaved(dim);
      if (!interleaved && (planes_ > 1 || extents.capacity[dim] > 4)) continue;
      channel_dim_ = dim;
      channels_ = interleaved ? extents.capacity[dim] : 1;
      planes_ = interleaved ? 1 : extents.capacity[dim];
    }
  }

  /// The most source pixels that lie under a tile's row.
  [[nodiscard]] Index longest_span() const {
    const ir::Taps& table = taps(1);
    const Index reach = (most_outputs() - 1) * std::max(steps_[1], -steps_[1]);
    if (2 * reach >= table.outputs) return table.sources;
    // Taps stray only so far from a straight line.
    const double slope = static_cast<double>(table.sources) / static_cast<double>(table.outputs);
    const OutputRange all{&table, 0, 1, table.outputs};
    double below = 0;
    double above = 0;
    for (Index output = 0; output < all.count; ++output) {
      const double line = slope * static_cast<double>(output);
      below = std::max(below, line - static_cast<double>(all.source(output, 0)));
      above = std::max(above, static_cast<double>(all.source(output, table.count - 1)) - line);
    }
    return std::min(table.sources, static_cast<Index>(slope * static_cast<double>(reach) + below + above) + 2);
  }

  void start_image() {
    std::fill_n(held_.begin(), ring_size_, -1);
    source_frame_->settle();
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
    source.resize(3 - inner_width_, count[channel_dim_]);
    plane_count_ = planes_ > 1 ? count[channel_dim_] : 1;
    bool forget = (source.moved & (input_.axes | axis_bit(run_axis))) != 0;
    const OutputRange columns{&taps(1), source.locate(positions_[1]), steps_[1], count[dims_[1]]};
    if (columns.first != columns_.first || columns.count != columns_.count) {
      columns_ = columns;
      Index low = taps(1).sources;
      Index high = 0;
      for (Index output = 0; output < columns.count; ++output) {
        low = std::min(low, columns.source(output, 0));
        high = std::max(high, columns.source(output, taps(1).count - 1));
      }
      span_ = high - low + 1;
      source.move(source_axis_ + 1, low);
      source.resize(inner_width_, span_);
      set_row_outputs(columns, low);
      forget = true;
    }
    if (forget) start_image();

    std::byte* out = tile.data;
    for (const int dim : outer_) out += offsets[dim] * tile.strides[dim];
    const Index first = source.locate(positions_[0]);
    compute_rows(out, tile.strides[dims_[0]], {&taps(0), first, steps_[0], count[dims_[0]]});
  }

  const ir::Value& value_;
  const ir::Value& input_;
  /// That of rows. Columns have the next.
  int source_axis_ = value_.source_axes()->first;
  const std::array<ir::Position, 2>& positions_ = value_.source_axes()->positions;
  std::array<const ir::Taps*, 2> taps_ = {&frame.context.attachments.table(value_.find<ir::Resample>()->taps[0]),
                                          &frame.context.attachments.table(value_.find<ir::Resample>()->taps[1])};
  /// Of the rows and of the columns: the dim, and the outputs from one place in it to the next.
  std::array<int, 2> dims_ = {no_dim, no_dim};
  std::array<Index, 2> steps_ = {1, 1};
  int channel_dim_ = no_dim;
  std::array<int, tile_rank> outer_ = {no_dim, no_dim, no_dim};
  Frame* source_frame_;
  /// The dim of the source frame that pixels lie along.
  int inner_width_ = 2;
  /// Of a source in memory: one row and its number, and then in bytes the pitches and what a row covers.
  const std::byte* memory_ = nullptr;
  Index memory_index_ = 0;
  Index memory_pitch_ = 0;
  Index memory_plane_ = 0;
  Index memory_reach_ = 0;
  const std::byte* memory_end_ = nullptr;
  Sink sink_;
};

/// Filtering along a row costs more than mixing rows, so it is done on whichever side has fewer of them.
template <class In, class Real>
class InterpolateStep final : public RowResampler {
 public:
  InterpolateStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : RowResampler(owner, value),
        mixes_first_(taps(0).sources > taps(0).outputs),
        filter_(frame.scratch, taps(1), most_outputs(), channels_) {
    lay_out(mixes_first_ ? nullptr : target);
    const Index filtered_bytes = whole_lines(planes_ * output_plane_ * Index{sizeof(Real)});
    ring_bytes_ = !mixes_first_ ? filtered_bytes : in_memory_ ? 0 : source_row_bytes_;
    ring_data_ = frame.scratch.array(ring_size_ * ring_bytes_);
    room_ = frame.scratch.array(mixes_first_ ? 0 : source_row_bytes_);
    const Index line_size = whole_packs(planes_ * source_plane_);
    line_ = frame.scratch.array<Real>(compensates_ ? 3 * line_size : line_size);
    if (!compensates_) return;
    errors_ = line_ + line_size;
    group_ = errors_ + line_size;
    std::fill_n(group_, line_size, Real{});
  }

 private:
  void set_row_outputs(const OutputRange& range, Index origin) override { filter_.set_outputs(range, origin); }

  [[gnu::noinline]] Row filtered_row(Index index, std::byte* to) {
    constexpr bool converts = !std::same_as<In, Real>;
    const Row row = source_row(index, room_, converts ? 0 : 4 * pack_size * sizeof(float));
    for (Index plane = 0; plane < plane_count_; ++plane) {
      const In* const pixels = row.plane<In>(plane);
      constexpr Real one = 1;
      if (converts) mix_rows(line_, &pixels, &one, 1, span_ * channels_, false, 0);
      filter_(reinterpret_cast<Real*>(to) + plane * output_plane_, converts ? line_ : row.plane<Real>(plane));
    }
    return {to, output_plane_ * Index{sizeof(Real)}};
  }

  [[gnu::always_inline]] const Row& held_row(Index index) {
    const Index place = ring_place(index);
    if (held_[place] != index) {
      held_[place] = index;
      std::byte* const room = ring_data_ + place * ring_bytes_;
      ring_[place] = mixes_first_ ? source_row(index, room, 0) : filtered_row(index, room);
    }
    return ring_[place];
  }

  /// Bilinear rows can be short enough for the general way's bookkeeping to show.
  void compute_pair(Real* out, const OutputRange& row) {
    const Row& a = held_row(row.source(0, 0));
    const Row& b = held_row(row.source(0, 1));
    const Real weights[] = {row.weight<Real>(0, 0), row.weight<Real>(0, 1)};
    if (!mixes_first_) return mix_two(out, a.plane<Real>(0), b.plane<Real>(0), weights, columns_.count * channels_, 0);
    mix_two(line_, a.plane<In>(0), b.plane<In>(0), weights, span_ * channels_, ahead_);
    filter_(out, line_);
  }

  template <class T>
  void mix(Real* out, Index out_plane, Index count, const Row* const* rows, const Real* weights, int taken, bool adds) {
    for (Index plane = 0; plane < plane_count_; ++plane) {
      const T* planes[most_rows];
      for (int tap = 0; tap < taken; ++tap) planes[tap] = rows[tap]->template plane<T>(plane);
      if (taken == 2 && !adds) {
        mix_two(out + plane * out_plane, planes[0], planes[1], weights, count, ahead_);
      } else {
        mix_rows(out + plane * out_plane, planes, weights, taken, count, adds, ahead_);
      }
    }
  }

  void compute_rows(std::byte* to, Index pitch, OutputRange rows) override {
    const bool pairs = rows.taps->count == 2 && planes_ == 1;
    for (; rows.count > 0; --rows.count, rows.first += rows.step, to += pitch) {
      auto* const out = reinterpret_cast<Real*>(to);
      if (fetches_) ahead_ = bytes_to_next_rows(rows);
      if (pairs && rows.source(0, 1) - rows.source(0, 0) < 2) {
        compute_pair(out, rows);
      } else {
        compute_row(out, rows);
      }
    }
  }

  [[gnu::noinline]] void compute_row(Real* out, const OutputRange row) {
    const Index out_plane = tile_plane_bytes() / Index{sizeof(Real)};
    if (compensates_) std::fill(line_, group_, Real{});
    // Taps go in groups that the ring can hold at once.
    for (int first = 0, taken = 0; first < row.taps->count; first += taken) {
      const Row* rows[most_rows];
      Real weights[most_rows];
      const Index limit = row.source(0, first) + ring_size_;
      for (taken = 0; taken < most_rows && first + taken < row.taps->count; ++taken) {
        const Index index = row.source(0, first + taken);
        if (index >= limit) break;
        rows[taken] = &held_row(index);
        weights[taken] = row.weight<Real>(0, first + taken);
      }
      if (compensates_) {
        mix<In>(group_, source_plane_, span_ * channels_, rows, weights, taken, false);
        add_compensated(line_, errors_, group_, (plane_count_ - 1) * source_plane_ + span_ * channels_);
      } else if (mixes_first_) {
        mix<In>(line_, source_plane_, span_ * channels_, rows, weights, taken, first > 0);
      } else {
        mix<Real>(out, out_plane, columns_.count * channels_, rows, weights, taken, first > 0);
      }
    }
    for (Index plane = 0; mixes_first_ && plane < plane_count_; ++plane)
      filter_(out + plane * out_plane, line_ + plane * source_plane_);
  }

  bool mixes_first_;
  /// Whether there are so many groups of rows that plain additions of them would drift.
  bool compensates_ = mixes_first_ && taps(0).count > 8 * most_rows;
  RowFilter<Real> filter_;
  /// While source rows are mixed, those of the next output row are fetched.
  bool fetches_ = prefetches && frame.geometry.from_memory && in_memory_ && mixes_first_;
  Index ahead_ = 0;
  Index ring_bytes_;
  std::byte* ring_data_;
  std::byte* room_;
  Real* line_;
  /// What rounding has taken from `line_`, and the sum of one group of rows.
  Real* errors_ = nullptr;
  Real* group_ = nullptr;
};

/// A template only so that it is compiled where it is used.
template <class Picker>
class NearestStep final : public RowResampler {
 public:
  NearestStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : RowResampler(owner, value), picker_(frame.scratch, most_outputs(), channels_ * element_size) {
    lay_out(target);
    room_ = frame.scratch.array(source_row_bytes_);
    picked_ = frame.scratch.array(planes_ * output_plane_ * element_size);
  }

 private:
  void set_row_outputs(const OutputRange& range, Index origin) override { picker_.set_outputs(range, origin); }

  void compute_rows(std::byte* out, Index pitch, OutputRange rows) override {
    for (Index row = 0; row < rows.count; ++row) compute_row(out + row * pitch, rows.source(row, 0));
  }

  void compute_row(std::byte* out, Index index) {
    const Index plane_bytes = output_plane_ * element_size;
    if (std::exchange(held_[0], index) != index) {
      const Row row = source_row(index, room_, 16);
      for (Index plane = 0; plane < plane_count_; ++plane)
        picker_(picked_ + plane * plane_bytes, row.plane<std::byte>(plane));
    }
    for (Index plane = 0; plane < plane_count_; ++plane) {
      copy_bytes(out + plane * tile_plane_bytes(), picked_ + plane * plane_bytes,
                 columns_.count * channels_ * element_size);
    }
  }

  Picker picker_;
  std::byte* room_;
  std::byte* picked_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
