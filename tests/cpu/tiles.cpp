// Shapes that span several tiles, with every kind of edge, layout and division between threads.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/support.hpp"

namespace sinter::test {
namespace {

const Device& host() {
  static const Device device = Device::cpu();
  return device;
}

Index size_of_shape(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

/// `strides` applied to the coordinates of element `index` of `shape`.
Index offset_at(Index index, const Shape& shape, const Strides& strides) {
  Index offset = 0;
  for (int axis = shape.rank() - 1; axis >= 0; index /= shape[axis--]) offset += index % shape[axis] * strides[axis];
  return offset;
}

struct Layouts {
  Shape shape;
  Strides strides;
};

const std::vector<Layouts> layouts = {
    {{131, 203}, {1, 131}},  {{3, 5001}, {1, 3}},        {{2, 999}, {1, 2}},
    {{4, 999}, {1, 4}},      {{5001, 3}, {1, 5001}},     {{999, 2}, {1, 999}},
    {{999, 4}, {1, 999}},    {{2, 999}, {1, 3}},         {{5001, 3}, {1, 0}},
    {{5001, 3}, {0, 1}},     {{999, 10}, {1, 0}},        {{300, 49}, {1, 0}},
    {{999, 3}, {4, 1}},      {{70, 301}, {310, 1}},      {{9001}, {-1}},
    {{7, 333}, {700, 2}},    {{9, 50, 70}, {1, 9, 450}}, {{5, 4, 3, 2, 9}, {1, 5, 20, 60, 120}},
    {{99, 7, 5}, {5, 0, 1}},
};

template <class T>
void check_layouts() {
  for (const auto& [shape, strides] : layouts) {
    const Index count = size_of_shape(shape);
    const Index last = offset_at(count - 1, shape, strides);
    const Values values = random_integers(std::abs(last) + 1, 1, 0, 100);
    std::vector<T> memory(values.begin(), values.end());
    const Index first = std::max<Index>(-last, 0);
    Values expected(count);
    for (Index i = 0; i < count; ++i) expected[i] = values[first + offset_at(i, shape, strides)];
    INFO(to_string(shape) << " with strides " << to_string(strides) << " and elements of " << sizeof(T));

    const View<T> view = wrap(memory.data() + first, shape, strides);
    CHECK(close(to_values(view), expected));
    const Tensor<T> dense = make_tensor<T>(expected, shape, host());
    for (double& value : expected) value *= 2;
    CHECK(close(to_values(view + dense), expected));
    if (std::find(strides.begin(), strides.end(), 0) != strides.end()) continue;
    view.assign(view + dense);
    CHECK(close(to_values(view), expected));
  }
}

TEST_CASE("every layout is read, and written in place, element for element", "[cpu]") {
  check_layouts<std::uint8_t>();
  check_layouts<std::int16_t>();
  check_layouts<float>();
  check_layouts<double>();
}

TEST_CASE("a turned or mirrored image of floats is split into padded planes", "[cpu]") {
  const Index channels = GENERATE(2, 3, 4);
  const auto [rows, columns] = GENERATE(table<Index, Index>({{5, 40}, {40, 5}, {16, 16}, {37, 131}, {300, 71}}));
  const Values values = random_values(rows * columns * channels, 1);
  const View<const float> image = make_tensor<float>(values, {rows, columns, channels}, host());
  const auto transposed = permute(image, {1, 0, 2});
  for (const Index flips : {0, 1, 2, 3}) {
    CAPTURE(channels, rows, columns, flips);
    const bool is_upside_down = flips % 2 == 1;
    const bool is_mirrored = flips >= 2;
    Values expected;
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index row = 0; row < columns; ++row) {
        expected.insert(expected.end(), 3, 7);
        for (Index column = 0; column < rows; ++column) {
          const Index pixel =
              (is_mirrored ? rows - 1 - column : column) * columns + (is_upside_down ? columns - 1 - row : row);
          expected.push_back(values[pixel * channels + channel]);
        }
      }
    }
    const auto upright = is_upside_down ? flip(transposed, 0) : transposed;
    CHECK(close(to_values(to_nchw(pad(is_mirrored ? flip(upright, 1) : upright, 1, 3, 0, 7))), expected));
  }
}

struct Reduced {
  Shape shape;
  Axes axes;
};

const std::vector<Reduced> reductions = {
    {{3001, 3}, {1}},      {{501, 17}, {1}},         {{70, 100}, {1}},         {{5, 5003}, {1}},
    {{2, 150001}, {1}},    {{50001, 3}, {0}},        {{3001, 50}, {0}},        {{3, 70, 1031}, {1}},
    {{9, 20, 49}, {0, 2}}, {{2, 900, 8, 4}, {1, 3}}, {{40, 2, 30, 2}, {1, 3}}, {{6, 5, 4, 3, 7}, {0, 2, 4}},
    {{50, 3, 4, 5}, {0}},  {{300007}, {0}},
};

/// The elements behind each result.
std::vector<Values> groups_of(const Values& values, const Shape& shape, const Axes& axes, Strides& strides) {
  strides = Strides(shape.begin(), shape.end());
  Index results = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const bool reduced = std::find(axes.begin(), axes.end(), axis) != axes.end();
    strides[axis] = reduced ? 0 : std::exchange(results, results * shape[axis]);
  }
  std::vector<Values> groups(results);
  for (Index i = 0; i < size_of_shape(shape); ++i) groups[offset_at(i, shape, strides)].push_back(values[i]);
  return groups;
}

TEST_CASE("results that outgrow the caches are stored whole, wherever their rows start", "[cpu]") {
  constexpr Index rows = 2100;
  const auto [first, length] = GENERATE(table<Index, Index>({{0, 4096}, {0, 4001}, {3, 4000}}));
  CAPTURE(first, length);
  const Tensor<float> x =
      eval(reshape(cast<float>(arange<std::int32_t>(rows * 4096, Device::cpu()) % 1021), {rows, 4096}));
  const Tensor<float> y = full<float>({rows, 4096}, -1, Device::cpu());
  slice(y, 1, first, first + length).assign(slice(x, 1, 0, length) * 2);
  const std::vector<float> stored = y.to_vector();
  Index wrong = 0;
  for (Index i = 0; i < rows * 4096; ++i) {
    const bool is_written = i % 4096 >= first && i % 4096 < first + length;
    wrong += stored[i] != (is_written ? static_cast<float>((i - first) % 1021 * 2) : -1) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("reductions agree with double arithmetic across tiles", "[cpu]") {
  for (const auto& [shape, axes] : reductions) {
    INFO(to_string(shape) << " over " << to_string(axes));
    const Values values = random_values(size_of_shape(shape), 2, 999, 1001);
    const Tensor<float> x = make_tensor<float>(values, shape, host());
    Strides strides;
    Values sums, means, variances, largest, places;
    for (const Values& group : groups_of(values, shape, axes, strides)) {
      const auto count = static_cast<double>(group.size());
      sums.push_back(std::accumulate(group.begin(), group.end(), 0.0));
      means.push_back(sums.back() / count);
      variances.push_back(0);
      for (const double value : group) variances.back() += std::pow(value - means.back(), 2) / count;
      largest.push_back(*std::max_element(group.begin(), group.end()));
      places.push_back(static_cast<double>(std::max_element(group.begin(), group.end()) - group.begin()));
    }
    CHECK(close(to_values(sum(x, axes)), sums, {.relative = 1e-6}));
    CHECK(close(to_values(max(x, axes)), largest));
    CHECK(close(to_values(variance(x, axes)), variances, {.relative = 1e-5}));
    if (axes.size() == 1) CHECK(close(to_values(argmax(x, axes[0])), places));

    const Values bytes = random_integers(x.size(), 5, 0, 255);
    Values totals;
    for (const Values& group : groups_of(bytes, shape, axes, strides))
      totals.push_back(std::accumulate(group.begin(), group.end(), 0.0));
    CHECK(close(to_values(sum(make_tensor<std::uint8_t>(bytes, shape, host()), axes)), totals));

    Values centred = values;
    for (Index i = 0; i < x.size(); ++i) centred[i] -= means[offset_at(i, shape, strides)];
    x.assign(x - mean(x, axes, keep_dims));
    CHECK(close(to_values(x), centred, {.absolute = 1e-4}));
  }
}

/// Bilinear or nearest sampling at pixel centres, of an image that is H, W, C.
Values resized(const Values& image, const Shape& shape, Index height, Index width, bool nearest) {
  const auto position = [nearest](Index output, Index sources, Index outputs) {
    if (nearest)
      return static_cast<double>((2 * output + 1) * sources / (2 * outputs));  // NOLINT(bugprone-integer-division)
    return std::clamp((output + 0.5) * sources / outputs - 0.5, 0.0, sources - 1.0);
  };
  const auto pixel = [&](double y, double x, Index channel) {
    return image[(static_cast<Index>(y) * shape[1] + static_cast<Index>(x)) * shape[2] + channel];
  };
  Values result;
  for (Index i = 0; i < height * width * shape[2]; ++i) {
    const double y = position(i / shape[2] / width, shape[0], height);
    const double x = position(i / shape[2] % width, shape[1], width);
    const auto along = [&](double row) {
      return std::lerp(pixel(row, x, i % shape[2]), pixel(row, std::ceil(x), i % shape[2]), x - std::floor(x));
    };
    result.push_back(std::lerp(along(y), along(std::ceil(y)), y - std::floor(y)));
  }
  return result;
}

TEST_CASE("resizing gives the same image in every layout", "[cpu]") {
  struct Resize {
    Shape shape;
    Index height;
    Index width;
  };
  for (const auto& [shape, height, width] :
       {Resize{{40, 70, 1}, 83, 150}, Resize{{90, 300, 3}, 31, 77}, Resize{{20, 31, 2}, 45, 29},
        Resize{{9, 11, 37}, 20, 7}, Resize{{3, 30001, 2}, 2, 70001}, Resize{{5, 3, 5000}, 3, 4},
        Resize{{5, 1001, 3}, 2, 257}, Resize{{9, 999, 3}, 3, 333}}) {
    for (const Interpolation interpolation : {Interpolation::bilinear, Interpolation::nearest}) {
      INFO(to_string(shape) << " to " << height << " by " << width << ", mode " << static_cast<int>(interpolation));
      const ResizeOptions options{.height = height, .width = width, .interpolation = interpolation};
      const Values values = random_integers(size_of_shape(shape), 3, 0, 255);
      const Values expected = resized(values, shape, height, width, interpolation == Interpolation::nearest);
      const Tensor<float> pixels = make_tensor<float>(values, shape, host());
      const Tensor<float> planes = to_nchw(pixels);
      const Tensor<std::uint8_t> bytes = make_tensor<std::uint8_t>(values, shape, host());
      const auto matches = [&](const View<const float>& image) {
        return close(to_values(image), expected, {.absolute = 1e-4});
      };

      CHECK(matches(resize(pixels, Layout::nhwc, options)));
      CHECK(matches(resize(cast<float>(bytes), Layout::nhwc, options)));
      CHECK(matches(to_nhwc(resize(planes, Layout::nchw, options))));
      CHECK(matches(to_nhwc(eval(resize(-eval(-planes), Layout::nchw, options)))));
      CHECK(matches(to_nhwc(eval(to_nchw(resize(pixels, Layout::nhwc, options))))));
      CHECK(matches(flip(eval(flip(resize(pixels, Layout::nhwc, options), 1)), 1)));
      const auto padded = pad(pad(resize(pixels, Layout::nhwc, options), 1, 2, 3, 0), 2, 1, 0, 0);
      CHECK(matches(slice(slice(eval(padded), 1, 2, -3), 2, 1, to_end)));
    }
  }
}

}  // namespace
}  // namespace sinter::test
