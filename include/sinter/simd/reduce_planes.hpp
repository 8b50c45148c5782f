// The loops of `ReduceLoops`, for any policy of simd/reducers.hpp.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

template <class Policy>
class PlaneReducer {
  using T = typename Policy::Input;
  using Output = typename Policy::Output;
  using State = typename Policy::State;
  using Partial = typename Policy::Partial;
  using Term = typename Partial::value_type::value_type;
  static constexpr std::size_t terms = std::tuple_size_v<Partial>;

  /// Up to sixteen rows, `pitch` bytes apart.
  [[gnu::flatten, gnu::noinline]] static Partial rows(const Block<T>& block, Index lanes, Index pitch) {
    return Policy::rows(block, lanes, pitch);
  }

  [[gnu::flatten, gnu::noinline]] static Partial columns(const Block<T>& block, Index pitch) {
    return Policy::columns(block, pitch);
  }

  /// Fewer than sixteen columns. If there are others before them, the pack overlaps those.
  [[gnu::noinline]] static Partial last_columns(const Block<T>& block, Index lanes, Index pitch, bool overlaps) {
    const auto [first, count, ahead] = block;
    if (!overlaps) {
      T copy[longest_column_block * pack_size];
      for (Index row = 0; row < count; ++row)
        store_pack(copy + row * pack_size, load_first(advanced(first, row * pitch), lanes));
      return columns({copy, count, 0}, pack_size * sizeof(T));
    }
    Partial partial = columns({first + lanes - pack_size, count, ahead}, pitch);
    for (Pack<Term>& term : partial) {
      Term copy[2 * pack_size];
      store_pack(copy, term);
      store_pack(copy + pack_size, term);
      term = load_pack(copy + pack_size - lanes);
    }
    return partial;
  }

  [[gnu::flatten, gnu::noinline]] static void add(State& state, const State& later) {
    if (state.count == 0) {
      state = later;
    } else if (later.count != 0) {
      Policy::merge(state, later);
      state.count += later.count;
    }
  }

  /// How many elements lie behind a partial result, and the coordinate of the first.
  struct Covered {
    Index count;
    Index start;
  };

  /// Adds the partial results from number `lane` on to their states, or finishes them if there are none.
  static void take(const Partial& partial, Covered covered, Index lane, std::byte* states, Results results) {
    if (states == nullptr)
      return Policy::finish(partial, covered.count, results.first<Output>() + lane, results.second<Output>());
    add(reinterpret_cast<State*>(states)[lane / pack_size], Policy::state_of(partial, covered.count, covered.start));
  }

  [[gnu::flatten]] static void accumulate(const ReducedPlane& plane, std::byte* states, Results results) {
    const auto* const data = reinterpret_cast<const T*>(plane.data);
    const Index pitch = plane.pitch;
    for (Index first = 0; first < plane.length; first += plane.block) {
      const Index taken = std::min(plane.block, plane.length - first);
      for (Index lane = 0; lane < plane.lanes; lane += pack_size) {
        const Index width = std::min(pack_size, plane.lanes - lane);
        const T* const corner =
            plane.along_rows ? advanced(data + first, lane * pitch) : advanced(data + lane, first * pitch);
        const Block<T> block{corner, taken, plane.ahead};
        const Partial partial = plane.along_rows     ? rows(block, width, pitch)
                                : width == pack_size ? columns(block, pitch)
                                                     : last_columns(block, width, pitch, lane > 0);
        take(partial, {taken, plane.start + first}, lane, states, results);
      }
    }
  }

  static void merge(std::byte* states, const std::byte* later, Index count) {
    for (Index i = 0; i < count; ++i)
      add(reinterpret_cast<State*>(states)[i], reinterpret_cast<const State*>(later)[i]);
  }

  [[gnu::flatten]] static void finish(const std::byte* states, Index count, Results results) {
    for (Index i = 0; i < count; ++i) {
      const State& state = reinterpret_cast<const State*>(states)[i];
      if (state.count != 0) Policy::finish(state, results.first<Output>() + i * pack_size, results.second<Output>());
    }
  }

  [[gnu::flatten]] static void take_partials(const Partials& partials, std::byte* states, Results results) {
    if constexpr (std::same_as<Output, float> && std::same_as<Term, float>) {
      for (Index lane = 0; lane < partials.count; lane += pack_size) {
        Partial partial;
#pragma GCC unroll 4
        for (std::size_t term = 0; term < terms; ++term)
          partial[term] = load_pack(partials.terms + term * whole_packs(partials.count) + lane);
        take(partial, {partials.length, 0}, lane, states, results);
      }
    }
  }

 public:
  static constexpr ReduceLoops loops{sizeof(State),
                                     sizeof(State) - Policy::state_packs* pack_size* Policy::state_lane_size,
                                     Policy::state_lane_size,
                                     Policy::components,
                                     accumulate,
                                     merge,
                                     finish,
                                     take_partials};
};

template <Reducer R, class T>
inline constexpr const ReduceLoops* reduce_loops = &PlaneReducer<PolicyOf<R, T>>::loops;

/// Null unless the reduction is one that widened bytes may feed.
template <Reducer R, class T>
constexpr const ReduceLoops* loops_of_bytes() {
  if constexpr (R == Reducer::sum && std::same_as<T, Index>) {
    return &PlaneReducer<ByteSum<T>>::loops;
  } else {
    return nullptr;
  }
}

/// Null unless the reduction is the moments of floats, of which only the mean may be wanted.
template <Reducer R, class T, bool MayBeAlone>
constexpr const ReduceLoops* loops_of_short_means() {
  if constexpr (R == Reducer::moments && std::same_as<T, float> && MayBeAlone) {
    return &PlaneReducer<ShortMean<T>>::loops;
  } else {
    return nullptr;
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
