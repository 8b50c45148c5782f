// The links of a chain, and the loop that sends each block through them.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// As many vectors as x86-64 and AArch64 pass in registers.
inline constexpr int block_registers = 8;

template <class T>
inline constexpr Index block_packs = block_registers / Pack<T>::part_count;

template <class T, int Carried, int Inputs>
struct LinkLeaves {
  template <class U, int Number>
  auto input() {
    if constexpr (Number == Carried) {
      return carried;
    } else {
      return load_lanes<U>(blocks[Number] + pack * pack_size * Index{sizeof(U)});
    }
  }

  template <class U, int Number>
  auto constant() {
    return pack_of(constants[Number].template as<U>());
  }

  Pack<T> carried;
  const std::byte* blocks[Inputs + 1];
  const Scalar* constants;
  Index pack;
};

/// The functions for blocks of `T`. `Register` counts from 0 to `block_registers`.
template <class T, class Registers = std::make_index_sequence<block_registers>>
struct Linked;

template <class T, std::size_t... Register>
struct Linked<T, std::index_sequence<Register...>> {
  static constexpr int part_count = Pack<T>::part_count;
  template <std::size_t>
  using Part = typename Pack<T>::Part;
  using LinkFunction = void (*)(const Link*, const Scalar*, Index, Index, Part<Register>...);

  /// Computes `Tree`. It passes the result on if `Out` is void, and otherwise stores it as that.
  template <class Out, class Tree, int Carried>
  [[gnu::flatten]] static void link(const Link* self, const Scalar* scalars, Index block, Index row,
                                    Part<Register>... given) {
    Part<0> parts[] = {given...};
    LinkLeaves<T, Carried, Tree::inputs> leaves;
    leaves.constants = scalars + self->first_scalar;
#pragma GCC unroll 32
    for (int i = 0; i < Tree::inputs; ++i) {
      if (i != Carried) leaves.blocks[i] = self->operands[i + 1].at(block, row);
    }
    [[maybe_unused]] std::byte* const output = self->operands[0].at(block, row);
#pragma GCC unroll 8
    for (int pack = 0; pack < block_packs<T>; ++pack) {
      leaves.pack = pack;
#pragma GCC unroll 8
      for (int part = 0; part < part_count; ++part) leaves.carried.parts[part] = parts[pack * part_count + part];
      const auto result = Tree::template evaluate<0, 0>(leaves);
      if constexpr (std::is_void_v<Out>) {
#pragma GCC unroll 8
        for (int part = 0; part < part_count; ++part) parts[pack * part_count + part] = result.parts[part];
      } else {
        store_lanes<Out>(output + pack * pack_size * Index{sizeof(Out)}, result);
      }
    }
    if constexpr (std::is_void_v<Out>) function_of(self[1])(self + 1, scalars, block, row, parts[Register]...);
  }

  [[gnu::flatten]] static void run(const BlockProgram& program, const Scalar* scalars, Index blocks, Index rows) {
    // Most chains are one segment over cached memory, and a block of simple maps takes only some tens of cycles.
    const bool is_simple = program.segments.size() == 1 && program.lookaheads.empty();
    const Segment first = program.segments[0];
    for (Index row = 0; row < rows; ++row) {
      for (Index block = 0; block < blocks && is_simple; ++block) start(first, scalars, block, row);
      for (Index block = 0; block < blocks && !is_simple; ++block) {
        for (const auto& [fetched, distance] : program.lookaheads) {
          const std::byte* const from = fetched.at(block, row);
#pragma GCC unroll 2
          for (Index line = 0; line < fetched.step; line += cache_line) prefetch(from, distance + line);
        }
        for (const Segment segment : program.segments) start(segment, scalars, block, row);
      }
    }
  }

 private:
  static void start(Segment segment, const Scalar* scalars, Index block, Index row) {
    const std::byte* const from = segment.source->at(block, row);
    const LinkFunction first = function_of(*segment.first_link);
    first(segment.first_link, scalars, block, row, load_vector<Part<0>>(from + Register * sizeof(Part<0>))...);
  }

  static LinkFunction function_of(const Link& link) { return reinterpret_cast<LinkFunction>(link.function); }
};

template <class T, class Out, class Tree, int Carried>
Link::Function erased_link() {
  return reinterpret_cast<Link::Function>(Linked<T>::template link<Out, Tree, Carried>);
}

template <class T>
inline constexpr ChainCode chain_code{type_of<T>, SINTER_TARGET_LEVEL, block_packs<T>* pack_size, Linked<T>::run,
                                      erased_link<T, T, Input<T>, 0>};

/// `T` is the type that it takes in registers.
template <class Out, class Tree, class T>
inline constexpr LinkCode link_code = [] {
  constexpr int lazy = number_of_input<LazyInput<T>, Tree>;
  constexpr int carried = lazy >= 0 ? lazy : number_of_input<Input<T>, Tree>;
  constexpr bool stores = !std::same_as<Out, T>;
  return LinkCode{&chain_code<T>, erased_link<T, std::conditional_t<stores, Out, void>, Tree, carried>, carried,
                  stores};
}();

/// Null for a tree that has only masks to pass in registers.
template <class Out, class Tree>
constexpr const LinkCode* link_code_for() {
  using T = Either<typename FirstLazy<Tree>::type, typename Tree::value_type>;
  if constexpr (std::same_as<T, bool>) {
    return nullptr;
  } else {
    return &link_code<Out, Tree, T>;
  }
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
