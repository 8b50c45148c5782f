// How the loops of a reduction are called.
#pragma once

#include <sinter/cpu/loops/maps.hpp>
#include <sinter/ir/reducers.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

using ir::Reducer;

/// The most elements of a row, and the most rows, whose sums are taken in their own type.
inline constexpr Index longest_row_block = 4096;
inline constexpr Index longest_column_block = 128;

/// Contiguous runs that are `pitch` bytes apart. Either each run is reduced, or each column of them.
struct ReducedPlane {
  const std::byte* data;
  Index pitch;
  bool along_rows;
  /// How many results it adds to, and how many elements to each.
  Index lanes;
  Index length;
  /// The most of those that are taken at once, and how far ahead of them to prefetch, or 0.
  Index block;
  Index ahead;
  /// The coordinate of the first along the reduced axis.
  Index start;
};

/// Where finished results go. There is room for whole packs.
struct Results {
  template <class T>
  [[nodiscard]] T* first() const {
    return reinterpret_cast<T*>(data);
  }
  /// In elements, from a result to its second component.
  template <class T>
  [[nodiscard]] Index second() const {
    return second_offset / Index{sizeof(T)};
  }

  std::byte* data;
  Index second_offset;
};

/// The loops of one reducer and one type. A state holds a pack of results that are not finished. It begins with an
/// `Index` that counts the elements behind each, and holds nothing else while that is 0.
struct ReduceLoops {
  Index state_size;
  int components;
  /// Adds a plane to `states`. If those are null, the plane is all there is, and gives `results`.
  void (*accumulate)(const ReducedPlane& plane, std::byte* states, Results results);
  void (*merge)(std::byte* states, const std::byte* later, Index count);
  void (*finish)(const std::byte* states, Index count, Results results);
  /// Makes the results from what a `ReducingLoop` left of whole rows.
  void (*finish_rows)(const float* partials, Index rows, Index length, Results results);
};

struct WatchedRows {
  Index length;
  Index rows;
  /// The loop computes only whole packs. If `length` leaves more, these are each row's last `pack_size` results,
  /// already computed, for the watcher to store and to reduce. Null if there are none.
  const float* ends;
  /// Term t of the partial result of row r goes to `partials[t * whole_packs(rows) + r]`.
  float* partials;
};

struct ReducingLoop {
  /// What it computes.
  const RecordedTree& (*tree)();
  void (*run)(const Stream* streams, const Scalar* constants, const WatchedRows& rows);
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/reductions.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The native code of a reduction.
struct ReduceCode : ir::NativeCode {
  ForEachTarget<const ReduceLoops*> loops;
  /// If not null, they take bytes as they are, which spares widening each to 64 bits.
  ForEachTarget<const ReduceLoops*> loops_of_bytes;
  /// Null unless it reduces floats that a map computes.
  ForEachTarget<const ReducingLoop*> reducing_loop;
};

/// Reduces elements of `T`, and can do so while it computes them from `Producer`.
template <Reducer R, class T, class Producer>
inline constexpr ReduceCode reduce_code_of{{},
                                           SINTER_BY_TARGET(reduce_loops<R, T>),
                                           SINTER_BY_TARGET(loops_of_bytes<R, T>()),
                                           SINTER_BY_TARGET(reducing_loop_for<R, Producer>())};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
