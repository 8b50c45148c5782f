// All of the CPU back end that does not depend on an expression's type.
#pragma once

#include <sinter/cpu/dense.hpp>
#include <sinter/cpu/executor.hpp>
#include <sinter/cpu/memory.hpp>
#include <sinter/cpu/recent.hpp>
