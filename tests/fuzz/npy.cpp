// A libFuzzer target: whatever a file holds, the .npy reader gives elements or an IoError, and allocates no more
// than the file's size. tests/io/files is a good starting corpus.
#include <cstdio>
#include <cstdlib>
#include <sinter/io/npy_elements.hpp>
#include <string>
#include <vector>

namespace {

using sinter::detail::Type;

void require(bool condition) {
  if (!condition) std::abort();
}

std::string file_holding(const std::uint8_t* data, std::size_t size) {
  static std::FILE* const scratch = std::tmpfile();
  require(scratch != nullptr);
  const int descriptor = ::fileno(scratch);
  require(::pwrite(descriptor, data, size, 0) == static_cast<ssize_t>(size));
  require(::ftruncate(descriptor, static_cast<off_t>(size)) == 0);
  return "/dev/fd/" + std::to_string(descriptor);
}

/// The element type that the file claims, or float if Sinter has no such type.
Type claimed_type(const std::string& path) {
  sinter::detail::InputFile file("load_npy", path);
  const std::string code = read_npy_header(file).type_code;
  for (int type = 0; type <= static_cast<int>(Type::f64); ++type) {
    if (code == npy_type_code(static_cast<Type>(type))) return static_cast<Type>(type);
  }
  return Type::f32;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string path = file_holding(data, size);
  try {
    const Type type = claimed_type(path);
    sinter::detail::InputFile file("load_npy", path);
    const sinter::detail::NpyHeader header = open_npy(file, type);
    const auto bytes = static_cast<std::size_t>(element_count(header.shape) * size_of(type));
    require(bytes <= size);
    std::vector<std::byte> elements(bytes);
    read_npy_elements(file, header, type, elements.data());
  } catch (const sinter::IoError&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
