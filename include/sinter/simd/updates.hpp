// The inner loop of a scatter.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// Combines each of `count` elements, which are whole packs, with its update.
template <Combine How, class To, class From>
[[gnu::flatten]] void update_packs(To* old, const From* updates, Index count) {
  const auto combine = [](auto a, auto b) {
    return How == Combine::assign ? b
           : How == Combine::add  ? plus(a, b)
           : How == Combine::max  ? larger(a, b)
                                  : smaller(a, b);
  };
  for (Index i = 0; i < count; i += pack_size)
    store_lanes<To>(old + i, each_part<Compute<From>>(combine, load_lanes<To>(old + i), load_lanes<From>(updates + i)));
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
