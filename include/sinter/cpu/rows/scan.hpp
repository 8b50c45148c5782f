// Running sums, along rows or across them as they lie in memory.
//
// Each segment of a long row is summed from 0, and the totals of those before it are added to its results. One thread
// does that in one pass. Several first find the totals, and get the same bits.
#pragma once

#include <sinter/cpu/loops/running_sums.hpp>
#include <sinter/cpu/rows/reader.hpp>
#include <sinter/cpu/sink.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The running sums of one tile after another, along one dim.
template <class T>
class TileSums {
 public:
  TileSums(const Frame& frame, int dim)
      : frame_(frame),
        dim_(dim),
        rows(frame.geometry.extents.size() / frame.geometry.extents.capacity[dim]),
        sums{new_sums(), new_sums(), new_sums()} {
    Extents batch = frame.geometry.extents;
    batch.set(dim, 1);
    row_numbers_ = batch.dense_strides(1);
  }

  /// Starts a segment. Integers are exact in any order, so they go on from the base and are spared adding it.
  void restart() {
    for (Index row = 0; row < rows; ++row) sums.total[row] = Integer<T> ? sums.base[row] : 0;
    if (std::same_as<T, double>) std::fill_n(sums.error, rows, 0);
  }

  /// Adds the frame's present tile, which is contiguous along dim 2. The results are not wanted if `to` has no data.
  void add(const Tile& terms, const Tile& to) {
    const auto direction = dim_ == 2          ? SumDirection::along
                           : sums_lines_first ? SumDirection::both
                                              : SumDirection::across;
    sum_tile<T>(SummedTile<T>{terms, to, frame_.count, row_numbers_, sums, direction});
  }

  /// As `add` where `sums_lines_first`, of terms that are unsigned bytes, to results that are contiguous along dim 2.
  void add_bytes(const Tile& terms, const Tile& to) {
    sum_bytes_both_ways<T>(SummedTile<T>{terms, to, frame_.count, row_numbers_, sums, SumDirection::both});
  }

  /// Whether a tile is first summed along dim 2, and those sums along `dim`, as for an integral image.
  bool sums_lines_first = false;

 private:
  SumOf<T>* new_sums() {
    SumOf<T>* const fresh = frame_.scratch.template array<SumOf<T>>(rows);
    std::fill_n(fresh, rows, 0);
    return fresh;
  }

  const Frame& frame_;
  int dim_;
  PerDim row_numbers_{};

 public:
  /// The most in a tile.
  const Index rows;
  const RowSums<T> sums;
};

template <class T>
class ScanWork final : public RowWork {
 public:
  ScanWork(RowReader& rows, const RowWork* first)
      : RowWork(rows),
        terms_(rows.input_along(0, 2)),
        along_rows_(rows.frame, rows.row_dim),
        segment_totals_(shared_array(first, &ScanWork::segment_totals_,
                                     (rows.segments > 1 ? rows.segments : 0) * along_rows_.rows)) {
    Frame& frame = rows.frame;
    const int stored = frame.kernel.stores[0].value;
    const ir::SourceAxes* const inner = rows.operation.source_axes();
    const int inner_dim = frame.geometry.dim_of(inner != nullptr ? inner->positions[0].axis : -1);
    along_rows_.sums_lines_first = inner_dim == 2;
    if (inner_dim < 2) inner_ = &frame.scratch.make<TileSums<T>>(frame, inner_dim);
    has_finisher_ = stored != frame.kernel.row_operation();
    if (inner_ != nullptr || has_finisher_) held_ = &frame.shared(frame.kernel.row_operation());
    if (has_finisher_) finisher_ = Sink(frame, stored, ~AxisSet{0}, destination(0).strides);
    if (Integer<T> && inner_dim == 2 && (has_finisher_ || destination(0).strides[2] == sizeof(T))) find_bytes();
  }

  void compute() override {
    std::fill_n(along_rows_.sums.base, along_rows_.rows, 0);
    along_rows_.restart();
    for (Index segment = 0; segment < reader.segments; ++segment) {
      if (segment > 0 && !Integer<T>) {
        add_to_base(along_rows_.sums.total);
        along_rows_.restart();
      }
      sum_segment(segment, true);
    }
  }

  [[nodiscard]] int passes() const override { return 2; }

  void compute_part(int pass, Index segment) override {
    const Index rows = along_rows_.rows;
    std::fill_n(along_rows_.sums.base, rows, 0);
    for (Index before = 0; pass == 1 && before < segment; ++before) add_to_base(segment_totals_ + before * rows);
    along_rows_.restart();
    sum_segment(segment, pass == 1);
    if (pass == 0) std::copy_n(along_rows_.sums.total, rows, segment_totals_ + segment * rows);
  }

  bool finish_in_turn(Index segment) override {
    compute_part(1, segment);
    const RowSums<T>& sums = along_rows_.sums;
    for (Index row = 0; row < along_rows_.rows; ++row)
      segment_totals_[segment * along_rows_.rows + row] = sums.total[row] - (Integer<T> ? sums.base[row] : 0);
    return true;
  }

 private:
  /// Of the tile whose rows start at `first`.
  [[nodiscard]] Tile destination(Index first) const {
    const RowResult& result = reader.result(0);
    Tile tile{result.row({}).at(first), result.strides};
    tile.strides[reader.row_dim] = result.stride;
    return tile;
  }

  /// An integral image of bytes is summed from those, and not from their widened copy.
  void find_bytes() {
    Frame& frame = reader.frame;
    const int source = source_of_cast(frame.kernel, reader.operation.inputs[0], Type::u8);
    if (source < 0) return;
    Step& bytes = frame.shared(source);
    if (bytes.tile.strides[2] == 1 && frame.count[2] <= longest_line_of_bytes) bytes_ = &bytes;
  }

  void add_to_base(const SumOf<T>* totals) {
    for (Index row = 0; row < along_rows_.rows; ++row) along_rows_.sums.base[row] += totals[row];
  }

  void add_piece(const Tile& to) {
    if constexpr (Integer<T>) {
      if (bytes_ != nullptr && to.data != nullptr) return along_rows_.add_bytes(bytes_->get(), to);
    }
    Tile terms = terms_.get();
    if (inner_ != nullptr) {
      inner_->restart();
      inner_->add(terms, held_->tile);
      terms = held_->tile;
    }
    along_rows_.add(terms, to);
  }

  void sum_segment(Index segment, bool writes) {
    reader.for_each_piece(segment, [&](Index first, Index /*count*/) {
      add_piece(!writes ? Tile{} : has_finisher_ ? held_->tile : destination(first));
      if (writes && has_finisher_) finisher_.write(destination(first).data);
    });
  }

  Step& terms_;
  /// Null unless `add_bytes` can read what the terms are converted from.
  Step* bytes_ = nullptr;
  TileSums<T> along_rows_;
  SumOf<T>* segment_totals_;
  /// The sums along the inner axis, if there is one and it is not dim 2.
  TileSums<T>* inner_ = nullptr;
  /// A tile of sums that are not yet results.
  Step* held_ = nullptr;
  /// The map that makes results of those, if there is one.
  bool has_finisher_ = false;
  Sink finisher_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
