// Host access through map().
#include <algorithm>
#include <numeric>
#include <ranges>

#include "reference.hpp"

namespace sinter::test {
namespace {

static_assert(std::ranges::random_access_range<Mapping<float>>);
static_assert(std::ranges::contiguous_range<decltype(Tensor<float>().map())>);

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
  }
  CHECK(to_values(x) == Values{5, 3, 1, 4, 2, 0});
}

TEST_CASE("a mapping gives pointers and spans only to one run of memory", "[map]") {
  const Tensor<float> x = upload(counting({2, 3}), each_device());
  {
    const auto whole = x.map();
    const std::span<const float> converted = whole;
    const std::span<float> constructed(whole);
    CHECK(converted.data() == constructed.data());
    CHECK(std::span(whole.begin(), whole.end()).back() == 5);
  }
  {
    const Mapping<float> row = select(x, 0, 1).map();
    const float* first = row.begin();
    CHECK(first[2] == 5);
    CHECK(std::span<float>(row).size() == 3);
  }
  const auto columns = transpose(x).map();
  CHECK(throws<ArgumentError>([&] { static_cast<void>(static_cast<float*>(columns.begin())); },
                              {"map", "[3, 2]", "[1, 3]", "one run"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(std::span<float>(columns)); }, {"map", "one run"}));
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
