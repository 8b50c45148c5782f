// Host access through map().
#include <algorithm>
#include <numeric>
#include <ranges>

#include "reference.hpp"

namespace sinter::test {
namespace {

static_assert(std::same_as<std::ranges::iterator_t<Mapping<float>>, float*>);

TEST_CASE("a mapping is indexed at any strides", "[map]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = upload(counting({2, 3, 4}), device);
  CHECK(x.map()(1, 2, 3) == 23);
  CHECK(x.map()(-1, 0U, Index{-3}) == 13);
  CHECK(flip(transpose(x), 1).map()(1, 0, 2) == 23);
  CHECK(select(select(select(x, 0, 1), 0, 1), 0, 1).map()() == 17);

  slice(x, 2, 1, to_end, 2).map()(0, 1, 1) = -1;
  CHECK(x.to_vector()[7] == -1);

  CHECK(throws<ShapeError>([&] { x.map()(1, 2); }, {"map", "2 indices", "[2, 3, 4]", "needs 3"}));
  CHECK(throws<ShapeError>([&] { x.map()(1, 3, 0); }, {"map", "index 3", "axis 1", "[2, 3, 4]"}));
  CHECK(throws<ShapeError>([&] { x.map()(-3, 0, 0); }, {"map", "index -3", "axis 0"}));
  CHECK(throws<ShapeError>([&] { x.map()(~std::uint64_t{0}, 0, 0); }, {"map", "index 18446744073709551615"}));
}

TEST_CASE("a mapping iterates in row-major order at any strides", "[map]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = upload(counting({2, 3}), device);
  const auto visited = [](const View<const float>& view) {
    Values values;
    for (const float value : view.map()) values.push_back(value);
    return values;
  };
  CHECK(visited(x) == Values{0, 1, 2, 3, 4, 5});
  CHECK(visited(transpose(x)) == Values{0, 3, 1, 4, 2, 5});
  CHECK(visited(slice(x, 1, -1, to_end, -2)) == Values{2, 0, 5, 3});
  CHECK(visited(broadcast_to(slice(x, 1, 1, 2), {2, 2, 2})) == Values{1, 1, 4, 4, 1, 1, 4, 4});
  CHECK(visited(select(select(x, 0, 1), 0, 1)) == Values{4});
  CHECK(visited(slice(transpose(x), 0, 0, 0)).empty());

  {
    const auto columns = transpose(x).map();
    CHECK(columns[3] == 4);
    CHECK(columns.end() - columns.begin() == 6);
    CHECK(columns.begin()[1] == 3);
    CHECK(*(columns.end() - 2) == 2);
    std::ranges::sort(columns, std::greater{});
    CHECK(columns(0, 1) == 4);
    CHECK(columns[4] == 1);
  }
  CHECK(to_values(x) == Values{5, 3, 1, 4, 2, 0});
}

TEST_CASE("iterating over a strided mapping loses no write", "[map]") {
  const Tensor<float> x = upload(counting({2, 3}), Device::cpu());
  {
    const auto columns = transpose(x).map();
    columns.begin()[1] = -3;
    columns(2, 1) = -5;
    x.map()(0, 1) = -1;
    CHECK(throws<ArgumentError>([&] { static_cast<void>(columns.data()); }, {"map", "[3, 2]", "[1, 3]", "either"}));
  }
  CHECK(to_values(x) == Values{0, -1, 2, -3, 4, -5});

  const auto columns = transpose(x).map();
  columns.data()[0] = 7;
  CHECK(throws<ArgumentError>([&] { static_cast<void>(columns.begin()); }, {"map", "one run", "data()"}));
  CHECK(throws<DeviceError>(
      [&] {
        static_cast<void>(broadcast_to(x, {1 << 18, 1 << 19, 2, 3}).map().begin());
      },
      {"map", "out of memory"}));
}

TEST_CASE("read-only mappings coexist with each other and with evaluations that read", "[map]") {
  const Device device = each_device();
  // On the CPU, a small statement runs with no plan.
  const Index count = GENERATE(6, 100'000);
  CAPTURE(device, count);
  const Tensor<float> x = upload(counting({count}), device);
  const Tensor<float> out = upload(counting({count}), device);
  Plan reads = prepare(out, x + 1);
  Plan writes = prepare(x, out + 1);
  {
    const auto all = View<const float>(x).map();
    const auto odd = View<const float>(slice(x, 0, 1, to_end, 2)).map();
    out.assign(x + 2);
    CHECK(out.to_vector()[5] == 7);
    reads.run();
    CHECK(out.to_vector()[5] == 6);
    CHECK(x.to_vector()[5] == 5);
    CHECK(x.to(Device::cpu()).map()(5) == 5);

    CHECK(throws<ArgumentError>([&] { x.assign(out + 1); }, {"still mapped", "out of scope"}));
    CHECK(throws<ArgumentError>([&] { x.assign(flip(x, 0)); }, {"still mapped"}));
    CHECK(throws<ArgumentError>([&] { writes.run(); }, {"still mapped"}));
    CHECK(all(5) == 5);
    CHECK(odd(2) == 5);
  }
  {
    const auto writable = x.map();
    CHECK(throws<ArgumentError>([&] { reads.run(); }, {"mapped for writing", "View<const T>"}));
    CHECK(throws<ArgumentError>([&] { static_cast<void>(x.to_vector()); }, {"to_vector", "mapped for writing"}));
  }
  writes.run();
  CHECK(x.to_vector()[5] == 7);
}

}  // namespace
}  // namespace sinter::test
