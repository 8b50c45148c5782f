#include "expressions.hpp"

Results with_plain_flags(const sinter::Tensor<float>& x, const sinter::Lazy<float>& chain) {
  return computed_from<0>(x, chain);
}
