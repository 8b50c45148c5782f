// What a row operation sees of its kernel on one thread: its inputs a tile at a time, and where its results go.
//
// A tile holds a piece of each of several rows. For `cumsum(x, 0)` of [1000, 4096], a row is a column of `x`, and a
// tile has 8 elements of each of the 4096. The inputs are the same steps as in any kernel, so producers fuse.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/cpu/walk.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Elements that lie `stride` bytes apart. `data` is null for a result that is not wanted.
struct Strided {
  [[nodiscard]] std::byte* at(Index position) const { return data + position * stride; }

  template <class T>
  [[nodiscard]] T get(Index position) const {
    return load_scalar<T>(at(position));
  }
  template <class T>
  void set(Index position, T element) const {
    store_scalar(at(position), element);
  }

  std::byte* data = nullptr;
  Index stride = 0;
};

/// The row of `tile` at `place`, or any other run of it along `dim`.
inline Strided run_of(const Tile& tile, const PerDim& place, int dim) {
  return {tile.data + offset_of(tile.strides, place), tile.strides[dim]};
}

/// Where a result goes, for the present tile of rows.
struct RowResult {
  [[nodiscard]] Strided row(const PerDim& place) const {
    return {data == nullptr ? nullptr : data + offset_of(strides, place), stride};
  }

  std::byte* data = nullptr;
  /// By dim, from one row to the next; and along a row.
  PerDim strides{};
  Index stride = 0;
};

class RowReader {
 public:
  /// A long row is cut into `segment_count` segments, which threads may share.
  RowReader(const KernelContext& context, Scratch& memory, const Geometry& geometry, Index segment_count)
      : frame(context, memory, geometry),
        rows(frame, ~context.kernel.reduced),
        operation(context.kernel.values[context.kernel.row_operation()]),
        length(context.kernel.count(context.kernel.reduced)),
        result_length(context.kernel.result_length),
        segments(segment_count),
        axis_(std::countr_zero(context.kernel.reduced)),
        row_dim(geometry.dim_of(axis_)),
        pieces_(frame, context.kernel.reduced) {
    for (const int which : {0, 1}) {
      const ir::Store* const store = stores_[which] = context.kernel.store_of_result(which);
      if (store == nullptr) continue;
      const Index size = size_of(context.kernel.values[store->value].type);
      results_[which].strides = geometry.strides_of(store->address.at, size);
      results_[which].stride = store->address.at.strides[ir::result_axis] * size;
    }
  }

  /// Input `number`, as it lies.
  Step& input(int number) { return frame.shared(operation.inputs[number]); }

  /// Input `number`, copied if need be so that it is contiguous along `dim`.
  [[gnu::noinline]] Step& input_along(int number, int dim) {
    Step& step = input(number);
    const Extents& extents = frame.geometry.extents;
    if (!extents.uses(dim) || step.tile.strides[dim] == step.element_size) return step;
    Extents copied = step.extents;
    if (!copied.uses(dim)) copied.set(dim, extents.capacity[dim]);
    PerDim strides{};
    Index stride = (strides[dim] = step.element_size) * copied.capacity[dim];
    for (int other = tile_rank - 1; other >= 0; --other) {
      if (other != dim && copied.uses(other)) strides[other] = std::exchange(stride, stride * copied.capacity[other]);
    }
    return frame.staged(step, copied, strides);
  }

  /// Moves to a tile of rows.
  void seek(Index tile) {
    rows.seek(tile);
    for (const int which : {0, 1}) {
      if (stores_[which] == nullptr) continue;
      const ir::Affine& at = stores_[which]->address.at;
      results_[which].data =
          frame.buffer(stores_[which]->buffer).host() +
          frame.locate(at, at.axes() & first_axes(max_rank)) * size_of(frame.kernel.values[stores_[which]->value].type);
    }
  }

  [[nodiscard]] const RowResult& result(int which) const { return results_[which]; }

  /// The extents of the present tile, with 1 along its rows.
  [[nodiscard]] PerDim row_counts() const {
    PerDim counts = frame.count;
    counts[row_dim] = 1;
    return counts;
  }
  [[nodiscard]] Index piece_capacity() const { return frame.geometry.extents.capacity[row_dim]; }
  [[nodiscard]] Index most_rows() const { return frame.geometry.extents.size() / piece_capacity(); }

  /// Moves to each piece of a segment in turn, and calls `visit(first position, count)`.
  template <class Visit>
  void for_each_piece(Index segment, const Visit& visit) {
    const Index end = share_start(pieces_.tiles(), segment + 1, segments);
    for (Index piece = share_start(pieces_.tiles(), segment, segments); piece < end; ++piece) {
      if (pieces_.tiles() > 1) pieces_.seek(piece);
      visit(frame.start[axis_], frame.count[row_dim]);
    }
  }

  /// The same for all the segments.
  template <class Visit>
  void for_each_piece(const Visit& visit) {
    for (Index segment = 0; segment < segments; ++segment) for_each_piece(segment, visit);
  }

  /// The first position of a segment. That of segment `segments` is the length.
  [[nodiscard]] Index start_of(Index segment) const {
    return std::min(length, share_start(pieces_.tiles(), segment, segments) * piece_capacity());
  }

  Frame frame;
  Walk rows;
  const ir::Value& operation;
  const Index length;
  const Index result_length;
  const Index segments;

 private:
  const int axis_;

 public:
  /// The dim along which the rows lie, if they have one axis.
  const int row_dim;

 private:
  Walk pieces_;
  std::array<const ir::Store*, 2> stores_{};
  std::array<RowResult, 2> results_{};
};

/// The algorithm of a row operation, on one thread. It lives in scratch memory, and is never destroyed.
class RowWork {
 public:
  /// Computes the present tile of rows alone.
  virtual void compute() = 0;

  /// Threads share long rows in this many passes, each of which ends before the next begins; or not at all if it is 0.
  /// If they can, only the first thread is ever asked to `compute`. Either way the result has the same bits.
  [[nodiscard]] virtual int passes() const { return 0; }
  [[nodiscard]] virtual Index parts(int /*pass*/) const { return reader.segments; }
  virtual void compute_part(int /*pass*/, Index /*part*/) {}
  /// Called in the first pass for a segment when all before it are finished. It may then finish this one at once, and
  /// return true to skip the later passes. So a thread whose helpers never come takes no longer than it would alone.
  virtual bool finish_in_turn(Index /*segment*/) { return false; }

  RowReader& reader;

 protected:
  explicit RowWork(RowReader& rows) : reader(rows) {}
  ~RowWork() = default;

  /// An array that all threads share: `member` of the first thread's work, or a new one if `first` is null.
  template <class Work, class T>
  T* shared_array(const RowWork* first, T* Work::*member, Index count) const {
    return first != nullptr ? static_cast<const Work*>(first)->*member : reader.frame.scratch.array<T>(count);
  }
};

/// Defined in cpu/rows/executor.hpp.
SINTER_ENTRY Ref<Executable> make_row_executor(Backend& backend, const KernelJob& job);

/// The native code of a row operation. `first` is the work of the kernel's first thread, or null if this is that.
struct RowCode : ir::NativeCode {
  RowWork& (*make)(RowReader& reader, const RowWork* first);
  /// The same for all. It is here so that only programs with a row operation compile it.
  Ref<Executable> (*prepare)(Backend& backend, const KernelJob& job) = make_row_executor;
};

/// Writes the spare indices of a search that has `found` some, and their count.
inline void finish_search(const RowReader& reader, const PerDim& place, Index found) {
  const Strided indices = reader.result(0).row(place);
  for (Index spare = found; indices.data != nullptr && spare < reader.result_length; ++spare)
    indices.set(spare, reader.length);
  if (const Strided count = reader.result(1).row(place); count.data != nullptr) count.set(0, found);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
