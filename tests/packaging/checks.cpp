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
  return true;
}
