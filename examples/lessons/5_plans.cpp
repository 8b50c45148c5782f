// Lesson 5: check and set up once, then run without compiling or allocating.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

int main() {
  // `validate` checks shapes with no data, and does not throw.
  const auto amplify = [](auto signal, auto gain) { return clamp(signal * gain, -8, 8); };
  const Status status = validate(amplify, Spec<float>{.shape = {4}}, Spec<float>{.shape = {3}});
  std::cout << std::boolalpha << status.ok() << "\n";  // Prints false
  std::cout << status.message() << "\n";

  // `prepare` compiles and allocates now. A Parameter is a scalar that can change between runs.
  const Tensor<float> input = from_host({1.0F, 2.0F, 3.0F, 4.0F});
  const Tensor<float> output = uninitialized<float>({4});
  const Parameter<float> gain(1);
  Plan plan = prepare(output, amplify(input, gain));

  const Stats before = output.device().stats();
  for (int step = 1; step <= 3; ++step) {
    gain.set(step);
    plan.run();
  }
  std::cout << output.device().stats().compilations - before.compilations << " compiled\n";  // Prints 0 compiled
  std::cout << output << "\n";                                                               // Prints [3. 6. 8. 8.]

  // A plan holds storage, not variables. Feed it with `assign`, or move it to other storage with `replace`.
  input.assign(2);
  plan.run();
  std::cout << output << "\n";  // Prints [6. 6. 6. 6.]
  plan.replace(input, ones<float>({4}));
  plan.run();
  std::cout << output << "\n";  // Prints [3. 3. 3. 3.]
}
