// The step of a stencil that adds up narrow integers, at the same cost for every size of window.
//
// Such sums are exact, so what leaves a window can be subtracted. Down the image a line holds the total of each column.
// Along it, a window is the difference of two running sums.
#pragma once

#include <optional>
#include <sinter/cpu/loops/integer_sums.hpp>
#include <sinter/cpu/stencil_step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class In>
class IntegerSumStep final : public StencilStep {
  /// It depends on `In` so that its loops are compiled only where the step is used.
  using Sum = std::enable_if_t<std::integral<In>, std::int32_t>;

 public:
  IntegerSumStep(Frame& owner, const ir::Value& value, const PerDim* target) : StencilStep(owner, value, target) {
    Scratch& scratch = frame.scratch;
    keep_source_rows();
    sources_ = scratch.array<Row>(down_.size);
    source_rows_ = scratch.array<const In*>(down_.size);
    totals_ = scratch.array<Sum>(planes_ * line_size_);
    running_ = scratch.array<Sum>(line_size_ + channels_);
    constant_row_ = scratch.array<In>(stencil_.border == Border::constant ? source_plane_ : 0);
  }

 private:
  /// Up to here it is faster to read every tap along a line.
  static constexpr Index most_direct_taps = 3;

  void forget_rows() override {
    StencilStep::forget_rows();
    top_.reset();
    if (stencil_.border == Border::constant)
      std::fill_n(constant_row_, row_size(), static_cast<In>(border_value<Sum>()));
  }

  [[nodiscard]] const In* plane_of(const Row& row, Index plane) const {
    return row.data != nullptr ? row.plane<In>(plane) : constant_row_;
  }
  [[nodiscard]] Sum* totals_of(Index plane) const { return totals_ + plane * line_size_; }

  /// Makes the totals those of the window that starts at row `top`.
  void move_to(Index top) {
    if (!top_ || 2 * distance(top - *top_) >= down_.size) {
      find_rows(sources_, top);
      for (Index plane = 0; plane < plane_count_; ++plane) {
        for (Index row = 0; row < down_.size; ++row) source_rows_[row] = plane_of(sources_[row], plane);
        add_rows<In>(image_part(totals_of(plane)), source_rows_, down_.size, row_size());
      }
      top_ = top;
    }
    while (*top_ != top) {
      const bool goes_down = top > *top_;
      const Index above = goes_down ? (*top_)++ : --*top_;
      const std::array ends{row_at(above), row_at(above + down_.size)};
      for (Index plane = 0; plane < plane_count_; ++plane) {
        replace_row<In>(image_part(totals_of(plane)), plane_of(ends[goes_down ? 1 : 0], plane),
                        plane_of(ends[goes_down ? 0 : 1], plane), row_size());
      }
    }
  }

  void compute_rows(std::byte* out, Index pitch, Outputs rows) override {
    const Sum constant_column = border_value<Sum>() * down_.size;
    for (; rows.count > 0; --rows.count, rows.first += rows.step, out += pitch) {
      move_to(top_of(rows.first));
      for (Index plane = 0; plane < plane_count_; ++plane) {
        add_border(totals_of(plane), constant_column);
        add_along_line(reinterpret_cast<Sum*>(out + plane * tile_plane_bytes()), windows_part(totals_of(plane)));
      }
    }
  }

  void add_along_line(Sum* out, const Sum* line) {
    if (across_.size > most_direct_taps) running_sums<Sum>(running_, line, channels_, windows_size());
    write_row(out, [&](Sum* to, Index first, Index count) {
      if (across_.size > most_direct_taps)
        return subtract_rows<Sum>(to, running_ + first + across_.size * channels_, running_ + first, count);
      const Sum* taps[most_direct_taps];
      for (Index tap = 0; tap < across_.size; ++tap) taps[tap] = line + first + tap * channels_;
      add_rows<Sum>(to, taps, across_.size, count);
    });
  }

  /// The rows of a window, and one plane of each.
  Row* sources_;
  const In** source_rows_;
  In* constant_row_;
  /// A line for each plane, and the first row of the window that they are the totals of.
  Sum* totals_;
  std::optional<Index> top_;
  Sum* running_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
