// Host memory whose amount follows the user's shapes, and so may be more than there is.
#pragma once

#include <new>
#include <sinter/core/shape.hpp>
#include <vector>

#ifdef __linux__
#include <sys/sysinfo.h>
#endif

namespace sinter::inline SINTER_ABI::detail {

/// Whether `bytes` could ever be in memory at once. A system that overcommits would grant more, and then kill the
/// process for using it.
inline bool may_fit_host(Index bytes) {
  if (std::cmp_greater(bytes, std::numeric_limits<std::ptrdiff_t>::max())) return false;
#ifdef __linux__
  constexpr Index surely_fits = Index{64} << 20;
  struct sysinfo machine {};
  if (bytes > surely_fits && ::sysinfo(&machine) == 0)
    return std::cmp_less_equal(bytes, (std::uint64_t{machine.totalram} + machine.totalswap) * machine.mem_unit);
#endif
  return true;
}

[[noreturn, gnu::cold]] inline void fail_for_host_memory(std::string_view op, const Shape& shape) {
  fail<DeviceError>(op, "the host is out of memory for shape {}; work on it in parts", shape);
}

/// `function()`, which takes memory from the standard containers for something of `shape`.
template <class Function>
auto with_host_memory(std::string_view op, const Shape& shape, const Function& function) {
  try {
    return function();
  } catch (const std::bad_alloc&) {
    fail_for_host_memory(op, shape);
  } catch (const std::length_error&) {
    fail_for_host_memory(op, shape);
  }
}

/// Room for `per_element` values for each element of `shape`.
template <class T>
std::vector<T> host_vector(std::string_view op, const Shape& shape, Index per_element = 1) {
  const Index count = element_count(shape) * per_element;
  if (!may_fit_host(count * Index{sizeof(T)})) fail_for_host_memory(op, shape);
  return with_host_memory(op, shape, [&] { return std::vector<T>(static_cast<std::size_t>(count)); });
}

}  // namespace sinter::inline SINTER_ABI::detail
