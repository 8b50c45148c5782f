// A plug-in that keeps a global tensor and leaves work running.
#include <sinter/sinter.hpp>

namespace {
sinter::Tensor<float> state;
}  // namespace

extern "C" [[gnu::visibility("default")]] bool plugin_works() {
  state = sinter::from_host({1.f, 2.f, 3.f}) + 1.f;
  // Large enough to start threads on the CPU, which must be gone before their code is.
  sinter::set_thread_count(3);
  const sinter::Tensor<float> large = sinter::ones<float>({1 << 22}, sinter::Device::cpu());
  const bool right = state.to_vector() == std::vector{2.f, 3.f, 4.f} && sum(large).item() == 1 << 22;
  for (int step = 0; step < 100; ++step) state = state + 1.f;
  return right;
}
