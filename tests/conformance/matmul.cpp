#include <sinter/linalg.hpp>

#include "case.hpp"

namespace sinter::conformance {

AnyTensor run_matmul(const Case& test) {
  return with_real_type(test.inputs.at(0), [&]<class T>(const Tensor<T>& a) {
    const auto* b = std::get_if<Tensor<T>>(&test.inputs.at(1));
    if (b == nullptr) throw std::runtime_error("the inputs differ in type");
    return eval(matmul(a, *b));
  });
}

}  // namespace sinter::conformance
