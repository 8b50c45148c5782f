// Sinter's peers on OpenCL. They enqueue on Sinter's own queue, so that one wait covers every contender.
#pragma once

#include <CL/cl.h>

#include "harness/problem.hpp"

namespace bench {

/// clEnqueueCopyBuffer and a plain kernel, each reading half of the problem's bytes and writing the other half.
Forms device_copy_forms(const Problem& problem, cl_command_queue queue);
/// Boost.Compute's transform and CLBlast's routines, one call for each step, with temporaries kept between calls.
Forms compute_clblast_forms(const Problem& problem, cl_command_queue queue);

}  // namespace bench
