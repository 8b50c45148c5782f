// Devices, shapes, tensors and the ways to make and read them.
#include <array>
#include <cctype>
#include <cmath>
#include <iomanip>
#include <list>
#include <sstream>

#include "reference.hpp"

namespace sinter::test {
namespace {

template <class Printable>
std::string printed(const Printable& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

int chosen_overload(View<const float>) { return 1; }
int chosen_overload(View<const std::int32_t>) { return 2; }
int chosen_overload(View<const float16>) { return 3; }

static_assert(std::is_same_v<Index, std::int64_t>);
static_assert(!std::is_default_constructible_v<Device>);
static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(std::is_base_of_v<Error, ShapeError> && std::is_base_of_v<Error, ArgumentError> &&
              std::is_base_of_v<Error, DeviceError> && std::is_base_of_v<Error, IoError>);
static_assert(!std::is_convertible_v<View<const float>, View<float>>);
static_assert(sizeof(float16) == 2 && sizeof(bfloat16) == 2);

TEST_CASE("devices are listed, named and compared", "[device]") {
  const Device device = each_device();
  const std::vector<Device> all = devices();
  CHECK(std::count(all.begin(), all.end(), device) == 1);
  CHECK(std::count(all.begin(), all.end(), default_device()) == 1);
  CHECK(Device::cpu() == Device::cpu());
  CHECK(!device.name().empty());
  CHECK(zeros<float>({1}).device() == default_device());
  device.synchronize();
}

TEST_CASE("a device is found by name, ignoring case, and never by fallback", "[device]") {
  const Device device = each_device();
  if (device == Device::cpu()) {
    CHECK(throws<DeviceError>([] { Device::opencl("no such device"); }));
    return;
  }
  std::string shouted(device.name());
  for (char& letter : shouted) letter = static_cast<char>(std::toupper(letter));
  const auto find = is_gles(device) ? Device::gles : Device::opencl;
  CHECK(find(shouted) == device);
  const std::string name(device.name());
  CHECK(throws<DeviceError>([&] { find("no such device"); }, {"no such device", name.c_str()}));
}

TEST_CASE("nothing moves between devices unless asked to", "[device]") {
  const Device device = each_device();
  const Array x = counting({3, 4});
  const Tensor<float> there = upload(x, device);
  Tensor<float> here = there.to(Device::cpu());
  CHECK(here.device() == Device::cpu());
  CHECK(matches(here, x));
  CHECK(matches(transpose(there).to(Device::cpu()), permuted(x, {1, 0})));
  CHECK(matches(transpose(here).to(device), permuted(x, {1, 0})));
  CHECK(transpose(here).to(device).device() == device);
  if (device == Device::cpu()) return;

  const std::string name(device.name());
  CHECK(throws<DeviceError>([&] { here = here + there; }, {name.c_str()}));
  CHECK(throws<DeviceError>([&] { here.assign(there + there); }, {name.c_str()}));
  CHECK(throws<DeviceError>([&] { here.assign(there); }, {name.c_str()}));
  CHECK(throws<DeviceError>([&] { here = concat(0, here, there); }, {"concat"}));
  CHECK(matches(here, x));
}

TEST_CASE("shapes, strides and axes build from any integers, index, compare and print", "[shape]") {
  const Shape shape{std::size_t{2}, 3, std::uint8_t{4}, Index{5}};
  CHECK(shape == Shape{2, 3, 4, 5});
  CHECK(shape != Shape{2, 3, 4});
  CHECK(shape[1] == 3);
  CHECK(printed(shape) == "[2, 3, 4, 5]");
  CHECK(printed(Shape{}) == "[]");
  CHECK(printed(Strides{4U, -1}) == "[4, -1]");
  CHECK(printed(Axes{0L, -1}) == "[0, -1]");
}

TEST_CASE("impossible shapes are refused", "[shape]") {
  const Device device = each_device();
  const Index huge = Index{1} << 40;
  CHECK(throws<ShapeError>([&] { zeros<float>({2, -3}, device); }, {"[2, -3]"}));
  CHECK(throws<ShapeError>([&] { uninitialized<float>({huge, huge}, device); }, {"1099511627776"}));
  CHECK(throws<ShapeError>([&] { zeros<float>(to_shape(Extents(13, 1)), device); }, {"12"}));
  CHECK(throws<ShapeError>([&] { from_host(std::vector<float>(5), {2, 3}, device); }, {"from_host", "5", "[2, 3]"}));
  CHECK(throws<Error>([&] { arange<float>(-1, device); }, {"-1"}));
  float memory = 0;
  CHECK(throws<ShapeError>([&] { wrap(&memory, {1, 1}, {1}); }, {"wrap", "[1, 1]"}));
  CHECK(throws<ArgumentError>([&] { wrap(static_cast<float*>(nullptr), {2}); }, {"wrap"}));
}

TEST_CASE("from_host copies any range", "[tensor]") {
  const Device device = each_device();
  std::vector<float> source{1, 2, 3, 4, 5, 6};
  const Tensor<float> matrix = from_host(source, {2, 3}, device);
  source.assign(6, 0);
  CHECK(matches(matrix, {{2, 3}, {1, 2, 3, 4, 5, 6}}));
  CHECK(matrix.rank() == 2);
  CHECK(matrix.size() == 6);
  CHECK(matrix.device() == device);
  CHECK(matches(from_host({1.f, 2.f}, device), vector_of({1, 2})));
  CHECK(matches(from_host({1.f, 2.f}, {2, 1}, device), {{2, 1}, {1, 2}}));
  CHECK(matches(from_host(std::array<std::int16_t, 2>{-1, 7}, device), vector_of({-1, 7})));
  CHECK(matches(from_host(std::list<std::uint8_t>{3, 255}, device), vector_of({3, 255})));
  CHECK(matches(from_host(std::vector<bool>{true, false, true}, device), vector_of({1, 0, 1})));
  CHECK(matches(from_host(std::vector<float>{}, device), vector_of({})));
}

TEST_CASE("factories fill every element", "[tensor]") {
  const Device device = each_device();
  const Extents shape =
      GENERATE(Extents{}, Extents{0}, Extents{3, 0, 2}, Extents{5, 53}, Extents{2, 1, 2, 1, 2, 1, 2, 3});
  CAPTURE(device, shape);
  const auto constant = [&](double value) { return Array{shape, Values(count_of(shape), value)}; };
  CHECK(uninitialized<float>(to_shape(shape), device).shape() == to_shape(shape));
  CHECK(matches(full<float>(to_shape(shape), 2.5f, device), constant(2.5)));
  CHECK(matches(zeros<float>(to_shape(shape), device), constant(0)));
  CHECK(matches(ones<float>(to_shape(shape), device), constant(1)));
  CHECK(matches(ones<float16>(to_shape(shape), device), constant(1)));
  CHECK(matches(full<std::int8_t>(to_shape(shape), -7, device), constant(-7)));
  CHECK(matches(arange<float>(count_of(shape), device), counting({count_of(shape)})));
  CHECK(matches(arange<Index>(count_of(shape), device), counting({count_of(shape)})));
}

TEST_CASE("random tensors follow their distribution and their seed", "[tensor]") {
  const Device device = each_device();
  const Values uniform = to_values(random_uniform<float>({100, 500}, 1, device));
  CHECK(min_of(uniform) >= 0);
  CHECK(max_of(uniform) < 1);
  CHECK_THAT(mean_of(uniform), WithinAbs(0.5, 0.01));
  CHECK_THAT(variance_of(uniform), WithinAbs(1.0 / 12, 0.003));
  CHECK(close(to_values(random_uniform<float>({100, 500}, 1, device)), uniform));
  CHECK(!close(to_values(random_uniform<float>({100, 500}, 2, device)), uniform));
  CHECK(max_of(to_values(random_uniform<float16>({100, 500}, 1, device))) < 1);

  const Array normal = vector_of(to_values(random_normal<float>({50001}, 1, device)));
  CHECK_THAT(mean_of(normal.values), WithinAbs(0, 0.02));
  CHECK_THAT(variance_of(normal.values), WithinAbs(1, 0.03));
  CHECK_THAT(mean_of(each(normal, [](double x) { return std::abs(x) < 1; }).values), WithinAbs(0.6827, 0.01));
}

TEST_CASE("item reads the only element", "[tensor]") {
  const Device device = each_device();
  const Tensor<float> x = upload(counting({2, 3}), device);
  CHECK(upload({{}, {4}}, device).item() == 4);
  CHECK(select(select(x, 0, 1), 0, 2).item() == 5);
  CHECK((upload({{1, 1}, {4}}, device) + 1).item() == 5);
  CHECK(throws<ShapeError>([&] { static_cast<void>(x.item()); }, {"item", "[2, 3]"}));
  CHECK(throws<ShapeError>([&] { static_cast<void>(slice(x, 0, 0, 0).item()); }, {"item", "[0, 3]"}));
}

TEST_CASE("tensors, views and expressions print as in NumPy", "[tensor]") {
  const Device device = each_device();
  const Tensor<std::uint8_t> bytes = upload<std::uint8_t>({{2, 2}, {1, 65, 3, 200}}, device);
  CHECK(printed(bytes) == "[[  1  65]\n [  3 200]]");
  CHECK(printed(select(bytes, 0, 0)) == "[ 1 65]");
  CHECK(printed(upload<std::int32_t>(counting({2, 1, 2}), device)) == "[[[0 1]]\n\n [[2 3]]]");
  CHECK(printed(upload(vector_of({0.5, 1.5}), device) + 1) == "[1.5 2.5]");
  CHECK(printed(upload<std::int32_t>({{}, {7}}, device)) == "7");
  CHECK(printed(upload(vector_of({}), device)) == "[]");
  CHECK(printed(upload<std::int32_t>(counting({2000}), device)) == "[   0    1    2 ... 1997 1998 1999]");
}

TEST_CASE("printing takes the digits after the point from the stream's precision", "[tensor]") {
  const Device device = each_device();
  const auto with_precision = [](const auto& x, int precision) {
    std::ostringstream out;
    out << std::setprecision(precision) << x;
    return out.str();
  };
  // The expected texts are NumPy's, under set_printoptions(precision).
  const Tensor<float> x = from_host({3.14159274f, -0.5f, 9.9999f}, device);
  CHECK(printed(x) == "[ 3.1415927 -0.5        9.9999   ]");
  CHECK(with_precision(x, 2) == "[ 3.14 -0.5  10.  ]");
  CHECK(with_precision(x, 0) == "[ 3. -0. 10.]");
  CHECK(with_precision(x, 1000) == printed(x));
  CHECK(with_precision(from_host({1.23456e-7f, 5.f}, device), 3) == "[1.235e-07 5.000e+00]");
  CHECK(with_precision(from_host({123456}, device), 2) == "[123456]");
  CHECK(with_precision(from_host({1. / 3}, Device::cpu()), 17) == "[0.3333333333333333]");
  CHECK(with_precision(select(x, 0, 0), 3) == "3.142");
}

TEST_CASE("handles share storage, and clones do not", "[tensor]") {
  const Device device = each_device();
  Tensor<float> a = from_host({1.f, 2.f}, device);
  const Tensor<float> shared = a;
  const Tensor<float> cloned = a.clone();
  const Tensor<float> from_view = slice(a, 0, 0, to_end);
  a += 1;
  CHECK(matches(shared, vector_of({2, 3})));
  CHECK(matches(cloned, vector_of({1, 2})));
  CHECK(matches(from_view, vector_of({1, 2})));
}

TEST_CASE("assigning to a tensor rebinds it, and whatever held the old values keeps them", "[tensor]") {
  const Device device = each_device();
  Tensor<float> x = from_host({1.f, 2.f}, device);
  const Tensor<float> handle = x;
  x = x + 1;
  const View<const float> view = x;
  x = x + 1;
  const auto expression = x + 1;
  x = x + 1;
  CHECK(matches(handle, vector_of({1, 2})));
  CHECK(matches(view, vector_of({2, 3})));
  CHECK(matches(expression, vector_of({4, 5})));
  CHECK(matches(x, vector_of({4, 5})));

  x = upload(counting({3, 1}), device) + 1;
  CHECK(matches(x, {{3, 1}, {1, 2, 3}}));
  CHECK(throws<ShapeError>([&] { x = x + upload(counting({2, 2}), device); }));
  CHECK(matches(x, {{3, 1}, {1, 2, 3}}));
}

TEST_CASE("a warm x = f(x) loop allocates and compiles nothing", "[tensor]") {
  const Device device = each_device();
  Tensor<float> x = upload(counting({1000}), device);
  const auto step = [&](int times) {
    for (int i = 0; i < times; ++i) x = x + 1;
    return device.stats();
  };
  const auto warm = step(3);
  const auto after = step(20);
  CHECK(after.allocations == warm.allocations);
  CHECK(after.compilations == warm.compilations);
  CHECK(after.launches == warm.launches + 20);
  CHECK(matches(x, each(counting({1000}), [](double v) { return v + 23; })));
}

TEST_CASE("an expression is lazy, and reads its operands anew each time", "[expression]") {
  const Device device = each_device();
  Tensor<float> x = upload(counting({2, 3}), device);
  const auto before = device.stats();
  const auto next = x + 1;
  CHECK(next.shape() == Shape{2, 3});
  CHECK(next.rank() == 2);
  CHECK(next.size() == 6);
  CHECK(next.device() == device);
  CHECK(device.stats().launches == before.launches);
  x.assign(next);
  x.assign(next);
  CHECK(matches(x, {{2, 3}, {2, 3, 4, 5, 6, 7}}));
}

TEST_CASE("views serve as parameters and keep their storage alive", "[view]") {
  const Device device = each_device();
  const auto increment = [](View<const float> in, View<float> out) { out.assign(in + 1); };
  Tensor<float> x = from_host({1.f, 2.f}, device);
  increment(x + 1, x);
  CHECK(matches(x, vector_of({3, 4})));

  View<const float> input = x;
  input = x + 1;
  CHECK(matches(input, vector_of({4, 5})));
  CHECK(matches(x, vector_of({3, 4})));

  const View<float> survivor = slice(upload(counting({4}), device), 0, 2, to_end);
  const Tensor<float> would_reuse_the_storage = upload(random_array({4}, 1), device);
  CHECK(matches(survivor, vector_of({2, 3})));

  CHECK(chosen_overload(x) == 1);
  CHECK(chosen_overload(x + 1) == 1);
  CHECK(chosen_overload(upload<std::int32_t>(counting({1}), device)) == 2);
  CHECK(chosen_overload(upload<float16>(counting({1}), device)) == 3);
}

TEST_CASE("wrap reads and writes the caller's memory in place", "[view]") {
  std::vector<float> memory{0, 1, 2, 3, 4, 5};
  const View<const float> columns = wrap(std::as_const(memory).data(), {3, 2}, {1, 3});
  CHECK(columns.device() == Device::cpu());
  memory[0] = 9;
  CHECK(matches(columns, {{3, 2}, {9, 3, 1, 4, 2, 5}}));

  // Two wraps know nothing of each other, so their overlap shows only in the addresses.
  wrap(memory.data() + 1, {5}) = wrap(memory.data(), {5}) + 1;
  CHECK(memory == std::vector<float>{9, 10, 2, 3, 4, 5});
  wrap(memory.data() + 5, {6}, {-1}) = wrap(memory.data(), {6}) + 1;
  CHECK(memory == std::vector<float>{6, 5, 4, 3, 11, 10});
}

TEST_CASE("map is a scoped window, and mapped storage cannot be evaluated", "[view]") {
  const Device device = each_device();
  Tensor<float> x = upload(counting({2, 3}), device);
  Tensor<float> other = upload(counting({2, 3}), device);
  x += 1;
  {
    const auto window = x.map();
    CHECK(window.data()[5] == 6);
    window.data()[0] = 10;
    CHECK(throws<ArgumentError>([&] { other.assign(x + 1); }, {"map"}));
    CHECK(throws<ArgumentError>([&] { x.assign(other + 1); }, {"map"}));
  }
  CHECK(matches(other, counting({2, 3})));
  select(x, 0, 1).map().data()[1] = 20;
  CHECK(matches(x + 1, {{2, 3}, {11, 3, 4, 5, 21, 7}}));
}

}  // namespace
}  // namespace sinter::test
