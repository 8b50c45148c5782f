// Two files include this, and are built with different flags. Each computes the same things with code of its own.
#pragma once

#include <sinter/sinter.hpp>

/// What the two pass to each other.
struct Results {
  sinter::Tensor<float> centred;
  sinter::Tensor<float> distances;
  sinter::Tensor<float> halved;
  sinter::Lazy<float> chain;
};

Results with_plain_flags(const sinter::Tensor<float>& x, const sinter::Lazy<float>& chain);
Results with_march(const sinter::Tensor<float>& x, const sinter::Lazy<float>& chain);

/// `File` makes the user's function a type of its own in each file, so that the linker keeps the loops of both.
template <int File>
Results computed_from(const sinter::Tensor<float>& x, const sinter::Lazy<float>& chain) {
  using namespace sinter;
  constexpr auto folded = elementwise([](auto a, auto b) { return where(a < b, b - a, 2 * (a - b)); });
  return {.centred = folded(x, max(x, 1, keep_dims) - 8),
          .distances = sum(folded(x, select(x, 0, 0)), 1),
          .halved = resize(reshape(x, {1, 1, x.shape()[0], x.shape()[1]}), Layout::nchw,
                           {.height = x.shape()[0], .width = x.shape()[1] / 2}),
          .chain = folded(chain, x)};
}
