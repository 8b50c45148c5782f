// Writing through tensors and views: broadcasting, strides, overlap and several outputs at once.
#include "reference.hpp"

namespace sinter::test {
namespace {

void add_into(View<float> out, View<const float> a, View<const float> b) { out.assign(a + b); }

Array added(const Array& a, const Array& b) { return each(a, b, std::plus()); }

TEST_CASE("every element is written and no other, at any count and alignment", "[assign]") {
  const Device device = each_device();
  for (const Index count : awkward_counts) {
    for (const Index start : {0, 1}) {
      CAPTURE(device, count, start);
      const Array a = random_array({count + 70}, 1);
      const Array b = random_array({count}, 2);
      const Tensor<float> out = upload(a, device);
      add_into(slice(out, 0, start, start + count), slice(upload(a, device), 0, start, start + count),
               upload(b, device));
      Array expected = a;
      for (Index i = 0; i < count; ++i) expected.values[start + i] += b.values[i];
      CHECK(matches(out, expected, float_rounding));
    }
  }
}

TEST_CASE("operands broadcast as in NumPy", "[assign][broadcast]") {
  const Device device = each_device();
  const std::vector<std::pair<Extents, Extents>> shapes{{{}, {}},
                                                        {{}, {67}},
                                                        {{5, 67}, {67}},
                                                        {{5, 64}, {5, 1}},
                                                        {{33, 1}, {1, 19}},
                                                        {{37, 11, 3}, {3}},
                                                        {{2, 5, 7, 9}, {5, 1, 1}},
                                                        {{0, 3}, {1, 3}},
                                                        {{1}, {4, 0}},
                                                        {{300, 301}, {301}},
                                                        {{2, 1, 2, 1, 2, 1, 2, 1}, {2, 1, 2, 1, 2, 1, 3}},
                                                        {Extents(12, 2), {2, 1}}};
  for (const auto& pair : shapes) {
    CAPTURE(device, pair.first, pair.second);
    const Array a = random_array(pair.first, 1);
    const Array b = random_array(pair.second, 2);
    CHECK(matches(upload(a, device) + upload(b, device), added(a, b), float_rounding));
  }
}

TEST_CASE("sources and destinations may be strided", "[assign]") {
  const Device device = each_device();
  const Array a = random_array({35, 67}, 1);
  const Array b = random_array({67, 35}, 2);
  const Tensor<float> x = upload(a, device);
  const Tensor<float> y = upload(b, device);
  CAPTURE(device);
  CHECK(matches(x + transpose(y), added(a, permuted(b, {1, 0})), float_rounding));
  CHECK(matches(flip(x, 1) + flip(x, 0), added(sliced(a, 1, 66, 67, -1), sliced(a, 0, 34, 35, -1)), float_rounding));
  CHECK(matches(slice(x, 1, 0, 66, 3) + slice(x, 1, 5, 27), added(sliced(a, 1, 0, 22, 3), sliced(a, 1, 5, 22)),
                float_rounding));

  transpose(y) = x + x;
  CHECK(matches(y, permuted(added(a, a), {1, 0})));
  slice(x, 1, 1, to_end, 2) = 7;
  CHECK(matches(x, tabulate(a.shape, [&](const Position& p) { return p[1] % 2 == 1 ? 7 : a.at(p); })));
}

TEST_CASE("assign and the compound operators write through and broadcast", "[assign]") {
  const Device device = each_device();
  Tensor<float> x = upload(counting({2, 3}), device);
  const Tensor<float> handle = x;
  const Tensor<float> row = from_host({1.f, 2.f, 4.f}, device);
  x.assign(row);
  CHECK(matches(handle, {{2, 3}, {1, 2, 4, 1, 2, 4}}));
  x += row;
  select(x, 0, 1) *= 4;
  View<float> first = select(x, 0, 0);
  first -= 1;
  x /= row;
  CHECK(matches(handle, {{2, 3}, {1, 1.5, 1.75, 8, 8, 8}}, float_rounding));
}

TEST_CASE("a destination is never resized, and a refused assignment leaves it alone", "[assign][error]") {
  const Device device = each_device();
  Tensor<float> row = upload(counting({3}), device);
  const Tensor<float> matrix = upload(counting({2, 3}), device);
  const Tensor<float> longer = upload(counting({4}), device);
  CHECK(throws<ShapeError>([&] { row.assign(matrix); }, {"assign", "[3]", "[2, 3]"}));
  CHECK(throws<ShapeError>([&] { row += matrix; }, {"[3]", "[2, 3]"}));
  CHECK(throws<ShapeError>([&] { slice(row, 0, 0, 2) = longer + longer; }, {"[2]", "[4]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(row + longer); }, {"[3]", "[4]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(maximum(matrix, longer)); }, {"maximum", "[2, 3]", "[4]"}));
  CHECK(throws<ShapeError>([&] { assign(std::tie(row, row), row + row, longer + longer); }));
  CHECK(matches(row, counting({3})));
}

TEST_CASE("writing through a view whose elements overlap each other is refused", "[assign][error]") {
  std::vector<float> memory{1, 2, 3, 4};
  CHECK(throws<ArgumentError>([&] { wrap(memory.data(), {2, 4}, {0, 1}) = 7; }, {"overlap"}));
  CHECK(throws<ArgumentError>([&] { wrap(memory.data(), {2, 3}, {1, 1}) = 7; }, {"overlap"}));
  CHECK(memory == std::vector<float>{1, 2, 3, 4});
  wrap(memory.data(), {1, 4}, {0, 1}) = 7;
  CHECK(memory == std::vector<float>{7, 7, 7, 7});
}

TEST_CASE("overlap gives the result of reading everything first", "[assign][overlap]") {
  const Device device = each_device();
  const Index n = GENERATE(5, 301);
  CAPTURE(device, n);
  const Array a = random_array({n, n}, 1);
  const auto after = [&](const std::function<void(const Tensor<float>&)>& update) {
    Tensor<float> x = upload(a, device);
    update(x);
    return x;
  };
  const auto check = [&](const char* name, const Tensor<float>& actual, const Array& expected) {
    CAPTURE(name);
    CHECK(matches(actual, expected, {.relative = 1e-6, .absolute = 1e-5}));
  };
  check("same", after([](const auto& x) { add_into(x, x, x); }), added(a, a));
  check("transposed", after([](const auto& x) { add_into(x, x, transpose(x)); }), added(a, permuted(a, {1, 0})));
  check("flipped", after([](const auto& x) { add_into(x, x, flip(x, 0)); }), added(a, sliced(a, 0, n - 1, n, -1)));
  check("own row", after([](const auto& x) { add_into(x, x, select(x, 0, 0)); }), added(a, sliced(a, 0, 0, 1)));
  check("shifted",
        after([](const auto& x) { add_into(slice(x, 0, 1, to_end), slice(x, 0, 0, -1), slice(x, 0, 0, -1)); }),
        tabulate(a.shape, [&](const Position& p) {
          return p[0] == 0 ? a.at(p) : 2 * a.at({p[0] - 1, p[1]});
        }));
  for (const int axis : {0, 1}) {
    const auto centre = [&](Tensor<float> x) { x -= mean(x, axis, keep_dims); };
    check("own mean", after(centre), each(a, reduced(a, {axis}, true, mean_of), std::minus()));
  }
  // Without keep_dims, element j of every row needs the mean of row j.
  check("crossed mean", after([](Tensor<float> x) { x -= mean(x, 1); }),
        each(a, reduced(a, {1}, false, mean_of), std::minus()));
  check("rebound", after([](Tensor<float> x) { x = x + transpose(x); }), a);

  Tensor<float> only_handle = upload(a, device);
  only_handle = only_handle + transpose(only_handle);
  check("rebound alone", only_handle, added(a, permuted(a, {1, 0})));
}

TEST_CASE("several outputs share one pass", "[assign][fusion]") {
  const Device device = each_device();
  const Array a = random_array({7, 37}, 1);
  const Array b = random_array({7, 37}, 2);
  Tensor<float> x = upload(a, device);
  Tensor<float> y = upload(b, device);
  CAPTURE(device);

  const auto launches = device.stats().launches;
  const auto results = eval(x + y, x < y);
  CHECK(device.stats().launches == launches + 1);
  CHECK(matches(std::get<0>(results), added(a, b), float_rounding));
  CHECK(matches(std::get<1>(results), each(a, b, std::less())));

  assign(std::tie(x, y), x + y, x - y);
  CHECK(matches(x, added(a, b), float_rounding));
  CHECK(matches(y, each(a, b, std::minus()), float_rounding));
}

TEST_CASE("outputs may be views, swap with each other, and differ in shape", "[assign]") {
  const Device device = each_device();
  const Tensor<float> x = upload(counting({2, 3}), device);
  assign(std::make_tuple(select(x, 0, 0), select(x, 0, 1)), select(x, 0, 1), select(x, 0, 0));
  CHECK(matches(x, {{2, 3}, {3, 4, 5, 0, 1, 2}}));

  const Tensor<float> y = upload(counting({5}), device);
  const auto results = eval(x + x, y + y, sum(x, 1));
  CHECK(matches(std::get<0>(results), {{2, 3}, {6, 8, 10, 0, 2, 4}}));
  CHECK(matches(std::get<1>(results), vector_of({0, 2, 4, 6, 8})));
  CHECK(matches(std::get<2>(results), vector_of({12, 3})));

  // The second output has another shape, so it runs later, yet it must see the first one's old values.
  Tensor<float> first = x;
  Tensor<float> second = upload(counting({3}), device);
  assign(std::tie(first, second), x + x, select(x, 0, 0) + select(x, 0, 1));
  CHECK(matches(second, vector_of({3, 5, 7})));
}

}  // namespace
}  // namespace sinter::test
