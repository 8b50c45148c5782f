// Pictures in and out. Each is a CPU tensor of height, width and three channels: red, green and blue.
#pragma once

#include <cstdint>
#include <sinter/sinter.hpp>
#include <string>

namespace examples {

using Photo = sinter::Tensor<std::uint8_t>;

/// A JPEG or PNG as a viewer shows it: grey becomes RGB, 16 bits become 8, transparent parts lie on white, and a JPEG
/// is turned upright by its EXIF orientation. Colour profiles are ignored. A bad file is a `sinter::IoError`.
Photo load_photo(const std::string& path);

/// A 1080p test picture: a disc and a chequered band on colour gradients.
Photo generated_photo();

/// Writes `picture`, which may be on any device.
void save_png(const std::string& path, sinter::View<const std::uint8_t> picture);

}  // namespace examples
