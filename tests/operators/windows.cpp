// pad with a border, unfold and rot90.
#include "image_reference.hpp"

namespace sinter::test {
namespace {

TEST_CASE("each border continues an axis in its own way", "[pad]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = upload(vector_of({1, 2, 3, 4}), device);
  CHECK(matches(pad(x, 0, 3, 3, Border::constant), vector_of({0, 0, 0, 1, 2, 3, 4, 0, 0, 0})));
  CHECK(matches(pad(x, 0, 3, 3, Border::replicate), vector_of({1, 1, 1, 1, 2, 3, 4, 4, 4, 4})));
  CHECK(matches(pad(x, 0, 3, 3, Border::reflect), vector_of({4, 3, 2, 1, 2, 3, 4, 3, 2, 1})));
  CHECK(matches(pad(x, 0, 3, 3, Border::symmetric), vector_of({3, 2, 1, 1, 2, 3, 4, 4, 3, 2})));
  CHECK(matches(pad(x, 0, 3, 3, Border::wrap), vector_of({2, 3, 4, 1, 2, 3, 4, 1, 2, 3})));
}

TEST_CASE("pad takes any axis, and margins far wider than it", "[pad]") {
  const Device device = each_device();
  struct Case {
    Extents shape;
    int axis;
    Index before, after;
  };
  for (const Case& test : {Case{{4, 5, 3}, 0, 23, 0}, Case{{4, 5, 3}, 1, 2, 301}, Case{{4, 5, 3}, -1, 40, 41},
                           Case{{4, 5, 3}, 1, 0, 0}, Case{{1}, 0, 5, 6}, Case{{2}, 0, 5, 6}, Case{{0, 3}, 1, 4, 4}}) {
    const Array a = counting(test.shape);
    const Tensor<float> x = upload(a, device);
    for (const Border border : all_borders) {
      CAPTURE(device, test.shape, test.axis, test.before, test.after, border);
      CHECK(matches(pad(x, test.axis, test.before, test.after, border),
                    padded(a, test.axis, test.before, test.after, border)));
    }
  }
}

TEST_CASE("pad with a border copies any type exactly, and fuses", "[pad][fusion]") {
  const Device device = each_device();
  CAPTURE(device);
  constexpr Index large = (Index{1} << 60) + 1;
  CHECK(pad(from_host({large, -large}, device), 0, 1, 2, Border::wrap).to_vector() ==
        std::vector{-large, large, -large, large, -large});
  CHECK(matches(pad(from_host({true, false}, device), 0, 2, 1, Border::symmetric), vector_of({0, 1, 1, 0, 0})));

  const Array a = counting({5, 37});
  const auto framed = pad(pad(flip(upload(a, device), 1) * 2, 0, 2, 4, Border::reflect), 1, 3, 1, Border::wrap) + 1;
  CHECK(explain(framed).kernel_count() == 1);
  const Array expected = padded(padded(sliced(a, 1, 36, 37, -1), 0, 2, 4, Border::reflect), 1, 3, 1, Border::wrap);
  CHECK(matches(framed, each(expected, [](double v) { return v * 2 + 1; })));
}

TEST_CASE("unfold puts sliding windows on a new last axis", "[unfold]") {
  const Device device = each_device();
  CAPTURE(device);
  const Array a = counting({7, 2});
  const Tensor<float> x = upload(a, device);
  const auto windows = [&](Index count, Index size, Index step) {
    return tabulate({count, 2, size}, [&](const Position& p) { return a.at({p[0] * step + p[2], p[1]}); });
  };
  static_assert(std::is_same_v<decltype(unfold(x, 0, 3)), View<float>>);
  CHECK(unfold(x, 0, 3, 2).strides() == Strides{4, 1, 2});
  CHECK(matches(unfold(x, 0, 3), windows(5, 3, 1)));
  CHECK(matches(unfold(x, -2, 2, 3), windows(2, 2, 3)));
  CHECK(matches(unfold(x, 0, 7, 100), windows(1, 7, 1)));
  CHECK(matches(unfold(flip(x, 0), 0, 2, 4), {{2, 2, 2}, {12, 10, 13, 11, 4, 2, 5, 3}}));
  CHECK(matches(unfold(x * 2, 0, 3, 2), each(windows(3, 3, 2), [](double v) { return v * 2; })));
  CHECK(matches(sum(unfold(x + 0.f, 0, 3), -1), reduced(windows(5, 3, 1), {2}, false, sum_of)));
  CHECK(unfold(slice(x, 1, 0, 0), 0, 3).shape() == Shape{5, 0, 3});
}

TEST_CASE("windows can be written only if they do not overlap", "[unfold]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = upload(counting({7}), device);
  unfold(x, 0, 2, 3) = 9;
  CHECK(throws<ArgumentError>([&] { unfold(x, 0, 3, 2) = 1; }, {"overlap"}));
  CHECK(matches(x, vector_of({9, 9, 2, 9, 9, 5, 6})));
}

TEST_CASE("rot90 is a view that turns anticlockwise", "[rot90]") {
  const Device device = each_device();
  const Layout layout = GENERATE(Layout::nchw, Layout::nhwc);
  const std::array<Array, 4> turned{{{{1, 2, 3}, {1, 2, 3, 4, 5, 6}},
                                     {{1, 3, 2}, {3, 6, 2, 5, 1, 4}},
                                     {{1, 2, 3}, {6, 5, 4, 3, 2, 1}},
                                     {{1, 3, 2}, {4, 1, 5, 2, 6, 3}}}};
  const auto in_batch = [&](const Array& plane) {
    return arranged(each(plane, counting({2, 3, 1, 1}), [](double v, double n) { return v + 10 * n; }), layout);
  };
  const Tensor<float> x = upload(in_batch(turned[0]), device);
  static_assert(std::is_same_v<decltype(rot90(x, layout)), View<float>>);
  for (int turns = -5; turns <= 5; ++turns) {
    CAPTURE(device, layout, turns);
    CHECK(matches(rot90(x, layout, turns), in_batch(turned[(turns + 8) % 4])));
  }
  CAPTURE(device, layout);
  CHECK(matches(rot90(x + 0.f, layout), in_batch(turned[1])));
  rot90(x, layout, 2) = x;
  CHECK(matches(x, in_batch(turned[2])));
}

TEST_CASE("pad, unfold and rot90 refuse what does not fit", "[pad][unfold][rot90][error]") {
  const Tensor<float> x = upload(counting({4, 5}), each_device());
  constexpr Index most = std::numeric_limits<Index>::max();
  for (const Border border : all_borders) {
    CAPTURE(border);
    CHECK(throws<ArgumentError>([&] { return pad(x, 0, -1, 2, border); }, {"pad", "-1 and 2"}));
    CHECK(throws<Error>([&] { return pad(x, 2, 1, 1, border); }, {"pad", "axis 2", "[4, 5]"}));
    CHECK(throws<Error>([&] { return pad(x, 0, max_elements, 0, border); }, {"pad"}));
    CHECK(throws<Error>([&] { return pad(x, 0, most, most, border); }, {"pad"}));
  }
  CHECK(
      throws<ShapeError>([&] { return pad(slice(x, 1, 0, 0), 1, 0, 1, Border::wrap); }, {"pad", "[4, 0]", "constant"}));
  CHECK(throws<ArgumentError>([&] { return unfold(x, 0, -1); }, {"unfold", "size is -1"}));
  CHECK(throws<ArgumentError>([&] { return unfold(x, 0, 2, 0); }, {"unfold", "step 0"}));
  CHECK(throws<ShapeError>([&] { return unfold(x, 0, 5); }, {"unfold", "size is 5", "[4, 5]"}));
  CHECK(throws<Error>([&] { return unfold(x, -3, 2); }, {"unfold", "axis -3"}));
  CHECK(throws<ShapeError>([&] { return rot90(x, Layout::nhwc); }, {"rot90", "[4, 5]", "H, W, C"}));
}

}  // namespace
}  // namespace sinter::test
