// A user's program in small. With checks.cpp it is two files, so a definition that lacks `inline` fails to link.
#include <iostream>
#include <sinter/sinter.hpp>
#include <sinter/version.hpp>

#ifdef EXPECTED_VERSION
static_assert(SINTER_VERSION == EXPECTED_VERSION, "version.hpp and meson.build disagree");
#endif

bool computes_correctly(const sinter::Device& device);

int main() {
  for (const sinter::Device& device : sinter::devices()) {
    const bool correct = computes_correctly(device);
    std::cout << device.name() << (correct ? ": right" : ": wrong") << '\n';
    if (!correct) return 1;
  }
}
