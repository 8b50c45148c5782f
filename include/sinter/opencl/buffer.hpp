// Storage on an OpenCL device. Needs OpenCL's C header, but not Boost.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <atomic>
#include <sinter/core/storage.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// Every storage of an OpenCL back end that has data is one of these.
struct Buffer : Storage {
  /// `memory` is `root` itself, or a sub-buffer that starts `first_byte` into it.
  Buffer(detail::Backend* owner, cl_mem memory, cl_mem root, std::uintptr_t first_byte, Index byte_count)
      : Storage(owner, root, first_byte, byte_count), handle(memory) {}

  cl_mem handle;
  /// The user has seen `handle`, and may keep it or use it on other queues.
  mutable std::atomic<bool> exported = false;
};

inline cl_mem buffer_of(const Storage& storage) { return static_cast<const Buffer&>(storage).handle; }

}  // namespace sinter::inline SINTER_ABI::detail::opencl
