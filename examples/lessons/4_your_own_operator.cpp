// Lesson 4: one definition serves SIMD and OpenCL, and fuses as a built-in operator does.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

// The arguments stand for many elements at once, so choose with `where`, never `if`. The lambda captures nothing:
// whatever varies is an operand.
constexpr auto huber = elementwise([](auto error, auto delta) {
  const auto size = abs(error);
  return where(size <= delta, size * size / 2, delta * (size - delta / 2));
});

// An operator with a reduction is a function that returns an expression. `let` names a value that is used more than
// once, so that it is computed once for each element.
auto scaled_to_peak(const auto& input) {
  return let(input, [](auto x) { return x / max(abs(x), {-1}, keep_dims); });
}

int main() {
  const Tensor<float> predicted = from_host({1.0F, 2.0F, 5.0F});
  const Tensor<float> wanted = ones<float>({3});

  std::cout << huber(predicted - wanted, 1) << "\n";        // Prints [0.  0.5 3.5]
  std::cout << scaled_to_peak(predicted - wanted) << "\n";  // Prints [0.   0.25 1.  ]

  const auto loss = sum(huber(predicted - wanted, 2));
  std::cout << loss.item() << " from " << explain(loss).kernel_count() << " kernel\n";  // Prints 6.5 from 1 kernel
}
