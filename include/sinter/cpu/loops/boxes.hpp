// How the loop of non-maximum suppression is called.
#pragma once

#include <sinter/cpu/loops/packs.hpp>
#include <sinter/ir/boxes.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class Real>
struct CandidateBox {
  std::array<Real, 4> edges;
  Index label;
  Index position;
};

/// A pack of boxes. Lanes that are not yet in use have no area. A class is in two halves, so that it is compared in
/// lanes as wide as the edges'.
template <class Real>
struct KeptBoxes {
  ir::Box<std::array<Real, pack_size>> boxes;
  std::array<std::array<Signed<sizeof(Real)>, pack_size>, 2> labels;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu

#define SINTER_TARGET_CODE "sinter/simd/boxes.hpp"
#include <sinter/simd/each_target.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class Real>
inline constexpr auto keep_box = SINTER_BY_TARGET(keep_box<Real>);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
