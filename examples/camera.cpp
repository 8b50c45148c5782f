// sinter-camera [FRAME.npy]: from a camera's NV12 frame to a detector's input, in one kernel a frame.
// FRAME.npy is the camera's buffer: uint8 [1620, 2048]. Without it the frame is noise. Writes camera-TYPE.npy.
#include <iostream>
#include <sinter/sinter.hpp>

#include "support/imagenet.hpp"
#include "support/timing.hpp"

using namespace sinter;
using namespace examples;

namespace {

// 1080 rows of luma, then 540 of interleaved chroma. Each row is padded to the pitch.
constexpr Index height = 1080;
constexpr Index width = 1920;
constexpr Index pitch = 2048;
constexpr Shape buffer_shape{height * 3 / 2, pitch};

constexpr LetterboxOptions box{.height = 640, .width = 640};
constexpr Quantization input_quantization{.scale = 0.0187, .zero_point = -14};

auto detector_input(const Tensor<std::uint8_t>& buffer) {
  const auto luma = slice(slice(buffer, 0, 0, height), 1, 0, width);
  const auto pairs = reshape(buffer, {-1, pitch / 2, 2});
  const auto chroma = slice(slice(pairs, 0, height, to_end), 1, 0, width / 2);
  return unsqueeze(to_network_input(letterbox(nv12_to_rgb(luma, chroma), Layout::nhwc, box)), 0);
}

/// Prepares `expression`, which reads `buffer`, then feeds it `frame` as a capture loop would.
void stream(const std::string& type, const auto& expression, const Tensor<std::uint8_t>& buffer,
            const Tensor<std::uint8_t>& frame) {
  const Device device = buffer.device();
  const Tensor input = eval(expression);
  const Plan plan = prepare(input, expression);

  buffer.assign(frame);
  const Stats before = device.stats();
  plan.run();
  const Stats after = device.stats();
  save_npy("camera-" + type + ".npy", input);

  std::cout << type << " " << input.shape() << ": " << median_time(device, [&] { plan.run(); }) << " ms a frame; "
            << after.launches - before.launches << " kernel, " << after.compilations - before.compilations
            << " compilations, " << after.allocations - before.allocations << " allocations\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw ArgumentError("usage: sinter-camera [FRAME.npy]");
  const Tensor<std::uint8_t> frame = argc == 2 ? load_npy<std::uint8_t>(argv[1])
                                               : eval(cast<std::uint8_t>(random_uniform<float>(buffer_shape, 1) * 256));
  if (frame.shape() != buffer_shape) throw ShapeError("the frame must have shape [1620, 2048]: 1080p NV12, pitch 2048");

  const Tensor<std::uint8_t> buffer = zeros<std::uint8_t>(buffer_shape);
  std::cout << "On " << buffer.device() << "\n";
  stream("float16", cast<float16>(detector_input(buffer)), buffer, frame);
  stream("int8", quantize<std::int8_t>(detector_input(buffer), input_quantization), buffer, frame);

  const LetterboxGeometry placed = letterbox_geometry(height, width, box);
  std::cout << "A detection at (y, x) is at ((y - " << placed.top << ") * " << 1 / placed.scale << ", (x - "
            << placed.left << ") * " << 1 / placed.scale << ") in the frame.\n";
} catch (const std::exception& error) {
  std::cerr << "sinter-camera: " << error.what() << "\n";
  return 1;
}
