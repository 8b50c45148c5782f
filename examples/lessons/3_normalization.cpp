// Lesson 3: reductions fuse with what comes before and after them.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

int main() {
  const Tensor<float> x = random_normal<float>({8, 16, 32, 32}, /*seed=*/1);

  // Scaling, statistics, normalization and activation are one kernel, with no temporary tensor.
  std::cout << explain(relu(instance_norm(x * 2)) + 1).kernel_count() << "\n";  // Prints 1

  // So is a normalization that you spell out. Each row's statistics are computed once.
  const auto by_hand = (x - mean(x, {-1}, keep_dims)) * rsqrt(variance(x, {-1}, keep_dims) + 1e-5);
  std::cout << explain(by_hand).kernel_count() << "\n";                                    // Prints 1
  std::cout << std::boolalpha << all(abs(by_hand - layer_norm(x)) < 1e-5).item() << "\n";  // Prints true

  // Options have names.
  const Tensor<float> channels_last = group_norm(to_nhwc(x), 4, {.layout = Layout::nhwc, .epsilon = 1e-3});
  std::cout << channels_last.shape() << "\n";  // Prints [8, 32, 32, 16]

  // The variance survives a large mean.
  std::cout << variance(from_host({9999.0F, 10001.0F})).item() << "\n";  // Prints 1

  // float16 is only storage: this sum is far past the largest float16, but is taken in float.
  std::cout << mean(full<float16>({1000}, 1000)) << "\n";  // Prints 1000.0
}
