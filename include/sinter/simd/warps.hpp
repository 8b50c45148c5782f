// The inner loops that read a warp's image at its taps.
#pragma once

#include <sinter/simd/rows.hpp>
#include <sinter/simd/warp_taps.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Some of an image in memory. Distances are in bytes.
struct Pixels {
  [[nodiscard]] std::int32_t offset(std::int32_t y, std::int32_t x) const {
    return static_cast<std::int32_t>(origin + Index{y} * row + Index{x} * column);
  }

  /// Pixel (y, x) is at `data + offset(y, x)`.
  const std::byte* data = nullptr;
  std::int32_t origin = 0;
  std::int32_t row = 0;
  std::int32_t column = 0;
  Index channel = 0;
  Index channels = 0;
  /// Where the memory that may be read ends.
  const std::byte* end = nullptr;
};

/// Where a run of outputs goes. Each channel has room for whole packs, unless channels are interleaved.
struct WarpedRun {
  std::byte* data;
  Index count;
  /// In bytes.
  Index pixel;
  Index channel;
  const std::byte* border_value;
  /// As `find_warp_taps` says.
  bool is_near_edge;
  /// Whether the image is likely to be outside the caches.
  bool fetches;
};

/// The loops for one number of taps and one type of image.
template <class Real>
struct WarpLoops {
  using Find = decltype(&find_warp_taps<1, Real>);
  using Read = void (*)(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows,
                        const TapRows<Real>& columns);

  Find find;
  /// An output in each lane; and the channels of one pixel in the lanes, which needs them side by side.
  Read read_planes;
  Read read_pixels;
};

/// The values of `T` that lie `offsets` bytes from `base`.
template <class T, class Offsets, std::size_t... Lane>
inline auto gathered_at(const std::byte* base, Offsets offsets, std::index_sequence<Lane...> /*lanes*/) {
  using V = Vector<T, sizeof...(Lane)>;
  if constexpr (SINTER_AVX2 && sizeof(V) == vector_bytes) {
    const auto wide = __builtin_convertvector(offsets, Vector<Signed<sizeof(T)>>);
    return from_highway<V>(hn::GatherOffset(hn::ScalableTag<T>{}, reinterpret_cast<const T*>(base), to_highway(wide)));
  } else {
    return V{load_vector<T>(base + offsets[Lane])...};
  }
}

/// As `gathered_at` for words, where the bytes from `end` on may not be read.
template <class Offsets>
[[gnu::noinline]] Offsets words_near_end(const std::byte* base, Offsets offsets, const std::byte* end) {
  const auto word_at = [&](std::int32_t offset) {
    std::uint32_t word = 0;
    for (Index byte = 0; byte < std::min<Index>(sizeof word, end - (base + offset)); ++byte)
      word |= std::to_integer<std::uint32_t>(base[offset + byte]) << (8 * byte);
    return static_cast<std::int32_t>(word);
  };
  return lane_by_lane(word_at, offsets);
}

/// The words at `offsets`, and those `distance` bytes after them, which is at most 4. One load serves both.
template <class Offsets>
inline std::array<Offsets, 2> neighbouring_words(const std::byte* base, Offsets offsets, int distance) {
  constexpr int half = lane_count<Offsets> / 2;
  const auto low = gathered_at<std::uint64_t>(base, piece<0, half>(offsets), std::make_index_sequence<half>{});
  const auto high = gathered_at<std::uint64_t>(base, piece<half, half>(offsets), std::make_index_sequence<half>{});
  const auto first_words = [](auto a, auto b) {
    return every<2>(bits_as<std::int32_t>(a), bits_as<std::int32_t>(b), std::make_index_sequence<2 * half>{});
  };
  return {first_words(low, high), first_words(low >> (8 * distance), high >> (8 * distance))};
}

/// The weights of the border's value in the outputs from `first` on, which have `taps` taps along each axis.
template <class Real>
inline Pack<Real> border_weights(const TapRows<Real>& rows, const TapRows<Real>& columns, int taps, Index first) {
  return ir::weight_of_border(load_pack(rows.weights + taps * rows.pitch + first),
                              load_pack(columns.weights + taps * columns.pitch + first));
}

/// Interpolates `Channels` channels from `first_channel` on. If there are several they are bytes of one word, which
/// is read once for all.
template <int Count, int Channels, class In, class Real>
[[gnu::flatten, gnu::noinline]] void interpolate_channels(WarpedRun to, Pixels pixels, Index first_channel,
                                                          TapRows<Real> rows, TapRows<Real> columns) {
  using V = Vector<Real>;
  constexpr int lanes = lane_count<V>;
  using Places = Vector<std::int32_t, lanes>;
  constexpr auto each_lane = std::make_index_sequence<lanes>{};
  const Index lowest_byte = std::min<Index>(0, (Channels - 1) * pixels.channel);
  const std::byte* const base = pixels.data + first_channel * pixels.channel + lowest_byte;
  // Bytes are read up to 8 at a time.
  const auto last_safe = static_cast<std::int32_t>(std::min<Index>(pixels.end - base - 8, 0x7FFFFFFF));
  const bool reads_pairs = !to.is_near_edge && pixels.column > 0 && pixels.column <= 4;
  // The next run is likely to go on where this one ends.
  const Index ahead = Index{pixels.offset(rows.places[to.count - 1], columns.places[to.count - 1])} -
                      pixels.offset(rows.places[0], columns.places[0]);
  Places lane_numbers{};
  for (int lane = 0; lane < lanes; ++lane) lane_numbers[lane] = lane;

  for (Index done = 0; done < to.count; done += lanes) {
    const auto offsets_along = [&](const TapRows<Real>& taps, int tap, std::int32_t stride) {
      Places places = load_vector<Places>(taps.places + tap * taps.pitch + done);
      // The places past the end may be those of other outputs, whose pixels are not at hand.
      if (to.count - done < lanes) places = lane_numbers < static_cast<int>(to.count - done) ? places : places[0];
      return times(places, filled<Places>(stride));
    };
    const auto weight = [&](const TapRows<Real>& taps, int tap) {
      return load_vector<V>(taps.weights + tap * taps.pitch + done);
    };
    V sums[Channels] = {};
    const auto add = [&](int row, int column, auto samples) {
      const V factor = times(weight(rows, row), weight(columns, column));
#pragma GCC unroll 4
      for (int byte = 0; byte < Channels; ++byte) {
        if constexpr (std::integral<In>) {
          sums[byte] = times_plus(__builtin_convertvector((samples >> (8 * byte)) & 0xFF, V), factor, sums[byte]);
        } else {
          sums[byte] = times_plus(factor == 0 ? factor : bits_as<Real>(samples), factor, sums[byte]);
        }
      }
    };
    const auto add_each_tap = [&] {
      for (int row = 0; row < Count; ++row) {
        const Places top = plus(offsets_along(rows, row, pixels.row), filled<Places>(pixels.origin));
#pragma GCC unroll 4
        for (int column = 0; column < Count; ++column) {
          const Places offsets = plus(top, offsets_along(columns, column, pixels.column));
          if constexpr (std::integral<In>) {
            add(row, column,
                any_lane(offsets > last_safe) ? words_near_end(base, offsets, pixels.end)
                                              : gathered_at<std::int32_t>(base, offsets, each_lane));
          } else {
            add(row, column, gathered_at<Real>(base, offsets, each_lane));
          }
        }
      }
    };

    const Places first = plus(plus(offsets_along(rows, 0, pixels.row), offsets_along(columns, 0, pixels.column)),
                              filled<Places>(pixels.origin));
    if (prefetches && to.fetches) {
      for (const int lane : {0, lanes / 2}) prefetch(base, first[lane] + ahead);
    }
    if (to.is_near_edge) {
      const V outside = border_weights(rows, columns, Count, done).parts[0];
      std::fill_n(sums, Channels, outside == 0 ? outside : outside * load_vector<Real>(to.border_value));
    }
    const int to_last_pair = (Count - 1) * std::max(pixels.row, 0) + (Count - 2) * pixels.column;
    if (sizeof(In) == 8 || !reads_pairs || (std::integral<In> && any_lane(first + to_last_pair > last_safe))) {
      add_each_tap();
    } else if constexpr (sizeof(In) < 8) {
#pragma GCC unroll 4
      for (int row = 0; row < Count; ++row) {
#pragma GCC unroll 2
        for (int column = 0; column < Count; column += 2) {
          const auto [left, right] =
              neighbouring_words(base + row * Index{pixels.row} + column * pixels.column, first, pixels.column);
          add(row, column, left);
          add(row, column + 1, right);
        }
      }
    }
#pragma GCC unroll 4
    for (int byte = 0; byte < Channels; ++byte) {
      const Index channel = first_channel + (lowest_byte < 0 ? Channels - 1 - byte : byte);
      store_vector(to.data + channel * to.channel + done * Index{sizeof(Real)}, sums[byte]);
    }
  }
}

template <int Count, class In, class Real>
void interpolate_planes(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows,
                        const TapRows<Real>& columns) {
  Index channel = 0;
  if constexpr (std::integral<In>) {
    if (image.channel == 1 || image.channel == -1) {
      for (; image.channels - channel >= 4; channel += 4)
        interpolate_channels<Count, 4, In>(run, image, channel, rows, columns);
      if (image.channels - channel == 3) return interpolate_channels<Count, 3, In>(run, image, channel, rows, columns);
    }
  }
  for (; channel < image.channels; ++channel) interpolate_channels<Count, 1, In>(run, image, channel, rows, columns);
}

template <int Count, class In, class Real>
void interpolate_pixels(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows,
                        const TapRows<Real>& columns) {
  for (Index output = 0; output < run.count; ++output) {
    const auto weight = [&](const TapRows<Real>& taps, int tap) { return taps.weights[tap * taps.pitch + output]; };
    const auto place = [&](const TapRows<Real>& taps, int tap) { return taps.places[tap * taps.pitch + output]; };
    const In* samples[Count * Count];
    Real factors[Count * Count];
    int kept = 0;
    for (int row = 0; row < Count; ++row) {
      for (int column = 0; column < Count; ++column) {
        samples[kept] =
            reinterpret_cast<const In*>(image.data + image.offset(place(rows, row), place(columns, column)));
        factors[kept] = weight(rows, row) * weight(columns, column);
        kept += factors[kept] != 0 ? 1 : 0;
      }
    }
    auto* const out = reinterpret_cast<Real*>(run.data + output * run.pixel);
    const Real outside = run.is_near_edge ? border_weights(rows, columns, Count, output).parts[0][0] : 0;
    if (outside != 0) std::fill_n(out, image.channels, outside * load_vector<Real>(run.border_value));
    if (kept > 0) mix_rows(out, samples, factors, kept, image.channels, outside != 0 ? out : nullptr);
  }
}

template <class In, class Real>
WarpLoops<Real> interpolating_loops(int taps) {
  if (taps == 2) return {find_warp_taps<2, Real>, interpolate_planes<2, In, Real>, interpolate_pixels<2, In, Real>};
  return {find_warp_taps<4, Real>, interpolate_planes<4, In, Real>, interpolate_pixels<4, In, Real>};
}

/// Copies the only tap of each output, which has `Size` bytes a channel. It suits both layouts.
template <std::size_t Size, class Real>
void copy_nearest(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows, const TapRows<Real>& columns) {
  const Pixels pixels = image;
  const WarpedRun to = run;
  for (Index output = 0; output < to.count; ++output) {
    const bool is_outside = to.is_near_edge && rows.weights[output] * columns.weights[output] == 0;
    const std::byte* const from =
        is_outside ? to.border_value : pixels.data + pixels.offset(rows.places[output], columns.places[output]);
    const Index step = is_outside ? 0 : pixels.channel;
    std::byte* const out = to.data + output * to.pixel;
    if (step == Size && to.channel == Size) {
      copy_bytes(out, from, pixels.channels * Index{Size});
    } else {
      for (Index channel = 0; channel < pixels.channels; ++channel)
        __builtin_memcpy(out + channel * to.channel, from + channel * step, Size);
    }
  }
}

template <std::size_t Size, class Real>
WarpLoops<Real> copying_loops() {
  return {find_warp_taps<1, Real>, copy_nearest<Size, Real>, copy_nearest<Size, Real>};
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
