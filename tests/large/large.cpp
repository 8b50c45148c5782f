// Tensors whose offsets do not fit in 32 bits.
#include "support/support.hpp"

namespace sinter::test {
namespace {

TEST_CASE("a tensor past 2^31 elements is right to the last element", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index rows = 32771;
  constexpr Index columns = 65537;
  constexpr Index count = rows * columns;
  static_assert(count > Index{1} << 31);

  Tensor<std::uint8_t> x = uninitialized<std::uint8_t>({rows, columns}, device);
  const Values by_row = random_integers(rows, 1, 0, 100);
  const Values by_column = random_integers(columns, 2, 0, 100);
  x.assign(make_tensor<std::uint8_t>(by_row, {rows, 1}, device) + make_tensor<std::uint8_t>(by_column, device));
  x += 1;

  Values last_row = by_column;
  Values last_column = by_row;
  double total = 0;
  for (double& value : last_row) total += value * rows, value += by_row.back() + 1;
  for (double& value : last_column) total += value * columns, value += by_column.back() + 1;
  CHECK(close(to_values(select(x, 0, -1)), last_row));
  CHECK(close(to_values(select(x, 1, -1) + 0), last_column));
  CHECK(to_double(sum(x).item()) == total + count);

  select(reshape(x, {-1}), 0, count - 2) = 255;
  CHECK(argmax(reshape(x, {-1}), 0).item() == count - 2);
  CHECK(take(reshape(x, {-1}), from_host({count - 2}, device), 0).item() == 255);
}

}  // namespace
}  // namespace sinter::test
