// The inner loops that resample along a row.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

template <class V>
struct Weighted {
  V sample;
  V weight;
};

template <class V>
Weighted(V, V) -> Weighted<V>;

/// The loops of `FilterLoops`.
template <class Real>
class RowFilters {
  using V = Vector<Real>;
  using Table = FilterTable<Real>;
  static constexpr int lanes = lane_count<V>;
  using Places = Vector<std::int32_t, lanes>;
  /// As a count of taps: more than `most_plain_taps`.
  static constexpr int very_many = -1;
  static constexpr int widest = widest_window<Real>;

 public:
  static FilterLoops<Real> loops() { return {lanes, widest, permutes_bytes, choose}; }

 private:
  static typename Table::Loop choose(const Table& table, int window) {
    const bool two = table.taps == 2;
    if (table.taps > ir::most_plain_taps) {
      if (table.channels == 1) return samples<very_many, 0>;
      return table.channels <= 4 ? narrow_pixels<very_many> : wide_pixels_of_many_taps;
    }
    if (table.channels > 4) return two ? wide_pixels<2> : wide_pixels<0>;
    if (table.channels > 1) return table.taps == 1 ? narrow_pixels<1> : two ? narrow_pixels<2> : narrow_pixels<0>;
    if constexpr (widest > 0) {
      if (window == 2) return two ? samples<2, 2> : samples<0, 2>;
      if (window > 2) return two ? samples<2, widest> : samples<0, widest>;
    }
    return two ? samples<2, 0> : samples<0, 0>;
  }

  template <std::size_t... Lane>
  static V gathered(const Real* row, const std::int32_t* places, std::index_sequence<Lane...> /*lanes*/) {
    if constexpr (SINTER_AVX2 && std::same_as<Real, float>) {
      return bits_as<Real>(gathered_words<sizeof(Real)>(row, load_vector<Places>(places)));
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
  [[gnu::flatten]] static void samples(const Table& table, Real* out, const Real* row) {
    const int taps = Count > 0 ? Count : table.taps;
    const std::int32_t* places = table.places;
    const std::int32_t* windows = table.windows;
    const Real* weights = table.weights;
    // The shortest loops do a pack at a time.
    constexpr int blocks = Count == 2 && Window > 0 ? Pack<Real>::part_count : 1;
    for (const Real* const end = out + table.outputs; out < end; out += blocks * lanes) {
      V sums[blocks];
#pragma GCC unroll 4
      for (V& sum : sums) {
        sum = weighted<Count>(0, taps, [&](int tap) {
          const V weight = load_vector<V>(weights + tap * lanes);
          if constexpr (Window > 0) {
            const Real* const window = advanced(row, static_cast<std::uint32_t>(windows[Count == 2 ? 0 : tap]));
            return Weighted{permuted<Window>(window, load_vector<Places>(places + tap * lanes)), weight};
          } else {
            return Weighted{gathered(row, places + tap * lanes, std::make_index_sequence<lanes>{}), weight};
          }
        });
        places += taps * lanes;
        weights += taps * lanes;
        windows += Count == 2 ? 1 : taps;
      }
#pragma GCC unroll 4
      for (int block = 0; block < blocks; ++block) store_vector(out + block * lanes, sums[block]);
    }
  }

  /// One register to a pixel. What it stores past the pixel, the next one overwrites.
  template <int Count>
  [[gnu::flatten]] static void narrow_pixels(const Table& table, Real* out, const Real* row) {
    using Pixel = Vector<Real, std::min(lanes, 4)>;
    const int taps = Count > 0 ? Count : table.taps;
    const Index channels = table.channels;
    const std::int32_t* places = table.places;
    const Real* weights = table.weights;
    for (const Real* const end = out + table.outputs * channels; out != end;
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
  [[gnu::flatten]] static void wide_pixels(const Table& table, Real* out, const Real* row) {
    const int taps = Count > 0 ? Count : table.taps;
    const Index channels = table.channels;
    const std::int32_t* places = table.places;
    const Real* weights = table.weights;
    const auto pixel = [row](std::int32_t place) {
      return reinterpret_cast<const Real*>(reinterpret_cast<const std::byte*>(row) + place);
    };
    for (const Real* const end = out + table.outputs * channels; out != end; places += taps, weights += taps) {
      const Real* a = pixel(places[0]);
      const Real* b = pixel(places[Count == 2 ? 1 : 0]);
      const Pack<Real> u = pack_of(weights[0]);
      const Pack<Real> v = pack_of(weights[Count == 2 ? 1 : 0]);
      Real* to = out;
      out += channels;
      do {
        Pack<Real> sum = compute(Do<Primitive::multiply>{}, load_next_pack(a), u);
        if (Count == 2) sum = compute(Do<Primitive::multiply_add>{}, load_next_pack(b), v, sum);
        for (int tap = 1; Count == 0 && tap < taps; ++tap) {
          const Pack<Real> sample = load_pack(advanced(a, places[tap] - places[0]));
          sum = compute(Do<Primitive::multiply_add>{}, sample, pack_of(weights[tap]), sum);
        }
        store_sum(to, sum);
        a = address_in_register(a + pack_size);
        b = address_in_register(b + pack_size);
        to += pack_size;
      } while (to < out);
    }
  }

  [[gnu::flatten]] static void wide_pixels_of_many_taps(const Table& table, Real* out, const Real* row) {
    for (Index output = 0; output < table.outputs; ++output, out += table.channels) {
      for (Index first = 0; first < table.channels; first += lanes) {
        store_vector(out + first, weighted<very_many>(0, table.taps, [&](int tap) {
                       const Index entry = output * table.taps + tap;
                       return Weighted{
                           load_vector<V>(reinterpret_cast<const std::byte*>(row + first) + table.places[entry]),
                           filled<V>(table.weights[entry])};
                     }));
      }
    }
  }
};

/// The loops for a table of that kind.
template <class Real>
FilterLoops<Real> filter_loops(int /*taps*/, Index /*channels*/) {
  return RowFilters<Real>::loops();
}

/// There is at least one window. Each is written whole, and the next overwrites what lies past its pixels.
template <class Byte>
void pick_bytes(std::byte* out, const std::byte* row, const PickedWindow* windows, const PickedWindow* end) {
  using Bytes = Vector<Byte, PickedWindow::bytes>;
  do {
    const Bytes window = load_vector<Bytes>(row + windows->from);
    store_vector(out + windows->to, shuffled_bytes(window, load_vector<Bytes>(windows->order)));
  } while (++windows != end);
}

/// Null if the target cannot shuffle bytes.
template <class Byte>
constexpr PickedWindow::Loop picking_loop() {
  if constexpr (has_byte_shuffle) {
    return pick_bytes<Byte>;
  } else {
    return nullptr;
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
