// The parts of Sinter that are not templates. With SINTER_SEPARATE_COMPILATION, include this in exactly one source
// file of the program. Without it, <sinter/sinter.hpp> does so.
#pragma once

#include <sinter/core/hide_macros.hpp>

#include <sinter/eval/devices.hpp>
#include <sinter/eval/prepared.hpp>
#include <sinter/eval/report.hpp>
#include <sinter/eval/run.hpp>
#include <sinter/eval/transfer.hpp>
#include <sinter/expr/builders.hpp>
#include <sinter/io/npy_transfer.hpp>
#include <sinter/io/printer.hpp>
#include <sinter/ops/bin_edges.hpp>
#include <sinter/ops/resize_taps.hpp>
#include <sinter/threads/settings.hpp>

#ifdef SINTER_NO_OPENCL
#include <sinter/opencl/absent.hpp>
#else
#include <sinter/opencl/present.hpp>
#endif

#ifdef SINTER_GLES
#include <sinter/gles/present.hpp>
#else
#include <sinter/gles/absent.hpp>
#endif

#include <sinter/core/restore_macros.hpp>
