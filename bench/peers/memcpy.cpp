#include <cstring>

#include "peers/cpu.hpp"

namespace bench {

Forms memcpy_forms(const Problem& problem) {
  const Index count = problem.bytes() / 2;
  Array source(Type::u8, {count});
  Array target(Type::u8, {count});
  source.allocate();
  source.randomize(1, 0, 0);
  target.allocate();
  target.poison();
  return {{[=] {
    parallel_parts(count, [&](Index start, Index length) {
      std::memcpy(target.data<char>() + start, source.data<char>() + start, length);
    });
  }}};
}

}  // namespace bench
