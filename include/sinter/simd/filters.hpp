// The inner loops that resample along a row.
#pragma once

#include <sinter/ir/taps.hpp>
#include <sinter/simd/rows.hpp>
#include <sinter/simd/scratch.hpp>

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

template <class V>
struct Weighted {
  V sample;
  V weight;
};

template <class V>
Weighted(V, V) -> Weighted<V>;

/// Resamples a row of pixels. It may read four packs past the source's end, and write one past the output's.
template <class Real>
class RowFilter {
  using V = Vector<Real>;
  static constexpr int lanes = lane_count<V>;
  using Places = Vector<std::int32_t, lanes>;
  /// As a count of taps: more than `most_plain_taps`.
  static constexpr int very_many = -1;
  /// The most registers that one permutation can choose from at less cost than a gather.
  static constexpr int widest_window = !std::same_as<Real, float>       ? 0
                                       : SINTER_AVX512 || SINTER_NEON64 ? 4
                                       : SINTER_AVX2                    ? 2
                                                                        : 0;

 public:
  RowFilter(Scratch& scratch, const ir::Taps& table, Index most_outputs, Index channels)
      : taps_(table.taps_read()), channels_(channels) {
    const Index entries = whole_packs(most_outputs) * taps_;
    places_ = scratch.array<std::int32_t>(entries);
    weights_ = scratch.array<Real>(entries);
    windows_ = scratch.array<std::int32_t>(channels == 1 ? entries / lanes : 0);
  }

  /// Rows will begin at source pixel `origin`.
  void set_outputs(const OutputRange& range, Index origin) {
    outputs_ = range.count;
    // One channel has an output in each lane, so its table is in blocks. The last block repeats the last output.
    const int block = channels_ == 1 ? lanes : 1;
    const Index scale = channels_ == 1 ? 1 : channels_ * Index{sizeof(Real)};
    for (int tap = 0; tap < taps_; ++tap) {
      for (Index first = 0; first < outputs_; first += block) {
        for (int lane = 0; lane < block; ++lane) {
          const Index output = std::min(first + lane, outputs_ - 1);
          const Index entry = first * taps_ + tap * block + lane;
          places_[entry] = static_cast<std::int32_t>((range.source(output, tap) - origin) * scale);
          weights_[entry] = taps_ == 1 ? 1 : range.weight<Real>(output, tap);
        }
      }
    }
    const bool two = taps_ == 2;
    if (taps_ > ir::most_plain_taps) {
      run_ = channels_ == 1   ? &RowFilter::samples<very_many, 0>
             : channels_ <= 4 ? &RowFilter::narrow_pixels<very_many>
                              : &RowFilter::wide_pixels_of_many_taps;
    } else if (channels_ == 1) {
      run_ = two ? &RowFilter::samples<2, 0> : &RowFilter::samples<0, 0>;
      if constexpr (widest_window > 0) {
        const int registers = find_windows();
        if (registers == widest_window)
          run_ = two ? &RowFilter::samples<2, widest_window> : &RowFilter::samples<0, widest_window>;
        if (registers == 2) run_ = two ? &RowFilter::samples<2, 2> : &RowFilter::samples<0, 2>;
      }
    } else if (channels_ <= 4) {
      run_ = taps_ == 1 ? &RowFilter::narrow_pixels<1>
             : two      ? &RowFilter::narrow_pixels<2>
                        : &RowFilter::narrow_pixels<0>;
    } else {
      run_ = two ? &RowFilter::wide_pixels<2> : &RowFilter::wide_pixels<0>;
    }
  }

  void operator()(Real* out, const Real* row) const { (this->*run_)(out, row); }

 private:
  /// Tries to serve each block from a window of neighbouring sources: for two taps together, or for each of more. Gives
  /// the registers in a window, or 0.
  int find_windows() {
    const int shared = taps_ == 2 ? 2 : 1;
    const Index count = ceil_div(outputs_, lanes) * taps_ / shared;
    const auto places = [&](Index window, int tap) { return places_ + (window * shared + tap) * lanes; };
    Places farthest{};
    for (Index window = 0; window < count; ++window) {
      const auto lowest = load_vector<Places>(places(window, 0));
      windows_[window] = fold_lanes(lowest, [](auto a, auto b) { return smaller(a, b); });
      farthest = larger(farthest, load_vector<Places>(places(window, shared - 1)) - windows_[window]);
    }
    if (any_lane(farthest >= widest_window * lanes)) return 0;
    for (Index window = 0; window < count; ++window) {
      for (int tap = 0; tap < shared; ++tap) {
        const Places within = load_vector<Places>(places(window, tap)) - windows_[window];
        store_vector(places(window, tap), SINTER_NEON64 ? within * 0x04040404 + 0x03020100 : within);
      }
    }
    return any_lane(farthest >= 2 * lanes) ? widest_window : 2;
  }

  template <int Registers>
  static V permuted(const Real* window, [[maybe_unused]] Places places) {
    [[maybe_unused]] const auto part = [window](int number) { return load_vector<V>(window + number * lanes); };
#if SINTER_AVX512
    const auto order = reinterpret_cast<__m512i>(places);
    const V low = _mm512_permutex2var_ps(part(0), order, part(1));
    if constexpr (Registers == 4) return places < 2 * lanes ? low : V(_mm512_permutex2var_ps(part(2), order, part(3)));
    return low;
#elif SINTER_AVX2
    const auto order = reinterpret_cast<__m256i>(places);
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(part(0), order), _mm256_permutevar8x32_ps(part(1), order),
                            bits_as<float>(places << 28));
#elif SINTER_NEON64
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(window);
    const auto order = bits_as<std::uint8_t>(places);
    return bits_as<float>(Registers == 4 ? vqtbl4q_u8(vld1q_u8_x4(bytes), order)
                                         : vqtbl2q_u8(vld1q_u8_x2(bytes), order));
#else
    return V{};
#endif
  }

  template <std::size_t... Lane>
  static V gathered(const Real* row, const std::int32_t* places, std::index_sequence<Lane...> /*lanes*/) {
    if constexpr (SINTER_AVX2 && std::same_as<Real, float>) {
      return from_highway<V>(hn::GatherIndex(hn::ScalableTag<Real>{}, row, to_highway(load_vector<Places>(places))));
    } else {
      return V{row[places[Lane]]...};
    }
  }

  /// The sum of the taps from `first` to before `end`. See `samples` for `Count`.
  template <int Count, class F>
  static auto weighted(int first, int end, F tap_at) -> decltype(tap_at(0).sample) {
    if constexpr (Count == very_many) {
      constexpr int group = 16;
      CompensatedSum<decltype(tap_at(0).sample)> sum;
      for (; first < end; first += group) sum.add(weighted<0>(first, std::min(first + group, end), tap_at));
      return sum.total;
    } else {
      auto [sample, weight] = tap_at(first);
      auto sum = times(sample, weight);
      for (int tap = first + 1; tap < end; ++tap) {
        const auto next = tap_at(tap);
        sum = times_plus(next.sample, next.weight, sum);
      }
      return sum;
    }
  }

  /// `Count` is the number of taps, or 0 if that is known only at run time, or `very_many`.
  template <int Count, int Window>
  [[gnu::flatten]] void samples(Real* out, const Real* row) const {
    const int taps = Count > 0 ? Count : taps_;
    const std::int32_t* places = places_;
    const std::int32_t* windows = windows_;
    const Real* weights = weights_;
    for (const Real* const end = out + outputs_; out < end; out += lanes) {
      store_vector(out, weighted<Count>(0, taps, [&](int tap) {
                     const V weight = load_vector<V>(weights + tap * lanes);
                     if constexpr (Window > 0) {
                       const Real* const window = row + windows[Count == 2 ? 0 : tap];
                       return Weighted{permuted<Window>(window, load_vector<Places>(places + tap * lanes)), weight};
                     } else {
                       return Weighted{gathered(row, places + tap * lanes, std::make_index_sequence<lanes>{}), weight};
                     }
                   }));
      places += taps * lanes;
      weights += taps * lanes;
      windows += Count == 2 ? 1 : taps;
    }
  }

  /// One register to a pixel. What it stores past the pixel, the next one overwrites.
  template <int Count>
  [[gnu::flatten]] void narrow_pixels(Real* out, const Real* row) const {
    using Pixel = Vector<Real, std::min(lanes, 4)>;
    const int taps = Count > 0 ? Count : taps_;
    const Index channels = channels_;
    const std::int32_t* places = places_;
    const Real* weights = weights_;
    for (const Real* const end = out + outputs_ * channels; out != end;
         out += channels, places += taps, weights += taps) {
#pragma GCC unroll 2
      for (int first = 0; first < 4; first += lane_count<Pixel>) {
        store_vector(out + first, weighted<Count>(0, taps, [&](int tap) {
                       return Weighted{
                           load_vector<Pixel>(reinterpret_cast<const std::byte*>(row + first) + places[tap]),
                           filled<Pixel>(weights[tap])};
                     }));
      }
    }
  }

  template <int Count>
  [[gnu::flatten]] void wide_pixels(Real* out, const Real* row) const {
    const int taps = Count > 0 ? Count : taps_;
    const Index channels = channels_;
    const std::int32_t* places = places_;
    const Real* weights = weights_;
    const auto pixel = [row](std::int32_t place) {
      return reinterpret_cast<const Real*>(reinterpret_cast<const std::byte*>(row) + place);
    };
    for (const Real* const end = out + outputs_ * channels; out != end;
         out += channels, places += taps, weights += taps) {
      const Real* const a = pixel(places[0]);
      const Real* const b = pixel(places[Count == 2 ? 1 : 0]);
      const Pack<Real> u = pack_of(weights[0]);
      const Pack<Real> v = pack_of(weights[Count == 2 ? 1 : 0]);
      for (Index first = 0; first < channels; first += pack_size) {
        Pack<Real> sum = compute(Do<Primitive::multiply>{}, load_pack(a + first), u);
        if (Count == 2) sum = compute(Do<Primitive::multiply_add>{}, load_pack(b + first), v, sum);
        for (int tap = 1; Count == 0 && tap < taps; ++tap) {
          sum =
              compute(Do<Primitive::multiply_add>{}, load_pack(pixel(places[tap]) + first), pack_of(weights[tap]), sum);
        }
        store_pack(out + first, sum);
      }
    }
  }

  [[gnu::flatten]] void wide_pixels_of_many_taps(Real* out, const Real* row) const {
    for (Index output = 0; output < outputs_; ++output, out += channels_) {
      for (Index first = 0; first < channels_; first += lanes) {
        store_vector(out + first, weighted<very_many>(0, taps_, [&](int tap) {
                       const Index entry = output * taps_ + tap;
                       return Weighted{load_vector<V>(reinterpret_cast<const std::byte*>(row + first) + places_[entry]),
                                       filled<V>(weights_[entry])};
                     }));
      }
    }
  }

  int taps_;
  Index channels_;
  Index outputs_ = 0;
  /// Elements from the row's or the window's start for one channel, and bytes for more.
  std::int32_t* places_;
  Real* weights_;
  std::int32_t* windows_;
  void (RowFilter::*run_)(Real*, const Real*) const = nullptr;
};

/// Picks pixels of any type from a row. It may read and write 16 bytes past the ends.
template <class Byte = std::uint8_t>
class RowPicker {
  using Bytes = Vector<Byte, 16>;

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
    if constexpr (is_native<Bytes>) {
      const Byte* const order = order_;
      const Index blocks = shuffles_ ? ceil_div(outputs * pixel, 16) : 0;
      for (Index block = 0; block < blocks; ++block) {
        const auto window = to_highway(load_vector<Bytes>(row + places[block]));
        store_vector(out + block * 16, from_highway<Bytes>(hn::TableLookupBytes(
                                           window, to_highway(load_vector<Bytes>(order + block * 16)))));
      }
    }
    if (shuffles_) return;
    if (pixel <= 4) return each(std::int32_t{});
    if (pixel <= 16) return each(Bytes{});
    for (Index i = 0; i < outputs; ++i) copy_bytes(out + i * pixel, row + places[i], pixel);
  }

 private:
  [[nodiscard]] bool may_shuffle() const { return is_native<Bytes> && pixel_ <= 4; }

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
