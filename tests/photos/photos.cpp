// Usage: test-photos FOLDER
// The examples' loader on awkward JPEGs. spare-bytes.npy is what Pillow decodes from spare-bytes.jpg, which has stray
// bytes between two segments. no-scan.jpg has a header and no pixels.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "../../examples/support/photo.hpp"

namespace {

using namespace sinter;
namespace fs = std::filesystem;

bool is_refused(const fs::path& file) try {
  examples::load_photo(file);
  std::cout << "FAILED: " << file << " of " << fs::file_size(file) << " bytes was accepted\n";
  return false;
} catch (const IoError& error) {
  return std::string_view(error.what()).find(file.native()) != std::string_view::npos;
}

/// Builds of libjpeg may round a little differently.
bool is_loaded(const fs::path& file, const fs::path& expected) {
  const auto pixels = cast<std::int32_t>(examples::load_photo(file));
  const int error = max(abs(pixels - cast<std::int32_t>(load_npy<std::uint8_t>(expected, Device::cpu())))).item();
  std::cout << file << " is within " << error << " of Pillow\n";
  return error <= 2;
}

/// Whether it simply ends or has been given an end marker, as by a program that recovers files.
bool is_refused_wherever_cut(const fs::path& file) {
  std::string bytes(fs::file_size(file), '\0');
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  bool refused = true;
  for (std::size_t size = 2; size + 4 < bytes.size(); ++size) {
    for (const char* ending : {"", "\xFF\xD9"}) {
      std::ofstream("cut.jpg", std::ios::binary) << bytes.substr(0, size) << ending;
      refused = is_refused("cut.jpg") && refused;
    }
  }
  return refused;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const fs::path folder = argv[1];
  const bool right = is_refused(folder / "no-scan.jpg") &&
                     is_loaded(folder / "spare-bytes.jpg", folder / "spare-bytes.npy") &&
                     is_refused_wherever_cut(folder / "spare-bytes.jpg");
  return right ? 0 : 1;
}
