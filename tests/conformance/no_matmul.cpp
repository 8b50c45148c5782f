// Takes the place of matmul.cpp where there is no BLAS.
#include "case.hpp"

namespace sinter::conformance {

AnyTensor run_matmul(const Case&) {
  throw std::runtime_error("this build has no matmul; configure with -Dlinalg=enabled");
}

}  // namespace sinter::conformance
