// Eight operators that are chained through Lazy, beside the same eight written out.
#pragma once

#include <sinter/sinter.hpp>

#include "harness/options.hpp"
#include "harness/report.hpp"

namespace bench {

std::vector<Result> measure_chains(sinter::Device device, const Options& options);

}  // namespace bench
