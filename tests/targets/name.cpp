// Usage: name EXPECTED
// Passes if the CPU's name, or else the error in asking for the CPU, contains that text.
#include <sinter/sinter.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  std::string found;
  try {
    found = sinter::Device::cpu().name();
  } catch (const sinter::DeviceError& error) {
    found = error.what();
  }
  std::puts(found.c_str());
  return argc == 2 && found.find(argv[1]) != std::string::npos ? 0 : 1;
}
