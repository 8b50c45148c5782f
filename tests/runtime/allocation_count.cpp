#include "allocation_count.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local std::uint64_t new_calls = 0;
}  // namespace

std::uint64_t sinter::test::calls_to_new() { return new_calls; }

// Out of line, or g++ sees `free` meet `new`. The array forms call these, or under a sanitizer match each other.
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++new_calls;
  return std::malloc(bytes == 0 ? 1 : bytes);
}

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
