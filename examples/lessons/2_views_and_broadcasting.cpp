// Lesson 2: views share storage, and shapes broadcast as in NumPy.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

int main() {
  const Tensor<int> grid = reshape(arange<int>(6), {2, 3});

  // Shape functions copy nothing: they give views with other strides.
  std::cout << select(grid, 0, 1) << "\n";            // Prints [3 4 5]
  std::cout << transpose(grid).strides() << "\n";     // Prints [1, 3]
  std::cout << flip(select(grid, 1, -1), 0) << "\n";  // Prints [5 2]

  // Assigning to a temporary view writes through. This is grid[:, ::2] = 9.
  slice(grid, 1, 0, to_end, 2) = 9;
  std::cout << reshape(grid, {-1}) << "\n";  // Prints [9 1 9 9 4 9]

  // A column and a row broadcast to a table, which is summed without ever being stored.
  const Tensor<int> row = from_host({1, 2, 3});
  std::cout << sum(unsqueeze(row, 1) * row, 1) << "\n";  // Prints [ 6 12 18]

  // Source and destination may overlap: the result is that of reading everything first.
  row.assign(flip(row, 0));
  std::cout << row << "\n";  // Prints [3 2 1]

  // `wrap` is a CPU view of your own memory.
  float samples[] = {1, 4, 9};
  const View<float> view = wrap(samples, {3});
  view.assign(sqrt(view));
  std::cout << samples[2] << "\n";  // Prints 3
}
