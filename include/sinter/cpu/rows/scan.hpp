// Running sums, along rows or across them as they lie in memory.
//
// Each segment of a long row is summed from 0, and the totals of those before it are added to its results. One thread
// does that in one pass. Several first find the totals, and get the same bits.
#pragma once

#include <sinter/cpu/rows/reader.hpp>
#include <sinter/simd/running_sums.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class T>
class ScanWork final : public RowWork {
 public:
  ScanWork(RowReader& rows, const RowWork* first)
      : RowWork(rows),
        terms_(rows.input_along(0, 2)),
        row_count_(rows.most_rows()),
        sums_{new_sums(), new_sums(), new_sums()},
        segment_totals_(shared_array(first, &ScanWork::segment_totals_, (rows.segments - 1) * row_count_)) {
    Extents batch = rows.frame.geometry.extents;
    batch.set(rows.row_dim, 1);
    row_numbers_ = batch.dense_strides(1);
  }

  void compute() override {
    std::fill_n(sums_.base, row_count_, 0);
    for (Index segment = 0; segment < reader.segments; ++segment) {
      if (segment > 0) add_to_base(sums_.total);
      sum_segment(segment, reader.result(0));
    }
  }

  [[nodiscard]] int passes() const override { return 2; }
  [[nodiscard]] Index parts(int pass) const override { return reader.segments - 1 + pass; }

  void compute_part(int pass, Index segment) override {
    std::fill_n(sums_.base, row_count_, 0);
    for (Index before = 0; pass == 1 && before < segment; ++before) add_to_base(segment_totals_ + before * row_count_);
    sum_segment(segment, pass == 1 ? reader.result(0) : RowResult{});
    if (pass == 0) std::copy_n(sums_.total, row_count_, segment_totals_ + segment * row_count_);
  }

 private:
  SumOf<T>* new_sums() { return reader.frame.scratch.template array<SumOf<T>>(row_count_); }

  void add_to_base(const SumOf<T>* totals) {
    for (Index row = 0; row < row_count_; ++row) sums_.base[row] += totals[row];
  }

  [[gnu::flatten, gnu::noinline]] void sum_segment(Index segment, const RowResult& result) {
    std::fill_n(sums_.total, row_count_, 0);
    std::fill_n(sums_.error, row_count_, 0);
    const int row_dim = reader.row_dim;
    reader.for_each_piece(segment, [&](Index first, Index /*count*/) {
      const Tile terms = terms_.get();
      PerDim runs = reader.frame.count;
      const Index length = std::exchange(runs[2], 1);
      for_each_place(runs, [&](const PerDim& place) {
        const auto* const from = reinterpret_cast<const T*>(run_of(terms, place, 2).data);
        std::byte* const to = result.data == nullptr ? nullptr : result.row(place).at(first + place[row_dim]);
        const RowSums<T> sums = sums_.from(offset_of(row_numbers_, place));
        row_dim == 2 ? sum_along(to, result.stride, from, length, sums)
                     : sum_across(to, result.strides[2], from, length, sums);
      });
    });
  }

  Step& terms_;
  /// The most rows in a tile, and by dim how they are numbered.
  Index row_count_;
  PerDim row_numbers_{};
  RowSums<T> sums_;
  SumOf<T>* segment_totals_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
