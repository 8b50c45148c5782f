// How the loops of a reduction are called.
#pragma once

#include <sinter/cpu/loops/maps.hpp>
#include <sinter/cpu/step.hpp>
#include <sinter/ir/reducers.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

using ir::Reducer;

/// The longest blocks, along a row and down columns, that are summed in the elements' own type.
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

/// `count` partial results, each of `length` floats. Term t of result r is `terms[t * whole_packs(count) + r]`.
struct Partials {
  const float* terms;
  Index count;
  Index length;
};

/// The loops of one reducer and one type. A state holds a pack of results that are not finished. It begins with an
/// `Index` that counts the elements behind each, and holds nothing else while that is 0.
struct ReduceLoops {
  Index state_size;
  /// The rest of a state is packs, from `first_pack` bytes on, whose lanes have `lane_size` bytes. That is 0 if they
  /// differ.
  Index first_pack;
  Index lane_size;
  int components;
  /// Adds a plane to `states`. If those are null, the plane is all there is, and gives `results`.
  void (*accumulate)(const ReducedPlane& plane, std::byte* states, Results results);
  void (*merge)(std::byte* states, const std::byte* later, Index count);
  void (*finish)(const std::byte* states, Index count, Results results);
  /// As `accumulate`, for what a `ReducingLoop` has left.
  void (*take_partials)(const Partials& partials, std::byte* states, Results results);
};

/// The rows that a `ReducingLoop` computes and reduces. simd/reducing_loop.hpp has the watchers that reduce them.
struct WatchedRows {
  Index length;
  Index rows;
  /// The loop computes only whole packs. If `length` leaves more, these are each row's last `pack_size` results,
  /// already computed, for the watcher to store and to reduce. Null if there are none.
  const float* ends;
  /// As `Partials::terms`.
  float* partials;
};

/// Where a folding loop finds one input. Distances are in bytes.
struct FoldStream {
  std::byte* data;
  /// The size of an element, or 0 if the input is the same all along the row, as for `Stream::step`.
  Index element_step;
  Index row_step;
  Index group_step;
  /// How far past each pack to prefetch, or 0.
  Index ahead;
};

/// Reduces each of `groups` groups of `rows` rows of `length` elements, which are a pack or more.
struct FoldJob {
  Index groups;
  Index rows;
  Index length;
  /// If so, a group gives one result. If not, it gives one for each column.
  bool along_rows;
  /// Whether any stream is prefetched.
  bool fetches;
  /// Where the results go, one after the other. There is room for whole packs.
  float* partials;
};

using FoldLoop = void (*)(const FoldStream* streams, const Scalar* constants, const FoldJob& job);

/// The most inputs of a map that has a loop for each of them to repeat in.
inline constexpr int most_repeatable_inputs = 4;

struct FoldLoops {
  /// In elements. Short rows are whole packs, and at most this long.
  Index stride;
  /// It folds only along rows.
  FoldLoop long_rows;
  FoldLoop short_rows;
  /// By input: null, or the same where that has one element for each row, as a scale for a block of weights has.
  std::array<FoldLoop, most_repeatable_inputs> short_rows_repeating;
};

/// The loops that reduce the results of a map while they compute them.
struct ReducingLoop {
  /// What they compute.
  const RecordedTree& (*tree)();
  /// Stores the results too. It takes inputs as the map's holding loop does, if there is one.
  void (*run)(const Stream* streams, const Scalar* constants, const WatchedRows& rows);
  /// Null, or the loops that reduce the results without storing them.
  const FoldLoops* folds;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/reductions.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The native code of a reduction.
struct ReduceCode : StepCode {
  Reducer reducer;
  ForEachTarget<const ReduceLoops*> loops;
  /// If not null, they take bytes as they are, which spares widening each to 64 bits.
  ForEachTarget<const ReduceLoops*> loops_of_bytes;
  /// If not null, they give the mean without the variance, which is faster for a few elements.
  ForEachTarget<const ReduceLoops*> loops_of_short_means;
  /// Null unless it reduces floats that a map computes.
  ForEachTarget<const ReducingLoop*> reducing_loop;
};

/// Reduces elements of `T`, and can do so while it computes them from `Producer`. `MayBeAlone` unless
/// something else is sure to read them too.
template <Reducer R, class T, class Producer, bool MayBeAlone = false>
inline constexpr ReduceCode reduce_code_of{{{}, make_reduce_step},
                                           R,
                                           SINTER_BY_TARGET(reduce_loops<R, T>),
                                           SINTER_BY_TARGET(loops_of_bytes<R, T>()),
                                           SINTER_BY_TARGET(loops_of_short_means<R, T, MayBeAlone>()),
                                           SINTER_BY_TARGET(reducing_loop_for<R, Producer, MayBeAlone>())};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
