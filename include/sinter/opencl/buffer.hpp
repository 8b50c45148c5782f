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

#include <sinter/gpu/buffer.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

inline cl_mem buffer_of(const Storage& storage) { return static_cast<cl_mem>(gpu::handle_of(storage)); }

}  // namespace sinter::inline SINTER_ABI::detail::opencl
