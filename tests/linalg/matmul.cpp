#include <sinter/linalg.hpp>

#include "support/support.hpp"

#ifndef SINTER_NO_OPENCL
#include <sinter/interop/opencl.hpp>
#endif

using namespace sinter;
using namespace sinter::test;

namespace {

struct Product {
  Shape shape;
  Values values;
};

/// NumPy's matmul, in double.
Product reference(const Values& a, Shape a_shape, const Values& b, Shape b_shape) {
  const bool a_is_vector = a_shape.rank() == 1;
  const bool b_is_vector = b_shape.rank() == 1;
  if (a_is_vector) a_shape = {1, a_shape[0]};
  if (b_is_vector) b_shape = {b_shape[0], 1};
  const Index m = a_shape[-2];
  const Index k = a_shape[-1];
  const Index n = b_shape[-1];

  // The matrix of each operand that each matrix of the result comes from, built up axis by axis.
  Product product;
  std::vector<std::pair<Index, Index>> pairs = {{0, 0}};
  for (int back = -std::max(a_shape.rank(), b_shape.rank()); back < -2; ++back) {
    const Index a_extent = -back > a_shape.rank() ? 1 : a_shape[back];
    const Index b_extent = -back > b_shape.rank() ? 1 : b_shape[back];
    product.shape.push_back(a_extent == 1 ? b_extent : a_extent);
    for (const auto& [left, right] : std::exchange(pairs, {})) {
      for (Index i = 0; i < product.shape[-1]; ++i) {
        pairs.emplace_back(left * a_extent + i % a_extent, right * b_extent + i % b_extent);
      }
    }
  }
  if (!a_is_vector) product.shape.push_back(m);
  if (!b_is_vector) product.shape.push_back(n);

  for (const auto& [left, right] : pairs) {
    for (Index element = 0; element < m * n; ++element) {
      double total = 0;
      for (Index i = 0; i < k; ++i) total += a[(left * m + element / n) * k + i] * b[(right * k + i) * n + element % n];
      product.values.push_back(total);
    }
  }
  return product;
}

/// Small whole numbers, whose products and sums are exact in any order.
template <class T = float>
Tensor<T> whole_numbers(const Shape& shape, Device device, std::uint32_t seed) {
  Index count = 1;
  for (const Index extent : shape) count *= extent;
  return make_tensor<T>(random_integers(count, seed, -9, 9), shape, device);
}

/// Reads the elements through the strides, so that the expected values need no kernel.
template <class T>
Values elements_of(const View<const T>& x) {
  const auto mapped = x.map();
  Values values;
  for (Index element = 0; element < x.size(); ++element) {
    Index at = 0;
    Index rest = element;
    for (int axis = x.rank() - 1; axis >= 0; rest /= x.shape()[axis--])
      at += rest % x.shape()[axis] * x.strides()[axis];
    values.push_back(to_double(mapped.data()[at]));
  }
  return values;
}

template <class T = float>
void check_product(const std::type_identity_t<View<const T>>& a, const std::type_identity_t<View<const T>>& b) {
  CAPTURE(a.device(), a.shape(), a.strides(), b.shape(), b.strides());
  const Product expected = reference(elements_of(a), a.shape(), elements_of(b), b.shape());
  const Tensor<T> actual = matmul(a, b);
  CHECK(actual.shape() == expected.shape);
  CHECK(close(to_values(actual), expected.values));
}

/// Multiplies, and checks that nothing but the product itself ran.
void check_product_in_place(const View<const float>& a, const View<const float>& b) {
  check_product(a, b);
  CAPTURE(a.shape(), a.strides(), b.shape(), b.strides());
  const std::uint64_t before = a.device().stats().launches;
  const Tensor<float> product = matmul(a, b);
  CHECK(a.device().stats().launches == before + 1);
}

}  // namespace

TEST_CASE("matmul follows NumPy's rules for vectors, batches and broadcasting", "[matmul]") {
  const Device device = each_device();
  const std::vector<std::pair<Shape, Shape>> cases = {
      {{1, 1}, {1, 1}},
      {{3, 5}, {5, 7}},
      {{33, 65}, {65, 17}},
      {{4, 1}, {1, 6}},
      {{5}, {5}},
      {{5}, {5, 3}},
      {{3, 5}, {5}},
      {{5}, {2, 5, 3}},
      {{2, 3, 5}, {5}},
      {{2, 3, 5}, {5, 4}},
      {{6, 1, 5}, {5, 4}},
      {{3, 5}, {2, 5, 4}},
      {{2, 3, 4, 5}, {2, 3, 5, 6}},
      {{2, 1, 4, 5}, {3, 5, 6}},
      {{3, 1, 2, 4, 5}, {4, 1, 5, 3}},
      {{70000, 1, 2}, {70000, 2, 1}},
  };
  for (const auto& [a, b] : cases) check_product(whole_numbers(a, device, 1), whole_numbers(b, device, 2));
}

TEST_CASE("matmul over nothing is zero, and an empty batch is empty", "[matmul]") {
  const Device device = each_device();
  const std::vector<std::pair<Shape, Shape>> cases = {
      {{3, 0}, {0, 2}}, {{0}, {0}}, {{0, 4}, {4, 2}}, {{3, 4}, {4, 0}}, {{0, 3, 4}, {4, 2}},
  };
  for (const auto& [a, b] : cases) check_product(whole_numbers(a, device, 1), whole_numbers(b, device, 2));
}

TEST_CASE("matmul reads transposed, sliced and broadcast views without a copy", "[matmul]") {
  const Device device = each_device();
  const Tensor<float> a = whole_numbers({3, 4, 9, 9}, device, 1);
  const Tensor<float> b = whole_numbers({3, 4, 9, 9}, device, 2);
  const View<float> matrix = select(select(b, 0, 1), 0, 2);

  check_product_in_place(transpose(a), b);
  check_product_in_place(a, transpose(b));
  check_product_in_place(transpose(a), transpose(matrix));
  check_product_in_place(slice(slice(a, 2, 1, 8, 2), 3, 2, 7), slice(slice(b, 2, 3, 8), 3, 1, 4));
  check_product_in_place(permute(a, {0, 2, 1, 3}), permute(b, {0, 2, 3, 1}));
  check_product_in_place(flip(a, 1), flip(b, 0));
  check_product_in_place(broadcast_to(matrix, {2, 9, 9}), matrix);
  check_product_in_place(matrix, select(matrix, 1, 3));
  check_product_in_place(select(matrix, 1, 3), transpose(matrix));
  check_product_in_place(slice(a, 2, 4, 5), matrix);
}

TEST_CASE("matmul copies views whose strides no BLAS takes", "[matmul]") {
  const Device device = each_device();
  const Tensor<float> a = whole_numbers({6, 6}, device, 1);
  check_product(flip(a, 0), a);
  check_product(a, slice(a, 1, 0, 6, 2));
  check_product(broadcast_to(select(a, 0, 2), {4, 6}), a);
  check_product(a, flip(select(a, 0, 2), 0));
}

TEST_CASE("matmul takes and feeds expressions, and may write over its operand", "[matmul]") {
  const Device device = each_device();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f, 4.f}, {2, 2}, device);
  CHECK(close(to_values(matmul(x + 1.f, x) + 1.f), {12, 17, 20, 29}));
  CHECK(close(to_values(matmul(transpose(matmul(x, x)), x)), {52, 74, 76, 108}));
  x.assign(matmul(x, x));
  CHECK(close(to_values(x), {7, 10, 15, 22}));
}

TEST_CASE("matmul ignores what the destination held, and passes NaN on", "[matmul]") {
  const Device device = each_device();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f, 4.f}, {2, 2}, device);
  const Tensor<float> matrix = make_tensor<float>(Values(4, not_a_number), {2, 2}, device);
  const Tensor<float> vector = make_tensor<float>(Values(2, not_a_number), device);
  CHECK(close(to_values(matmul(x, vector)), {not_a_number, not_a_number}));
  matrix.assign(matmul(x, x));
  vector.assign(matmul(x, select(x, 0, 0)));
  CHECK(close(to_values(matrix), {7, 10, 15, 22}));
  CHECK(close(to_values(vector), {5, 11}));
}

TEST_CASE("matmul sums 16-bit floats in float", "[matmul]") {
  const Device device = each_device();
  // A float16 sum of ones stops at 2048, and a bfloat16 one at 256.
  const Tensor<float16> halves = make_tensor<float16>(Values(4096, 1), device);
  const Tensor<bfloat16> brains = make_tensor<bfloat16>(Values(4096, 1), device);
  STATIC_REQUIRE(std::same_as<decltype(matmul(halves, halves))::value_type, float16>);
  STATIC_REQUIRE(std::same_as<decltype(matmul(halves, Tensor<float>()))::value_type, float>);
  CHECK(close(to_values(matmul(halves, halves)), {4096}));
  CHECK(close(to_values(matmul(brains, brains)), {4096}));
}

TEST_CASE("matmul by a vector converts its matrix on the way, and stores none of it", "[matmul]") {
  const Device device = each_device();
  const std::vector<std::pair<Shape, Shape>> cases = {
      {{33, 70}, {70}}, {{70}, {70, 33}}, {{1, 70}, {70, 33}}, {{2, 33, 70}, {2, 70, 1}}, {{70}, {2, 70, 33}},
  };
  for (const auto& [left, right] : cases) {
    const Tensor<float16> a = whole_numbers<float16>(left, device, 1);
    const Tensor<float16> b = whole_numbers<float16>(right, device, 2);
    // Every sum is below 2048, so float16 holds it.
    check_product<float16>(a, b);
    CHECK(explain(matmul(a, b)).bytes_moved() < 3 * (a.size() + b.size()));
  }

  const Tensor<std::int8_t> codes = whole_numbers<std::int8_t>({33, 70}, device, 3);
  const Tensor<float> x = whole_numbers({70}, device, 4);
  const auto weights = cast<float>(codes) * 2;
  Values doubled = reference(to_values(codes), codes.shape(), to_values(x), x.shape()).values;
  for (double& sum : doubled) sum *= 2;
  CHECK(close(to_values(matmul(weights, x)), doubled));
  CHECK(close(to_values(matmul(x, transpose(weights))), doubled));
  const auto calls_library = [](const auto& product) {
    return explain(product).source().find("library call") != std::string::npos;
  };
  CHECK_FALSE(calls_library(matmul(weights, x)));
  CHECK_FALSE(calls_library(matmul(x, transpose(weights))));
  // With several vectors each weight is used again, which a library does better. OpenGL ES has none.
  CHECK(calls_library(matmul(broadcast_to(x, {5, 1, 70}), transpose(weights))) == !is_gles(device));
}

TEST_CASE("matmul keeps the precision of double", "[matmul]") {
  const Device device = each_device();
  if (!device.supports<double>()) {
    WARN("skipped: the device has no double");
    return;
  }
  const Tensor<double> x = make_tensor<double>({1 + 0x1p-40, 2, 3, 4}, {2, 2}, device);
  CHECK(close(to_values(matmul(x, x)), {7 + 0x1p-39, 10 + 0x1p-39, 15 + 0x3p-40, 22}, {.relative = 1e-15}));
  check_product<double>(whole_numbers<double>({2, 3, 5}, device, 1), whole_numbers<double>({5}, device, 2));
}

TEST_CASE("a plan with matmul sees new inputs, and neither compiles nor allocates", "[matmul]") {
  const Device device = each_device();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f, 4.f}, {2, 2}, device);
  const Tensor<float> other = from_host({0.f, 2.f, 2.f, 0.f}, {2, 2}, device);
  const Tensor<float> out = uninitialized<float>({2, 2}, device);
  Plan plan = prepare(out, matmul(x, x) + 1.f);

  const Stats before = device.stats();
  plan.run();
  CHECK(device.stats().compilations == before.compilations);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(close(to_values(out), {8, 11, 16, 23}));

  plan.replace(x, other);
  plan.run();
  CHECK(close(to_values(out), {5, 1, 1, 5}));
}

TEST_CASE("matmul names the shapes that it cannot multiply", "[matmul]") {
  const Device device = each_device();
  const auto refuses = [&](const Shape& a, const Shape& b, std::initializer_list<const char*> fragments) {
    const Tensor<float> one = from_host({1.f}, Shape{}, device);
    return throws<ShapeError>([&] { matmul(broadcast_to(one, a), broadcast_to(one, b)); }, fragments);
  };
  CHECK(refuses({2, 3}, {4, 5}, {"matmul", "[2, 3]", "[4, 5]", "3 columns", "4 rows"}));
  CHECK(refuses({3}, {4}, {"matmul", "[3]", "[4]"}));
  CHECK(refuses({}, {4}, {"matmul", "at least one axis"}));
  CHECK(refuses({2, 3, 4}, {5, 4, 3}, {"matmul", "[2, 3, 4]", "[5, 4, 3]", "broadcast"}));
  CHECK(refuses({Index{1} << 31, 2}, {2, 2}, {"matmul", "limit of 2147483647"}));

  const auto square = [](auto x) { return matmul(x, x); };
  CHECK(validate(square, Spec<float>{.shape = {5, 3, 3}}).shape() == Shape{5, 3, 3});
  CHECK_FALSE(validate(square, Spec<float>{.shape = {3, 4}}).ok());
}

TEST_CASE("a product that threads share is right, and has the same bits at any number of them", "[matmul]") {
  const auto [rows, depth, columns] =
      GENERATE(table<Index, Index, Index>({{1601, 40, 403}, {397, 33, 1555}, {3001, 200, 1}, {1, 200, 3001}}));
  const bool transposed = GENERATE(false, true);
  CAPTURE(rows, depth, columns, transposed);
  const Values left = random_values(rows * depth, 1);
  const Values right = random_values(depth * columns, 2);
  Values expected(rows * columns);
  for (Index i = 0; i < rows * columns; ++i) {
    for (Index k = 0; k < depth; ++k) expected[i] += left[i / columns * depth + k] * right[k * columns + i % columns];
  }
  const auto stored = [transposed](const Tensor<float>& x) -> View<float> {
    return transposed ? transpose(eval(transpose(x))) : View<float>(x);
  };
  const View<float> a = stored(make_tensor<float>(left, {rows, depth}, Device::cpu()));
  const View<float> b = stored(make_tensor<float>(right, {depth, columns}, Device::cpu()));

  const int usual = thread_count();
  set_thread_count(1);
  const Values alone = to_values(matmul(a, b));
  set_thread_count(5);
  CHECK(close(alone, expected, {.absolute = 1e-4}));
  CHECK(close(to_values(matmul(a, b)), alone));
  set_thread_count(usual);
}

#ifdef OPENBLAS_VERSION
TEST_CASE("a product leaves OpenBLAS's number of threads as it was", "[matmul]") {
  const int usual = openblas_get_num_threads();
  const Tensor<float> x = ones<float>({400, 400}, Device::cpu());
  CHECK(close(to_values(matmul(x, x)), Values(160000, 400)));
  CHECK(openblas_get_num_threads() == usual);
}
#endif

#ifndef SINTER_NO_OPENCL

TEST_CASE("matmul refuses operands on two devices", "[matmul]") {
  const Index extent = GENERATE(0, 2);
  const Tensor<float> here = uninitialized<float>({extent}, Device::cpu());
  const Tensor<float> there = uninitialized<float>({extent}, Device::opencl());
  CHECK(throws<DeviceError>([&] { matmul(here, there); }, {"matmul", "two devices"}));
}

TEST_CASE("matmul is right where CLBlast works through padded copies", "[matmul]") {
  const Device device = Device::opencl();
  cl_device_id id = nullptr;
  REQUIRE(clGetCommandQueueInfo(opencl::queue(device), CL_QUEUE_DEVICE, sizeof id, &id, nullptr) == CL_SUCCESS);
  // That starts at about 600 x 600 x 600, which the reference would be slow to check.
  std::unordered_map<std::string, std::size_t> tuned;
  const auto tune = [&](const auto& parameters) {
    return clblast::OverrideParameters(id, "GemmRoutine", clblast::Precision::kSingle, parameters);
  };
  REQUIRE(clblast::RetrieveParameters(id, "GemmRoutine", clblast::Precision::kSingle, tuned) ==
          clblast::StatusCode::kSuccess);
  REQUIRE(tune(decltype(tuned){{"XGEMM_MIN_INDIRECT_SIZE", 16}}) == clblast::StatusCode::kSuccess);

  // Whole tiles need no padding, and then only an offset calls for a copy.
  const Tensor<float> a = whole_numbers({3, 128, 128}, device, 1);
  check_product_in_place(transpose(a), flip(a, 0));
  check_product_in_place(slice(a, 1, 3, 70), slice(a, 2, 1, 40));

  CHECK(tune(tuned) == clblast::StatusCode::kSuccess);
}

#endif
