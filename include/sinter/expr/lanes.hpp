// Lanes: the values that an operator's body computes with, whether they are SIMD registers or a recording.
#pragma once

#include <sinter/ir/primitives.hpp>
#include <type_traits>

namespace sinter::inline SINTER_ABI {

/// The base of what an `elementwise` function receives: some number of values of `T`, all treated alike.
template <class T>
struct Lanes {
  using value_type = T;
};

namespace detail {

/// A lane type derives from `Lanes<T>`, where `T` is a compute type, and supplies
///  - `x.splat(u)`: lanes of the type of `u`, any compute type, that all hold `u`;
///  - `compute(tag, lanes...)`, found by argument-dependent lookup, for the tags of ir/primitives.hpp.
/// A back end may have several lane types for `bool`, if they mix freely.
template <class L>
concept Lane = std::is_base_of_v<Lanes<typename std::remove_cvref_t<L>::value_type>, std::remove_cvref_t<L>>;

using ir::Cast;
using ir::Do;
using ir::Primitive;
using ir::SaturateCast;

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
