// Huge, tiny and lopsided values and sizes. Each case is named after the fault that it guards against.
#include <cmath>
#include <numeric>

#include "reference.hpp"

namespace sinter::test {
namespace {

constexpr double largest_float = std::numeric_limits<float>::max();

/// Rows of `length` that are hard for a mean. `huge` is near the largest number of their type.
std::vector<Values> lopsided_rows(Index length, double huge) {
  const auto row = [&](double bulk, std::initializer_list<std::pair<Index, double>> outliers) {
    Values values(length, bulk);
    for (const auto& [place, value] : outliers) values[place % length] = value;
    return values;
  };
  Values leading = row(1.1F, {{length - 1, 3e7}});
  std::fill_n(leading.begin(), std::min<Index>(16, length - 1), 1e6);
  Values opposed(length, huge);
  std::fill_n(opposed.begin(), length / 4, -huge);
  return {row(1, {{0, -huge}}),
          row(1, {{0, 1e17F}}),
          row(1.1F, {{5, 1e17F}}),
          row(1.1F, {{length - 1, huge}}),
          row(1.1F, {{0, 1e6}, {length / 2, 2e7}}),
          row(1e-30F, {{0, 1e-21F}}),
          row(huge, {}),
          row(huge, {{0, -huge}}),
          row(-1e-30F, {}),
          leading,
          opposed};
}

template <class T>
void check_lopsided_means(const Device& device, Index length) {
  const std::vector<Values> rows = lopsided_rows(length, std::numeric_limits<T>::max() * (1 - 0x1p-16));
  Array x{{std::ssize(rows), length}, {}};
  Array means{{std::ssize(rows)}, {}};
  for (const Values& row : rows) {
    x.values.insert(x.values.end(), row.begin(), row.end());
    // Kahan's sum of shares, since the plain sum would overflow.
    double total = 0;
    double lost = 0;
    for (const double value : row) {
      const double term = static_cast<T>(value) / static_cast<double>(length) - lost;
      const double next = total + term;
      lost = (next - total) - term;
      total = next;
    }
    means.values.push_back(total);
  }
  const Tolerance plain_sum{.relative = 32 * std::numeric_limits<T>::epsilon()};
  CHECK(matches(mean(upload<T>(x, device), 1), means, plain_sum));
  CHECK(matches(mean(upload<T>(permuted(x, {1, 0}), device), 0), means, plain_sum));
}

TEST_CASE("the shift of a mean overflows, or rounds the small values away", "[extreme]") {
  const Device device = each_device();
  const Index length = GENERATE(13, 128, 4096, 300'001);
  CAPTURE(device, length);
  check_lopsided_means<float>(device, length);
  if (length >= 4096 && has_double(device)) check_lopsided_means<double>(device, length);
}

TEST_CASE("one outlier among 4096 ones", "[extreme]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto moments_with = [&](double first) {
    Array x = repeated({1}, 4096);
    x.values[0] = first;
    const auto [centre, spread] = moments(upload(x, device), 0);
    return Values{centre.item(), spread.item()};
  };
  CHECK(close(moments_with(-largest_float), {-8.307674e34, infinity}, {.relative = 3e-7}));
  CHECK(close(moments_with(1e17), {2.44140625e13, 2.4408102e30}, {.relative = 1e-6}));
  CHECK(close(moments_with(-infinity), {-infinity, not_a_number}));
}

TEST_CASE("a constant row is not normalized to beta under a tiny epsilon, or at a tiny value", "[extreme]") {
  const Device device = each_device();
  const double epsilon = GENERATE(1e-5, 1e-40, 1e-46, 1e-300);
  const double value = GENERATE(3.3F, 1e-25F, 0.0F);
  CAPTURE(device, epsilon, value);
  const Tensor<float> x = full<float>({1, 3, 100}, value, device);
  const Array beta{{1, 3, 100}, Values(300, 0.5)};
  CHECK(matches(layer_norm(x, 1000, 0.5, {.epsilon = epsilon}), beta));
  CHECK(matches(layer_norm(x * 2, 1000, 0.5, {.epsilon = epsilon}), beta));
  CHECK(matches(group_norm(x, 1, 1000, 0.5, {.epsilon = epsilon}), beta));
  CHECK(matches(batch_norm(x, value, 0, 1000, 0.5, {.epsilon = epsilon}), beta));
  if (value != 0) return;
  CHECK(matches(rms_norm(x, {.epsilon = epsilon}) + 0.5, beta));
  CHECK(matches(l2_normalize(x, {.epsilon = epsilon}) + 0.5, beta));
}

TEST_CASE("a tiny epsilon is replaced by a larger one", "[extreme]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(layer_norm(upload(vector_of({-2e-19, 2e-19}), device), {.epsilon = 1e-46}), vector_of({-1, 1}),
                float_rounding));
  CHECK(matches(l2_normalize(upload(vector_of({1e-25, 0}), device), {.epsilon = 1e-46}), vector_of({0.01, 0}),
                float_rounding));
  CHECK(throws<ArgumentError>([&] { layer_norm(ones<float>({2}, device), {.epsilon = -1e-46}); }, {"-1e-46"}));
}

TEST_CASE("many taps drift", "[extreme]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{1, 4000, 1}, Extents{4000, 1, 1}, Extents{1, 300'000, 3},
                                 Extents{300'000, 2, 3}, Extents{2, 4000, 19}, Extents{700, 900, 1});
  const ResizeOptions options = GENERATE(ResizeOptions{.height = 1, .width = 1, .interpolation = Interpolation::area},
                                         ResizeOptions{.height = 2, .width = 3, .antialias = true});
  CAPTURE(device, shape, options.antialias);
  if (is_gles(device) && device.name().starts_with("llvmpipe") && count_of(shape) > 65535) {
    WARN("skipped: llvmpipe ends loops of so many taps early, which the tests of OpenGL ES show to be an error");
    return;
  }
  const Extents result{options.height, options.width, shape[2]};
  const auto everywhere = [](const Extents& extents, double value) {
    return Array{extents, Values(count_of(extents), value)};
  };
  CHECK(matches(resize(upload<std::uint16_t>(everywhere(shape, 65535), device), Layout::nhwc, options),
                everywhere(result, 65535)));
  CHECK(matches(resize(upload(everywhere(shape, 0.7F), device), Layout::nhwc, options), everywhere(result, 0.7F),
                {.relative = 1e-6}));
}

TEST_CASE("a compensated sum of taps loses its terms, or an infinity", "[extreme]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{2, 3, 900}, Extents{2, 900, 3});
  CAPTURE(device, shape);
  Array x = random_array(shape, 1, 0, 1);
  x.values[5] = infinity;
  const ResizeOptions whole{.height = 1, .width = 1, .interpolation = Interpolation::area};
  const Array expected{{2, 1, 1}, {infinity, std::accumulate(x.values.begin() + 2700, x.values.end(), 0.0) / 2700}};
  CHECK(matches(resize(upload(x, device), Layout::nchw, whole), expected, {.relative = 1e-6}));
}

TEST_CASE("wide codes round through float", "[extreme]") {
  const Device device = each_device();
  CAPTURE(device);
  using Words = std::vector<std::int32_t>;
  using Longs = std::vector<Index>;
  constexpr std::int32_t least = std::numeric_limits<std::int32_t>::min();
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  constexpr Index far = (Index{1} << 62) + 12345;

  const Tensor<std::int32_t> codes = from_host(Words{2000000001, 1999999997, least}, device);
  CHECK(matches(dequantize(codes, Quantization{0.5, 2000000000}), vector_of({0.5, -1.5, -2073741824})));
  CHECK(matches(dequantize(codes, 1, from_host(Words{2000000002, least, least + 1}, device), 0),
                vector_of({-1, 4147483648.0, -1})));
  CHECK(matches(dequantize(codes, 1, from_host(Longs{2000000002, 0, Index{least} - 3}, device), 0),
                vector_of({-1, 2e9, 3})));
  CHECK(matches(dequantize(from_host(Longs{far + 1, -far}, device), Quantization{1, far}), vector_of({1, -0x1p63})));

  const Tensor<float> x = upload(vector_of({1, -2.5, -4e9, 0x1p32, -infinity, infinity, not_a_number}), device);
  CHECK(quantize<std::int32_t>(x, Quantization{1, 2000000001}).to_vector() ==
        Words{2000000002, 1999999999, -1999999999, most, least, most, 0});
  CHECK(quantize<std::int32_t>(x, Quantization{1, least}).to_vector() ==
        Words{least + 1, least, least, most, least, most, 0});
  CHECK(quantize<Index>(slice(x, 0, 0, 3), Quantization{1, far}).to_vector() ==
        Longs{far + 1, far - 2, far - 4000000000});

  // Just past a tie, which a double cannot tell from the tie itself.
  constexpr Index past_tie = (Index{1} << 60) + (Index{1} << 52) + 1;
  CHECK(matches(cast<bfloat16>(from_host(Longs{past_tie, -past_tie}, device)), vector_of({0x1.02p60, -0x1.02p60})));
  CHECK(static_cast<float>(bfloat16(past_tie)) == 0x1.02p60F);
}

TEST_CASE("a letterbox is a row off the trained model's", "[extreme]") {
  const Device device = each_device();
  // Height, width, and the top, left, rows and columns that Ultralytics' formula gives for 640x640.
  const auto [height, width, top, left, rows, columns] = GENERATE(table<Index, Index, Index, Index, Index, Index>(
      {{853, 1280, 107, 0, 426, 640}, {855, 1280, 106, 0, 428, 640}, {1280, 853, 0, 107, 640, 426}}));
  CAPTURE(device, height, width);
  const LetterboxOptions box{.height = 640, .width = 640, .fill = 0};
  CHECK(letterbox_geometry(height, width, box).top == top);
  CHECK(letterbox_geometry(height, width, box).left == left);
  const Tensor<std::uint8_t> boxed = letterbox(ones<std::uint8_t>({1, height, width}, device), Layout::nchw, box);
  const View<std::uint8_t> picture = crop(boxed, Layout::nchw, {top, left, rows, columns});
  CHECK(sum_of(to_values(picture)) == static_cast<double>(rows * columns));
  CHECK(sum_of(to_values(boxed)) == static_cast<double>(rows * columns));
}

TEST_CASE("running out of host memory escapes as std::bad_alloc", "[extreme][error]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto vast = broadcast_to(ones<double>({1}, Device::cpu()), {max_elements});
  const auto on_device = broadcast_to(ones<float>({1}, device), {Index{1} << 38});
  CHECK(throws<DeviceError>([&] { static_cast<void>(vast.to_vector()); }, {"to_vector", "out of memory"}));
  CHECK(throws<DeviceError>([&] { static_cast<void>((on_device > 0).to_vector()); }, {"out of memory"}));
  CHECK(throws<DeviceError>([&] { eval(on_device + 1); }, {"out of memory"}));
  CHECK(throws<DeviceError>([&] { save_npy("/dev/null", on_device); }, {"save_npy", "out of memory"}));
}

}  // namespace
}  // namespace sinter::test
