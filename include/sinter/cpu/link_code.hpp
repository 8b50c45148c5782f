// The code that a map brings with it if it reads a `Lazy` or is kept in one: a link as well as a loop.
#pragma once

#include <sinter/cpu/loops/links.hpp>

namespace sinter::inline SINTER_ABI::detail {

template <class Out, class Tree>
struct CodeFor<ir::Map, Out, Tree, WithLink> {
  static constexpr cpu::MapCode code = cpu::map_code_of<Out, Tree>(SINTER_BY_TARGET(link_code_for<Out, Tree>()));
};

}  // namespace sinter::inline SINTER_ABI::detail
