// The code that a map brings with it if it reads a `Lazy` or is kept in one: a link as well as a loop.
#pragma once

#include <sinter/simd/links.hpp>

namespace sinter::inline SINTER_ABI::detail {
namespace cpu {

/// The type of the first `Lazy` that a tree reads, or `NoType`. Masks have no one form in registers, so they are left
/// out.
template <class Tree>
struct FirstLazy {
  using type = NoType;
};
template <class T>
requires(!std::same_as<T, bool>) struct FirstLazy<LazyInput<T>> {
  using type = T;
};
template <class Function, class... Arguments>
struct FirstLazy<Apply<Function, Arguments...>> : FirstType<typename FirstLazy<Arguments>::type...> {};

/// The number of the first input of a tree that is a `Leaf`, or -1.
template <class Leaf, class Tree>
inline constexpr int number_of_input = std::same_as<Leaf, Tree> ? 0 : -1;
template <class Leaf, class Function, class... Arguments>
inline constexpr int number_of_input<Leaf, Apply<Function, Arguments...>> = [] {
  int before = 0;
  for (const auto [number, inputs] : {std::array{number_of_input<Leaf, Arguments>, Arguments::inputs}...}) {
    if (number >= 0) return before + number;
    before += inputs;
  }
  return -1;
}();

template <class T, class Out, class Tree, int Carried>
Link::Function erased_link() {
  return reinterpret_cast<Link::Function>(Linked<T>::template link<Out, Tree, Carried>);
}

template <class T>
inline constexpr ChainCode chain_code{type_of<T>, block_packs<T>* pack_size, Linked<T>::run,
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

}  // namespace cpu

template <class Out, class Tree>
struct CodeFor<ir::Map, Out, Tree, WithLink> {
  static constexpr cpu::MapCode code{{}, cpu::fused_loop<Out, Tree>, cpu::link_code_for<Out, Tree>()};
};

}  // namespace sinter::inline SINTER_ABI::detail
