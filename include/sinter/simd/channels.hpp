// The fused loop of a map that makes the three channels of a pixel together. The compiler then finds what they share,
// so that each pixel is loaded and converted once.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

template <class Tree>
struct ChannelLeaves {
  static constexpr bool is_of_pixels(int input) { return (kinds_of(Tree{}).of_pixels >> input & 1) != 0; }

  template <class T, int Number>
  auto input() {
    if constexpr (is_of_pixels(Number)) {
      return load_lanes<T>(next[Number]);
    } else {
      return pack_of(of_channels[Number][channel]);
    }
  }

  template <class T, int Number>
  auto constant() {
    return pack_of(constants[Number].template as<T>());
  }

  const std::byte* next[Tree::inputs];
  float of_channels[Tree::inputs][colour_channels];
  Scalar constants[Tree::constants + 1];
  Index channel;
};

/// Does what `Loop` says. It is faster than `fused_loop` where the rows are the channels.
template <class Out, class Tree>
[[gnu::flatten, gnu::noinline]] void colour_loop(const Stream* streams, const Scalar* constants, Index packs,
                                                 Index rows) {
  using Leaves = ChannelLeaves<Tree>;
  constexpr auto sizes = stream_sizes<Out, Tree>;
  bool fits = rows == colour_channels;
#pragma GCC unroll 32
  for (int i = 0; i < Tree::inputs; ++i)
    fits = fits && (Leaves::is_of_pixels(i) ? streams[i + 1].row_step : streams[i + 1].step) == 0;
  if (!fits) return fused_loop<Out, Tree, 0>(streams, constants, packs, rows);

  Leaves leaves;
  Index steps[Tree::inputs];
#pragma GCC unroll 32
  for (int i = 0; i < Tree::constants; ++i) leaves.constants[i] = constants[i];
#pragma GCC unroll 32
  for (int i = 0; i < Tree::inputs; ++i) {
    const Stream& stream = streams[i + 1];
    leaves.next[i] = stream.data;
    steps[i] = stream.step;
    if (Leaves::is_of_pixels(i)) continue;
#pragma GCC unroll 3
    for (Index channel = 0; channel < colour_channels; ++channel)
      leaves.of_channels[i][channel] = load_scalar<float>(stream.data + channel * stream.row_step);
  }
  const auto evaluate = [&](Index channel) {
    leaves.channel = channel;
    return Tree::template evaluate<0, 0>(leaves);
  };
  const Index plane = streams[0].row_step;
  const bool fetches = prefetches && streams[0].ahead != 0 && streams[0].ahead != no_fetch;
  for (std::byte* out = streams[0].data; packs > 0; --packs, out += pack_size * sizes[0]) {
    for (Index channel = 0; fetches && channel < colour_channels; ++channel)
      prefetch(out, channel * plane + fetch_distance);
    // With a store between them, the compiler would have to load each input again.
    const std::array channels{evaluate(0), evaluate(1), evaluate(2)};
#pragma GCC unroll 3
    for (Index channel = 0; channel < colour_channels; ++channel)
      store_lanes<Out>(out + channel * plane, channels[channel]);
#pragma GCC unroll 32
    for (int i = 0; i < Tree::inputs; ++i) leaves.next[i] += steps[i];
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
