// Holds tensors in every state, for gdb_printer.py to look at.
#include <sinter/sinter.hpp>

#include <array>

using namespace sinter;

[[gnu::noinline]] void stop_here() { asm volatile(""); }

int main() {
  const Device cpu = Device::cpu();
  const Tensor<float> matrix = from_host({0.5f, 1.f, 2.f, 3.f, 4.f, -5.f}, {2, 3}, cpu);
  [[maybe_unused]] const Tensor<float>& reference = matrix;
  const View<const float> turned = flip(transpose(matrix), 0);
  const View<float> huge = broadcast_to(select(select(matrix, 0, 0), 0, 0), {1 << 20, 1 << 20});
  const Tensor<std::uint8_t> bytes = from_host<std::uint8_t>({65, 200}, cpu);
  const Tensor<Index> indices = from_host({-(Index{1} << 60) - 1}, Shape{}, cpu);
  const Tensor<bool> truths = from_host({true, false}, cpu);
  const Tensor<float16> halves = from_host({float16(1.5f)}, cpu);
  const Tensor<bfloat16> brains = from_host({bfloat16(-2.5f)}, cpu);
  const Tensor<double> doubles = from_host({0.1, 1e300}, cpu);
  const Tensor<float> empty = uninitialized<float>({3, 0}, cpu);
  const Tensor<float> unbound;
  Tensor<float> moved = matrix;
  const Tensor<float> taker = std::move(moved);
#ifndef SINTER_NO_OPENCL
  const Tensor<float> remote = from_host({1.f, 2.f}, Device::opencl());
#endif

  // What a tensor may hold before its constructor runs: a pointer to nothing, or to something else.
  std::array<Index, 128> noise{};
  noise.fill(0x7F7F7F7F7F7F7F7F);
  const std::array<Index, 128> blank{};
  const std::array<std::uintptr_t, 3> addresses{0x18, reinterpret_cast<std::uintptr_t>(&noise),
                                                reinterpret_cast<std::uintptr_t>(&blank)};
  [[maybe_unused]] const auto* to_nowhere = reinterpret_cast<const Tensor<float>*>(addresses.data());
  [[maybe_unused]] const auto* to_noise = reinterpret_cast<const Tensor<float>*>(&addresses[1]);
  [[maybe_unused]] const auto* to_zeros = reinterpret_cast<const Tensor<float>*>(&addresses[2]);
  stop_here();
}
