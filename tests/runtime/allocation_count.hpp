#pragma once

#include <cstdint>

namespace sinter::test {

/// How often this thread has called `operator new`.
std::uint64_t calls_to_new();

}  // namespace sinter::test
