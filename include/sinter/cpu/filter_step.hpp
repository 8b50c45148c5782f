// The step of a stencil with a weight for each tap. The ring holds lines, so each source row is converted once.
#pragma once

#include <sinter/cpu/stencil_step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class In, class Real>
class FilterStep final : public StencilStep {
 public:
  FilterStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : StencilStep(owner, value, target),
        taps_(stencil_.tap_count()),
        weights_(open_weights(0, down_.size, across_.size)),
        pattern_size_(channels_ > 1 && weights_.channels > 1 ? channels_ * ceil_div(4 * pack_size, channels_) : 0) {
    Scratch& scratch = frame.scratch;
    // After those of the ring comes the line of a constant border.
    lines_ = scratch.array<Real>((ring_size_ * planes_ + 1) * line_size_);
    room_ = scratch.array(in_memory_ ? 0 : source_row_bytes_);
    window_lines_ = scratch.array<const Real*>(down_.size);
    rows_ = scratch.array<const Real*>(taps_);
    kept_weights_ = scratch.array<Real>(taps_);
    patterns_ = scratch.array<Real>(taps_ * pattern_size_);
    spare_ = scratch.array<Real>(taps_ > most_plain_rows ? 3 * line_size_ : 0);
    if (pattern_size_ > 0) std::fill_n(lines_, ring_size_ * line_size_, Real{});
  }

 private:
  [[nodiscard]] const Real* weights_of(Index channel) const {
    return reinterpret_cast<const Real*>(weights_.data) + (weights_.channels > 1 ? channel * taps_ : 0);
  }
  [[nodiscard]] Real* constant_line() const { return lines_ + ring_size_ * planes_ * line_size_; }

  void forget_rows() override {
    StencilStep::forget_rows();
    constant_ = border_value<Real>();
    if (stencil_.border == Border::constant) std::fill_n(windows_part(constant_line()), windows_size(), constant_);
    if (!refresh(weights_)) return;
    for (Index tap = 0; tap < taps_; ++tap) {
      for (Index i = 0; i < pattern_size_; ++i) patterns_[tap * pattern_size_ + i] = weights_of(i % channels_)[tap];
    }
  }

  /// The first plane of the line of `row`, or null if that is a constant border.
  const Real* line_of(Index row) {
    const Index index = row_inside(row);
    if (index == outside) return nullptr;
    const Index place = ring_place(row, index);
    Real* const line = lines_ + place * planes_ * line_size_;
    if (std::exchange(held_[place], index) == index) return line;
    const bool goes_straight_in = std::same_as<In, Real> && planes_ == 1;
    const Row source = source_row(index, goes_straight_in ? reinterpret_cast<std::byte*>(image_part(line)) : room_, 0);
    for (Index plane = 0; plane < plane_count_; ++plane) {
      const In* const pixels = source.plane<In>(plane);
      constexpr Real one = 1;
      if (in_memory_ || !goes_straight_in)
        mix_rows(image_part(line + plane * line_size_), &pixels, &one, 1, row_size());
      add_border(line + plane * line_size_, constant_);
    }
    return line;
  }

  void compute_rows(std::byte* out, Index pitch, Outputs rows) override {
    for (; rows.count > 0; --rows.count, rows.first += rows.step, out += pitch) {
      for (Index row = 0; row < down_.size; ++row) window_lines_[row] = line_of(top_of(rows.first) + row);
      for (Index plane = 0; plane < plane_count_; ++plane)
        compute_plane(reinterpret_cast<Real*>(out + plane * tile_plane_bytes()), plane);
    }
  }

  void compute_plane(Real* out, Index plane) {
    // A weight of 0 adds nothing, unless its pixel is infinite or NaN.
    const bool skips_zeros = std::integral<In> && pattern_size_ == 0 && constant_ - constant_ == 0;
    const Real* weight = weights_of(plane);
    Index kept = 0;
    for (const Real* const line : std::span(window_lines_, down_.size)) {
      const Real* const first = windows_part(line != nullptr ? line + plane * line_size_ : constant_line());
      for (Index column = 0; column < across_.size; ++column, ++weight) {
        rows_[kept] = first + column * channels_;
        kept_weights_[kept] = *weight;
        kept += skips_zeros && *weight == 0 ? 0 : 1;
      }
    }
    kept = std::max<Index>(kept, 1);

    Index moved = 0;
    write_row(out, [&](Real* to, Index first, Index count) {
      for (Index done = 0; pattern_size_ > 0 && done < count; done += pattern_size_) {
        mix_rows_by_element<Real>(to + done, rows_, first + done, patterns_, pattern_size_, static_cast<int>(taps_),
                                  std::min(pattern_size_, count - done));
      }
      if (pattern_size_ > 0) return;
      for (Index tap = 0; first != moved && tap < kept; ++tap) rows_[tap] += first - moved;
      moved = first;
      mix_many(to, rows_, kept_weights_, kept, count, spare_);
    });
  }

  Index taps_;
  Weights weights_;
  /// Where interleaved channels have weights of their own: the elements of some whole pixels, for each of which
  /// `patterns_` has the weight of each tap. Otherwise 0.
  Index pattern_size_;
  Real* patterns_;
  Real constant_ = 0;
  Real* lines_;
  std::byte* room_;
  const Real** window_lines_;
  /// The taps that are not skipped.
  const Real** rows_;
  Real* kept_weights_;
  Real* spare_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
