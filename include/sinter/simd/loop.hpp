// The fused loop: the only code that is compiled for each expression.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// How many packs a loop computes before it moves its pointers.
inline constexpr Index stride_packs = SINTER_AVX512 ? 4 : 2;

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
#pragma GCC unroll 32
  for (int i = 0; i < count; ++i) {
    leaves.next[i] = streams[i].data;
    steps[i] = (i == 0 ? pack_size * sizes[0] : is_held(i) ? 0 : streams[i].step) * stride_packs;
  }
  const auto evaluate = [&](Index pack) {
    leaves.pack = pack;
    return Tree::template evaluate<0, 0>(leaves);
  };
  const auto begin_row = [&]<int... Number>(std::integer_sequence<int, Number...> /*inputs*/) {
    (leaves.template hold<Number, stream_sizes<Out, Tree>[Number + 1]>(), ...);
    watcher.begin_row([&] { return evaluate(0); });
  };
  constexpr auto inputs = std::make_integer_sequence<int, Tree::inputs>{};
  const bool fetches = prefetches && streams[0].ahead != 0;
  const Index strides = packs / stride_packs;
  begin_row(inputs);
  for (Index left = packs;;) {
    if (fetches) {
      [&]<int... I>(std::integer_sequence<int, I...> /*streams*/) {
        (fetch_stride<stream_sizes<Out, Tree>[I]>(leaves.next[I],
                                                  is_held(I) || streams[I].ahead == no_fetch ? 0 : streams[I].ahead),
         ...);
      }
      (std::make_integer_sequence<int, count>{});
    }
#pragma GCC unroll 4
    for (Index pack = 0; pack < stride_packs; ++pack) {
      if (pack > 0 && __builtin_expect(left == pack, false)) break;
      const auto result = evaluate(pack);
      store_lanes<Out>(leaves.next[0] + pack * pack_size * sizes[0], result);
      watcher.see(pack, result);
      if (pack < stride_packs - 1) continue;
#pragma GCC unroll 32
      for (int i = 0; i < count; ++i) leaves.next[i] += steps[i];
    }
    left -= stride_packs;
    if (__builtin_expect(left > 0, true)) continue;
    watcher.end_row();
    if (--rows == 0) return;
    left = packs;
    // Not a loop with a pragma: clang may merge that with the loop around it, and then warn that it cannot unroll it.
    [&]<std::size_t... I>(std::index_sequence<I...> /*streams*/) {
      ((leaves.next[I] += streams[I].row_step - strides * steps[I]), ...);
    }
    (std::make_index_sequence<count>{});
    begin_row(inputs);
  }
}

template <class Out, class Tree, unsigned Held>
[[gnu::flatten, gnu::noinline]] void fused_loop(const Stream* streams, const Scalar* constants, Index packs,
                                                Index rows) {
  run_rows<Out, Tree, Held>(streams, constants, packs, rows, NoWatcher{});
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
