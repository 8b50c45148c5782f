// The inner loops that read a warp's image at its taps.

#include <sinter/simd/gathers.hpp>
#include <sinter/simd/warp_taps.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// The weights of the border's value in the outputs from `first` on, which have `taps` taps along each axis.
template <class Real>
inline Pack<Real> border_weights(const TapRows<Real>& rows, const TapRows<Real>& columns, int taps, Index first) {
  return ir::weight_of_border(load_pack(rows.weights + taps * rows.pitch + first),
                              load_pack(columns.weights + taps * columns.pitch + first));
}

/// Interpolates a run with an output in each lane. `Count` is the number of taps along each axis.
template <int Count, class In, class Real>
class PlaneInterpolator {
 public:
  static void read(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows, const TapRows<Real>& columns) {
    WarpedRun part = run;
    for (Index done = 0; done < run.count; done += longest_part, part.data += longest_part * sizeof(Real)) {
      part.count = std::min(longest_part, run.count - done);
      PlaneInterpolator(part, image, rows.from(done), columns.from(done)).read_channels();
    }
  }

 private:
  using V = Vector<Real>;
  static constexpr int lanes = lane_count<V>;
  using Places = Vector<std::int32_t, lanes>;
  static constexpr Index longest_part = 256;
  static constexpr bool has_windows = Count == 2 && std::same_as<In, Real> && widest_window<Real> > 0;

  PlaneInterpolator(const WarpedRun& run, const Pixels& image, const TapRows<Real>& rows, const TapRows<Real>& columns)
      : to_(run), pixels_(image), rows_(rows), columns_(columns) {}

  [[gnu::flatten]] void read_channels() {
    Places highest = filled<Places>(std::numeric_limits<std::int32_t>::min());
    // It is huge if any lane lies before the first of its register.
    auto farthest = unsigned_bits(Places{});
    for (Index done = 0; done < to_.count; done += lanes) {
      const Places offsets = offsets_of(0, 0, done);
      if constexpr (has_windows) farthest = larger(farthest, unsigned_bits(minus(offsets, filled<Places>(offsets[0]))));
      store_vector(first_offsets_ + done, offsets);
      highest = larger(highest, offsets);
    }
    // The next run is likely to go on where this one ends.
    const Index ahead = Index{first_offsets_[to_.count - 1]} - first_offsets_[0];
    const Index planes = distance(pixels_.channel) < cache_line ? 1 : pixels_.channels;
    for (Index plane = 0; prefetches && to_.fetches && plane < planes; ++plane) {
      for (Index output = 0; output < to_.count; output += pack_size / 2)
        prefetch(pixels_.data, plane * pixels_.channel + first_offsets_[output] + ahead);
    }

    const Index last_pair = fold_lanes(highest, [](auto a, auto b) { return larger(a, b); }) +
                            (Count - 1) * std::max<Index>(pixels_.row, 0) + (Count - 2) * Index{pixels_.column} +
                            std::max<Index>((pixels_.channels - 1) * pixels_.channel, 0);
    reads_pairs_ =
        !to_.is_near_edge && pixels_.column > 0 && pixels_.column <= 4 && last_pair + 8 <= pixels_.end - pixels_.data;

    if constexpr (has_windows) {
      const Index reach = fold_lanes(farthest, [](auto a, auto b) { return larger(a, b); }) + 2 * Index{sizeof(Real)};
      const auto fit = [&](Index bytes) { return reach <= bytes && last_pair + bytes <= pixels_.end - pixels_.data; };
      if (reads_pairs_ && fit(2 * vector_bytes)) return read_windows<2>();
      if (reads_pairs_ && fit(widest_window<Real> * vector_bytes)) return read_windows<widest_window<Real>>();
    }

    Index channel = 0;
    if constexpr (std::integral<In>) {
      if (pixels_.channel == 1 || pixels_.channel == -1) {
        for (; pixels_.channels - channel >= 4; channel += 4) read_group<4>(channel);
        if (pixels_.channels - channel == 3) return read_group<3>(channel);
      }
    }
    for (; channel < pixels_.channels; ++channel) read_group<1>(channel);
  }

  /// Where one tap is for a register of outputs, from the image's `data`.
  [[nodiscard]] Places offsets_of(int row, int column, Index done) const {
    const auto along = [&](const TapRows<Real>& taps, int tap, std::int32_t stride) {
      return times(load_vector<Places>(taps.places + tap * taps.pitch + done), filled<Places>(stride));
    };
    const Places offsets = plus(plus(along(rows_, row, pixels_.row), along(columns_, column, pixels_.column)),
                                filled<Places>(pixels_.origin));
    if (to_.count - done >= lanes) return offsets;
    // The places past the end may be those of other outputs, whose pixels are not at hand.
    Places lane_numbers{};
    for (int lane = 0; lane < lanes; ++lane) lane_numbers[lane] = lane;
    return lane_numbers < static_cast<int>(to_.count - done) ? offsets : offsets[0];
  }

  /// Where the taps of each register lie close together in a row, as those of a box do. It gives the same bits as
  /// `read_group`.
  template <int Registers>
  [[gnu::flatten, gnu::noinline]] void read_windows() const {
    const WarpedRun to = to_;
    const Pixels pixels = pixels_;
    for (Index done = 0; done < to.count; done += lanes) {
      const Places bytes = load_vector<Places>(first_offsets_ + done) - first_offsets_[done];
      const Places left = permutes_bytes ? bytes * 0x01010101 + 0x03020100 : bytes >> 2;
      const Places places[] = {left, left + (permutes_bytes ? 0x04040404 : 1)};
      const auto weight = [&](int row, int column) {
        return times(load_vector<V>(rows_.weights + row * rows_.pitch + done),
                     load_vector<V>(columns_.weights + column * columns_.pitch + done));
      };
      const V weights[] = {weight(0, 0), weight(0, 1), weight(1, 0), weight(1, 1)};
      for (Index channel = 0; channel < pixels.channels; ++channel) {
        const auto* const window =
            reinterpret_cast<const Real*>(pixels.data + channel * pixels.channel + first_offsets_[done]);
        V sum[1] = {};
#pragma GCC unroll 4
        for (int tap = 0; tap < 4; ++tap)
          add_samples(sum, permuted<Registers>(advanced(window, tap / 2 * pixels.row), places[tap % 2]), weights[tap]);
        store_vector(to.data + channel * to.channel + done * Index{sizeof(Real)}, sum[0]);
      }
    }
  }

  /// Reads `Channels` channels from `first` on. If there are several they are bytes of one word, which is read once.
  template <int Channels>
  [[gnu::flatten, gnu::noinline]] void read_group(Index first) const {
    // Copies, which the compiler can keep in registers since no store may change them.
    const WarpedRun to = to_;
    const Pixels pixels = pixels_;
    const TapRows<Real> rows = rows_;
    const TapRows<Real> columns = columns_;
    const bool is_reversed = Channels > 1 && pixels.channel < 0;
    const std::byte* const base = pixels.data + (is_reversed ? first + Channels - 1 : first) * pixels.channel;
    const auto for_each_register = [&](const auto& add_taps) {
      for (Index done = 0; done < to.count; done += lanes) {
        V sums[Channels] = {};
        add_taps(sums, done, [&](int row, int column, auto samples) {
          add_samples(sums, samples,
                      times(load_vector<V>(rows.weights + row * rows.pitch + done),
                            load_vector<V>(columns.weights + column * columns.pitch + done)));
        });
#pragma GCC unroll 4
        for (int byte = 0; byte < Channels; ++byte) {
          const Index channel = first + (is_reversed ? Channels - 1 - byte : byte);
          store_vector(to.data + channel * to.channel + done * Index{sizeof(Real)}, sums[byte]);
        }
      }
    };

    if constexpr (sizeof(In) <= 4) {
      const auto add_pairs = [&](V* /*sums*/, Index done, const auto& add) {
#pragma GCC unroll 4
        for (int row = 0; row < Count; ++row) {
#pragma GCC unroll 2
          for (int column = 0; column < Count; column += 2) {
            const std::byte* const left = base + row * Index{pixels.row} + column * pixels.column;
            const auto pair = neighbouring_words<Places>(left, first_offsets_ + done, pixels.column);
            add(row, column, pair[0]);
            add(row, column + 1, pair[1]);
          }
        }
      };
      if (reads_pairs_) return for_each_register(add_pairs);
    }
    for_each_register([&](V* sums, Index done, const auto& add) {
      if (to.is_near_edge) {
        const V outside = border_weights(rows, columns, Count, done).parts[0];
        std::fill_n(sums, Channels, outside == 0 ? outside : outside * load_vector<Real>(to.border_value));
      }
      for (int row = 0; row < Count; ++row) {
#pragma GCC unroll 2
        for (int column = 0; column < Count; ++column) {
          if constexpr (std::integral<In>) {
            add(row, column, words_before(pixels.end, base, offsets_of(row, column, done)));
          } else {
            add(row, column, gathered_at<Real>(base, offsets_of(row, column, done)));
          }
        }
      }
    });
  }

  template <int Channels, class Samples>
  static void add_samples(V (&sums)[Channels], Samples samples, V weight) {
#pragma GCC unroll 4
    for (int byte = 0; byte < Channels; ++byte) {
      if constexpr (std::integral<In>) {
        sums[byte] = times_plus(__builtin_convertvector(byte_of(samples, byte), V), weight, sums[byte]);
      } else {
        sums[byte] = times_plus(weight == 0 ? weight : bits_as<Real>(samples), weight, sums[byte]);
      }
    }
  }

  const WarpedRun& to_;
  const Pixels& pixels_;
  TapRows<Real> rows_;
  TapRows<Real> columns_;
  /// Of the top left tap of each output.
  std::int32_t first_offsets_[longest_part];
  /// Whether the taps of a row are side by side, so that one load of 8 bytes serves two.
  bool reads_pairs_ = false;
};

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
    if (kept > 0) mix_rows<In, Real>(out, samples, factors, kept, image.channels, outside != 0 ? out : nullptr, 0);
  }
}

/// Interpolates a run whose taps lie side by side. `across` starts at the taps that all its outputs share.
template <int Count, class Real>
[[gnu::flatten]] void mix_lines(const WarpedRun& run, const TapLines<Real>& tap_lines, const TapRows<Real>& along_taps,
                                const TapRows<Real>& across) {
  using V = Vector<Real>;
  // Copies, which the compiler can keep in registers since no store may change them.
  const WarpedRun to = run;
  const TapLines<Real> lines = tap_lines;
  const TapRows<Real> along = along_taps;
  V line_weights[Count];
  for (int line = 0; line < Count; ++line) line_weights[line] = filled<V>(across.weights[line * across.pitch]);
  const Pack<Real> line_outside = pack_of(across.weights[Count * across.pitch]);

  for (Index done = 0; done < to.count; done += lane_count<V>) {
    V weights[Count * Count];
#pragma GCC unroll 16
    for (int tap = 0; tap < Count * Count; ++tap)
      weights[tap] = times(line_weights[tap / Count], load_vector<V>(along.weights + tap % Count * along.pitch + done));
    V border{};
    if (to.is_near_edge) {
      const V outside =
          ir::weight_of_border(line_outside, load_pack(along.weights + Count * along.pitch + done)).parts[0];
      border = outside == 0 ? outside : outside * load_vector<Real>(to.border_value);
    }
    for (Index channel = 0; channel < lines.channels; ++channel) {
      V sum = border;
#pragma GCC unroll 16
      for (int tap = 0; tap < Count * Count; ++tap) {
        const V samples =
            load_vector<V>(lines.of_tap[tap / Count] + channel * lines.channel + tap % Count * along.pitch + done);
        sum = times_plus(weights[tap] == 0 ? weights[tap] : samples, weights[tap], sum);
      }
      store_vector(to.data + channel * to.channel + done * Index{sizeof(Real)}, sum);
    }
  }
}

template <class In, class Real>
WarpLoops<Real> interpolating_loops(int taps) {
  if (taps == 2)
    return {find_warp_taps<2, Real>, bounds_of<Real>, PlaneInterpolator<2, In, Real>::read,
            interpolate_pixels<2, In, Real>, mix_lines<2, Real>};
  return {find_warp_taps<4, Real>, bounds_of<Real>, PlaneInterpolator<4, In, Real>::read,
          interpolate_pixels<4, In, Real>, mix_lines<4, Real>};
}

/// Copies the only tap of each output, which has `Size` bytes a channel. It suits both layouts.
template <std::size_t Size, class Real>
[[gnu::flatten]] void copy_nearest(const WarpedRun& run, const Pixels& image, const TapRows<Real>& row_taps,
                                   const TapRows<Real>& column_taps) {
  // Copies, which the compiler can keep in registers since no store may change them.
  const Pixels pixels = image;
  const WarpedRun to = run;
  const TapRows<Real> rows = row_taps;
  const TapRows<Real> columns = column_taps;
  const auto offset_at = [&](Index output) { return pixels.offset(rows.places[output], columns.places[output]); };
  const Index ahead = Index{offset_at(to.count - 1)} - offset_at(0);
  for (Index output = 0; prefetches && to.fetches && output < to.count; output += pack_size / 2)
    prefetch(pixels.data, offset_at(output) + ahead);

  const Index together = pixels.channel == Size && to.channel == Size ? pixels.channels : 1;
  for (Index channel = 0; channel < pixels.channels; channel += together) {
    const std::byte* const from = pixels.data + channel * pixels.channel;
    std::byte* const out = to.data + channel * to.channel;
    const auto copy_each = [&](Index bytes) {
      for (Index output = 0; output < to.count; ++output)
        copy_bytes(out + output * to.pixel, from + offset_at(output), bytes);
    };
    together == 1 ? copy_each(Size) : together == 3 ? copy_each(3 * Size) : copy_each(together * Size);
  }
  for (Index output = 0; to.is_near_edge && output < to.count; ++output) {
    if (rows.weights[output] * columns.weights[output] != 0) continue;
    for (Index channel = 0; channel < pixels.channels; ++channel)
      __builtin_memcpy(to.data + output * to.pixel + channel * to.channel, to.border_value, Size);
  }
}

template <std::size_t Size, class Real>
WarpLoops<Real> copying_loops() {
  return {find_warp_taps<1, Real>, bounds_of<Real>, copy_nearest<Size, Real>, copy_nearest<Size, Real>};
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
