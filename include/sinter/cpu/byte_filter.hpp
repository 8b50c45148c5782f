// Bilinear resampling of a row of bytes: lays out the table for the loops that need no converted copy of the row.
#pragma once

#include <sinter/cpu/loops/byte_filters.hpp>
#include <sinter/cpu/row_filters.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// It reads nothing outside a row, and may write one pack past the end of the output.
template <std::same_as<float> Real>
class ByteFilter {
 public:
  /// Whether it is faster than converting the rows. Wider pixels fill registers as they are; and where one channel is
  /// read densely, wide registers permute it better as floats.
  static bool suits(const ir::Taps& taps, Index channels) {
    constexpr Index most_channels = 4;
    const bool permutes_well = SINTER_BY_TARGET(vector_bytes).chosen() > 16 && taps.sources <= 3 * taps.outputs;
    return taps.count == 2 && channels <= most_channels && (channels > 1 || !permutes_well);
  }

  /// `rows` is how many source rows are mixed for each output row: 1 or 2.
  ByteFilter(Scratch& scratch, Index most_outputs, Index channels, int rows) : channels_(channels), rows_(rows) {
    const Index elements = whole_packs(most_outputs * channels);
    table_.taps = scratch.array<Table::Taps>(elements / pack_size);
    table_.starts = scratch.array<std::uint32_t>(2 * elements / Table::group_size);
  }

  /// Rows will have `span` pixels. Says whether it can serve those outputs.
  bool set_outputs(const OutputRange& range, Index span) {
    table_.packs = ceil_div(range.count * channels_, pack_size);
    for (const int runs : {1, 2}) {
      loop_ = SINTER_BY_TARGET(byte_filter_loop<Real>)(rows_, runs);
      if (loop_ != nullptr && find_windows(range, span * channels_, runs)) return true;
    }
    return false;
  }

  void operator()(Real* out, const std::uint8_t* const* rows, const Real* weights = nullptr, Index ahead = 0) const {
    loop_(table_, out, rows, weights, ahead);
  }

 private:
  using Table = ByteFilterTable;

  bool find_windows(const OutputRange& range, Index row_bytes, int runs) {
    const Index run_bytes = Table::window_bytes / runs;
    if (row_bytes < run_bytes) return false;
    std::uint32_t* starts = table_.starts;
    Index output = 0;
    Index channel = 0;
    for (Index first = 0; first < table_.packs * pack_size; first += Table::group_size) {
      Table::Taps& taps = table_.taps[first / pack_size];
      const Index lane = first % pack_size;
      std::array<Index, 2 * Table::group_size> places{};
      for (Index i = 0; i < Table::group_size; ++i) {
        for (const int tap : {0, 1}) {
          places[2 * i + tap] = range.place(output, tap) * channels_ + channel;
          taps.weights[tap][lane + i] = range.weight<Real>(output, tap);
        }
        // The last pack repeats the last element.
        if (channel + 1 < channels_) {
          ++channel;
        } else if (output + 1 < range.count) {
          ++output;
          channel = 0;
        }
      }
      // The first run starts at the lowest place, and the last one ends at the highest.
      const auto [lowest, highest] = std::ranges::minmax(places);
      const Index low = std::min(lowest, row_bytes - run_bytes);
      const Index high = runs == 1 ? low : std::max<Index>(highest + 1 - run_bytes, 0);
      *starts++ = static_cast<std::uint32_t>(low);
      if (runs == 2) *starts++ = static_cast<std::uint32_t>(high);
      for (Index i = 0; i < std::ssize(places); ++i) {
        const bool is_low = places[i] < low + run_bytes;
        if (!is_low && (runs == 1 || places[i] < high)) return false;
        const Index place = is_low ? places[i] - low : places[i] - high + run_bytes;
        taps.places[i % 2][lane + i / 2] = 0x80808000 | static_cast<std::uint32_t>(place);
      }
    }
    return true;
  }

  Index channels_;
  int rows_;
  Table table_{};
  Table::Loop loop_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
