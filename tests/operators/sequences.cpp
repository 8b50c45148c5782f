// arange and linspace. Floating results are compared with NumPy's.
#include <cmath>

#include "reference.hpp"

namespace sinter::test {
namespace {

constexpr Index lowest_index = std::numeric_limits<Index>::min();
constexpr Index highest_index = std::numeric_limits<Index>::max();

TEST_CASE("arange of integers is exact at any size", "[sequence]") {
  const Device device = each_device();
  CAPTURE(device);
  using Indices = std::vector<Index>;
  CHECK(arange<Index>(2, 5, device).device() == device);
  CHECK(arange<Index>(2, 5, device).to_vector() == Indices{2, 3, 4});
  CHECK(arange<Index>(5, -2, -3, device).to_vector() == Indices{5, 2, -1});
  CHECK(arange<Index>(5, 5, device).shape() == Shape{0});
  CHECK(arange<Index>(0, 5, -1, device).shape() == Shape{0});
  CHECK(arange<Index>(highest_index - 2, highest_index, device).to_vector() ==
        Indices{highest_index - 2, highest_index - 1});
  CHECK(arange<Index>(lowest_index, highest_index, highest_index, device).to_vector() ==
        Indices{lowest_index, -1, highest_index - 1});
  CHECK(arange<Index>(highest_index, lowest_index, lowest_index, device).to_vector() == Indices{highest_index, -1});
  // Neither the stop nor the step has to fit the type.
  CHECK(to_values(arange<std::uint8_t>(255, -1, -255, device)) == Values{255, 0});
  CHECK(to_values(arange<float>(16'777'215, 16'777'219, device)) ==
        Values{16'777'215, 16'777'216, 16'777'216, 16'777'218});
}

TEST_CASE("arange of floats has NumPy's length, and does not drift", "[sequence]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(to_values(arange<float>(0.5, 3, device)) == Values{0.5, 1.5, 2.5});
  CHECK(to_values(arange<float>(1, 0, -0.25f, device)) == Values{1, 0.75, 0.5, 0.25});
  CHECK(arange<float>(1, 1.3, 0.1, device).size() == 4);
  CHECK(arange<float>(1, 0, 0.5, device).size() == 0);
  CHECK(arange<float>(0, 1e-300, 1e300, device).size() == 1);
  const std::vector<float> tenths = arange<float>(0, 10'000, 0.1, device).to_vector();
  REQUIRE(tenths.size() == 100'000);
  CHECK(tenths.back() == 9999.9f);
}

TEST_CASE("linspace is evenly spaced, and exact at both ends", "[sequence]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(to_values(linspace<float>(2, 1, 5, device)) == Values{2, 1.75, 1.5, 1.25, 1});
  CHECK(to_values(linspace<float>(2, 1, 1, device)) == Values{2});
  CHECK(linspace<float>(2, 1, 0, device).shape() == Shape{0});
  CHECK(linspace<float>(-1, 1, 21, device).to_vector()[10] == 0);
  CHECK(to_values(linspace<float16>(0, 0.1, 3, device)) == Values{0, nearest_float16(0.05), nearest_float16(0.1)});
  CHECK(linspace<Index>(-3, 2, 4, device).to_vector() == std::vector<Index>{-3, -2, 0, 2});
  CHECK(linspace<Index>(1 - highest_index, highest_index - 1, 3, device).to_vector() ==
        std::vector<Index>{1 - highest_index, 0, highest_index - 1});
  if (!has_double(device)) return;
  // 49 * (1 / 49.0) is less than 1.
  CHECK(linspace<double>(0, 1, 50, device).to_vector().back() == 1);
  constexpr double most = std::numeric_limits<double>::max();
  CHECK(to_values(linspace<double>(-most, most, 3, device)) == Values{-most, 0, most});
}

TEST_CASE("arange and linspace refuse what has no answer", "[sequence]") {
  const Device device = each_device();
  CHECK(throws<ArgumentError>([&] { arange<Index>(0, 5, 0, device); }, {"arange", "step is 0"}));
  CHECK(throws<ArgumentError>([&] { arange<float>(0, 5, -0.0, device); }, {"arange", "step is 0"}));
  CHECK(throws<ArgumentError>([&] { arange<float>(0, not_a_number, device); }, {"arange", "nan", "finite"}));
  CHECK(throws<ArgumentError>([&] { arange<std::uint8_t>(250, 257, device); }, {"arange", "256", "uint8"}));
  CHECK(throws<ArgumentError>([&] { arange<std::uint8_t>(-1, 2, device); }, {"arange", "-1", "uint8"}));
  CHECK(throws<ShapeError>([&] { arange<Index>(lowest_index, highest_index, device); }, {"arange", "limit"}));
  CHECK(throws<ShapeError>([&] { arange<float>(0, 1, 1e-300, device); }, {"arange", "1e-300", "limit"}));
  CHECK(throws<ArgumentError>([&] { linspace<float>(0, 1, -1, device); }, {"linspace", "count is -1"}));
  CHECK(throws<ArgumentError>([&] { linspace<float>(0, infinity, 3, device); }, {"linspace", "inf", "finite"}));
  CHECK(throws<ArgumentError>([&] { linspace<std::int8_t>(0, 200, 3, device); }, {"linspace", "200", "int8"}));
  CHECK(throws<ShapeError>([&] { linspace<float>(0, 1, highest_index, device); }, {"linspace", "limit"}));
}

}  // namespace
}  // namespace sinter::test
