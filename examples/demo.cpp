// sinter-demo [PHOTO]: runs two expressions on every device, and checks them against plain double arithmetic.
#include <cmath>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <sinter/sinter.hpp>
#include <span>
#include <sstream>

#include "support/imagenet.hpp"
#include "support/photo.hpp"
#include "support/timing.hpp"

using namespace sinter;
using namespace examples;

namespace {

constexpr Index side = 224;
constexpr Index addend_count = Index{1} << 22;
constexpr double tolerance = 1e-5;

auto preprocess(const Tensor<std::uint8_t>& photo) {
  return to_network_input(resize(cast<float>(photo), Layout::nhwc, {.height = side, .width = side}));
}

/// The two samples, of `count`, that bilinear interpolation blends for one output.
struct Neighbours {
  Neighbours(Index output, Index count) {
    const double position = std::max((output + 0.5) * count / side - 0.5, 0.0);
    first = static_cast<Index>(position);
    second = std::min(first + 1, count - 1);
    fraction = position - first;
  }

  Index first;
  Index second;
  double fraction;
};

std::vector<double> preprocess_reference(const Photo& photo) {
  const auto pixels = photo.map();
  const Index width = photo.shape()[1];
  std::vector<double> values;
  for (Index i = 0; i < 3 * side * side; ++i) {
    const Index channel = i / (side * side);
    const Neighbours rows(i / side % side, photo.shape()[0]);
    const Neighbours columns(i % side, width);
    const auto along = [&](Index row) {
      const auto at = [&](Index column) -> double { return pixels[(row * width + column) * 3 + channel]; };
      return std::lerp(at(columns.first), at(columns.second), columns.fraction);
    };
    const double value = std::lerp(along(rows.first), along(rows.second), rows.fraction);
    values.push_back((value / 255 - imagenet_mean[channel]) / imagenet_deviation[channel]);
  }
  return values;
}

std::vector<double> add_relu_reference(const std::vector<float>& a, const std::vector<float>& b) {
  std::vector<double> values(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) values[i] = std::max(double{a[i]} + b[i], 0.0);
  return values;
}

/// NaN if any difference is.
double largest_difference(std::span<const float> actual, std::span<const double> expected) {
  double largest = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(actual[i] - expected[i]);
    if (difference > largest || std::isnan(difference)) largest = difference;
  }
  return largest;
}

/// Prints each kernel as it runs, and keeps the figures for one table at the end.
class Trials {
 public:
  Tensor<float> run(const char* name, const auto& expression, std::span<const double> expected) {
    const Device device = expression.device();
    std::cout << "\n== " << name << ": " << explain(expression) << std::flush;

    Tensor<float> result = uninitialized<float>(expression.shape(), device);
    const auto evaluate = [&] { result.assign(expression); };
    const double first = time_once(device, evaluate);
    const double later = median_time(device, evaluate);
    const double difference = largest_difference(result.to_vector(), expected);

    const bool right = difference <= tolerance;
    all_right_ = all_right_ && right;
    rows_ << std::left << std::setw(12) << name << std::right << std::fixed << std::setprecision(3) << std::setw(10)
          << first << " ms" << std::setw(10) << later << " ms" << std::scientific << std::setprecision(1)
          << std::setw(12) << difference << (right ? "  " : "  WRONG on ") << device << "\n";
    return result;
  }

  void print_table() const {
    std::cout << "\nexpression     first call  later calls  difference  device\n" << rows_.str();
  }
  [[nodiscard]] bool all_right() const { return all_right_; }

 private:
  std::ostringstream rows_;
  bool all_right_ = true;
};

/// Undoes the normalization.
auto as_picture(const Tensor<float>& input) {
  const auto mean = from_host(imagenet_mean, input.device());
  const auto deviation = from_host(imagenet_deviation, input.device());
  return saturate_cast<std::uint8_t>((to_nhwc(input) * deviation + mean) * 255);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::cerr << "Usage: sinter-demo [PHOTO]\nPHOTO is a JPEG or PNG; without one, a frame is generated.\n";
    return 2;
  }
  const std::filesystem::path output = "sinter-demo.png";
  const Photo photo = argc == 2 ? load_photo(argv[1]) : generated_photo();
  if (argc == 2 && exists(output) && equivalent(output, argv[1])) {
    throw IoError("the result would overwrite '" + output.string() + "'; give the photo another name");
  }
  const Tensor<float> a = random_normal<float>({addend_count}, 1, Device::cpu());
  const Tensor<float> b = random_normal<float>({addend_count}, 2, Device::cpu());
  const std::vector<double> expected_input = preprocess_reference(photo);
  const std::vector<double> expected_sum = add_relu_reference(a.to_vector(), b.to_vector());

  Trials trials;
  Photo pictures = zeros<std::uint8_t>({side, 0, 3}, Device::cpu());
  for (const Device device : devices()) {
    const Tensor<float> input = trials.run("preprocess", preprocess(photo.to(device)), expected_input);
    trials.run("relu(a + b)", relu(a.to(device) + b.to(device)), expected_sum);
    pictures = concat(1, pictures, as_picture(input.to(Device::cpu())));
  }

  std::cout << "\npreprocess resizes, normalizes and transposes " << (argc == 2 ? argv[1] : "a generated frame")
            << ", from uint8 " << photo.shape() << " to float " << Shape{3, side, side} << ".\n"
            << "relu(a + b) has " << addend_count << " floats. A difference is the largest from double arithmetic.\n";
  trials.print_table();
  save_png(output, pictures);
  std::cout << "\nWrote " << output.string() << ": each device's result, side by side.\n";
  return trials.all_right() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "sinter-demo: " << error.what() << "\n";
  return 1;
}
