// What the steps of a stencil share: lines that have their border, the ring of source rows, and the weights.
//
// A line is a row of the result's type that covers every column that the tile's windows reach, also outside the image.
// On it, a tap of all the windows of a row is just the line at an offset, so simd/rows.hpp does all the arithmetic.
#pragma once

#include <sinter/cpu/loops/rows.hpp>
#include <sinter/cpu/row_step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class StencilStep : public RowStep {
 protected:
  /// Plain additions of more rows than this would drift.
  static constexpr Index most_plain_rows = 256;
  static constexpr Index outside = -1;
  /// The most room for the lines of a batch, which stays in the first cache. About half of it is used.
  static constexpr Index batch_elements = 4096;

  [[gnu::noinline]] StencilStep(Frame& owner, const ir::Value& value, const PerDim* target) : RowStep(owner, value) {
    const Index reach = (most_outputs() - 1) * distance(column_step_) + across_.size;
    const Index span = stencil_.border == Border::wrap ? across_.sources : std::min<Index>(reach, across_.sources);
    open_source(span);
    lay_out(target);
    // The columns that a border repeats may lie beside the windows.
    line_size_ = whole_packs((reach + span) * channels_) + pack_size;
    margins_ = frame.scratch.array<Margin>(std::min<Index>(reach, 2 * Index{across_.overhang()}));
    held_ = frame.scratch.array<Index>(ring_size_);
    most_lines_ = std::clamp<Index>(batch_elements / (line_size_ * planes_), 1, extents.capacity[row_dim()]);
    if (drops_windows()) plan_picking();
    if (stencil_.merges() == Primitive::add) border_value_ = &frame.shared(value.inputs[ir::Stencil::border_input]);
  }

  /// The row of the image that `row` reads, or `outside`.
  [[nodiscard]] Index row_inside(Index row) const {
    const Index index = ir::folded_index(stencil_.border, row, down_.sources);
    return index != row && stencil_.border == Border::constant ? outside : index;
  }

  /// The first row of the window of an output.
  [[nodiscard]] Index top_of(Index output) const { return output * down_.stride - down_.before; }

  /// Where the ring keeps `row`, which reads row `index` of the image. No two rows of a window compete for a place.
  [[nodiscard]] Index ring_place(Index row, Index index) const {
    return ring_size_ == down_.sources ? index : (row + down_.before) % ring_size_;
  }

  /// Has the ring hold rows of the source as they are, for `row_at`.
  void keep_source_rows() { ring_ = frame.scratch.array(in_memory_ ? 0 : ring_size_ * source_row_bytes_); }

  /// Its data is null if it is a constant border.
  Row row_at(Index row) {
    const Index index = row_inside(row);
    if (index == outside) return {};
    if (in_memory_) return source_row(index, nullptr, 0);
    const Index place = ring_place(row, index);
    std::byte* const room = ring_ + place * source_row_bytes_;
    if (std::exchange(held_[place], index) != index) computed_row(index, room);
    return {room, source_plane_ * size_of(input_.type)};
  }

  /// Gives `rows` those of the window that starts at row `top`.
  void find_rows(Row* rows, Index top) {
    const Index size = down_.size;
    if (in_memory_ && top >= 0 && top + size <= down_.sources) {
      const Index pitch = memory_pitch_;
      Row next = source_row(top, nullptr, 0);
      for (rows[0] = next; Row & row : std::span(rows + 1, size - 1)) row = {next.data += pitch, next.plane_bytes};
    } else {
      for (Index row = 0; row < size; ++row) rows[row] = row_at(top + row);
    }
  }

  /// The elements of one plane of a source row.
  [[nodiscard]] Index row_size() const { return span_ * channels_; }

  /// Where the source's columns start in a line.
  template <class T>
  [[nodiscard]] T* image_part(T* line) const {
    return line + place_in_line(first_source_);
  }

  /// Where the leftmost window starts in a line, and the elements from there to the end of the rightmost.
  template <class T>
  [[nodiscard]] T* windows_part(T* line) const {
    return line + place_in_line(first_tap_);
  }
  [[nodiscard]] Index windows_size() const { return tap_span_ * channels_; }

  /// Fills the columns of a line that lie outside the image.
  template <class T>
  void add_border(T* line, T constant) const {
    for (const Margin& margin : std::span(margins_, margin_count_)) {
      if (stencil_.border == Border::constant) {
        std::fill_n(line + margin.to, channels_, constant);
      } else {
        copy_bytes(line + margin.to, line + margin.from, channels_ * Index{sizeof(T)});
      }
    }
  }

  /// Writes one plane of `rows` output rows, which are `pitch` bytes apart, from as many lines. `combine(to, first,
  /// count)` must write the results of `count` elements, for the windows that start `first` elements after the leftmost
  /// of the first line.
  template <class T, class Combine>
  void write_rows(T* out, Index pitch, Index rows, const Combine& combine) {
    const Index first = column_step_ < 0 ? (tap_span_ - across_.size) * channels_ : 0;
    if (drops_windows()) {
      combine(reinterpret_cast<T*>(every_window_), 0,
              (rows - 1) * line_pitch_ + (tap_span_ - across_.size + 1) * channels_);
      (channels_ == 1 ? picking_.to.row : picking_.to.plane) = pitch;
      (channels_ == 1 ? picking_.from.row : picking_.from.plane) = line_pitch_ * element_size;
      const auto counts =
          channels_ == 1 ? Copy::Counts{columns_.count, rows, 1} : Copy::Counts{channels_, columns_.count, rows};
      return picking_(reinterpret_cast<std::byte*>(out), every_window_ + first * element_size, counts);
    }
    const Index runs = column_step_ == 1 ? 1 : columns_.count;
    const Index count = column_step_ == 1 ? columns_.count * channels_ : channels_;
    for (Index row = 0; row < rows; ++row) {
      T* const to = reinterpret_cast<T*>(reinterpret_cast<std::byte*>(out) + row * pitch);
      for (Index run = 0; run < runs; ++run)
        combine(to + run * count, row * line_pitch_ + first + run * column_step_ * count, count);
    }
  }

  template <class T, class Combine>
  void write_row(T* out, const Combine& combine) {
    write_rows(out, 0, 1, combine);
  }

  /// The weights that an input gives, as `channels` planes of `rows` by `columns`.
  struct Weights {
    Frame* frame;
    Sink sink;
    std::byte* data;
    /// How many planes there are: 1 unless each channel of a row has its own.
    Index channels;
  };

  [[gnu::noinline]] Weights open_weights(int which, Index rows, Index columns) {
    const int input = value_.inputs[ir::Stencil::first_weights + which];
    Geometry inner;
    inner.steps = frame.geometry.steps;
    inner.steps[source_axis_] = inner.steps[source_axis_ + 1] = 1;
    inner.axes = {frame.geometry.axes[channel_dim_], axis_bit(source_axis_), axis_bit(source_axis_ + 1)};
    if ((frame.kernel.values[input].axes & inner.axes[0]) != 0)
      inner.extents.set(0, extents.capacity[channel_dim_], extents.whole[channel_dim_]);
    inner.extents.set(1, rows);
    inner.extents.set(2, columns);
    Frame& nested = frame.nested(inner);
    std::byte* const data = frame.scratch.array(inner.extents.size() * element_size);
    std::fill_n(data, inner.extents.size() * element_size, std::byte{});
    const AxisSet all = inner.axes[0] | inner.axes[1] | inner.axes[2];
    return {&nested, Sink(nested, input, all, inner.extents.dense_strides(element_size)), data,
            inner.extents.capacity[0]};
  }

  /// Brings weights up to date with the present image. Says whether they may have changed.
  [[gnu::noinline]] bool refresh(const Weights& weights) const {
    Frame& nested = *weights.frame;
    nested.follow(*source_frame_, axes, {});
    if (weights.channels > 1) nested.resize(0, frame.count[channel_dim_]);
    const bool changed = (nested.moved & weights.sink.source().axes) != 0;
    nested.settle();
    if (changed) weights.sink.write(weights.data);
    return changed;
  }

  template <class T>
  [[nodiscard]] T border_value() const {
    return border_value_ != nullptr ? load_scalar<T>(border_value_->get().data) : T{};
  }

  /// `mix_rows` of any number of rows. `spare` has room for three lines if they are more than `most_plain_rows`.
  template <class In, class Real>
  void mix_many(Real* out, const In* const* rows, const Real* weights, Index taps, Index count, Real* spare,
                Index ahead = 0) const {
    if (taps <= most_plain_rows) return mix_rows(out, rows, weights, static_cast<int>(taps), count, nullptr, ahead);
    constexpr Index group = 32;
    for (Real* const sums : {spare, spare + line_size_, spare + 2 * line_size_})
      std::fill_n(sums, whole_packs(count), Real{});
    for (Index first = 0; first < taps; first += group) {
      mix_rows(spare + 2 * line_size_, rows + first, weights + first, static_cast<int>(std::min(group, taps - first)),
               count);
      add_compensated<Real>(spare, spare + line_size_, spare + 2 * line_size_, count);
    }
    std::copy_n(spare, count, out);
  }

  void forget_rows() override { std::fill_n(held_, ring_size_, outside); }

  const ir::Stencil& stencil_ = *value_.find<ir::Stencil>();
  const ir::StencilAxis& down_ = stencil_.along[0];
  const ir::StencilAxis& across_ = stencil_.along[1];
  /// From one window of the tile to the next, in source pixels.
  Index column_step_ = most_outputs() > 1 ? steps_[1] * across_.stride : 1;
  /// Room for any line, in elements.
  Index line_size_ = 0;
  /// The most lines of one plane in a batch; and of the present tile, the elements from one of those to the next.
  Index most_lines_ = 1;
  Index line_pitch_ = 0;
  /// A window, and the row that has just left it.
  Index ring_size_ = std::min(down_.size + 1, down_.sources);
  /// The row of the image in each place of the ring, or `outside`.
  Index* held_;

 private:
  /// A column of a line that lies outside the image, and the one that it repeats. Both are in elements.
  struct Margin {
    Index to;
    Index from;
  };

  /// For narrow pixels, combining every window in full registers and dropping some is faster than going one by one.
  [[nodiscard]] bool drops_windows() const { return column_step_ != 1 && channels_ < pack_size; }

  [[nodiscard]] Index place_in_line(Index column) const { return column * channels_ - origin_; }

  void plan_picking() {
    every_window_ = frame.scratch.array(most_lines_ * line_size_ * element_size);
    const Index pixel = channels_ * element_size;
    picking_.size = element_size;
    picking_.to = {.row = channels_ == 1 ? 0 : pixel, .column = element_size};
    picking_.from = channels_ == 1 ? Copy::Side{.column = column_step_ * pixel}
                                   : Copy::Side{.row = column_step_ * pixel, .column = element_size};
    picking_.plane = choose_copy_loop(picking_, channels_ == 1 ? most_outputs() : channels_, false);
  }

  Columns set_columns(const Outputs& columns) final {
    const Index to_last = (columns.count - 1) * column_step_;
    first_tap_ = columns.first * across_.stride - across_.before + std::min<Index>(to_last, 0);
    tap_span_ = distance(to_last) + across_.size;
    const Index end = first_tap_ + tap_span_;
    first_source_ = std::max<Index>(first_tap_, 0);
    Index last_source = std::min<Index>(end, across_.sources) - 1;
    margin_count_ = 0;
    for (const auto& [first, stop] : {std::pair{first_tap_, Index{0}}, std::pair{Index{across_.sources}, end}}) {
      for (Index column = first; column < stop; ++column) {
        const Index source = ir::folded_index(stencil_.border, column, across_.sources);
        first_source_ = std::min(first_source_, source);
        last_source = std::max(last_source, source);
        margins_[margin_count_++] = {column, source};
      }
    }
    // Stores that straddle cache lines are slow, so the source's columns start on a whole pack.
    const Index first = std::min(first_tap_, first_source_);
    origin_ = first_source_ * channels_ - whole_packs((first_source_ - first) * channels_);
    const Index length = (std::max(end, last_source + 1) - first) * channels_;
    line_pitch_ = length > 4 * pack_size ? whole_packs(length) : length;
    for (Margin& margin : std::span(margins_, margin_count_))
      margin = {place_in_line(margin.to), place_in_line(margin.from)};
    return {first_source_, last_source - first_source_ + 1};
  }

  Step* border_value_ = nullptr;
  std::byte* ring_ = nullptr;
  /// Of the present tile: the element of a row of the image at which a line starts.
  Index origin_ = 0;
  /// As columns of the image, the first of its windows and of the source's rows.
  Index first_tap_ = 0;
  Index first_source_ = 0;
  Index tap_span_ = 0;
  Margin* margins_;
  std::size_t margin_count_ = 0;
  /// Where windows are not side by side: the results of all that are, and the copy of those that are wanted.
  std::byte* every_window_ = nullptr;
  Copy picking_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
