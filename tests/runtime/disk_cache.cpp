#include <sinter/gpu/disk_cache.hpp>
#include <thread>

#include "scratch_folder.hpp"
#include "support/catch.hpp"

using namespace sinter::test;
using sinter::detail::gpu::DiskCache;

TEST_CASE("the cache's checksum is CRC-64/XZ", "[cache]") {
  CHECK(sinter::detail::gpu::digest("123456789") == "995dc9bbdf1939fa");
}

TEST_CASE("the cache keeps any bytes under any key, in files private to the user", "[cache]") {
  const ScratchFolder scratch;
  const DiskCache cache(scratch / "a/b é");
  const std::string key = "../../x\n{}";
  const std::string value("\0\xff\n", 3);
  CHECK_FALSE(cache.load(key));
  cache.store(key, "old");
  cache.store(key, value);

  CHECK(cache.load(key) == value);
  CHECK(files_in(scratch / "a/b é") == std::vector<fs::path>{cache.path_of(key)});
  CHECK(fs::status(scratch / "a/b é").permissions() == fs::perms::owner_all);
  CHECK(fs::status(cache.path_of(key)).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("an entry that is cut, changed, grown or another key's is not found", "[cache]") {
  const ScratchFolder scratch;
  const DiskCache cache(scratch / "cache");
  // Holding a shorter entry's checksum, this could pass for that entry when cut.
  using namespace sinter::detail::gpu;
  const std::string value = "v" + digest(entry_heading("key") + "v") + "alue";
  cache.store("key", value);
  cache.store("yek", value);
  const std::string whole = contents_of(cache.path_of("key"));
  const auto is_found = [&](const std::string& contents) {
    std::ofstream(cache.path_of("key"), std::ios::binary) << contents;
    return cache.load("key").has_value();
  };

  for (std::size_t position = 0; position < whole.size(); ++position) {
    CAPTURE(position);
    std::string changed = whole;
    changed[position] ^= 1;
    CHECK_FALSE(is_found(changed));
    CHECK_FALSE(is_found(whole.substr(0, position)));
  }
  CHECK_FALSE(is_found(whole + "0"));
  CHECK_FALSE(is_found(contents_of(cache.path_of("yek"))));
  CHECK(is_found(whole));
}

TEST_CASE("an entry that others could have written, or that is no plain file, is not found", "[cache]") {
  const ScratchFolder scratch;
  const DiskCache cache(scratch / "cache");
  const std::string path = cache.path_of("key");
  cache.store("key", "value");
  fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
  CHECK_FALSE(cache.load("key"));

  fs::remove(path);
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  CHECK_FALSE(cache.load("key"));
  cache.store("key", "value");
  CHECK(cache.load("key") == "value");
}

TEST_CASE("a full cache drops its oldest entries and abandoned drafts, and nothing else", "[cache]") {
  const ScratchFolder scratch;
  const DiskCache cache(scratch / "cache", 3500);
  const std::string value(1000, 'x');
  const auto age = [](const std::string& path, int days) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(24 * days));
  };
  for (const char* key : {"used", "old", "new"}) cache.store(key, value);
  const std::string draft = cache.path_of("killed") + ".Ab12Cd";
  const std::string foreign = scratch / "cache/notes.txt";
  for (const std::string& path : {draft, foreign}) {
    std::ofstream(path) << value;
    age(path, 9);
  }
  age(cache.path_of("used"), 8);
  age(cache.path_of("old"), 7);
  REQUIRE(cache.load("used"));

  cache.store("newest", value);
  cache.store("too large", std::string(4000, 'x'));

  for (const char* key : {"used", "new", "newest"}) CHECK(cache.load(key));
  CHECK(fs::exists(foreign));
  CHECK(files_in(scratch / "cache").size() == 4);
}

TEST_CASE("a reader never misses an entry while writers replace it", "[cache]") {
  const ScratchFolder scratch;
  const DiskCache cache(scratch / "cache");
  const std::string first(20000, 'a');
  const std::string second(30000, 'b');
  cache.store("key", first);
  const auto write = [&](const std::string& value) {
    for (int round = 0; round < 100; ++round) cache.store("key", value);
  };
  std::thread one(write, first);
  std::thread other(write, second);
  int misses = 0;
  for (int round = 0; round < 300; ++round) {
    const auto value = cache.load("key");
    if (value != first && value != second) ++misses;
  }
  one.join();
  other.join();
  CHECK(misses == 0);
  CHECK(files_in(scratch / "cache").size() == 1);
}
