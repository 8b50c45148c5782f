#include "photo.hpp"

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <memory>

#include "jpeg.hpp"

namespace examples {
namespace {

using namespace sinter;

/// The whole file, if it begins as a JPEG or PNG does. stb reads other formats too, but takes damaged ones for whole.
std::string read_jpeg_or_png(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (char block[65536]; file.read(block, sizeof block).gcount() > 0;) {
    bytes.append(block, file.gcount());
    if (!bytes.starts_with("\xFF\xD8") && !bytes.starts_with("\x89PNG")) {
      throw IoError("'" + path + "' is not a JPEG or PNG; convert it to one");
    }
    if (bytes.size() > std::numeric_limits<int>::max()) throw IoError("'" + path + "' is past the limit of 2 GiB");
  }
  if (!file.eof()) throw IoError("cannot read '" + path + "': " + std::strerror(errno));
  if (bytes.empty()) throw IoError("'" + path + "' is empty");
  return bytes;
}

/// From 1, which is upright, to 8.
int exif_orientation(const unsigned char* bytes, int size) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(exif_data_new_from_data(bytes, size),
                                                                   exif_data_unref);
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

View<const std::uint8_t> upright(View<const std::uint8_t> stored, int orientation) {
  auto transposed = permute(stored, {1, 0, 2});
  switch (orientation) {
    case 2: return flip(stored, 1);
    case 3: return flip(flip(stored, 0), 1);
    case 4: return flip(stored, 0);
    case 5: return transposed;
    case 6: return flip(transposed, 1);
    case 7: return flip(flip(transposed, 0), 1);
    case 8: return flip(transposed, 0);
    default: return stored;
  }
}

Photo decode_png(const std::string& path, std::span<const unsigned char> bytes) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<std::uint8_t, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(bytes.data(), static_cast<int>(bytes.size()), &width, &height, nullptr, STBI_rgb_alpha),
      stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    throw IoError("'" + path + "' is damaged, cut short or of a kind that stb cannot decode (" +
                  (reason != nullptr ? reason : "") + ")");
  }
  const auto rgba = wrap(pixels.get(), {height, width, 4});
  const auto opacity = cast<float>(slice(rgba, -1, 3, 4)) / 255;
  return saturate_cast<std::uint8_t>(lerp(255.0F, cast<float>(slice(rgba, -1, 0, 3)), opacity));
}

}  // namespace

Photo load_photo(const std::string& path) {
  const std::string file = read_jpeg_or_png(path);
  const std::span bytes(reinterpret_cast<const unsigned char*>(file.data()), file.size());
  if (file.starts_with("\x89PNG")) return decode_png(path, bytes);
  return upright(decode_jpeg(path, bytes), exif_orientation(bytes.data(), static_cast<int>(bytes.size())));
}

Photo generated_photo() {
  const auto y = reshape(arange<float>(1080, Device::cpu()), {-1, 1, 1});
  const auto x = reshape(arange<float>(1920, Device::cpu()), {1, -1, 1});
  const auto colour = [](float red, float green, float blue) { return from_host({red, green, blue}, Device::cpu()); };
  const auto gradients = x / 1920 * colour(220, 0, -160) + y / 1080 * colour(0, 200, 0) + colour(20, 30, 200);
  const auto in_disc = square(x - 960) + square(y - 440) < 300 * 300;
  const auto in_black_square = y >= 840 && (floor(x / 120) + floor(y / 120)) % 2 == 0;
  return saturate_cast<std::uint8_t>(where(in_disc, colour(250, 200, 40), where(in_black_square, 0, gradients)));
}

void save_png(const std::string& path, View<const std::uint8_t> picture) {
  // stb's own file writer does not notice a full disk.
  std::ofstream file(path, std::ios::binary);
  const auto append = [](void* stream, void* bytes, int size) {
    static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), size);
  };
  const int encoded = stbi_write_png_to_func(append, &file, static_cast<int>(picture.shape()[1]),
                                             static_cast<int>(picture.shape()[0]), 3, picture.to_vector().data(), 0);
  if (encoded == 0 || !file.flush()) throw IoError("cannot write '" + path + "': " + std::strerror(errno));
}

}  // namespace examples
