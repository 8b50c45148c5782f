// Follows platform_macros.hpp and Sinter: the macros are back, and Sinter can be used beside them.
#pragma once

static_assert(max(1, 2) == 2 && sizeof(Status) == sizeof(int) && sizeof(small) == 1 && Success == 0);

inline bool is_usable_beside_macros(const sinter::Tensor<float>& x) {
  const sinter::ValidationStatus status = validate([](auto y) { return y + 1; }, sinter::Spec<float>{x.shape()});
  return status.ok() && (sinter::max)(x).item() > 0;
}
