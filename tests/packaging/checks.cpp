#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <sinter/sinter.hpp>
#include <vector>

#ifdef WITH_LINALG
#include <sinter/linalg.hpp>
#endif

using namespace sinter;

namespace {

// More than any vector holds, and odd, so that both the body and the tail of a loop run.
constexpr int count = 67;

template <class Formula>
bool follows(const Tensor<float>& result, Formula formula) {
  const std::vector<float> values = result.to_vector();
  if (values.size() != count) return false;
  for (int i = 0; i < count; ++i) {
    if (!(std::abs(values[i] - formula(i)) <= 1e-5)) return false;
  }
  return true;
}

bool computes_correctly(const Device& device) {
  const Tensor<float> x = arange<float>(count, device);
  const double sum_of_squares = (count - 1) * count * (2 * count - 1) / 6.0;
#ifdef WITH_LINALG
  const Tensor<float> row = from_host({1.f, 2.f}, Device::cpu());
  if (matmul(row, row).item() != 5) return false;
#endif
  return follows(relu(cast<float16>(x) - x * 0.5f - 3), [](int i) { return std::max(i * 0.5 - 3, 0.0); }) &&
         follows(cast<float>(saturate_cast<std::uint8_t>(x * 5)), [](int i) { return std::min(i * 5.0, 255.0); }) &&
         follows(l2_normalize(x), [&](int i) { return i / std::sqrt(sum_of_squares); });
}

/// On a 32-bit processor, no index is cut down to the width of an address.
bool keeps_whole_indices() {
  const Tensor<Index> far = from_host<Index>({(Index{1} << 32) + 1}, Device::cpu());
  return sum(take(from_host({10.f, 20.f}, Device::cpu()), far, 0)).item() == 0;
}

/// There, too, an address with its top bit set is not far from the one before it.
bool sees_overlap_at_2_gib() {
  constexpr std::size_t half = 1U << 16U;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* const wanted = reinterpret_cast<void*>(std::uintptr_t{0x80000000} - half);
  void* const memory = mmap(wanted, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return false;
  if (memory != wanted) std::cout << "The addresses at 2 GiB are taken, so overlap is tested elsewhere\n";
  float* const middle = static_cast<float*>(memory) + half / sizeof(float);
  const View<float> earlier = wrap(middle - 1, {count});
  const View<float> later = wrap(middle, {count});
  earlier.assign(arange<float>(count, Device::cpu()));
  later.assign(earlier + 1);
  return follows(later, [](int i) { return i + 1; });
}

}  // namespace

bool every_device_computes_correctly() {
#ifdef WITH_GLES
  // The package must have passed the switch on, or this throws.
  Device::gles();
#endif
  for (const Device& device : devices()) {
    const bool correct = computes_correctly(device);
    std::cout << device.name() << (correct ? ": right" : ": wrong") << '\n';
    if (!correct) return false;
  }
  return keeps_whole_indices() && sees_overlap_at_2_gib();
}
