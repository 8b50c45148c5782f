// The fused loop: computes a whole tree a pack at a time. It is compiled for each expression.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// How many packs a loop computes before it moves its pointers.
inline constexpr Index stride_packs = SINTER_AVX512 ? 4 : 2;

/// A narrower target has too few registers to keep a stride of results until it knows how to store them.
inline constexpr bool can_bypass_cache = SINTER_AVX2;

/// Calls `visit(0)`, `visit(1)` and so on. clang may merge a loop that has a pragma with the loop around it, and then
/// warn that it cannot unroll it.
template <int Count, class Visit>
inline void for_each_below(Visit visit) {
  [&]<int... I>(std::integer_sequence<int, I...> /*numbers*/) { (visit(I), ...); }
  (std::make_integer_sequence<int, Count>{});
}

template <class T>
inline void store_stride(T* to, const Pack<T> (&packs)[stride_packs], bool bypasses_cache) {
  constexpr int parts = Pack<T>::part_count;
  if (__builtin_expect(bypasses_cache, false)) {
    for_each_below<stride_packs * parts>(
        [&](int i) { store_past_cache(to + i * Pack<T>::part_size, packs[i / parts].parts[i % parts]); });
  } else {
    for_each_below<stride_packs>([&](int i) { store_pack(to + i * pack_size, packs[i]); });
  }
}

/// Prefetches a stride of elements of `Size` bytes, `ahead` bytes on, unless that is 0.
template <Index Size>
inline void fetch_stride(const std::byte* first, Index ahead) {
  if (ahead == 0) return;
#pragma GCC unroll 8
  for (Index line = 0; line < stride_packs * pack_size * Size; line += cache_line) prefetch(first, ahead + line);
}

/// `Held` has a bit for each input that is in `held`.
template <int Inputs, int Constants, unsigned Held = 0>
struct LoopLeaves {
  template <class T, int Number>
  auto input() {
    if constexpr ((Held >> Number & 1U) != 0) {
      return each_part<T>([this] { return held[Number]; });
    } else {
      return load_lanes<T>(next[Number + 1] + pack * pack_size * Index{sizeof(T)});
    }
  }

  /// Fills the register of input `Number`, if it has one, from an element of `Size` bytes.
  template <int Number, Index Size>
  void hold() {
    if constexpr ((Held >> Number & 1U) != 0)
      held[Number] = bits_as<float>(filled<Vector<Unsigned<Size>>>(load_scalar<Unsigned<Size>>(next[Number + 1])));
  }

  template <class T, int Number>
  auto constant() {
    return pack_of(constants[Number].template as<T>());
  }

  // Copies, which the compiler can keep in registers since no store may change them.
  std::byte* next[Inputs + 1];
  Scalar constants[Constants + 1];
  Vector<float> held[Inputs + 1];
  /// Within the stride.
  Index pack;
};

/// Is shown each row of a loop's results while they are still in registers. This one ignores them.
struct NoWatcher {
  /// `first()` gives the row's first pack.
  void begin_row(const auto& /*first*/) {}
  /// `place` is the pack's within its stride.
  void see(Index /*place*/, const auto& /*pack*/) {}
  void end_row() {}
};

/// Does what `Loop` says.
template <class Out, class Tree, unsigned Held, class Watcher>
inline void run_rows(const Stream* streams, const Scalar* constants, Index packs, Index rows, Watcher watcher) {
  constexpr int count = Tree::inputs + 1;
  constexpr auto sizes = stream_sizes<Out, Tree>;
  LoopLeaves<Tree::inputs, Tree::constants, Held> leaves;
#pragma GCC unroll 32
  for (int i = 0; i < Tree::constants; ++i) leaves.constants[i] = constants[i];
  const auto is_held = [](int stream) { return (Held << 1 >> stream & 1U) != 0; };
  Index steps[count];
  std::byte* row_starts[count];
  Index row_steps[count];
#pragma GCC unroll 32
  for (int i = 0; i < count; ++i) {
    leaves.next[i] = row_starts[i] = streams[i].data;
    row_steps[i] = streams[i].row_step;
    steps[i] = i == 0 ? pack_size * sizes[0] : is_held(i) ? 0 : streams[i].step;
  }
  const auto advance = [&](Index done) { for_each_below<count>([&](int i) { leaves.next[i] += steps[i] * done; }); };
  const auto output = [&] { return reinterpret_cast<StoredLane<Out>*>(leaves.next[0]); };
  const auto evaluate = [&](Index pack) {
    leaves.pack = pack;
    return Tree::template evaluate<0, 0>(leaves);
  };
  const auto compute_pack = [&](Index pack) {
    const auto result = evaluate(pack);
    watcher.see(pack, result);
    return stored_form<Out>(result);
  };
  const auto begin_row = [&]<int... Number>(std::integer_sequence<int, Number...> /*inputs*/) {
    (leaves.template hold<Number, stream_sizes<Out, Tree>[Number + 1]>(), ...);
    watcher.begin_row([&] { return evaluate(0); });
  };
  constexpr auto inputs = std::make_integer_sequence<int, Tree::inputs>{};
  const bool fetches = prefetches && streams[0].ahead != 0;
  const bool bypasses = can_bypass_cache && std::same_as<Watcher, NoWatcher> && streams[0].ahead == bypass_cache;
  for (;;) {
    begin_row(inputs);
    // The odd packs go first, or g++ would work out for every row where its strides end.
#pragma GCC unroll 1
    for (Index left = packs & (stride_packs - 1); __builtin_expect(left > 0, false); --left) {
      store_pack(output(), compute_pack(0));
      advance(1);
    }
    for (Index left = packs / stride_packs; left > 0; --left) {
      if (fetches) {
        [&]<int... I>(std::integer_sequence<int, I...> /*streams*/) {
          (fetch_stride<stream_sizes<Out, Tree>[I]>(
               leaves.next[I],
               is_held(I) || (I == 0 && (streams[0].ahead == no_fetch || streams[0].ahead == bypass_cache))
                   ? 0
                   : streams[I].ahead),
           ...);
        }
        (std::make_integer_sequence<int, count>{});
      }
      Pack<StoredLane<Out>> results[stride_packs];
#pragma GCC unroll 4
      for (Index pack = 0; pack < stride_packs; ++pack) {
        results[pack] = compute_pack(pack);
        if constexpr (!can_bypass_cache) store_pack(output() + pack * pack_size, results[pack]);
      }
      if constexpr (can_bypass_cache) store_stride(output(), results, bypasses);
      advance(stride_packs);
    }
    watcher.end_row();
    if (--rows == 0) return;
    for_each_below<count>([&](int i) { leaves.next[i] = row_starts[i] += row_steps[i]; });
  }
}

template <class Out, class Tree, unsigned Held>
[[gnu::flatten, gnu::noinline]] void fused_loop(const Stream* streams, const Scalar* constants, Index packs,
                                                Index rows) {
  run_rows<Out, Tree, Held>(streams, constants, packs, rows, NoWatcher{});
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
