// Loops that reduce rows of floats as they write them, which saves a pass over the rows. Each is the map's own loop,
// with a watcher that is shown each pack of results while that is still in registers.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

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

/// Where a watcher is among its rows.
class RowCursor {
 public:
  RowCursor(const Stream& output, const WatchedRows& watched)
      : row(reinterpret_cast<float*>(output.data)), rows(watched), row_step_(output.row_step) {}

  /// Stores the row's end, and gives it with `neutral` in the lanes that the loop has computed too.
  Pack<float> take_end(float neutral) {
    const Pack<float> end = load_pack(rows.ends);
    rows.ends += pack_size;
    store_pack(row + rows.length - pack_size, end);
    return only_last(end, rows.length % pack_size, neutral);
  }

  template <std::size_t Terms>
  void finish_row(const std::array<float, Terms>& partial) {
#pragma GCC unroll 3
    for (std::size_t term = 0; term < Terms; ++term) rows.partials[term * whole_packs(rows.rows)] = partial[term];
    ++rows.partials;
    row = reinterpret_cast<float*>(reinterpret_cast<std::byte*>(row) + row_step_);
  }

  float* row;
  WatchedRows rows;

 private:
  Index row_step_;
};

template <Reducer R>
class FoldWatcher {
  using Policy = Fold<R, float>;

 public:
  explicit FoldWatcher(const RowCursor& cursor) : cursor_(cursor) {}

  void begin_row(const auto& /*first*/) { totals_.clear(pack_of(Policy::start)); }
  void see(Index place, const Pack<float>& x) { totals_[place] = Policy::add(totals_[place], x); }

  void end_row() {
    if (cursor_.rows.ends != nullptr) see(0, cursor_.take_end(Policy::start));
    cursor_.finish_row(std::array{fold_pack(combined(totals_.totals, Policy::combine), typename Policy::Merge{})});
  }

 private:
  Totals<Pack<float>> totals_;
  RowCursor cursor_;
};

class MomentsWatcher {
  using Policy = Moments<float>;

 public:
  explicit MomentsWatcher(const RowCursor& cursor) : cursor_(cursor) {}

  void begin_row(const auto& first) {
    const auto head = Policy::folded(0, Policy::sums_of(first()));
    shift_ = Policy::suitable_shift(head[0], head[1], head[2], pack_size);
    totals_.clear(Policy::no_sums());
  }

  void see(Index place, const Pack<float>& x) {
    totals_[place] = Policy::add_around(pack_of(shift_))(totals_[place], x);
  }

  void end_row() {
    if (cursor_.rows.ends != nullptr) see(0, cursor_.take_end(shift_));
    const Index length = cursor_.rows.length;
    auto partial = Policy::folded(shift_, combined(totals_.totals, Policy::combine));
    if (!Policy::is_sound(partial, length)) partial = Policy::read_again(partial, cursor_.row, length);
    cursor_.finish_row(partial);
  }

 private:
  Totals<Policy::Sums> totals_;
  float shift_ = 0;
  RowCursor cursor_;
};

template <class Tree, class Watcher>
[[gnu::flatten, gnu::noinline]] void watched_loop(const Stream* streams, const Scalar* constants,
                                                  const WatchedRows& rows) {
  run_rows<float, Tree, held_inputs<Tree>>(streams, constants, rows.length / pack_size, rows.rows,
                                           Watcher(RowCursor(streams[0], rows)));
}

template <Reducer R, class Tree, bool MayBeAlone>
inline constexpr ReducingLoop reducing_loop = [] {
  if constexpr (R == Reducer::moments) {
    return ReducingLoop{recorded_tree<Tree>, watched_loop<Tree, MomentsWatcher>, nullptr};
  } else if constexpr (MayBeAlone) {
    return ReducingLoop{recorded_tree<Tree>, watched_loop<Tree, FoldWatcher<R>>, &fold_loops<R, Tree>};
  } else {
    return ReducingLoop{recorded_tree<Tree>, watched_loop<Tree, FoldWatcher<R>>, nullptr};
  }
}();

/// Null where there is no loop to share, or nothing to gain from one.
template <Reducer R, class Tree, bool MayBeAlone>
constexpr const ReducingLoop* reducing_loop_for() {
  if constexpr (is_input<Tree> || !std::same_as<typename Tree::value_type, float> || ir::reports_position(R)) {
    return nullptr;
  } else {
    return &reducing_loop<R, Tree, MayBeAlone>;
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
