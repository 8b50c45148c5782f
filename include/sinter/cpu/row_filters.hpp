// Resampling along a row: lays out a table of taps for the loops of the target.
#pragma once

#include <sinter/cpu/loops/filters.hpp>
#include <sinter/cpu/scratch.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Some evenly spaced outputs of a table of taps.
struct OutputRange {
  [[nodiscard]] Index entry(Index output, int tap) const { return tap * taps->outputs + first + output * step; }
  [[nodiscard]] Index source(Index output, int tap) const { return taps->indices[entry(output, tap)]; }

  /// Where that source lies in a row.
  [[nodiscard]] Index place(Index output, int tap) const {
    const Index column = source(output, tap) - origin;
    return ranks != nullptr ? ranks[column] : column;
  }

  /// Those of the whole table.
  template <OneOf<float, double> Real>
  [[nodiscard]] const Real* weights() const {
    if constexpr (std::same_as<Real, float>) {
      return taps->float_weights.data();
    } else {
      return taps->weights.data();
    }
  }

  template <class Real>
  [[nodiscard]] Real weight(Index output, int tap) const {
    return weights<Real>()[entry(output, tap)];
  }

  const ir::Taps* taps = nullptr;
  Index first = -1;
  Index step = 1;
  Index count = 0;
  /// The source column at which a row starts.
  Index origin = 0;
  /// Null unless rows have only some columns. Then `ranks[column - origin]` is the place of a column in a row.
  const std::int32_t* ranks = nullptr;
};

/// Resamples a row of pixels. It may read four packs past the source's end, and write one past the output's.
template <class Real>
class RowFilter {
 public:
  RowFilter(Scratch& scratch, const ir::Taps& taps, Index most_outputs, Index channels)
      : loops_(SINTER_BY_TARGET_OR_SVE(filter_loops<Real>)(taps.taps_read(), channels)),
        block_(channels == 1 ? loops_.lanes : 1) {
    const Index entries = padded(most_outputs) * taps.taps_read();
    table_ = {.taps = taps.taps_read(),
              .channels = channels,
              .outputs = 0,
              .places = scratch.array<std::int32_t>(entries),
              .weights = scratch.array<Real>(entries),
              .windows = scratch.array<std::int32_t>(channels == 1 ? entries / block_ : 0)};
  }

  void set_outputs(const OutputRange& range) {
    const int taps = table_.taps;
    table_.outputs = range.count;
    if (only_copies(range)) {
      loop_ = copy_row;
      return;
    }
    const Index scale = table_.channels == 1 ? 1 : table_.channels * Index{sizeof(Real)};
    for (int tap = 0; tap < taps; ++tap) {
      for (Index first = 0; first < padded(range.count); first += block_) {
        for (Index lane = 0; lane < block_; ++lane) {
          // The last pack repeats the last output.
          const Index output = std::min(first + lane, range.count - 1);
          const Index entry = first * taps + tap * block_ + lane;
          table_.places[entry] = static_cast<std::int32_t>(range.place(output, tap) * scale);
          table_.weights[entry] = taps == 1 ? 1 : range.weight<Real>(output, tap);
        }
      }
    }
    const bool tries_windows = table_.channels == 1 && taps <= ir::most_plain_taps && loops_.widest_window > 0;
    loop_ = loops_.choose(table_, tries_windows ? find_windows() : 0);
  }

  void operator()(Real* out, const Real* row) const { loop_(table_, out, row); }

 private:
  /// Whether each output is the source at its own place, as when a row has only the columns that exact taps read.
  [[nodiscard]] bool only_copies(const OutputRange& range) const {
    Index output = 0;
    while (table_.taps == 1 && output < range.count && range.place(output, 0) == output) ++output;
    return output == range.count;
  }

  static void copy_row(const FilterTable<Real>& table, Real* out, const Real* row) {
    __builtin_memcpy(out, row, table.outputs * table.channels * sizeof(Real));
  }

  /// Where there are blocks, they are whole and fill whole packs.
  [[nodiscard]] Index padded(Index outputs) const {
    return block_ > 1 ? ceil_div(whole_packs(outputs), block_) * block_ : outputs;
  }

  /// Tries to serve each block from windows. Gives the registers in one, or 0.
  int find_windows() {
    const Index size = block_ * (table_.taps == 2 ? 2 : 1);
    const Index count = padded(table_.outputs) * table_.taps / size;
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
      table_.windows[window] *= sizeof(Real);
    }
    return farthest >= 2 * block_ ? loops_.widest_window : 2;
  }

  FilterLoops<Real> loops_;
  /// The outputs in a block of the table.
  Index block_;
  FilterTable<Real> table_{};
  typename FilterTable<Real>::Loop loop_ = nullptr;
};

/// Picks pixels of any type from a row. It may write 16 bytes past the end. It may read as many past the last pixel
/// only if a pixel's size is not a power of two.
template <class Byte = std::uint8_t>
class RowPicker {
 public:
  RowPicker(Scratch& scratch, Index most_outputs, Index pixel_bytes)
      : pixel_(pixel_bytes),
        places_(scratch.array<Index>(most_outputs)),
        windows_(scratch.array<PickedWindow>(may_shuffle() ? most_windows(most_outputs) : 0)) {}

  /// Where each pixel lies in a row, in bytes. Fill them in, and then call `set_count`.
  [[nodiscard]] Index* places() const { return places_; }

  void set_count(Index outputs) {
    outputs_ = outputs;
    const auto [lowest, highest] = std::ranges::minmax(std::span(places_, outputs));
    lowest_ = lowest;
    highest_ = highest;
    windows_end_ = may_shuffle() ? find_windows() : nullptr;
  }

  void operator()(std::byte* out, const std::byte* row) const {
    windows_end_ != nullptr ? shuffle_(out, row, windows_, windows_end_) : pick_one_by_one(out, row);
  }

  /// Prefetches the pixels of the row that is `ahead` bytes from `row`, unless most of its cache lines have none.
  void fetch(const std::byte* row, Index ahead) const {
    if (highest_ - lowest_ > outputs_ * cache_line / 2) return;
    for (Index place = lowest_; place < highest_ + cache_line; place += cache_line) prefetch(row, ahead + place);
  }

 private:
  [[nodiscard]] bool may_shuffle() const { return shuffle_ != nullptr && pixel_ <= 4; }
  /// A shuffle takes about as long as moving two pixels.
  static Index most_windows(Index outputs) { return outputs / 2; }

  [[gnu::noinline]] void pick_one_by_one(std::byte* out, const std::byte* row) const {
    const Index* const places = places_;
    const Index outputs = outputs_;
    const Index pixel = pixel_;
    const auto each = [&](auto size) {
      for (Index i = 0; i < outputs; ++i) __builtin_memcpy(out + i * pixel, row + places[i], sizeof(size));
    };
    if (pixel == 1) return each(Byte{});
    if (pixel == 2) return each(std::int16_t{});
    if (pixel <= 4) return each(std::int32_t{});
    if (pixel <= 8) return each(std::int64_t{});
    if (pixel <= 16) return each(std::array<Byte, 16>{});
    for (Index i = 0; i < outputs; ++i) copy_bytes(out + i * pixel, row + places[i], pixel);
  }

  /// Gives each window as many pixels as fit, and keeps it between the first pixel of the row and the last. Gives the
  /// end of the windows, or null if there would be too many.
  [[nodiscard]] PickedWindow* find_windows() const {
    constexpr Index size = PickedWindow::bytes;
    const Index pixel = pixel_;
    const Index* const places = places_;
    const Index highest = highest_;
    if (highest + pixel - lowest_ < size) return nullptr;
    const Index most_pixels = size / pixel;
    PickedWindow* window = windows_;
    for (Index first = 0, end = 0; first < outputs_; first = end, ++window) {
      if (window - windows_ == most_windows(outputs_)) return nullptr;
      Index low = places[first];
      for (Index high = low, stop = std::min(outputs_, first + most_pixels); end < stop; ++end) {
        high = std::max(high, places[end]);
        if (high + pixel - std::min(low, places[end]) > size) break;
        low = std::min(low, places[end]);
      }
      low = std::min(low, highest + pixel - size);
      *window = {.from = low, .to = first * pixel, .order = {}};
      for (Index part = 0; part < pixel; ++part) {
        for (Index i = first; i < end; ++i)
          window->order[(i - first) * pixel + part] = static_cast<Byte>(places[i] - low + part);
      }
    }
    return window;
  }

  PickedWindow::Loop shuffle_ = SINTER_BY_TARGET(picking_loop<Byte>()).chosen();
  Index pixel_;
  Index outputs_ = 0;
  Index* places_;
  /// Of those.
  Index lowest_ = 0;
  Index highest_ = 0;
  PickedWindow* windows_;
  /// Null if pixels are moved one by one.
  PickedWindow* windows_end_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
