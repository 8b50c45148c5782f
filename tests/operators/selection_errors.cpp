// What the selection operators refuse, and how they say so.
#include "selection_reference.hpp"

namespace sinter::test {
namespace {

TEST_CASE("a selection names an axis that its input lacks", "[selection][errors]") {
  const Tensor<float> x = zeros<float>({3, 5}, Device::cpu());
  const Tensor<Index> indices = zeros<Index>({3, 5}, Device::cpu());
  const Index axis = GENERATE(Index{2}, Index{-3}, Index{1} << 32);
  const std::string named = std::to_string(axis);
  CHECK(throws<ShapeError>([&] { sort(x, axis); }, {"sort:", named.c_str(), "[3, 5]"}));
  CHECK(throws<ShapeError>([&] { argsort(x, axis); }, {"argsort:", named.c_str(), "[3, 5]"}));
  CHECK(throws<ShapeError>([&] { top_k(x, 1, axis); }, {"top_k:", named.c_str(), "[3, 5]"}));
  CHECK(throws<ShapeError>([&] { cumsum(x, axis); }, {"cumsum:", named.c_str(), "[3, 5]"}));
  CHECK(throws<ShapeError>([&] { take_along_axis(x, indices, axis); }, {"take_along_axis:", named.c_str(), "[3, 5]"}));
  CHECK(throws<ShapeError>([&] { scatter(x, indices, x, axis); }, {"scatter:", named.c_str(), "[3, 5]"}));
}

TEST_CASE("sort, top_k and nonzero refuse a bad k, order, capacity or shape", "[selection][errors]") {
  const Tensor<float> x = zeros<float>({3, 5}, Device::cpu());
  CHECK(throws<ArgumentError>([&] { top_k(x, 6); }, {"top_k:", "k is 6", "0 to 5", "axis 1", "[3, 5]"}));
  CHECK(throws<ArgumentError>([&] { top_k(x, 4, 0); }, {"top_k:", "k is 4", "0 to 3", "axis 0"}));
  CHECK(throws<ArgumentError>([&] { top_k(x, -1); }, {"top_k:", "k is -1"}));
  CHECK(throws<ArgumentError>([&] { sort(x, 0, static_cast<Order>(2)); }, {"sort:", "is 2", "Order::ascending"}));
  CHECK(throws<ArgumentError>([&] { nonzero(x, -1); }, {"nonzero:", "capacity is -1", "0 or more"}));
  CHECK(throws<ShapeError>([&] { nonzero(x, max_elements); }, {"nonzero:", "limit"}));

  const Tensor<float> scalar = zeros<float>({}, Device::cpu());
  CHECK(throws<ShapeError>([&] { sort(scalar); }, {"sort:", "[]"}));
  CHECK(throws<ShapeError>([&] { nonzero(scalar, 1); }, {"nonzero:", "[]"}));
  const View<float> too_long = broadcast_to(scalar, {(1 << 30) + 1});
  CHECK(throws<ShapeError>([&] { argsort(too_long); }, {"argsort:", "1073741825", "limit is 1073741824"}));
}

TEST_CASE("take_along_axis and scatter refuse shapes that do not fit", "[selection][errors]") {
  const Tensor<float> x = zeros<float>({3, 5}, Device::cpu());
  const auto indices = [](const Shape& shape) { return zeros<Index>(shape, Device::cpu()); };
  CHECK(throws<ShapeError>([&] { take_along_axis(x, indices({2}), 1); },
                           {"take_along_axis:", "[2]", "[3, 5]", "unsqueeze"}));
  CHECK(throws<ShapeError>(
      [&] {
        take_along_axis(x, indices({2, 4}), 1);
      },
      {"take_along_axis:", "[2, 4]", "[3, 5]", "broadcast"}));
  CHECK(throws<ShapeError>([&] { scatter(x, indices({3}), 1, 0); }, {"scatter:", "[3]", "[3, 5]", "unsqueeze"}));
  CHECK(throws<ShapeError>([&] { scatter(x, indices({2, 4}), 1, 0); }, {"scatter:", "[2, 4]", "[3, 5]"}));
  CHECK(throws<ShapeError>(
      [&] {
        scatter(slice(x, 0, 0, 1), indices({3, 2}), 1, 1);
      },
      {"scatter:", "[3, 2]", "broadcast to the input's [1, 5]"}));
  CHECK(throws<ShapeError>([&] { scatter(x, indices({3, 2}), x, 1); }, {"scatter:", "values", "[3, 5]", "[3, 2]"}));
  CHECK(throws<ArgumentError>(
      [&] {
        scatter(x, indices({3, 2}), 1, 1, static_cast<Combine>(4));
      },
      {"scatter:", "is 4", "Combine::assign"}));
  CHECK(throws<ArgumentError>([&] { scatter(zeros<std::uint8_t>({5}, Device::cpu()), indices({2}), 300, 0); },
                              {"scatter:", "300", "uint8"}));
  const View<Index> too_many = broadcast_to(indices({}), {1, (1 << 30) + 1});
  CHECK(throws<ShapeError>([&] { scatter(x, too_many, 1, 1); }, {"scatter:", "limit"}));
}

TEST_CASE("nms refuses shapes that do not fit, and bad options", "[selection][errors]") {
  const auto floats = [](const Shape& shape) { return zeros<float>(shape, Device::cpu()); };
  const Tensor<float> boxes = floats({2, 7, 4});
  const Tensor<float> scores = floats({2, 7});
  CHECK(throws<ShapeError>([&] { nms(floats({2, 4, 7}), scores); }, {"nms:", "[2, 4, 7]", "[..., N, 4]"}));
  CHECK(throws<ShapeError>([&] { nms(floats({4}), floats({})); }, {"nms:", "[4]", "[..., N, 4]"}));
  CHECK(throws<ShapeError>([&] { nms(boxes, floats({2, 6})); }, {"nms:", "scores", "[2, 6]", "[2, 7]"}));
  CHECK(throws<ShapeError>(
      [&] {
        nms(boxes, scores, zeros<Index>({2, 6}, Device::cpu()));
      },
      {"nms:", "classes", "[2, 6]", "[2, 7]"}));
  for (const double threshold : {-0.1, 45.0, not_a_number}) {
    CHECK(throws<ArgumentError>([&] { nms(boxes, scores, {.iou_threshold = threshold}); },
                                {"nms:", "iou_threshold", "0 to 1"}));
  }
  CHECK(throws<ArgumentError>([&] { nms(boxes, scores, {.score_threshold = not_a_number}); },
                              {"nms:", "score_threshold is NaN"}));
  CHECK(throws<ArgumentError>([&] { nms(boxes, scores, {.max_output = -1}); }, {"nms:", "max_output is -1"}));
  constexpr Index too_many = (1 << 30) + 1;
  CHECK(throws<ShapeError>(
      [&] {
        nms(broadcast_to(floats({}), {too_many, 4}), broadcast_to(floats({}), {too_many}));
      },
      {"nms:", "limit"}));
}

TEST_CASE("histogram refuses a bad number of bins or a bad range", "[selection][errors]") {
  const Tensor<float> x = zeros<float>({3}, Device::cpu());
  CHECK(throws<ArgumentError>([&] { histogram(x, 0, 0, 1); }, {"histogram:", "bins is 0", "1 to 16777216"}));
  CHECK(throws<ArgumentError>([&] { histogram(x, -4, 0, 1); }, {"histogram:", "bins is -4"}));
  CHECK(throws<ArgumentError>([&] { histogram(x, (1 << 24) + 1, 0, 1); }, {"histogram:", "bins is 16777217"}));
  CHECK(throws<ArgumentError>([&] { histogram(x, 4, 3, 2); }, {"histogram:", "3 to 2", "low below high"}));
  for (const Values& range : {Values{2, 2}, Values{0, infinity}, Values{not_a_number, 1}, Values{-1e308, 1e308}}) {
    CAPTURE(range);
    CHECK(throws<ArgumentError>([&] { histogram(x, 4, range[0], range[1]); }, {"histogram:", "range", "finite"}));
  }
}

TEST_CASE("a selection refuses operands on two devices", "[selection][errors]") {
  const Device device = each_device();
  if (device.is_cpu()) {
    SUCCEED("this needs a device besides the CPU");
    return;
  }
  const Tensor<float> x = zeros<float>({4}, device);
  const Tensor<Index> host_indices = zeros<Index>({4}, Device::cpu());
  const Tensor<float> host_values = zeros<float>({4}, Device::cpu());
  CHECK(throws<DeviceError>([&] { take_along_axis(x, host_indices, 0); }, {"take_along_axis:"}));
  CHECK(throws<DeviceError>([&] { scatter(x, host_indices, x, 0); }, {"scatter:"}));
  CHECK(throws<DeviceError>([&] { scatter(x, zeros<Index>({4}, device), host_values, 0); }, {"scatter:"}));
  CHECK(throws<DeviceError>([&] { nms(zeros<float>({4, 4}, device), host_values); }, {"nms:"}));
}

}  // namespace
}  // namespace sinter::test
