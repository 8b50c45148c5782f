#pragma once

#include <sinter/sinter.hpp>

namespace sinter::report {

/// Prints a table of a few workloads on the device. False if one could not run, or was far from the CPU's result.
bool print_times(Device device);

}  // namespace sinter::report
