// Counts elements in bins. Threads count a segment each, and the counts are then added up.
#pragma once

#include <sinter/cpu/rows/reader.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Finds the bin of a number from its distance to the first edge. The edges themselves have the last word.
template <OneOf<std::int32_t, float, double> Edge>
class Bins {
 public:
  Bins(const ir::Taps& table, Index count) : count_(count) {
    if constexpr (Integer<Edge>) edges_ = table.indices.data();
    if constexpr (std::same_as<Edge, float>) edges_ = table.float_weights.data();
    if constexpr (std::same_as<Edge, double>) edges_ = table.weights.data();
    least_ = edges_[0];
    greatest_ = edges_[count];
    const double width = static_cast<double>(greatest_) - static_cast<double>(least_);
    scale_ = width > 0 ? std::min(static_cast<double>(count) / width, std::numeric_limits<double>::max()) : 0;
  }

  /// The count of bins, for a number that is in none.
  [[nodiscard]] Index of(Edge x) const {
    if (!(x >= least_ && x <= greatest_)) return count_;
    const Index guess = std::min(static_cast<Index>((static_cast<double>(x) - least_) * scale_), count_ - 1);
    // One branch that is nearly always taken, where && and || would give one that depends on the bin.
    if ((int{x >= edges_[guess]} & (int{x < edges_[guess + 1]} | int{guess + 1 == count_})) != 0) return guess;
    return std::upper_bound(edges_, edges_ + count_, x) - edges_ - 1;
  }

 private:
  const Edge* edges_ = nullptr;
  Index count_;
  Edge least_, greatest_;
  double scale_;
};

template <Element T>
class HistogramWork final : public RowWork {
 public:
  HistogramWork(RowReader& rows, const RowWork* first)
      : RowWork(rows),
        elements_(rows.input(0)),
        bins_(rows.frame.context.attachments.table(rows.operation.find<ir::Histogram>()->edges), rows.result_length),
        slots_(counts_bytes ? byte_tables * table_pitch : rows.result_length + 1),
        is_shared_(4 * rows.segments * slots_ <= rows.length),
        tallies_(shared_array(first, &HistogramWork::tallies_, (is_shared_ ? rows.segments : 1) * slots_)) {}

  void compute() override {
    std::fill_n(tallies_, slots_, 0);
    reader.for_each_piece([&](Index /*first*/, Index /*count*/) { count_tile(tallies_); });
    write(1);
  }

  [[nodiscard]] int passes() const override { return is_shared_ ? 2 : 0; }
  [[nodiscard]] Index parts(int pass) const override { return pass == 0 ? reader.segments : 1; }

  void compute_part(int pass, Index segment) override {
    if (pass == 1) return write(reader.segments);
    Index* const tally = tallies_ + segment * slots_;
    std::fill_n(tally, slots_, 0);
    reader.for_each_piece(segment, [&](Index /*first*/, Index /*count*/) { count_tile(tally); });
  }

 private:
  /// Bytes are counted by value, and put in bins at the end. Neighbours, which are often equal, go to different tables,
  /// so that one increment need not wait for the last.
  static constexpr bool counts_bytes = sizeof(T) == 1;
  static constexpr Index byte_tables = 8;
  /// With a gap, since a processor takes addresses that are a multiple of 4096 apart to depend on each other.
  static constexpr Index table_pitch = 256 + 8;

  [[gnu::noinline]] void count_tile(Index* tally) const {
    const Tile tile = elements_.get();
    PerDim runs = reader.frame.count;
    const int dim = runs[2] < pack_size && runs[1] > runs[2] ? 1 : 2;
    const Index length = std::exchange(runs[dim], 1);
    const auto bins = bins_;
    for_each_place(runs, [&](const PerDim& place) {
      const Strided run = run_of(tile, place, dim);
      Index i = 0;
      if constexpr (counts_bytes) {
        for (; run.stride == 1 && i + byte_tables <= length; i += byte_tables) {
          const auto word = load_scalar<std::uint64_t>(run.data + i);
#pragma GCC unroll 8
          for (Index byte = 0; byte < byte_tables; ++byte)
            ++tally[byte * table_pitch + static_cast<std::uint8_t>(word >> (8 * byte))];
        }
        for (; i < length; ++i) ++tally[i % byte_tables * table_pitch + run.get<std::uint8_t>(i)];
      } else {
        for (; i < length; ++i) ++tally[bins.of(run.get<T>(i))];
      }
    });
  }

  void write(Index tally_count) const {
    const Strided result = reader.result(0).row({});
    for (Index bin = 0; bin < reader.result_length; ++bin) result.set(bin, Index{0});
    // The tables of all the tallies lie one after another.
    const Index pitch = counts_bytes ? table_pitch : slots_;
    const Index* const end = tallies_ + tally_count * slots_;
    for (Index slot = 0; slot < pitch; ++slot) {
      Index total = 0;
      for (const Index* table = tallies_; table != end; table += pitch) total += table[slot];
      const Index bin = total == 0 ? reader.result_length : counts_bytes ? bins_.of(static_cast<T>(slot)) : slot;
      if (bin < reader.result_length) result.set(bin, result.get<Index>(bin) + total);
    }
  }

  Step& elements_;
  Bins<std::conditional_t<Integer<T>, std::int32_t, T>> bins_;
  /// The counters of one tally.
  Index slots_;
  bool is_shared_;
  Index* tallies_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
