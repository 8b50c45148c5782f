// Resampling along a row: lays out a table of taps for the loops of the target.
#pragma once

#include <sinter/cpu/loops/filters.hpp>
#include <sinter/cpu/scratch.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Some evenly spaced outputs of a table of taps.
struct OutputRange {
  [[nodiscard]] Index entry(Index output, int tap) const { return tap * taps->outputs + first + output * step; }
  [[nodiscard]] Index source(Index output, int tap) const { return taps->indices[entry(output, tap)]; }

  template <class Real>
  [[nodiscard]] Real weight(Index output, int tap) const {
    if constexpr (std::same_as<Real, float>) return taps->float_weights[entry(output, tap)];
    return static_cast<Real>(taps->weights[entry(output, tap)]);
  }

  const ir::Taps* taps = nullptr;
  Index first = -1;
  Index step = 1;
  Index count = 0;
};

/// Resamples a row of pixels. It may read four packs past the source's end, and write one past the output's.
template <class Real>
class RowFilter {
 public:
  RowFilter(Scratch& scratch, const ir::Taps& taps, Index most_outputs, Index channels)
      : loops_(SINTER_BY_TARGET(RowFilters<Real>::loops)()), block_(channels == 1 ? loops_.lanes : 1) {
    const Index entries = ceil_div(most_outputs, block_) * block_ * taps.taps_read();
    table_ = {.taps = taps.taps_read(),
              .channels = channels,
              .outputs = 0,
              .places = scratch.array<std::int32_t>(entries),
              .weights = scratch.array<Real>(entries),
              .windows = scratch.array<std::int32_t>(channels == 1 ? entries / block_ : 0)};
  }

  /// Rows will begin at source pixel `origin`.
  void set_outputs(const OutputRange& range, Index origin) {
    const int taps = table_.taps;
    table_.outputs = range.count;
    const Index scale = table_.channels == 1 ? 1 : table_.channels * Index{sizeof(Real)};
    for (int tap = 0; tap < taps; ++tap) {
      for (Index first = 0; first < range.count; first += block_) {
        for (Index lane = 0; lane < block_; ++lane) {
          // The last block repeats the last output.
          const Index output = std::min(first + lane, range.count - 1);
          const Index entry = first * taps + tap * block_ + lane;
          table_.places[entry] = static_cast<std::int32_t>((range.source(output, tap) - origin) * scale);
          table_.weights[entry] = taps == 1 ? 1 : range.weight<Real>(output, tap);
        }
      }
    }
    const bool tries_windows = table_.channels == 1 && taps <= ir::most_plain_taps && loops_.widest_window > 0;
    loop_ = loops_.choose(table_, tries_windows ? find_windows() : 0);
  }

  void operator()(Real* out, const Real* row) const { loop_(table_, out, row); }

 private:
  /// Tries to serve each block from windows. Gives the registers in one, or 0.
  int find_windows() {
    const Index size = block_ * (table_.taps == 2 ? 2 : 1);
    const Index count = ceil_div(table_.outputs, block_) * block_ * table_.taps / size;
    const auto places_in = [&](Index window) { return std::span(table_.places + window * size, size); };
    std::int32_t farthest = 0;
    for (Index window = 0; window < count; ++window) {
      const auto places = places_in(window);
      const auto [lowest, highest] = std::minmax_element(places.begin(), places.end());
      table_.windows[window] = *lowest;
      farthest = std::max(farthest, *highest - *lowest);
    }
    if (farthest >= loops_.widest_window * block_) return 0;
    for (Index window = 0; window < count; ++window) {
      for (std::int32_t& place : places_in(window)) {
        place -= table_.windows[window];
        if (loops_.permutes_bytes) place = place * 0x04040404 + 0x03020100;
      }
    }
    return farthest >= 2 * block_ ? loops_.widest_window : 2;
  }

  FilterLoops<Real> loops_;
  /// The outputs in a block of the table.
  Index block_;
  FilterTable<Real> table_{};
  typename FilterTable<Real>::Loop loop_ = nullptr;
};

/// Picks pixels of any type from a row. It may read and write 16 bytes past the ends.
template <class Byte = std::uint8_t>
class RowPicker {
 public:
  RowPicker(Scratch& scratch, Index most_outputs, Index pixel_bytes) : pixel_(pixel_bytes) {
    places_ = scratch.array<Index>(most_outputs);
    order_ = scratch.array<Byte>(may_shuffle() ? most_outputs * pixel_ : 0);
  }

  void set_outputs(const OutputRange& range, Index origin) {
    outputs_ = range.count;
    shuffles_ = may_shuffle() && find_windows(range, origin);
    for (Index output = 0; !shuffles_ && output < outputs_; ++output)
      places_[output] = (range.source(output, 0) - origin) * pixel_;
  }

  void operator()(std::byte* out, const std::byte* row) const {
    const Index* const places = places_;
    const Index outputs = outputs_;
    const Index pixel = pixel_;
    const auto each = [&](auto size) {
      for (Index i = 0; i < outputs; ++i) __builtin_memcpy(out + i * pixel, row + places[i], sizeof(size));
    };
    if (shuffles_) return shuffle(out, row, places, order_, ceil_div(outputs * pixel, 16));
    if (pixel <= 4) return each(std::int32_t{});
    if (pixel <= 16) return each(std::array<Byte, 16>{});
    for (Index i = 0; i < outputs; ++i) copy_bytes(out + i * pixel, row + places[i], pixel);
  }

 private:
  static constexpr auto can_shuffle = SINTER_BY_TARGET(has_byte_shuffle);
  static constexpr auto shuffle = SINTER_BY_TARGET(pick_bytes<Byte>);

  [[nodiscard]] bool may_shuffle() const { return can_shuffle.chosen() && pixel_ <= 4; }

  /// Tries to serve each 16 bytes of output from 16 neighbouring bytes of source.
  bool find_windows(const OutputRange& range, Index origin) {
    for (Index output = 0, byte = 0; output < outputs_; ++output) {
      const Index place = (range.source(output, 0) - origin) * pixel_;
      for (Index part = 0; part < pixel_; ++part, ++byte) {
        if (byte % 16 == 0) places_[byte / 16] = range.step > 0 ? place : std::max<Index>(place + pixel_ - 16, 0);
        const Index within = place + part - places_[byte / 16];
        if (within < 0 || within >= 16) return false;
        order_[byte] = static_cast<Byte>(within);
      }
    }
    return true;
  }

  Index pixel_;
  Index outputs_ = 0;
  bool shuffles_ = false;
  /// In bytes: of each pixel, or of each window.
  Index* places_;
  Byte* order_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
