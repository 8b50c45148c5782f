// Small inputs on which other libraries have given wrong answers. Each case is named after the fault.
#include <algorithm>
#include <chrono>
#include <limits>
#include <locale>

#include "reference.hpp"

namespace sinter::test {
namespace {

/// Enough repeats to put each value in the vector body and in the tail.
constexpr Index repeats = 23;

template <class T = float>
Values resized_row(const Values& row, ResizeOptions options, const Device& device) {
  options.height = 1;
  return to_values(resize(make_tensor<T>(row, {1, 1, row.size()}, device), Layout::nchw, options));
}

TEST_CASE("variance lost under a large mean", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(layer_norm(upload(vector_of({40000, 40001, 40002, 40003}), device)),
                vector_of({-1.3416354, -0.4472118, 0.4472118, 1.3416354}), float_rounding));
  CHECK(matches(layer_norm(upload(repeated({1234}, 256), device)), repeated({0}, 256)));
}

TEST_CASE("statistics kept in half", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(mean(upload<float16>(repeated({32}, 4096), device)), {{}, {32}}));
  CHECK(matches(instance_norm(upload<float16>({{1, 1, 2, 2}, {512, -512, 512, -512}}, device)),
                {{1, 1, 2, 2}, {1, -1, 1, -1}}));
}

TEST_CASE("epsilon rounds to zero", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(l2_normalize(upload<float16>(repeated({0}, 4), device)), repeated({0}, 4)));
  CHECK(matches(l2_normalize(upload<float16>(repeated({10}, 768), device)), repeated({0.03608}, 768),
                {.absolute = 2e-5}));
}

TEST_CASE("a flat plane is amplified", "[hard]") {
  const Device device = each_device();
  const Extents shape = GENERATE(Extents{1, 1, 17, 17}, Extents{2, 3, 301, 299});
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  CAPTURE(device, shape, layout);
  const Tensor<float> x = upload({shape, Values(count_of(shape), 3.3)}, device);
  CHECK(matches(instance_norm(x, 1, 0.5, {.layout = layout, .epsilon = 1e-12}), {shape, Values(count_of(shape), 0.5)}));
}

TEST_CASE("an outlier spoils shifted sums", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  Array a = repeated({1, -1}, 500'000);
  a.values[0] = 10000;
  CHECK(matches(variance(upload(a, device)), {{}, {100.9999}}, {.relative = 1e-5}));
}

TEST_CASE("masked softmax", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(softmax(upload(vector_of({-infinity, 0, 0}), device)), vector_of({0, 0.5, 0.5}), {.relative = 1e-6}));
  CHECK(matches(softmax(upload(vector_of({-infinity, -infinity}), device)), repeated({not_a_number}, 2)));
  CHECK(matches(softmax(upload(vector_of({-infinity, not_a_number}), device)), repeated({not_a_number}, 2)));

  // Whole lanes and chunks see nothing but the mask.
  const auto last_only = [](double last, double others) {
    return tabulate({70001}, [=](const Position& p) { return p[0] == 70000 ? last : others; });
  };
  CHECK(matches(softmax(upload(last_only(5, -infinity), device)), last_only(1, 0), {.relative = 1e-6}));
}

TEST_CASE("NaN depends on device or lane", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(
      matches(relu(upload(repeated({not_a_number, -1, 2}, repeats), device)), repeated({not_a_number, 0, 2}, repeats)));
}

TEST_CASE("pow through a logarithm", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(pow(upload(repeated({-2, -2, -4, 0, 0}, repeats), device),
                    upload(repeated({2, 3, 1.5, 0, 0.01}, repeats), device)),
                repeated({4, -8, not_a_number, 1, 0}, repeats), {.relative = 2e-7}));
}

TEST_CASE("activations overflow", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto input = [&](double a, double b) { return upload(repeated({a, b}, repeats), device); };
  const auto results = eval(gelu_tanh(input(-14, 14)), sigmoid(input(-100, 100)), softplus(input(200, 200)));
  CHECK(matches(std::get<0>(results), repeated({0, 14}, repeats), {.relative = 2e-7, .absolute = 1e-37}));
  CHECK(matches(std::get<1>(results), repeated({0, 1}, repeats), {.relative = 2e-7, .absolute = 1e-37}));
  CHECK(matches(std::get<2>(results), repeated({200, 200}, repeats)));
}

TEST_CASE("a nearest tie falls the wrong way", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(close(resized_row(counting({20}).values, {.width = 6, .interpolation = Interpolation::nearest}, device),
              {1, 5, 8, 11, 15, 18}));
  const Values stretched = resized_row({0, 1}, {.width = 41, .interpolation = Interpolation::nearest}, device);
  CHECK(stretched.at(19) == 0);
  CHECK(stretched.at(20) == 1);
}

TEST_CASE("scale factor instead of size ratio", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Values row = resized_row(counting({55}).values, {.width = 28}, device);
  CHECK(close({row.at(0), row.at(27)}, {0.4821429, 53.5178571}, {.relative = 1e-6}));
}

TEST_CASE("integer bilinear truncates", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(close(resized_row<std::uint8_t>({0, 255}, {.width = 4}, device), {0, 64, 191, 255}));
  const Tensor<std::uint8_t> white = upload<std::uint8_t>({{1, 7, 9}, Values(63, 255)}, device);
  for (const Index size : {3, 17, 33, 101}) {
    CHECK(close(to_values(resize(white, Layout::nchw, {.height = size, .width = size + 2})),
                Values(size * (size + 2), 255)));
  }
}

TEST_CASE("no antialiasing", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Values row{255, 0, 0, 0, 255, 0, 0, 0};
  CHECK(close(resized_row(row, {.width = 2, .antialias = true}, device), {72.857143, 45.535714}, {.relative = 1e-6}));
  CHECK(close(resized_row(row, {.width = 2}, device), {0, 0}));
}

TEST_CASE("area is not a box mean", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(close(resized_row<std::uint8_t>({0, 0, 100, 100, 200, 200, 40, 40},
                                        {.width = 4, .interpolation = Interpolation::area}, device),
              {0, 100, 200, 40}));
}

TEST_CASE("saturating cast", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  // A ninth value moves the eight to other lanes with each repeat.
  CHECK(matches(saturate_cast<std::uint8_t>(
                    upload(repeated({infinity, -infinity, not_a_number, 3e9, 0.5, 1.5, 2.5, 255.5, 7}, 67), device)),
                repeated({255, 0, 0, 255, 0, 2, 2, 255, 7}, 67)));
}

TEST_CASE("integer division traps or floors", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const double lowest = std::numeric_limits<std::int32_t>::min();
  CHECK(matches(upload<std::int32_t>(repeated({8, -8, 7, 7, lowest}, repeats), device) /
                    upload<std::int32_t>(repeated({-3, 3, -2, 0, -1}, repeats), device),
                repeated({-2, -2, -3, 0, lowest}, repeats)));
}

TEST_CASE("quantized broadcast swaps scales", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto a = dequantize(upload<std::uint8_t>(vector_of({100}), device), Quantization{1, 0});
  const auto b = dequantize(upload<std::uint8_t>(repeated({1}, 67), device), Quantization{17, 0});
  CHECK(matches(quantize<std::uint8_t>(a + b, Quantization{1, 0}), repeated({117}, 67)));
}

TEST_CASE("in-place update races", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  Tensor<float> a = upload(counting({3, 3}), device);
  a.assign(transpose(a));
  CHECK(matches(a, {{3, 3}, {0, 3, 6, 1, 4, 7, 2, 5, 8}}));
}

auto product_of_locals(const Device& device) {
  const Tensor<float> t = from_host({1.f, 2.f}, device);
  const float c = 3;
  return t * c;
}

TEST_CASE("a returned expression dangles", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const auto product = product_of_locals(device);
  const Tensor<float> would_reuse_the_storage = from_host({7.f, 7.f}, device);
  CHECK(matches(product, vector_of({3, 6})));
}

/// The shortest of several evaluations, in seconds.
double time_to_scale_rows(Index length, const Device& device) {
  const Tensor<float> x = upload({{8, length}, Values(8 * length, 4)}, device);
  Tensor<float> y = x / max(x, {1}, keep_dims);
  CHECK(close(to_values(y), Values(8 * length, 1)));
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int attempt = 0; attempt < 7; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    y.assign(x / max(x, {1}, keep_dims));
    device.synchronize();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

TEST_CASE("a reduction redone per element", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  // A hundred times the length is 100 times the work if all is well and 10,000 times if not, which leaves room on
  // both sides for a busy machine. Both sizes stay on one CPU thread, since waiting for a second can take milliseconds.
  CHECK(time_to_scale_rows(16'000, device) < 2000 * time_to_scale_rows(160, device));
}

template <std::size_t... k>
auto sum_of_all(const std::vector<Tensor<float>>& terms, std::index_sequence<k...>) {
  return (... + terms[k]);
}

TEST_CASE("too many kernel arguments", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  std::vector<Tensor<float>> terms;
  for (int k = 1; k <= 100; ++k) terms.push_back(upload(repeated({static_cast<double>(k)}, 67), device));
  CHECK(matches(sum_of_all(terms, std::make_index_sequence<100>()), repeated({5050}, 67)));
}

/// Makes the global locale print 1234.5 as 1.234,5 while it lives.
class CommaLocale {
 public:
  CommaLocale() : previous_(std::locale::global(std::locale(std::locale::classic(), new Punctuation))) {}
  ~CommaLocale() { std::locale::global(previous_); }

 private:
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::locale previous_;
};

TEST_CASE("locale leaks into kernel text", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = counting({1000});
  const Tensor<float> x = upload(a, device);
  // A scalar is a kernel argument, but a constant in a lambda is written into the source.
  const auto with_constant = elementwise([](auto v) { return v + 1234.5f; });
  const auto source = [&] {
    return std::string(explain(x * 0.5f).source()) + std::string(explain(with_constant(x * 0.5f)).source());
  };
  std::string comma_source;
  Values halves;
  Values shifted;
  {
    const CommaLocale locale;
    comma_source = source();
    halves = to_values(x * 0.5f);
    shifted = to_values(with_constant(x * 0.5f));
  }
  CHECK(comma_source == source());
  CHECK(close(halves, each(a, [](double v) { return v / 2; }).values));
  CHECK(close(shifted, each(a, [](double v) { return v / 2 + 1234.5; }).values));
}

TEST_CASE("one fixed colour matrix", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<std::uint8_t> y = upload<std::uint8_t>({{2, 2}, Values(4, 120)}, device);
  const Tensor<std::uint8_t> uv = upload<std::uint8_t>({{1, 1, 2}, {100, 170}}, device);
  const auto pixels = [](const Values& rgb) { return Array{{2, 2, 3}, repeated(rgb, 4).values}; };
  constexpr Tolerance two_decimals{.absolute = 0.006};
  CHECK(matches(nv12_to_rgb(y, uv), pixels({188.13, 97.92, 64.61}), two_decimals));
  CHECK(matches(nv12_to_rgb(y, uv, {.matrix = ColorMatrix::bt709}), pixels({196.39, 104.68, 61.95}), two_decimals));
  CHECK(matches(nv12_to_rgb(y, uv, {.range = ColorRange::full}), pixels({178.88, 99.64, 70.38}), two_decimals));
}

TEST_CASE("half a pixel off", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(
      warp_affine(upload({{1, 1, 2}, {0, 100}}, device), Layout::nchw, upload({{2, 3}, {2, 0, 0.5, 0, 1, 0}}, device),
                  {.height = 1, .width = 4, .border = Border::replicate}),
      {{1, 1, 4}, {0, 25, 75, 100}}));
  CHECK(matches(crop_and_resize(upload(counting({1, 4, 10}), device), Layout::nchw,
                                upload(vector_of({1, 1, 3, 3}), device), {.height = 2, .width = 2}),
                {{1, 2, 2}, {11, 12, 21, 22}}));
}

TEST_CASE("a blur darkens bytes", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array white{{1, 9, 9}, Values(81, 255)};
  CHECK(matches(gaussian_blur(upload<std::uint8_t>(white, device), Layout::nchw, {.size = 5, .sigma = 2}), white));
}

TEST_CASE("pooling counts the overhang", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  CHECK(matches(
      avg_pool(upload({{1, 1, 5}, {2, 4, 6, 8, 10}}, device), Layout::nchw, {.size = {1, 2}, .ceil_mode = true}),
      {{1, 1, 3}, {3, 7, 10}}));
}

TEST_CASE("red and blue swap", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array raw = tabulate({6, 8}, [](const Position& p) { return p[0] % 2 == 0 && p[1] % 2 == 0 ? 200 : 0; });
  CHECK(
      matches(demosaic(upload<std::uint8_t>(raw, device), Bayer::rggb), {{6, 8, 3}, repeated({200, 0, 0}, 48).values}));
}

TEST_CASE("packed components swap", "[hard]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<std::uint8_t> yuyv = upload<std::uint8_t>({{1, 4}, {120, 100, 200, 170}}, device);
  CHECK(matches(yuv_to_rgb(slice(yuyv, 1, 0, 4, 2), slice(yuyv, 1, 1, 4, 4), slice(yuyv, 1, 3, 4, 4)),
                {{1, 2, 3}, {188, 98, 65, 255, 191, 158}}, {.absolute = 0.5}));
}

}  // namespace
}  // namespace sinter::test
