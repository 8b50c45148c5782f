// The code generator, lightly optimized: it runs once for each kernel, and a driver takes far longer to build that.
#pragma once

// All that it includes from elsewhere, and its innermost loop.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <sinter/codegen/statements/builder.hpp>
#include <sinter/core/callback.hpp>
#include <sinter/core/owned.hpp>
#include <sinter/core/ref.hpp>
#include <sinter/core/sorted_map.hpp>
#include <sinter/core/variant.hpp>
#include <sinter/ir/boxes.hpp>
#include <sinter/ir/filtering.hpp>
#include <sinter/ir/kernel.hpp>
#include <sinter/ir/warp_taps.hpp>
#include <sinter/ir/words.hpp>
#include <span>
#include <tuple>

#include <sinter/core/optimize_lightly.hpp>

#include <sinter/codegen/argument_values.hpp>
#include <sinter/codegen/emitter.hpp>
#include <sinter/codegen/registers.hpp>
#include <sinter/codegen/scheduler.hpp>

#include <sinter/core/restore_optimization.hpp>
