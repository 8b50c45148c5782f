// Loops that reduce rows as they write them.
#pragma once

#include <sinter/cpu/reducers.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// The running totals of one row, as `scan` keeps them.
template <class Accumulator>
struct Totals {
  static constexpr int ways = scan_ways<float, Accumulator>;

  void clear(const Accumulator& empty) {
#pragma GCC unroll 4
    for (Accumulator& total : totals) total = empty;
  }

  Accumulator& operator[](Index place) { return totals[place % ways]; }

  Accumulator totals[ways];
};

template <Reducer R>
class FoldWatcher {
  using Policy = Fold<R, float>;
  static_assert(R == Reducer::sum || R == Reducer::sum_squares || R == Reducer::max);

 public:
  FoldWatcher(const Stream& /*output*/, Index /*length*/, Index /*rows*/, float* partials) : partials_(partials) {}

  void begin_row(const auto& /*first*/) { totals_.clear(pack_of(R == Reducer::max ? -maths::infinity : 0)); }
  void see(Index place, const Pack<float>& x) { totals_[place] = Policy::add(totals_[place], x); }
  void end_row() { *partials_++ = fold_pack(combined(totals_.totals, Policy::combine), Policy::combine_parts); }

 private:
  Totals<Pack<float>> totals_;
  float* partials_;
};

class MomentsWatcher {
  using Policy = Moments<float>;

 public:
  MomentsWatcher(const Stream& output, Index length, Index rows, float* partials)
      : row_(reinterpret_cast<const float*>(output.data)),
        row_step_(output.row_step),
        length_(length),
        term_step_(whole_packs(rows)),
        partials_(partials) {}

  void begin_row(const auto& first) {
    const auto head = Policy::head_of(first());
    shift_ = Policy::suitable_shift(head[0], head[1], head[2], pack_size);
    totals_.clear(Policy::no_sums());
  }

  void see(Index place, const Pack<float>& x) {
    totals_[place] = Policy::add_around(pack_of(shift_))(totals_[place], x);
  }

  void end_row() {
    auto partial = Policy::folded(shift_, combined(totals_.totals, Policy::combine));
    if (!Policy::is_sound(partial, length_)) partial = Policy::read_again(partial, row_, length_);
#pragma GCC unroll 3
    for (Index term = 0; term < 3; ++term) partials_[term * term_step_] = partial[term];
    ++partials_;
    row_ = advanced(row_, row_step_);
  }

 private:
  Totals<Policy::Sums> totals_;
  float shift_ = 0;
  const float* row_;
  Index row_step_;
  Index length_;
  Index term_step_;
  float* partials_;
};

template <class Tree, class Watcher>
[[gnu::flatten, gnu::noinline]] void watched_loop(const Stream* streams, const Scalar* constants, Index packs,
                                                  Index rows, float* partials) {
  run_rows<float, Tree>(streams, constants, packs, rows, Watcher(streams[0], packs * pack_size, rows, partials));
}

template <Reducer R, class Tree>
const ReducingLoop& reducing_loop() {
  using Watcher = std::conditional_t<R == Reducer::moments, MomentsWatcher, FoldWatcher<R>>;
  static constexpr ReducingLoop loop{fused_loop<float, Tree>, watched_loop<Tree, Watcher>};
  return loop;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
