// Lesson 1: tensors, an expression, and the moment when it runs.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

int main() {
  // Tensors go to the default device: an OpenCL GPU if there is one, else the CPU. SINTER_DEVICE overrides that.
  const Tensor<float> a = from_host({1.0F, -2.0F, 3.0F, -4.0F});
  const Tensor<float> b = full<float>({4}, 0.5);
  std::cout << "Running on " << a.device() << "\n";

  // An expression only describes work. Making a tensor from it runs all of it, as one kernel.
  const auto expression = relu(a + b) * 2;
  const Tensor<float> y = expression;
  std::cout << y << "\n";  // Prints [3. 0. 7. 0.]

  // It reads its operands anew each time. `assign` writes into a tensor's storage.
  b.assign(3);
  std::cout << expression << "\n";  // Prints [ 8.  2. 12.  0.]

  // `item` and `to_vector` wait for the device, and bring values to the host.
  std::cout << sum(y).item() << "\n";  // Prints 10

  // Mistakes are thrown where the expression is built.
  try {
    const auto mismatched = a + zeros<float>({3});
  } catch (const ShapeError& error) {
    std::cout << error.what() << "\n";
  }
}
