// A libFuzzer target for the disk cache's reader: whatever a file holds, it gives the saved value or nothing.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sinter/gpu/disk_cache.hpp>

namespace {

using namespace sinter::detail::gpu;

class ScratchCache {
 public:
  ScratchCache() { cache_.store(key, ""); }
  ~ScratchCache() { std::filesystem::remove_all(folder_); }

  /// What the cache makes of a file with these contents.
  std::optional<std::string> load(std::string_view contents) const {
    std::ofstream(cache_.path_of(key), std::ios::binary) << contents;
    return cache_.load(key);
  }

  static constexpr std::string_view key = "device\nprogram\n-O\nkernel void k() {}";

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / ("sinter-fuzz-" + std::to_string(getpid()));
  DiskCache cache_{folder_};
};

void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ScratchCache cache;
  const std::string_view input(reinterpret_cast<const char*>(data), size);

  // As a whole file: only an exact encoding may be accepted.
  if (const auto value = cache.load(input)) require(encode_entry(ScratchCache::key, *value) == input);

  // As a value: this is the quick way to entries that are nearly right.
  std::string entry = encode_entry(ScratchCache::key, input);
  require(cache.load(entry) == input);
  require(!decode_entry(input.substr(0, ScratchCache::key.size() - 1), entry));
  if (size < 3) return 0;
  const std::size_t position = (data[0] * std::size_t{256} + data[1]) % entry.size();
  require(!cache.load(std::string_view(entry).substr(0, position)));
  entry[position] = static_cast<char>(entry[position] ^ (data[2] | 1));
  require(!cache.load(entry));
  return 0;
}
