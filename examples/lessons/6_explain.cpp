// Lesson 6: what an expression costs. Run it with SINTER_DEVICE=opencl to read generated OpenCL C.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

int main() {
  const Tensor<float> a = ones<float>({1000, 1000});
  const Tensor<float> b = ones<float>({1000, 1000});

  // `explain` runs nothing. Most kernels are bound by memory, so bytes are the cost to watch: 4 MB a tensor here.
  const Explanation fused = explain(relu(a + b));
  std::cout << fused.bytes_moved() << "\n";  // Prints 12000000

  // Making a tensor of the sum stores it and reads it back.
  const Tensor<float> total = a + b;
  std::cout << explain(a + b).bytes_moved() + explain(relu(total)).bytes_moved() << "\n";  // Prints 20000000

  // Results that are evaluated together share one pass over their inputs, as in eval(a + b, a - b).
  std::cout << explain(a + b, a - b).bytes_moved() << "\n";  // Prints 16000000

  // A kernel reduces over one set of axes, so this expression is split. The report says why.
  const Explanation split = explain(a - mean(a, {0}, keep_dims) - mean(a, {1}, keep_dims));
  for (const std::string& reason : split.splits()) std::cout << reason << "\n";

  // The whole report ends with the source.
  std::cout << "\n" << fused;
}
