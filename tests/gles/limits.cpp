// What OpenGL ES lacks: narrow and wide integers in memory, many buffers, many groups and long loops.
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <numeric>

#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

template <class T>
void check_neighbours_are_kept() {
  constexpr Index size = 4099;
  const Values before = random_integers(size, /*seed=*/1, 0, 100);
  for (const Index step : {1, 2, 3, -1}) {
    for (Index start = 0; start < 5; ++start) {
      CAPTURE(sizeof(T), step, start);
      const Tensor<T> x = make_tensor<T>(before, Device::gles());
      const Index end = size - 1 - start * 3;
      const View<T> part = slice(x, 0, start, end, std::abs(step));
      const View<T> written = step < 0 ? flip(part, 0) : part;
      written.assign(written + 20);
      Values after = before;
      for (Index i = start; i < end; i += std::abs(step)) after[i] += 20;
      CHECK(close(to_values(x), after));
    }
  }
}

}  // namespace

TEST_CASE("narrow elements are written at any offset and stride, and their neighbours in a word are kept", "[limits]") {
  check_neighbours_are_kept<std::uint8_t>();
  check_neighbours_are_kept<float16>();
}

TEST_CASE("64-bit integers carry, borrow, divide and convert across their two words", "[limits]") {
  constexpr Index most = std::numeric_limits<Index>::max();
  const std::vector<Index> edges = {0,
                                    1,
                                    -1,
                                    7,
                                    -7,
                                    31,
                                    32,
                                    63,
                                    0xFFFFFFFF,
                                    Index{1} << 32,
                                    -(Index{1} << 32) - 1,
                                    0x123456789ABCDEF,
                                    -0x7654321FEDCBA98,
                                    (Index{1} << 40) + (1 << 16) + 1,
                                    3037000500,
                                    most,
                                    -most - 1};
  const Tensor<Index> b = from_host(edges, Device::gles());
  const View<Index> a = unsqueeze(b, 1);
  const auto check = [&](const char* name, const Tensor<Index>& actual, __int128_t (*exact)(__int128_t, __int128_t)) {
    std::vector<Index> expected;
    for (const Index x : edges) {
      for (const Index y : edges) expected.push_back(static_cast<Index>(exact(x, y)));
    }
    CAPTURE(name);
    CHECK(actual.to_vector() == expected);
  };
  using Wide = __int128_t;
  static constexpr auto clamped = [](Wide x) { return std::clamp<Wide>(x, -most - 1, most); };
  check("a * b - a", a * b - a, [](Wide x, Wide y) { return x * y - x; });
  check("a / b", a / b, [](Wide x, Wide y) { return y == 0 ? 0 : x / y; });
  check("a % b", a % b, [](Wide x, Wide y) { return y == 0 ? 0 : x % y; });
  check("a << b", a << b, [](Wide x, Wide y) { return y < 0 || y > 63 ? 0 : x * (Wide{1} << y); });
  check("a >> b", a >> b, [](Wide x, Wide y) { return x >> (y < 0 || y > 63 ? 63 : y); });
  check("maximum", maximum(a, b), [](Wide x, Wide y) { return std::max(x, y); });
  check("add_sat", add_sat(a, b), [](Wide x, Wide y) { return clamped(x + y); });
  check("sub_sat", sub_sat(a, b), [](Wide x, Wide y) { return clamped(x - y); });
  check("mul_sat", mul_sat(a, b), [](Wide x, Wide y) { return clamped(x * y); });
  check("through float", cast<Index>(cast<float>(a + b)),
        [](Wide x, Wide y) { return clamped(static_cast<Wide>(static_cast<float>(static_cast<Index>(x + y)))); });
}

TEST_CASE("one operator may have more operands, and one statement more results, than a shader has buffers",
          "[limits]") {
  // Large enough that none is cheap to copy.
  constexpr Index size = 20001;
  const auto add_six = elementwise(
      [](auto a, auto b, auto c, auto d, auto e, auto f) { return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f; });
  std::vector<View<float>> views;
  Values expected(size);
  for (int k = 1; k <= 6; ++k) {
    const Values values = random_integers(size + k, k, -100, 100);
    const View<float> rest = slice(make_tensor<float>(values, Device::gles()), 0, k, to_end);
    views.push_back(k % 2 == 0 ? flip(rest, 0) : rest);
    for (Index i = 0; i < size; ++i) expected[i] += k * values[k + (k % 2 == 0 ? size - 1 - i : i)];
  }
  const auto total = add_six(views[0], views[1], views[2], views[3], views[4], views[5]);
  const auto [first, second, third, fourth, fifth] = eval(total, total, total, total, total);
  for (const Tensor<float>& result : {first, second, third, fourth, fifth}) CHECK(close(to_values(result), expected));
}

TEST_CASE("a launch may have more groups than one axis allows", "[limits]") {
  // Bytes in reverse are taken four to a work-item, and a group has at most 256 of those.
  const Device device = Device::gles();
  constexpr Index count = Index{65539} * 4 * 256;
  const Tensor<std::uint8_t> x = zeros<std::uint8_t>({count}, device);
  flip(x, 0) += 1;
  const std::vector<std::uint8_t> actual = x.to_vector();
  CHECK(std::ranges::count(actual, 1) == count);
}

TEST_CASE("a tensor that is too large for a buffer, or of doubles, is refused with the reason", "[limits]") {
  const Device device = Device::gles();
  CHECK(throws<DeviceError>([&] { uninitialized<float>({Index{1} << 30}, device); },
                            {"4294967296 bytes", "one buffer holds at most"}));
  CHECK_FALSE(device.supports<double>());
  const Tensor<float> x = from_host({1.f}, device);
  CHECK(throws<DeviceError>([&] { eval(cast<float>(cast<double>(x) / 3.0)); }, {"no double", "use float"}));
}

TEST_CASE("a row that is far longer than llvmpipe lets a loop be is still reduced whole", "[limits]") {
  const Device device = Device::gles();
  constexpr Index rows = 300'000;
  constexpr Index columns = 1024;
  const auto products = unsqueeze(ones<float>({rows}, device), 1) * ones<float>({columns}, device);
  CHECK(close(to_values(sum(products, {0})), Values(columns, rows)));
}

TEST_CASE("a loop that the driver cuts short is an error at the next wait, and never a wrong result", "[limits]") {
  const Device device = Device::gles();
  const Tensor<float> image = ones<float>({1, 1, 300, 300}, device);
  const Tensor<float> weights = ones<float>({300, 300}, device);
  const auto total = [&] {
    return to_values(crop(filter2d(image, Layout::nchw, weights, {}), Layout::nchw, {150, 150, 1, 1}));
  };
  // The llvmpipe of Mesa 22 cuts this loop, and that of Mesa 25 does not.
  try {
    const Values result = total();
    CHECK(close(result, {90000}));
  } catch (const DeviceError&) {
    CHECK(device.name().starts_with("llvmpipe"));
    CHECK(throws<DeviceError>([] { throw; }, {"65535 turns", "wrong"}));
  }
  CHECK(close(to_values(sum(weights)), {90000}));
}

TEST_CASE("a plan that runs in the child of a fork is an error, since no thread there would run it", "[fork]") {
  const Tensor<float> x = ones<float>({4}, Device::gles());
  const Plan plan = prepare(x, x + 1);
  x.device().synchronize();
  const pid_t child = fork();
  if (child == 0) _exit(throws<DeviceError>([&] { plan.run(); }, {"before a fork"}) ? 0 : 1);
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}
