#include <unsupported/Eigen/CXX11/Tensor>

int main(int argc, char** /*argv*/) {
  const Eigen::Tensor<float, 1> a = Eigen::Tensor<float, 1>(argc).setConstant(1);
  const Eigen::Tensor<float, 1> b = Eigen::Tensor<float, 1>(argc).setConstant(-2);
  const Eigen::Tensor<float, 1> y = (a + b).cwiseMax(0.0F);
  return static_cast<int>(y(0));
}
