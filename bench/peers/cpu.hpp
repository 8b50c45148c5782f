// Sinter's peers on the CPU. Each uses as many threads as OpenMP is set to, or sits out if it cannot.
// What a user would set up once (operator objects, scratch, folded constants) is set up outside the timed call.
#pragma once

#include <omp.h>

#include "harness/problem.hpp"

namespace bench {

/// memcpy, reading half of the problem's bytes and writing the other half.
Forms memcpy_forms(const Problem& problem);
Forms eigen_tensor_forms(const Problem& problem);
Forms eigen_rows_forms(const Problem& problem);
Forms xtensor_forms(const Problem& problem);
Forms onednn_forms(const Problem& problem);
Forms xnnpack_forms(const Problem& problem);
Forms opencv_forms(const Problem& problem);
/// The part of opencv_forms that serves the vision suite.
Forms opencv_vision_forms(const Problem& problem);
/// The C++ standard library's sorts and partial sorts.
Forms standard_library_forms(const Problem& problem);
/// A detector's decoding as plain loops around std::sort.
Forms decode_by_hand_forms(const Problem& problem);

/// Calls `body(i)` for i in [0, count), and enters OpenMP only if there are threads to share the work.
template <class Body>
void parallel_for(Index count, Body body) {
  if (omp_get_max_threads() == 1) {
    for (Index i = 0; i < count; ++i) body(i);
    return;
  }
#pragma omp parallel for
  for (Index i = 0; i < count; ++i) body(i);
}

/// Calls `body(start, length)` on one part of [0, count) for each thread.
template <class Body>
void parallel_parts(Index count, Body body) {
  constexpr Index least_to_share = 4096;
  if (count < least_to_share) return body(Index{0}, count);
  const Index parts = omp_get_max_threads();
  parallel_for(parts, [&](Index i) { body(count * i / parts, count * (i + 1) / parts - count * i / parts); });
}

}  // namespace bench
