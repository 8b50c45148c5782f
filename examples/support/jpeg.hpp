// JPEG decoding, by libjpeg.
#pragma once

#include <span>

#include "photo.hpp"

namespace examples {

/// The pixels as they are stored. A file that lacks some of them is an `IoError` that names `path`.
Photo decode_jpeg(const std::string& path, std::span<const unsigned char> bytes);

}  // namespace examples
