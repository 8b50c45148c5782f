// What a statement asks for.
#pragma once

#include <sinter/core/window.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// `source`, which has the type of `destination`, is broadcast and written to it.
struct Assignment {
  Operand destination;
  Operand source;
};

inline void check_assignable(const char* op, const Window& destination, const Window& source) {
  common_backend(op, destination.backend(), source.backend());
  if (!broadcasts_to(source.shape, destination.shape)) {
    fail<ShapeError>(op, "shape {} does not broadcast to the destination's {}, which is never resized", source.shape,
                     destination.shape);
  }
}

}  // namespace sinter::inline SINTER_ABI::detail
