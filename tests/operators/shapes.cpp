// The shape functions, on views and on expressions, and pad, concat, tile, roll and take.
#include <array>
#include <span>

#include "reference.hpp"

namespace sinter::test {
namespace {

/// Checks every shape function on `x`, which holds `a` and has the shape [2, 3, 4, 5].
template <class Operand>
void check_shape_functions(const Operand& x, const Array& a) {
  CHECK(matches(reshape(x, {4, -1}), {{4, 30}, a.values}));
  CHECK(matches(permute(x, {2, 0, -1, 1}), permuted(a, {2, 0, 3, 1})));
  CHECK(matches(transpose(x), permuted(a, {0, 1, 3, 2})));
  CHECK(matches(transpose(x, 0, -2), permuted(a, {2, 1, 0, 3})));
  CHECK(matches(to_nhwc(x), permuted(a, {0, 2, 3, 1})));
  CHECK(matches(to_nchw(x), permuted(a, {0, 3, 1, 2})));
  CHECK(matches(flip(x, -2), sliced(a, 2, 3, 4, -1)));
  CHECK(matches(unsqueeze(x, -1), {{2, 3, 4, 5, 1}, a.values}));
  CHECK(matches(squeeze(unsqueeze(x, 1), 1), a));
  CHECK(matches(slice(x, 3, 1, to_end, 2), sliced(a, 3, 1, 2, 2)));
  CHECK(matches(select(x, 1, -1), {{2, 4, 5}, sliced(a, 1, 2, 1).values}));
  CHECK(matches(broadcast_to(slice(x, 1, 0, 1), {1, 2, 6, 4, 5}), {{1, 2, 6, 4, 5}, sliced(a, 1, 0, 6, 0).values}));
  CHECK(matches(reshape(transpose(x), {3, 40}), {{3, 40}, permuted(a, {0, 1, 3, 2}).values}));
}

TEST_CASE("shape functions rearrange tensors and expressions alike", "[shape]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = counting({2, 3, 4, 5});
  const Array b = each(counting({3, 1, 5}), [](double v) { return 1000 * v; });
  check_shape_functions(upload(a, device), a);
  check_shape_functions(upload(a, device) + upload(b, device), each(a, b, std::plus()));
}

TEST_CASE("shape functions of a tensor are views of its storage", "[shape][view]") {
  const Device device = each_device();
  const Tensor<float> x = upload(counting({2, 3}), device);
  const auto before = device.stats();
  const std::vector<View<float>> views{reshape(x, {6}),   permute(x, {1, 0}), transpose(x),
                                       flip(x, 0),        unsqueeze(x, 0),    squeeze(unsqueeze(x, 0)),
                                       slice(x, 1, 1, 3), select(x, 0, 1),    to_nchw(unsqueeze(x, 0))};
  CHECK(device.stats().launches == before.launches);
  CHECK(device.stats().allocations == before.allocations);
  reshape(x, {-1}) = 7;
  for (const View<float>& view : views) CHECK(close(to_values(view), Values(view.size(), 7)));
}

TEST_CASE("slice follows Python", "[shape]") {
  const Tensor<float> x = upload(counting({6}), each_device());
  CHECK(matches(slice(x, 0, -2, to_end), vector_of({4, 5})));
  CHECK(matches(slice(x, -1, 1, -1, 3), vector_of({1, 4})));
  CHECK(matches(slice(x, 0, -100, 100), counting({6})));
  CHECK(matches(slice(x, 0, 4, 2), vector_of({})));
  CHECK(matches(slice(x, 0, 6, to_end), vector_of({})));
  CHECK(matches(slice(x, 0, 4, 1, -1), vector_of({4, 3, 2})));
  CHECK(matches(slice(x, 0, -1, to_end, -2), vector_of({5, 3, 1})));
  CHECK(matches(slice(x, 0, 100, -100, -5), vector_of({5, 0})));
  CHECK(matches(slice(x, 0, -100, to_end, -1), vector_of({})));
  CHECK(matches(slice(x, 0, 1, to_end, std::numeric_limits<Index>::max()), vector_of({1})));
  CHECK(matches(slice(x, 0, 1, to_end, std::numeric_limits<Index>::min()), vector_of({1})));
}

TEST_CASE("shape functions apply to reductions and joins", "[shape]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = counting({4, 6, 5});
  const Tensor<float> x = upload(a, device);
  CHECK(matches(transpose(sum(x, 1)), permuted(reduced(a, {1}, false, sum_of), {1, 0})));
  CHECK(matches(slice(x - max(x, 2, keep_dims), 2, 0, 2),
                sliced(each(a, reduced(a, {2}, true, max_of), std::minus()), 2, 0, 2)));
  CHECK(matches(sum(reshape(transpose(x), {3, 40}), 1),
                reduced({{3, 40}, permuted(a, {0, 2, 1}).values}, {1}, false, sum_of)));
  CHECK(matches(slice(pad(x, 2, 2, 1, -1), 2, 2, -1), a));
}

TEST_CASE("shape functions refuse what does not fit", "[shape][error]") {
  const Tensor<float> x = upload(counting({2, 3}), each_device());
  const auto refused = [](const char* name, const std::function<void()>& call) {
    return throws<ShapeError>(call, {name, "[2, 3]"});
  };
  CHECK(refused("reshape", [&] { static_cast<void>(reshape(x, {4, 2})); }));
  CHECK(refused("reshape", [&] { static_cast<void>(reshape(x, {4, -1})); }));
  CHECK(throws<ShapeError>([&] { static_cast<void>(reshape(x + x, {-1, -1})); }, {"reshape", "[-1, -1]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(reshape(x, {-2, -3})); }, {"reshape", "[-2, -3]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(reshape(x, {0, -1})); }, {"reshape", "[0, -1]"}));
  CHECK(refused("permute", [&] { static_cast<void>(permute(x, {0})); }));
  CHECK(refused("permute", [&] { static_cast<void>(permute(x + x, {1, -1})); }));
  CHECK(refused("flip", [&] { static_cast<void>(flip(x, 2)); }));
  CHECK(refused("squeeze", [&] { static_cast<void>(squeeze(x, 0)); }));
  CHECK(refused("unsqueeze", [&] { static_cast<void>(unsqueeze(x, 3)); }));
  CHECK(refused("broadcast_to", [&] { static_cast<void>(broadcast_to(x, {4, 3})); }));
  CHECK(refused("broadcast_to", [&] { static_cast<void>(broadcast_to(x, {3})); }));
  CHECK(refused("slice", [&] { static_cast<void>(slice(x, -3, 0, 1)); }));
  CHECK(refused("select", [&] { static_cast<void>(select(x, 1, 3)); }));
  CHECK(refused("select", [&] { static_cast<void>(select(x, 1, -4)); }));
  CHECK(refused("to_nchw", [&] { static_cast<void>(to_nchw(x)); }));
  CHECK(refused("to_nhwc", [&] { static_cast<void>(to_nhwc(x)); }));
  CHECK(throws<ShapeError>([&] { static_cast<void>(transpose(select(x, 0, 0))); }, {"transpose", "[3]"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(slice(x, 0, 0, 1, 0)); }, {"slice", "step"}));
}

Array joined(int axis, const Array& a, const Array& b) {
  Extents shape = a.shape;
  shape[axis] += b.shape[axis];
  return tabulate(shape, [&](Position p) {
    if (p[axis] < a.shape[axis]) return a.at(p);
    p[axis] -= a.shape[axis];
    return b.at(p);
  });
}

Array slab(Extents shape, int axis, Index thickness, double value) {
  shape[axis] = thickness;
  return {shape, Values(count_of(shape), value)};
}

TEST_CASE("pad and concat join along any axis, empty parts included", "[join]") {
  const Device device = each_device();
  const int axis = GENERATE(0, 2);
  const Index thickness = GENERATE(0, 19);
  CAPTURE(device, axis, thickness);
  Extents shape{3, 2, 35};
  const Array a = counting(shape);
  shape[axis] = thickness;
  const Array b = counting(shape);
  const Array doubled = each(b, b, std::plus());
  const Tensor<float> x = upload(a, device);
  const Tensor<float> y = upload(b, device);
  // The padding is not part of the inner expression, and is part of the outer one's input.
  CHECK(matches(pad(y + y, axis - 3, 2, 17, -1) + 1,
                each(joined(axis, joined(axis, slab(shape, axis, 2, -1), doubled), slab(shape, axis, 17, -1)),
                     [](double v) { return v + 1; })));
  CHECK(matches(concat(axis, x, y + y, x), joined(axis, joined(axis, a, doubled), a)));
}

TEST_CASE("joins keep integer types, and feed reductions", "[join]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<std::uint8_t> x = upload<std::uint8_t>(counting({2, 3}), device);
  static_assert(holds<decltype(pad(x, 0, 1, 1, 0)), std::uint8_t>);
  CHECK(matches(concat(0, pad(x, 1, 1, 0, 255), pad(x, 1, 0, 1, 9)),
                {{4, 4}, {255, 0, 1, 2, 255, 3, 4, 5, 0, 1, 2, 9, 3, 4, 5, 9}}));
  CHECK(matches(sum(concat(1, x, x), 1), vector_of({6, 24})));
}

/// take along axis 1 of a rank-3 array.
Array taken(const Array& x, const Array& indices) {
  Extents shape{x.shape[0]};
  shape.insert(shape.end(), indices.shape.begin(), indices.shape.end());
  shape.push_back(x.shape[2]);
  return tabulate(shape, [&](const Position& p) {
    const double index = indices.at({p.begin() + 1, p.end() - 1});
    const auto extent = static_cast<double>(x.shape[1]);
    if (index < -extent || index >= extent) return 0.0;
    return x.at({p.front(), static_cast<Index>(index < 0 ? index + extent : index), p.back()});
  });
}

TEST_CASE("take gathers as NumPy does, and gives 0 out of range", "[join]") {
  const Device device = each_device();
  const Array indices{{3, 4}, {0, 4, -1, -5, 5, -6, 2, 2, 0x1p32, 0x1p32 + 1, -0x1p63, 0x1p62}};
  for (const Extents& shape : {Extents{2, 5, 35}, Extents{2, 5, 1}, Extents{2, 0, 35}}) {
    CAPTURE(device, shape);
    const Array a = random_array(shape, 1, 1, 2);
    CHECK(matches(take(upload(a, device), upload<Index>(indices, device), 1), taken(a, indices)));
  }

  CAPTURE(device);
  const Array a = counting({2, 200, 3});
  const Array plus_one = each(a, [](double v) { return v + 1; });
  const Array bytes = random_integer_array({67}, 1, 0, 255);
  const Tensor<float> x = upload(a, device);
  CHECK(matches(take(x + 1, upload<std::uint8_t>(bytes, device), -2), taken(plus_one, bytes)));
  CHECK(matches(take(x, upload<std::int8_t>({{}, {-2}}, device) + 1, 1), taken(a, {{}, {-1}})));
  CHECK(matches(take(x, argmax(select(x, 0, 0), 0), 1), taken(a, vector_of({199, 199, 199}))));
}

TEST_CASE("take looks narrow indices up in tables of any length and stride", "[join]") {
  const Device device = each_device();
  const Array bytes = random_integer_array({3, 301}, 1, 0, 255);
  const Array numbers = random_integer_array({3, 301}, 2, -300, 300);
  const Tensor<std::uint8_t> indices = upload<std::uint8_t>(bytes, device);
  for (const Index length : {200, 256, 300}) {
    CAPTURE(device, length);
    const Array a = random_integer_array({1, length, 1}, 3, 0, 255);
    const Tensor<std::uint8_t> table = upload<std::uint8_t>(a, device);
    CHECK(matches(take(table, indices, 1), taken(a, bytes)));
    CHECK(matches(take(flip(upload(a, device), 1), indices, 1), taken(sliced(a, 1, length - 1, length, -1), bytes)));
    CHECK(matches(take(table, upload<std::int32_t>(numbers, device), 1), taken(a, numbers)));
    const Array palette = random_integer_array({1, length, 3}, 4, 0, 255);
    CHECK(matches(take(upload<std::uint8_t>(palette, device), indices, 1), taken(palette, bytes)));
  }

  CAPTURE(device);
  const Array first = random_integer_array({1, 256, 1}, 5, 0, 255);
  const Array second = random_integer_array({1, 256, 1}, 6, 0, 255);
  Tensor<std::uint8_t> table = upload<std::uint8_t>(first, device);
  CHECK(matches(take(table, indices, 1), taken(first, bytes)));
  table.assign(upload<std::uint8_t>(second, device));
  CHECK(matches(take(table, indices, 1), taken(second, bytes)));
}

TEST_CASE("joins refuse what does not fit", "[join][error]") {
  const Device device = each_device();
  const Tensor<float> x = upload(counting({2, 3}), device);
  const Tensor<Index> indices = upload<Index>(counting({2}), device);
  CHECK(throws<ShapeError>([&] { static_cast<void>(concat(0, x, transpose(x))); }, {"concat", "[2, 3]", "[3, 2]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(concat(0, x, select(x, 0, 0))); }, {"concat", "[2, 3]", "[3]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(concat(2, x, x)); }, {"concat", "[2, 3]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(pad(x, 2, 1, 1, 0)); }, {"pad", "[2, 3]"}));
  CHECK(throws<ArgumentError>([&] { static_cast<void>(pad(x, 0, -1, 1, 0)); }, {"pad", "-1"}));
  CHECK(throws<Error>([&] { static_cast<void>(pad(x, 0, to_end, to_end, 0)); }, {"pad"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(take(x, indices, 2)); }, {"take", "[2, 3]"}));
}

TEST_CASE("transpose of two axes is a view that can be written", "[shape]") {
  const Tensor<float> x = upload(counting({2, 1, 3}), each_device());
  CHECK(transpose(x, 1, 1).strides() == x.strides());
  select(transpose(x, 2, 0), 0, 1) = -1;
  CHECK(to_values(x) == Values{0, -1, 2, 3, -1, 5});
  CHECK(throws<ShapeError>([&] { transpose(x, 0, 3); }, {"transpose", "axis 3", "[2, 1, 3]"}));
}

TEST_CASE("concat takes a range of tensors, views or expressions", "[shape]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = counting({2, 40});
  const Tensor<float> x = upload(a, device);
  // More parts than one kernel joins, some of them empty.
  std::vector<View<const float>> columns;
  for (Index i = 0; i < 80; ++i) columns.emplace_back(slice(x, 1, i / 2, (i + 1) / 2));
  CHECK(matches(concat(-1, columns), a));
  CHECK(matches(concat(0, std::span(columns).subspan(3, 1)), sliced(a, 1, 1, 1)));

  const std::array expressions{slice(x, 0, 1, 2) * 2, slice(x, 0, 0, 1) * 2};
  CHECK(matches(concat(0, expressions), each(sliced(a, 0, 1, 2, -1), [](double v) { return 2 * v; })));
  const std::vector<Lazy<float>> mixed{slice(x, 0, 0, 1), abs(-slice(x, 0, 1, 2))};
  CHECK(matches(concat(0, mixed), a));
  const std::vector halves(2, upload<float16>(vector_of({1, 2}), device));
  static_assert(holds<decltype(concat(0, halves)), float16>);
  CHECK(matches(concat(0, halves), vector_of({1, 2, 1, 2})));

  CHECK(throws<ArgumentError>([] { concat(0, std::vector<Tensor<float>>{}); }, {"concat", "no parts"}));
  CHECK(throws<ShapeError>([&] { concat(0, columns); }, {"concat", "[2, 0]", "[2, 1]"}));
  CHECK(throws<ShapeError>([&] { concat(2, columns); }, {"concat", "axis 2"}));
  CHECK(throws<ArgumentError>([&] { concat(0, std::vector<Tensor<float>>(2)); }, {"default-constructed"}));
}

Array tiled(const Array& a, const Extents& shape) {
  return tabulate(shape, [&](Position position) {
    for (std::size_t back = 1; back <= a.shape.size(); ++back) position.end()[-back] %= a.shape.end()[-back];
    return a.at(position);
  });
}

TEST_CASE("tile repeats as NumPy's does", "[shape]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = counting({2, 3});
  const Tensor<float> x = upload(a, device);
  CHECK(matches(tile(x, 7), tiled(a, {2, 21})));
  CHECK(matches(tile(x, {2, 1, 2}), tiled(a, {2, 2, 6})));
  CHECK(matches(tile(x, {}), a));
  CHECK(matches(tile(sum(x), {2}), vector_of({15, 15})));
  CHECK(matches(tile(x, {0, 2}), {{0, 6}, {}}));
  CHECK(matches(tile(slice(x, 1, 0, 0), {2, 2}), {{4, 0}, {}}));

  const auto fused = tile(transpose(x) * 2, {3, 2}) * 0.5f;
  CHECK(matches(fused, tiled(permuted(a, {1, 0}), {9, 4})));
  CHECK(explain(fused).kernel_count() == 1);

  CHECK(throws<ArgumentError>([&] { tile(x, {2, -1}); }, {"tile", "[2, -1]", "0 or more"}));
  CHECK(throws<ShapeError>([&] { tile(x, Index{1} << 62); }, {"tile", "[2, 3]", "limit"}));
  CHECK(throws<ShapeError>([&] { tile(x, max_elements); }, {"tile", "limit"}));
}

TEST_CASE("tile works where the copies and the axes are more than a shape holds", "[shape]") {
  const Array a = counting(Extents(7, 2));
  CHECK(matches(tile(upload(a, Device::cpu()), {2, 2, 2, 1, 2, 2, 3}), tiled(a, {4, 4, 4, 2, 4, 4, 6})));
}

TEST_CASE("roll moves elements round an axis, by any shift", "[shape]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<std::int32_t> x = upload<std::int32_t>(counting({2, 3}), device);
  CHECK(matches(roll(x, 1, -1), {{2, 3}, {2, 0, 1, 5, 3, 4}}));
  CHECK(matches(roll(x, -7, 1), {{2, 3}, {1, 2, 0, 4, 5, 3}}));
  CHECK(matches(roll(x, 6, 1), counting({2, 3})));
  // -2^63 is 1 more than a multiple of 3.
  CHECK(matches(roll(x, std::numeric_limits<Index>::min(), 1), {{2, 3}, {2, 0, 1, 5, 3, 4}}));
  CHECK(matches(roll(slice(x, 1, 0, 0), 1, 1), {{2, 0}, {}}));
  CHECK(throws<ShapeError>([&] { roll(x, 1, 2); }, {"roll", "axis 2"}));

  x.assign(roll(x * 2, 1, 0));
  CHECK(matches(x, {{2, 3}, {6, 8, 10, 0, 2, 4}}));
}

}  // namespace
}  // namespace sinter::test
