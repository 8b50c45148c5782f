// What the application has told OpenMP, if it links that. Testing `_OPENMP` instead would make files that are built
// with and without it disagree.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <sinter/core/config.hpp>

namespace sinter::inline SINTER_ABI::detail::threads::openmp {

#ifdef __ELF__

// Each is null unless the program links OpenMP.
[[gnu::weakref("omp_get_max_threads")]] static int thread_count();
[[gnu::weakref("omp_get_proc_bind")]] static int binding();
[[gnu::weakref("omp_get_num_places")]] static int place_count();
[[gnu::weakref("omp_get_place_num_procs")]] static int core_count_of(int place);
[[gnu::weakref("omp_get_place_proc_ids")]] static void list_cores_of(int place, int* cores);

inline int thread_count_or(int otherwise) { return thread_count != nullptr ? thread_count() : otherwise; }

/// Visits the cores that OpenMP binds its threads to, as under `OMP_PROC_BIND`: none if it leaves them free.
template <std::invocable<int> Visit>
void for_each_bound_core(const Visit& visit) {
  if (place_count == nullptr || binding() == 0) return;
  std::array<int, 1024> cores{};
  for (int place = 0; place < place_count(); ++place) {
    const int count = core_count_of(place);
    if (count > std::ssize(cores)) continue;
    list_cores_of(place, cores.data());
    std::for_each_n(cores.begin(), count, visit);
  }
}

#else

// Other linkers refuse a weak reference that nothing defines.
inline int thread_count_or(int otherwise) { return otherwise; }

#endif

}  // namespace sinter::inline SINTER_ABI::detail::threads::openmp
