// Boost.Compute's handle classes, made to call the library that opencl/library.hpp loads.
//
// They name OpenCL's functions directly, so while their headers are read each name is a macro for the loaded function.
// A file that has included them before, or that never includes Sinter, has classes that call the linked library. Both
// kinds reach the same functions, so it does not matter which the linker keeps.
#pragma once

#include <sinter/opencl/library.hpp>

#define SINTER_SAVE_MACRO(name) SINTER_PRAGMA(push_macro(#name))
#define SINTER_RESTORE_MACRO(name) SINTER_PRAGMA(pop_macro(#name))
SINTER_FOR_EACH_OPENCL_FUNCTION(SINTER_SAVE_MACRO)

#define clCreateBuffer ::sinter::detail::opencl::library().clCreateBuffer
#define clCreateContext ::sinter::detail::opencl::library().clCreateContext
#define clCreateProgramWithSource ::sinter::detail::opencl::library().clCreateProgramWithSource
#define clEnqueueMapBuffer ::sinter::detail::opencl::library().clEnqueueMapBuffer
#define clGetCommandQueueInfo ::sinter::detail::opencl::library().clGetCommandQueueInfo
#define clGetDeviceIDs ::sinter::detail::opencl::library().clGetDeviceIDs
#define clGetDeviceInfo ::sinter::detail::opencl::library().clGetDeviceInfo
#define clGetKernelInfo ::sinter::detail::opencl::library().clGetKernelInfo
#define clGetKernelWorkGroupInfo ::sinter::detail::opencl::library().clGetKernelWorkGroupInfo
#define clGetMemObjectInfo ::sinter::detail::opencl::library().clGetMemObjectInfo
#define clGetPlatformInfo ::sinter::detail::opencl::library().clGetPlatformInfo
#define clGetProgramBuildInfo ::sinter::detail::opencl::library().clGetProgramBuildInfo
#define clGetProgramInfo ::sinter::detail::opencl::library().clGetProgramInfo
#define clReleaseCommandQueue ::sinter::detail::opencl::library().clReleaseCommandQueue
#define clReleaseContext ::sinter::detail::opencl::library().clReleaseContext
#define clReleaseDevice ::sinter::detail::opencl::library().clReleaseDevice
#define clReleaseEvent ::sinter::detail::opencl::library().clReleaseEvent
#define clReleaseKernel ::sinter::detail::opencl::library().clReleaseKernel
#define clReleaseMemObject ::sinter::detail::opencl::library().clReleaseMemObject
#define clReleaseProgram ::sinter::detail::opencl::library().clReleaseProgram
#define clRetainCommandQueue ::sinter::detail::opencl::library().clRetainCommandQueue
#define clRetainContext ::sinter::detail::opencl::library().clRetainContext
#define clRetainDevice ::sinter::detail::opencl::library().clRetainDevice
#define clRetainEvent ::sinter::detail::opencl::library().clRetainEvent
#define clRetainKernel ::sinter::detail::opencl::library().clRetainKernel
#define clRetainMemObject ::sinter::detail::opencl::library().clRetainMemObject
#define clRetainProgram ::sinter::detail::opencl::library().clRetainProgram

#include <boost/compute/command_queue.hpp>
#include <boost/compute/platform.hpp>

SINTER_FOR_EACH_OPENCL_FUNCTION(SINTER_RESTORE_MACRO)
#undef SINTER_RESTORE_MACRO
#undef SINTER_SAVE_MACRO
