// The planner, lightly optimized: it runs only for a statement that the plan cache lacks.
#pragma once

// All that it includes from elsewhere, and the part of it that every statement runs.
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <sinter/core/backend.hpp>
#include <sinter/core/hash_index.hpp>
#include <sinter/core/window.hpp>
#include <sinter/ir/attachments.hpp>
#include <sinter/ir/filtering.hpp>
#include <sinter/ir/graph.hpp>
#include <sinter/ir/kernel.hpp>
#include <sinter/ir/reach.hpp>
#include <sinter/ir/words.hpp>
#include <sinter/plan/overlap.hpp>

#include <sinter/core/optimize_lightly.hpp>

#include <sinter/plan/planner.hpp>

#include <sinter/core/restore_optimization.hpp>
