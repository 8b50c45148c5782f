// The loops of a map that only a reduction reads. Its results go straight into accumulators, and never to memory.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// What the two loops share: the inputs' pointers, and the accumulators of a group. Input `Repeated` has one element
/// for each row, unless that is -1.
template <Reducer R, class Tree, int Repeated>
struct Folder : LoopLeaves<Tree::inputs, Tree::constants> {
  using Leaves = LoopLeaves<Tree::inputs, Tree::constants>;
  using Policy = Fold<R, float>;
  using Merge = typename Policy::Merge;
  using Distances = Index[Tree::inputs + 1];

  Folder(const FoldStream* streams, const Scalar* scalars) {
#pragma GCC unroll 32
    for (int i = 0; i < Tree::constants; ++i) this->constants[i] = scalars[i];
    for_each_below<Tree::inputs>([&](int i) { this->next[i + 1] = streams[i].data; });
  }

  template <class T, int Number>
  auto input() {
    if constexpr (Number == Repeated) {
      return repeated_lanes<T>(this->next[Number + 1]);
    } else {
      return Leaves::template input<T, Number>();
    }
  }

  void move(const Distances& distances) {
    for_each_below<Tree::inputs>([&](int i) { this->next[i + 1] += distances[i]; });
  }

  Pack<float> evaluate(Index place) {
    this->pack = place;
    return Tree::template evaluate<0, 0>(*this);
  }

  void add(Index place) { totals[place] = Policy::add(totals[place], evaluate(place)); }

  void clear() {
#pragma GCC unroll 4
    for (Pack<float>& total : totals) total = pack_of(Policy::start);
  }

  /// Prefetches what a stride will read.
  void fetch(const FoldStream* streams) const {
    [&]<int... I>(std::integer_sequence<int, I...> /*inputs*/) {
      (fetch_stride<stream_sizes<float, Tree>[I + 1]>(this->next[I + 1], I == Repeated ? 0 : streams[I].ahead), ...);
    }
    (std::make_integer_sequence<int, Tree::inputs>{});
  }

  /// Makes one result of the accumulators. They wait in `unfolded` until a pack's worth can be folded at once.
  void fold_group(const FoldJob& job, Index group, typename Pack<float>::Part* unfolded) const {
    const Index lane = group & (pack_size - 1);
    unfolded[lane] = fold_parts(combined(totals, Policy::combine), Merge{});
    if (lane == pack_size - 1 || group == job.groups - 1)
      fold_rows<Merge>(job.partials + group - lane, unfolded, lane + 1);
  }

  Pack<float> totals[stride_packs];
};

/// For rows of any length, along which it folds.
template <Reducer R, class Tree>
[[gnu::flatten, gnu::noinline]] void fold_long_rows(const FoldStream* streams, const Scalar* constants,
                                                    const FoldJob& given) {
  // A copy, which the compiler can keep in registers since no store may change it.
  const FoldJob job = given;
  using State = Folder<R, Tree, -1>;
  State state(streams, constants);
  // A row is some strides, then fewer packs than make one, then a pack that overlaps those.
  constexpr Index stride = stride_packs * pack_size;
  const Index strides = job.length / stride;
  const Index rest = job.length % stride;
  const Index ragged = job.length % pack_size;
  typename State::Distances to_stride, to_end, to_row, to_group;
  for_each_below<Tree::inputs>([&](int i) {
    to_stride[i] = stride * streams[i].element_step;
    to_end[i] = ragged == 0 ? 0 : (rest - pack_size) * streams[i].element_step;
    to_row[i] = streams[i].row_step - strides * to_stride[i] - to_end[i];
    to_group[i] = streams[i].group_step - job.rows * streams[i].row_step;
  });

  typename Pack<float>::Part unfolded[pack_size];
  for (Index group = 0; group < job.groups; ++group, state.move(to_group)) {
    state.clear();
    Index rows = job.rows;
    do {
      for (Index left = strides; left > 0; --left, state.move(to_stride)) {
        if (prefetches && job.fetches) state.fetch(streams);
#pragma GCC unroll 4
        for (Index pack = 0; pack < stride_packs; ++pack) state.add(pack);
      }
#pragma GCC unroll 4
      for (Index pack = 0; pack < stride_packs - 1; ++pack) {
        if (rest < (pack + 1) * pack_size) break;
        state.add(pack);
      }
      if (ragged != 0) {
        state.move(to_end);
        Pack<float>& last = state.totals[stride_packs - 1];
        last = State::Policy::add(last, only_last(state.evaluate(0), ragged, State::Policy::start));
      }
      state.move(to_row);
    } while (--rows > 0);
    state.fold_group(job, group, unfolded);
  }
}

/// For rows of whole packs, and at most a stride.
template <Reducer R, class Tree, int Repeated>
[[gnu::flatten, gnu::noinline]] void fold_short_rows(const FoldStream* streams, const Scalar* constants,
                                                     const FoldJob& given) {
  const FoldJob job = given;
  using State = Folder<R, Tree, Repeated>;
  State state(streams, constants);
  const Index packs = job.length / pack_size;
  typename State::Distances to_row, to_group;
  for_each_below<Tree::inputs>([&](int i) {
    to_row[i] = streams[i].row_step;
    to_group[i] = streams[i].group_step - job.rows * streams[i].row_step;
  });

  typename Pack<float>::Part unfolded[pack_size];
  for (Index group = 0; group < job.groups; ++group, state.move(to_group)) {
    state.clear();
    Index rows = job.rows;
    do {
      if (prefetches && job.fetches) state.fetch(streams);
#pragma GCC unroll 4
      for (Index pack = 0; pack < stride_packs; ++pack) {
        if (pack > 0 && __builtin_expect(pack == packs, false)) break;
        state.add(pack);
      }
      state.move(to_row);
    } while (--rows > 0);

    if (job.along_rows) {
      state.fold_group(job, group, unfolded);
      continue;
    }
#pragma GCC unroll 4
    for (Index pack = 0; pack < stride_packs; ++pack) {
      if (pack < packs) store_pack(job.partials + group * job.length + pack * pack_size, state.totals[pack]);
    }
  }
}

/// Null for an input that a tree does not have, or that is too unlikely to repeat to be worth a loop.
template <Reducer R, class Tree, int Repeated>
constexpr FoldLoop short_rows_loop_for() {
  if constexpr (Repeated < 0 ||
                (Repeated < Tree::inputs && Tree::inputs > 1 && Tree::inputs <= most_repeatable_inputs)) {
    if constexpr (Repeated < 0 || stream_sizes<float, Tree>[Repeated + 1] > 1)
      return fold_short_rows<R, Tree, Repeated>;
  }
  return nullptr;
}

template <Reducer R, class Tree>
inline constexpr FoldLoops fold_loops = []<int... I>(std::integer_sequence<int, I...> /*inputs*/) {
  return FoldLoops{stride_packs * pack_size,
                   fold_long_rows<R, Tree>,
                   short_rows_loop_for<R, Tree, -1>(),
                   {short_rows_loop_for<R, Tree, I>()...}};
}
(std::make_integer_sequence<int, most_repeatable_inputs>{});

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
