// All of Sinter but <sinter/linalg.hpp> and <sinter/interop/...>.
#pragma once

#include <sinter/core/hide_macros.hpp>

#include <sinter/core/threads.hpp>
#include <sinter/eval/assigner.hpp>
#include <sinter/eval/control.hpp>
#include <sinter/eval/factories.hpp>
#include <sinter/eval/sequences.hpp>
#include <sinter/io/cache_directory.hpp>
#include <sinter/io/npy.hpp>
#include <sinter/io/print.hpp>
#include <sinter/ops/activations.hpp>
#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/cast.hpp>
#include <sinter/ops/color.hpp>
#include <sinter/ops/custom.hpp>
#include <sinter/ops/demosaic.hpp>
#include <sinter/ops/filters.hpp>
#include <sinter/ops/histogram.hpp>
#include <sinter/ops/indexing.hpp>
#include <sinter/ops/joining.hpp>
#include <sinter/ops/logic.hpp>
#include <sinter/ops/maths.hpp>
#include <sinter/ops/moving_select.hpp>
#include <sinter/ops/nms.hpp>
#include <sinter/ops/normalization.hpp>
#include <sinter/ops/ordering.hpp>
#include <sinter/ops/padding.hpp>
#include <sinter/ops/pooling.hpp>
#include <sinter/ops/quantization.hpp>
#include <sinter/ops/reductions.hpp>
#include <sinter/ops/resize.hpp>
#include <sinter/ops/scans.hpp>
#include <sinter/ops/shape.hpp>
#include <sinter/ops/symbols.hpp>
#include <sinter/ops/warps.hpp>
#include <sinter/version.hpp>

#ifndef SINTER_SEPARATE_COMPILATION
#include <sinter/implementation.hpp>
#endif

#include <sinter/core/restore_macros.hpp>
