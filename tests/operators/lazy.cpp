// Lazy, and the chains of maps that it makes.
#include <cmath>

#include "support/support.hpp"

namespace sinter::test {
namespace {

Lazy<float> shifted(const Lazy<float>& x, float shift) { return x + shift; }

/// `element(i)` for each `i` below `count`.
Values each_of(Index count, const std::function<double(Index)>& element) {
  Values values(count);
  for (Index i = 0; i < count; ++i) values[i] = element(i);
  return values;
}

}  // namespace

TEST_CASE("a Lazy holds a tensor, a view, an expression or a scalar, and reads them anew", "[lazy]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = from_host({1.F, 2.F, 3.F}, device);
  const Parameter<float> gain(2);
  std::vector<Lazy<float>> terms{x, flip(x, 0), x * x, shifted(x, 10), gain, 100};
  terms.insert(terms.begin(), Lazy<float>());
  terms.front() = sum(x);
  Lazy<float> total = 0;
  for (const Lazy<float>& term : terms) total += term;
  CHECK(total.shape() == Shape{3});
  CHECK(total.device() == device);
  CHECK(close(to_values(total), {124, 128, 134}));
  x.assign(0);
  gain.set(3);
  CHECK(close(to_values(total), {113, 113, 113}));
}

TEST_CASE("assigning to a Lazy changes neither its copies nor any tensor", "[lazy]") {
  const Tensor<float> x = from_host({2.F, 4.F}, Device::cpu());
  Lazy e = x;
  const Lazy<float> copy = e;
  e *= e;
  e -= 2;
  e /= x;
  CHECK(close(to_values(e), {1, 3.5}));
  CHECK(close(to_values(copy), {2, 4}));
  CHECK(close(to_values(x), {2, 4}));
}

TEST_CASE("an empty Lazy is refused wherever it is used", "[lazy][error]") {
  const Tensor<float> x = ones<float>({2}, Device::cpu());
  Lazy<float> e;
  CHECK_FALSE(e.has_value());
  const auto refuses = [](const std::function<void()>& use) {
    return throws<ArgumentError>(use, {"Lazy", "default-constructed", "assign"});
  };
  CHECK(refuses([&] { e + x; }));
  CHECK(refuses([&] { e += x; }));
  CHECK(refuses([&] { sum(e); }));
  CHECK(refuses([&] { x.assign(e); }));
  CHECK(refuses([&] { static_cast<void>(e.to_vector()); }));

  e = x;
  CHECK(throws<ShapeError>([&] { e += ones<float>({3}, Device::cpu()); }, {"[2]", "[3]"}));
  CHECK(close(to_values(e), {1, 1}));
}

TEST_CASE("eight operators through a Lazy are one kernel, at any row length", "[lazy][fusion]") {
  const Device device = each_device();
  // On the CPU, maps are chained in blocks of up to 128 elements, and rows of under three blocks are merged.
  const Shape shape = device.is_cpu() ? GENERATE(Shape{1, 1}, Shape{1, 127}, Shape{3, 128}, Shape{2, 129},
                                                 Shape{700, 3}, Shape{90, 100}, Shape{41, 517}, Shape{2, 20001})
                                      : Shape{90, 100};
  CAPTURE(device, shape);
  const Index rows = shape[0];
  const Index columns = shape[1];
  const Values pixels = random_integers(rows * columns, 1, 0, 255);
  const Values wide = random_values(rows * (columns + 2), 2);
  const Values biases = random_values(columns, 3);
  const Values gains = random_values(rows, 4);
  const Tensor<float> memory = make_tensor<float>(wide, {rows, columns + 2}, device);
  const View<float> x = slice(memory, 1, 1, -1);

  Lazy<float> e = cast<float>(make_tensor<std::uint8_t>(pixels, shape, device));
  e = e * (1.F / 255);
  e = make_tensor<float>(biases, device) - e;
  e = e * make_tensor<float>(gains, {rows, 1}, device);
  e = e + x;
  e = where(e > 0, e, e * x);
  e = tanh(e);
  e = e + 2;
  const Values expected = each_of(rows * columns, [&](Index i) {
    const double given = wide[i + 2 * (i / columns) + 1];
    const double value = (biases[i % columns] - pixels[i] / 255) * gains[i / columns] + given;
    return std::tanh(value > 0 ? value : value * given) + 2;
  });
  CHECK(explain(e).kernel_count() == 1);
  CHECK(close(to_values(e), expected, {.relative = 1e-5}));

  x.assign(e);
  CHECK(close(to_values(x), expected, {.relative = 1e-5}));
  CHECK(close(to_values(select(memory, 1, -1)),
              each_of(rows, [&](Index row) { return wide[(row + 1) * (columns + 2) - 1]; })));
}

TEST_CASE("the parts of a Lazy may be read several times, reduced and stored", "[lazy]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index length = 300;
  const Values values = random_integers(3 * length, 1, -9, 9);
  const Tensor<float> x = make_tensor<float>(values, {3, length}, device);
  const Lazy<float> a = shifted(shifted(x, 1), 2);
  const Lazy<float> b = shifted(a * a, 3);
  const Lazy<float> c = shifted(shifted(flip(a, 1), 4) * b, 5);
  const auto b_at = [&](Index i) { return (values[i] + 3) * (values[i] + 3) + 3; };
  const auto c_at = [&](Index i) { return (values[i - i % length + length - 1 - i % length] + 7) * b_at(i) + 5; };

  const auto [first, second] = eval(b, c);
  CHECK(close(to_values(first), each_of(3 * length, b_at)));
  CHECK(close(to_values(second), each_of(3 * length, c_at)));

  Values sums(3);
  for (Index i = 0; i < 3 * length; ++i) sums[i / length] += c_at(i) + 1;
  CHECK(close(to_values(sum(c + 1, {1})), sums));
  CHECK(close(to_values(shifted(c - sum(c + 1, {1}, keep_dims), 6)),
              each_of(3 * length, [&](Index i) { return c_at(i) - sums[i / length] + 6; })));
}

TEMPLATE_TEST_CASE("a Lazy of any type chains, and ends in another", "[lazy]", std::uint8_t, std::int64_t, float16) {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index count = 333;
  const Values values = random_integers(count, 1, 0, 50);
  const Tensor<TestType> x = make_tensor<TestType>(values, device);
  Lazy<TestType> e = x;
  for (int step = 0; step < 4; ++step) e += x;
  CHECK(close(to_values(e + x), each_of(count, [&](Index i) {
                return 6 * values[i] - (sizeof(TestType) == 1 && values[i] > 42 ? 256 : 0);
              })));
  CHECK(close(to_values(cast<std::int16_t>(e)), each_of(count, [&](Index i) { return 5 * values[i]; })));
  Lazy<bool> large = e > 100;
  large = large && e < 200;
  CHECK(close(to_values(large), each_of(count, [&](Index i) { return values[i] > 20 && values[i] < 40; })));
}

TEST_CASE("every kind of operator takes a Lazy", "[lazy]") {
  const Tensor<float> x = from_host({1.F, 2.F, 3.F, 4.F}, {2, 2}, Device::cpu());
  const Lazy<float> e = x + 1;
  const Lazy<float> image = reshape(e, {1, 2, 2});
  const Lazy<Index> indices = from_host<Index>({1}, Device::cpu());
  CHECK(close(to_values(transpose(e)), {2, 4, 3, 5}));
  CHECK(close(to_values(concat(1, e, x)), {2, 3, 1, 2, 4, 5, 3, 4}));
  CHECK(close(to_values(take(e, indices, 0)), {4, 5}));
  CHECK(close(to_values(argmax(e, 0)), {1, 1}));
  CHECK(close(to_values(layer_norm(e, select(e, 0, 0), 0)), {-2, 3, -2, 3}, {.relative = 1e-4}));
  CHECK(close(to_values(resize(image, Layout::nchw, {.height = 1, .width = 1})), {3.5}));
  CHECK(close(to_values(max_pool(image, Layout::nchw, {.size = {2, 2}})), {5}));
  CHECK(close(to_values(View<const float>(e)), {2, 3, 4, 5}));
}

TEST_CASE("a sum of thousands of terms takes work in proportion", "[lazy][limits]") {
  const Tensor<float> x = ones<float>({130}, Device::cpu());
  const auto sum_of = [&](int terms) {
    Lazy<float> total = x;
    for (int term = 1; term < terms; ++term) total += x;
    return total;
  };
  CHECK(close(to_values(sum_of(3000)), Values(130, 3000)));
  CHECK(explain(sum_of(3000)).kernel_count() <= 11 * explain(sum_of(300)).kernel_count());

  Lazy<float> deepest = sum_of(max_lazy_depth + 1);
  CHECK(throws<ArgumentError>([&] { deepest += x; }, {"Lazy", "65536", "eval()"}));
  Lazy<float> nested = x;
  const auto nest = [&] {
    for (int step = 0; step <= max_expression_depth; ++step) nested += sum(nested);
  };
  CHECK(throws<ArgumentError>(nest, {"256 levels", "eval()"}));
}

}  // namespace sinter::test
