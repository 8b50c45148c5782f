// Prints the kind of Sinter's default device, so that run.py knows which benchmark to build.
#include <cstdio>

#include "harness/device.hpp"

int main() {
  const sinter::Device device = sinter::default_device();
  std::puts(device.is_cpu() ? "cpu" : bench::is_gles(device) ? "gles" : "opencl");
}
