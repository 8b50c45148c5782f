// Prints the kind of Sinter's default device, so that run.py knows which benchmark to build.
#include <cstdio>
#include <sinter/sinter.hpp>

int main() { std::puts(sinter::default_device().is_cpu() ? "cpu" : "opencl"); }
