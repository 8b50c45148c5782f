// The inner loops of a warp: from positions to taps, and from taps to pixels.
#pragma once

#include <sinter/ir/warp_taps.hpp>
#include <sinter/simd/rows.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The taps of a run of outputs along one axis of the image, as `ir::WarpTaps` has them. Each tap has a row of places
/// and one of weights, and the weights of the border follow those. Rows have room for whole packs.
template <class Real>
struct TapRows {
  [[nodiscard]] TapRows from(Index output) const { return {places + output, weights + output, pitch}; }

  std::int32_t* places;
  Real* weights;
  /// In elements, from one tap's row to the next.
  Index pitch;
};

/// Some of an image in memory. Distances are in bytes, and all but `channel` are within 32 bits.
struct Pixels {
  /// Pixel (y, x) is at `data + origin + y * row + x * column`, where the sum after `data` wraps at 32 bits.
  const std::byte* data;
  std::int32_t origin;
  std::int32_t row;
  std::int32_t column;
  Index channel;
  Index channels;
  /// Where the memory that may be read ends.
  const std::byte* end;

  [[nodiscard]] const std::byte* at(std::int32_t y, std::int32_t x) const {
    return data + static_cast<std::int32_t>(origin + Index{y} * row + Index{x} * column);
  }
};

/// Where a run of outputs goes. Each channel has room for whole packs, unless channels are interleaved.
struct WarpedRun {
  std::byte* data;
  Index count;
  /// In bytes.
  Index pixel;
  Index channel;
  const std::byte* border_value;
};

/// The loops for one number of taps and one type of image.
template <class Real>
struct WarpLoops {
  /// `positions` are `step` elements apart, which is 0 or 1. Says whether any tap reads the border's value.
  using Find = bool (*)(const TapRows<Real>& taps, const float* positions, Index step, Index count, int extent,
                        Border border);
  using Read = void (*)(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows,
                        const TapRows<Real>& columns, bool reads_border);

  Find find;
  /// An output in each lane; and the channels of one pixel in the lanes, which needs them side by side.
  Read read_planes;
  Read read_pixels;
};

template <int Count, class Real>
[[gnu::flatten]] bool find_warp_taps(const TapRows<Real>& to, const float* positions, Index step, Index count,
                                     int extent, Border border) {
  const TapRows<Real> rows = to;
  const Pack<float> lowest = pack_of<float>(Count == 4 ? 1 : 0);
  const Pack<float> past_highest = pack_of(static_cast<float>(std::min(extent, 1 << 24) - (Count == 4 ? 2 : 1)));
  bool reads_border = false;
  for (Index done = 0; done < count; done += pack_size) {
    const Pack<float> position = step == 0 ? pack_of(*positions)
                                 : done + pack_size <= count
                                     ? load_pack(positions + done)
                                     : load_first(positions + done, count - done, positions[done]);
    const auto store = [&](const auto& taps) {
#pragma GCC unroll 4
      for (int tap = 0; tap < Count; ++tap) {
        store_pack(rows.places + tap * rows.pitch + done, taps.places[tap]);
        store_pack(rows.weights + tap * rows.pitch + done, taps.weights[tap]);
      }
      store_pack(rows.weights + Count * rows.pitch + done, taps.outside);
    };
    const auto near_edge = [](auto x, auto low, auto high) { return ~((x >= low) & (x < high)); };
    const auto either = [](auto a, auto b) { return a | b; };
    if (!any_lane(fold_parts(each_part<std::int32_t>(near_edge, position, lowest, past_highest), either))) {
      store(ir::unbounded_taps<Count>(convert<Real>(position)));
    } else {
      store(ir::warp_taps<Count>(convert<Real>(position), pack_of(extent), border));
      reads_border = true;
    }
  }
  return reads_border;
}

/// The lowest and the highest of `count` places of each of `taps`, merged into `bounds`.
[[gnu::flatten]] inline void widen_bounds(std::array<Pack<std::int32_t>, 2>& bounds, const std::int32_t* places,
                                          Index pitch, int taps, Index count) {
  auto [low, high] = bounds;
  for (; taps > 0; --taps, places += pitch) {
    for (Index done = 0; done < count; done += pack_size) {
      const auto some = count >= pack_size ? load_pack(places + std::min(done, count - pack_size))
                                           : load_first(places, count, places[0]);
      low = compute(Do<Primitive::minimum>{}, low, some);
      high = compute(Do<Primitive::maximum>{}, high, some);
    }
  }
  bounds = {low, high};
}

/// The values of `T` that lie `offsets` bytes from `base`.
template <class T, class Offsets, std::size_t... Lane>
inline auto gathered_at(const std::byte* base, Offsets offsets, std::index_sequence<Lane...> /*lanes*/) {
  using V = Vector<T, sizeof...(Lane)>;
  if constexpr (SINTER_AVX2 && sizeof(T) == 4) {
    return from_highway<V>(
        hn::GatherOffset(hn::ScalableTag<T>{}, reinterpret_cast<const T*>(base), to_highway(offsets)));
  } else {
    return V{load_vector<T>(base + offsets[Lane])...};
  }
}

/// As `gathered_at` for words, where the bytes from `end` on may not be read.
template <class Offsets>
[[gnu::noinline]] Offsets words_near_end(const std::byte* base, Offsets offsets, const std::byte* end) {
  const auto word_at = [&](std::int32_t offset) {
    std::int32_t word = 0;
    copy_bytes(&word, base + offset, std::min<Index>(sizeof word, end - (base + offset)));
    return word;
  };
  return lane_by_lane(word_at, offsets);
}

/// Interpolates `Channels` channels from `first_channel` on. If there are several they are bytes of one word, which
/// is read once for all.
template <int Count, int Channels, class In, class Real>
[[gnu::flatten, gnu::noinline]] void interpolate_channels(const WarpedRun& run, const Pixels& image,
                                                          Index first_channel, TapRows<Real> rows,
                                                          TapRows<Real> columns, bool reads_border) {
  using V = Vector<Real>;
  constexpr int lanes = lane_count<V>;
  using Places = Vector<std::int32_t, lanes>;
  constexpr auto each_lane = std::make_index_sequence<lanes>{};
  const Index lowest_byte = std::min<Index>(0, (Channels - 1) * image.channel);
  const std::byte* const base = image.data + first_channel * image.channel + lowest_byte;
  const auto last_word = static_cast<std::int32_t>(std::min<Index>(image.end - base - 4, 0x7FFFFFFF));
  const Pixels pixels = image;
  const WarpedRun to = run;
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
    if (reads_border) {
      const V along_rows = weight(rows, Count);
      const V along_columns = weight(columns, Count);
      const V outside = along_columns == 1 ? along_columns : along_rows + (1 - along_rows) * along_columns;
      std::fill_n(sums, Channels, outside == 0 ? outside : outside * load_vector<Real>(to.border_value));
    }
    Places lefts[Count];
#pragma GCC unroll 4
    for (int column = 0; column < Count; ++column)
      lefts[column] = plus(offsets_along(columns, column, pixels.column), filled<Places>(pixels.origin));
#pragma GCC unroll 2
    for (int row = 0; row < Count; ++row) {
      const Places top = offsets_along(rows, row, pixels.row);
#pragma GCC unroll 4
      for (int column = 0; column < Count; ++column) {
        const Places offsets = plus(top, lefts[column]);
        const V factor = times(weight(rows, row), weight(columns, column));
        if constexpr (std::integral<In>) {
          const Places words = any_lane(offsets > last_word) ? words_near_end(base, offsets, pixels.end)
                                                             : gathered_at<std::int32_t>(base, offsets, each_lane);
#pragma GCC unroll 4
          for (int byte = 0; byte < Channels; ++byte)
            sums[byte] = times_plus(__builtin_convertvector((words >> (8 * byte)) & 0xFF, V), factor, sums[byte]);
        } else {
          sums[0] = times_plus(factor == 0 ? factor : gathered_at<Real>(base, offsets, each_lane), factor, sums[0]);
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
                        const TapRows<Real>& columns, bool reads_border) {
  for (Index channel = 0; channel < image.channels;) {
    const Index in_a_word = image.channel == 1 || image.channel == -1 ? image.channels - channel : 1;
    const auto interpolate = [&]<int Channels>() {
      interpolate_channels<Count, Channels, In>(run, image, std::exchange(channel, channel + Channels), rows, columns,
                                                reads_border);
    };
    if constexpr (std::integral<In>) {
      if (in_a_word >= 3) {
        in_a_word == 3 ? interpolate.template operator()<3>() : interpolate.template operator()<4>();
        continue;
      }
    }
    interpolate.template operator()<1>();
  }
}

template <int Count, class In, class Real>
void interpolate_pixels(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows,
                        const TapRows<Real>& columns, bool reads_border) {
  for (Index output = 0; output < run.count; ++output) {
    const auto weight = [&](const TapRows<Real>& taps, int tap) { return taps.weights[tap * taps.pitch + output]; };
    const auto place = [&](const TapRows<Real>& taps, int tap) { return taps.places[tap * taps.pitch + output]; };
    const In* samples[Count * Count];
    Real factors[Count * Count];
    int kept = 0;
    for (int row = 0; row < Count; ++row) {
      for (int column = 0; column < Count; ++column) {
        samples[kept] = reinterpret_cast<const In*>(image.at(place(rows, row), place(columns, column)));
        factors[kept] = weight(rows, row) * weight(columns, column);
        kept += factors[kept] != 0 ? 1 : 0;
      }
    }
    auto* const out = reinterpret_cast<Real*>(run.data + output * run.pixel);
    const Real outside =
        reads_border ? ir::weight_of_border(pack_of(weight(rows, Count)), pack_of(weight(columns, Count))).parts[0][0]
                     : 0;
    if (outside != 0) std::fill_n(out, image.channels, outside * load_vector<Real>(run.border_value));
    if (kept > 0) mix_rows(out, samples, factors, kept, image.channels, outside != 0 ? out : nullptr);
  }
}

template <class In, class Real>
WarpLoops<Real> interpolating_loops(int taps) {
  if (taps == 2) return {find_warp_taps<2, Real>, interpolate_planes<2, In, Real>, interpolate_pixels<2, In, Real>};
  return {find_warp_taps<4, Real>, interpolate_planes<4, In, Real>, interpolate_pixels<4, In, Real>};
}

/// Copies the only tap of each output. It suits both layouts.
template <std::size_t Size>
void copy_nearest(const WarpedRun& run, const Pixels& image, const TapRows<float>& rows, const TapRows<float>& columns,
                  bool reads_border) {
  const Pixels pixels = image;
  const WarpedRun to = run;
  for (Index output = 0; output < to.count; ++output) {
    const bool is_outside = reads_border && rows.weights[output] * columns.weights[output] == 0;
    const std::byte* const from = is_outside ? to.border_value : pixels.at(rows.places[output], columns.places[output]);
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

template <std::size_t Size>
WarpLoops<float> copying_loops() {
  return {find_warp_taps<1, std::conditional_t<Size != 0, float, void>>, copy_nearest<Size>, copy_nearest<Size>};
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
