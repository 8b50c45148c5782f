#include <sinter/sinter.hpp>

int main(int argc, char** /*argv*/) {
  const auto a = sinter::full<float>({argc}, 1);
  const auto b = sinter::full<float>({argc}, -2);
  const sinter::Tensor<float> y = relu(a + b);
  return static_cast<int>(y.to_vector()[0]);
}
