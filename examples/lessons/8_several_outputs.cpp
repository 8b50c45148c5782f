// Lesson 8: several results from one pass over memory.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

int main() {
  const Tensor<float> x = from_host({3.0F, 0.0F, -5.0F});
  const Tensor<float> y = from_host({4.0F, 2.0F, 12.0F});

  // Expressions that are evaluated together read their inputs once. They may differ in type.
  const auto length = hypot(x, y);
  const auto [lengths, is_long] = eval(length, length > 4);
  std::cout << lengths << " " << is_long << "\n";                          // Prints [ 5.  2. 13.] [ True False  True]
  std::cout << explain(length, length > 4).kernel_count() << " kernel\n";  // Prints 1 kernel

  // They may differ in shape, too, if they reduce the same axes. This quantizes each row with a scale of its own.
  const Tensor<float> rows = from_host({1.0F, -254.0F, 100.0F, 0.5F, 63.5F, -8.0F}, {2, 3});
  const auto scale = max(abs(rows), {-1}, keep_dims) / 127;
  const auto code = saturate_cast<std::int8_t>(rows / scale);
  std::cout << explain(code, scale).kernel_count() << " kernel for both\n";  // Prints 1 kernel for both

  // To write tensors that you already have, tie them: for `assign` now, or for `prepare` and many runs.
  const Tensor<std::int8_t> codes = uninitialized<std::int8_t>({2, 3});
  const Tensor<float> scales = uninitialized<float>({2, 1});
  const Plan plan = prepare(std::tie(codes, scales), code, scale);
  plan.run();
  std::cout << select(codes, 0, 1) << " " << squeeze(scales) << "\n";  // Prints [  1 127 -16] [2.  0.5]

  // Everything is read before anything is written, so this is a swap.
  assign(std::tie(x, y), y, x);
  std::cout << x << "\n";  // Prints [ 4.  2. 12.]
}
