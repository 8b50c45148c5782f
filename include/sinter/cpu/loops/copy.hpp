// A strided copy, with its inner loop already chosen from those of simd/copies.hpp.
#pragma once

#include <array>
#include <sinter/core/shape.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

struct Copy {
  /// Strides in bytes.
  struct Side {
    Index plane = 0;
    Index row = 0;
    Index column = 0;
    /// Whether it is likely to be outside the caches, and so worth prefetching.
    bool fetched = false;
  };
  using Plane = void (*)(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns);
  /// Columns, rows and planes.
  using Counts = std::array<Index, 3>;
  /// Copies all planes at once, or says that it cannot with these counts.
  using Volume = bool (*)(const Copy& copy, std::byte* to, const std::byte* from, const Counts& counts);

  void operator()(std::byte* destination, const std::byte* source, const Counts& counts) const {
    if (volume != nullptr && volume(*this, destination, source, counts)) return;
    for (Index i = 0; i < counts[2]; ++i)
      plane(*this, destination + i * to.plane, source + i * from.plane, counts[1], counts[0]);
  }

  Plane plane = nullptr;
  /// Of an element.
  Index size = 0;
  Side to;
  Side from;
  /// Null unless a loop over all planes is faster.
  Volume volume = nullptr;
};

/// The loop for a copy whose strides are set. `columns` is the most that it will be given, and always is if `whole`.
/// `rows` is the most of those, if that is known. Defined in cpu/loops/copies.hpp.
SINTER_ENTRY Copy::Plane choose_copy_loop(const Copy& copy, Index columns, bool whole, Index rows = 0);
/// Likewise. It may be null.
SINTER_ENTRY Copy::Volume choose_volume_loop(const Copy& copy, Index rows);

}  // namespace sinter::inline SINTER_ABI::detail::cpu
