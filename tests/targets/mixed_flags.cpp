// Files that are built with different flags exchange tensors, and build on each other's expressions.
#include <algorithm>
#include <cstdio>

#include "expressions.hpp"

namespace {

constexpr sinter::Index rows = 5;
constexpr sinter::Index columns = 300;

double element(sinter::Index row, sinter::Index column) {
  return static_cast<double>((row * 7 + column * column) % 23);
}
double folded(double a, double b) { return a < b ? b - a : 2 * (a - b); }

/// Every value is a small multiple of a half, and so exact.
template <class Expected>
bool holds(const char* name, const sinter::Tensor<float>& actual, sinter::Index width, Expected expected) {
  const std::vector<float> values = actual.to_vector();
  bool is_right = std::ssize(values) == rows * width;
  for (sinter::Index i = 0; is_right && i < rows * width; ++i) is_right = values[i] == expected(i / width, i % width);
  if (!is_right) std::printf("%s is wrong\n", name);
  return is_right;
}

bool are_right(const Results& results, int links) {
  const auto centred = [](auto row, auto column) {
    double largest = 0;
    for (sinter::Index i = 0; i < columns; ++i) largest = std::max(largest, element(row, i));
    return folded(element(row, column), largest - 8);
  };
  const auto distance = [](auto row, auto /*column*/) {
    double total = 0;
    for (sinter::Index i = 0; i < columns; ++i) total += folded(element(row, i), element(0, i));
    return total;
  };
  const auto halved = [](auto row, auto column) {
    return (element(row, 2 * column) + element(row, 2 * column + 1)) / 2;
  };
  const auto chained = [links](auto row, auto column) {
    double value = element(row, column) - 10;
    for (int link = 0; link < links; ++link) value = folded(value, element(row, column));
    return value;
  };
  return holds("centred", results.centred, columns, centred) && holds("distances", results.distances, 1, distance) &&
         holds("halved", results.halved, columns / 2, halved) && holds("chain", eval(results.chain), columns, chained);
}

}  // namespace

int main() {
  std::vector<float> values;
  for (sinter::Index i = 0; i < rows * columns; ++i)
    values.push_back(static_cast<float>(element(i / columns, i % columns)));
  const sinter::Tensor<float> x = sinter::from_host(values, {rows, columns}, sinter::Device::cpu());
  const Results first = with_plain_flags(x, x - 10);
  const Results second = with_march(x, first.chain);
  const Results third = with_plain_flags(x, second.chain);
  return are_right(first, 1) && are_right(second, 2) && are_right(third, 3) ? 0 : 1;
}
