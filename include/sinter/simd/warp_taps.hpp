// The inner loops that turn a warp's positions into taps.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// `positions` are `step` elements apart, which is 0 or 1. Says whether any is near an edge or outside. If none is, the
/// places of each output count up by one, and the border has no weight.
template <int Count, class Real>
[[gnu::flatten]] bool find_warp_taps(const TapRows<Real>& to, const float* positions, Index step, Index count,
                                     int extent, Border border) {
  const TapRows<Real> rows = to;
  constexpr int most_exact_in_float = 1 << 24;
  const Pack<float> lowest = pack_of<float>(Count == 4 ? 1 : 0);
  const auto past_highest = pack_of(static_cast<float>(std::min(extent, most_exact_in_float) - (Count == 4 ? 2 : 1)));
  bool is_near_edge = false;
  for (Index done = 0; done < count; done += pack_size) {
    const Pack<float> position = step == 0 ? pack_of(*positions)
                                 : done + pack_size <= count
                                     ? load_pack(positions + done)
                                     : load_first(positions + done, count - done, positions[done]);
    const auto store = [&](const auto& taps) {
      [&]<int... Tap>(std::integer_sequence<int, Tap...> /*taps*/) {
        (store_pack(rows.places + Tap * rows.pitch + done, taps.places[Tap]), ...);
        (store_pack(rows.weights + Tap * rows.pitch + done, taps.weights[Tap]), ...);
      }
      (std::make_integer_sequence<int, Count>{});
      store_pack(rows.weights + Count * rows.pitch + done, taps.outside);
    };
    const auto near_edge = [](auto x, auto low, auto high) { return ~((x >= low) & (x < high)); };
    const auto either = [](auto a, auto b) { return a | b; };
    if (!any_lane(fold_parts(each_part<std::int32_t>(near_edge, position, lowest, past_highest), either))) {
      store(ir::unbounded_taps<Count>(convert<Real>(position)));
    } else {
      store(ir::warp_taps<Count>(convert<Real>(position), pack_of(extent), border));
      is_near_edge = true;
    }
  }
  return is_near_edge;
}

/// The lowest and the highest place of `taps` taps, of `rows` runs of `count` outputs that are `row_pitch` apart.
template <class Real>
[[gnu::flatten, gnu::noinline]] std::pair<Index, Index> bounds_of(const TapRows<Real>& first, int taps,
                                                                  bool is_near_edge, Index rows, Index row_pitch,
                                                                  Index count) {
  Pack<std::int32_t> low = pack_of(first.places[0]);
  Pack<std::int32_t> high = low;
  for (Index row = 0; row < rows; ++row) {
    for (int tap = 0; tap < (is_near_edge ? taps : 1); ++tap) {
      const std::int32_t* const places = first.places + row * row_pitch + tap * first.pitch;
      for (Index done = 0; done < count; done += pack_size) {
        const auto some = count >= pack_size ? load_pack(places + std::min(done, count - pack_size))
                                             : load_first(places, count, places[0]);
        low = compute(Do<Primitive::minimum>{}, low, some);
        high = compute(Do<Primitive::maximum>{}, high, some);
      }
    }
  }
  return {fold_pack(low, [](auto a, auto b) { return smaller(a, b); }),
          fold_pack(high, [](auto a, auto b) { return larger(a, b); }) + (is_near_edge ? 0 : taps - 1)};
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
