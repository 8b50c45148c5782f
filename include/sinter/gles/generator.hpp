// The code generator's part for GLSL, lightly optimized like the rest of it.
#pragma once

#include <sinter/gpu/generator.hpp>
#include <sinter/ir/polynomials.hpp>

#include <sinter/core/optimize_lightly.hpp>

#include <sinter/codegen/glsl_emitter.hpp>

#include <sinter/core/restore_optimization.hpp>
