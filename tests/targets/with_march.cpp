#include "expressions.hpp"

Results with_march(const sinter::Tensor<float>& x, const sinter::Lazy<float>& chain) {
  return computed_from<1>(x, chain);
}
