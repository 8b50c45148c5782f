// load_npy and save_npy. The files in files/ come from NumPy itself, by way of write_files.py.
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "runtime/scratch_folder.hpp"
#include "support/support.hpp"

namespace sinter::test {
namespace {

fs::path sample(const std::string& name) { return fs::path(SINTER_NPY_FILES) / (name + ".npy"); }

Values ascending(Index count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0.0);
  return values;
}

/// A scratch folder that can be given a file to load.
class Scratch {
 public:
  fs::path operator/(const fs::path& name) const { return folder_ / name.string(); }
  std::size_t file_count() const { return files_in(folder_ / ".").size(); }

  fs::path holding(const std::string& bytes) const {
    std::ofstream(folder_ / "made.npy", std::ios::binary) << bytes;
    return folder_ / "made.npy";
  }

  fs::path with_header(const std::string& dictionary, const std::string& elements) const {
    return holding(std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' + dictionary +
                   elements);
  }

 private:
  ScratchFolder folder_;
};

/// Passes when loading throws an IoError with these fragments, and has allocated no tensor.
Verdict refused(const fs::path& path, std::initializer_list<const char*> fragments) {
  const auto allocations = Device::cpu().stats().allocations;
  const auto load = [&] { load_npy<float>(path, Device::cpu()); };
  if (Verdict named = throws<IoError>(load, {"load_npy", path.c_str()}); !named) return named;
  if (Device::cpu().stats().allocations != allocations) return {"allocated before refusing"};
  return throws<IoError>(load, fragments);
}

template <class T>
void check_type(const std::string& name, const Values& expected, const Device& device) {
  CAPTURE(device, name);
  if (!device.supports<T>()) {
    WARN("skipped: " << device << " has no " << name);
    return;
  }
  const Tensor<T> loaded = load_npy<T>(sample(name), device);
  CHECK(loaded.device() == device);
  CHECK(loaded.shape() == Shape{2, 3, 4});
  CHECK(close(to_values(loaded), expected));
  const Scratch scratch;
  save_npy(scratch / "saved.npy", loaded);
  CHECK(close(to_values(load_npy<T>(scratch / "saved.npy", device)), expected));
}

TEST_CASE("every element type loads and saves", "[npy]") {
  const Device device = each_device();
  check_type<std::int8_t>("int8", ascending(24), device);
  check_type<std::uint8_t>("uint8", ascending(24), device);
  check_type<std::int16_t>("int16", ascending(24), device);
  check_type<std::uint16_t>("uint16", ascending(24), device);
  check_type<std::int32_t>("int32", ascending(24), device);
  check_type<std::int64_t>("int64", ascending(24), device);
  check_type<float16>("float16", ascending(24), device);
  check_type<bfloat16>("bfloat16", ascending(24), device);
  check_type<float>("float32", ascending(24), device);
  check_type<double>("float64", ascending(24), device);
  Values thirds(24);
  for (std::size_t i = 0; i < thirds.size(); i += 3) thirds[i] = 1;
  check_type<bool>("bool", thirds, device);
  check_type<bool>("bool_from_bytes", thirds, device);
}

TEST_CASE("every format version, element order and byte order gives the same tensor", "[npy]") {
  const Device device = each_device();
  for (const char* name : {"version_2", "version_3", "fortran", "big_endian", "two_arrays"}) {
    check_type<float>(name, ascending(24), device);
  }
  check_type<std::int64_t>("big_endian_fortran_int64", ascending(24), device);
  check_type<float16>("big_endian_float16", ascending(24), device);
}

TEST_CASE("npy_info gives the shape and NumPy's name of the type", "[npy]") {
  for (const char* name : {"bool", "int8", "uint8", "int16", "uint16", "uint32", "int32", "int64", "float16",
                           "bfloat16", "float32", "float64", "complex64"}) {
    const auto [shape, type] = npy_info(sample(name));
    CHECK(shape == Shape{2, 3, 4});
    CHECK(type == name);
  }
  CHECK(npy_info(sample("big_endian_fortran_int64")).type == "int64");
  CHECK(npy_info(sample("big_endian_fortran_int64")).shape == Shape{2, 3, 4});
  CHECK(npy_info(sample("rank_0").string()).shape == Shape{});
  CHECK(npy_info(sample("objects")).type == "object");
  CHECK(npy_info(sample("strings")).type.starts_with('U'));
}

TEST_CASE("npy_info refuses a file that is missing, damaged or cut short", "[npy]") {
  const Scratch scratch;
  const std::string whole = contents_of(sample("float32"));
  CHECK(throws<IoError>([&] { npy_info(scratch / "absent"); }, {"npy_info", "absent", "cannot be opened"}));
  CHECK(throws<IoError>([&] { npy_info(scratch.holding("some other text")); }, {"npy_info", "not a .npy file"}));
  CHECK(throws<IoError>([&] { npy_info(scratch.holding(whole.substr(0, whole.size() - 1))); },
                        {"npy_info", "float32 of shape [2, 3, 4]"}));
}

TEST_CASE("a saved file is byte for byte what NumPy writes", "[npy]") {
  const Device device = each_device();
  const Scratch scratch;
  for (const char* name : {"float32", "rank_0", "rank_1", "empty"}) {
    CAPTURE(device, name);
    save_npy(scratch / name, load_npy<float>(sample(name), device));
    CHECK(contents_of(scratch / name) == contents_of(sample(name)));
  }
  save_npy(scratch / "bool", load_npy<bool>(sample("bool_from_bytes"), device));
  CHECK(contents_of(scratch / "bool") == contents_of(sample("bool")));
  CHECK(load_npy<float>(sample("rank_0"), device).item() == 2.5f);
  CHECK(load_npy<float>(sample("empty"), device).shape() == Shape{3, 0, 2});
}

TEST_CASE("views and expressions are saved in row-major order", "[npy]") {
  const Device device = each_device();
  const Scratch scratch;
  const Tensor<float> x = make_tensor<float>(ascending(6), {2, 3}, device);
  save_npy(scratch / "row", select(x, 0, 1));
  save_npy(scratch / "view", transpose(x));
  save_npy(scratch / "expression", x + x);
  CHECK(close(to_values(load_npy<float>(scratch / "row")), {3, 4, 5}));
  CHECK(close(to_values(load_npy<float>(scratch / "view")), {0, 3, 1, 4, 2, 5}));
  CHECK(close(to_values(load_npy<float>(scratch / "expression")), {0, 2, 4, 6, 8, 10}));
}

TEST_CASE("headers from other writers load", "[npy]") {
  const Scratch scratch;
  for (const char* dictionary : {"{'descr': '|u1', 'fortran_order': False, 'shape': (1L, 2L), }    \n",
                                 "{\"shape\":(1,2,),\"descr\":\"<u1\",\"fortran_order\":False}",
                                 " { 'fortran_order' : True , 'descr' : 'u1' , 'shape' : ( 1 , 2 ) }\r\n"}) {
    CAPTURE(dictionary);
    const auto loaded = load_npy<std::uint8_t>(scratch.with_header(dictionary, "\1\2"), Device::cpu());
    CHECK(loaded.shape() == Shape{1, 2});
    CHECK(close(to_values(loaded), {1, 2}));
  }
}

TEST_CASE("a large column-major file loads", "[npy]") {
  const Scratch scratch;
  const Values values = random_integers(301 * 199, 1, 0, 127);
  const auto path = scratch.with_header("{'descr': '|i1', 'fortran_order': True, 'shape': (301, 199)}",
                                        std::string(values.begin(), values.end()));
  Values expected(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) expected[i % 301 * 199 + i / 301] = values[i];
  CHECK(close(to_values(load_npy<std::int8_t>(path, Device::cpu())), expected));
}

TEST_CASE("a path may be any kind of string, and hold any character", "[npy]") {
  const Scratch scratch;
  const fs::path path = scratch / u8"größe 重み {} %s.npy";
  const std::string text = path.string();
  save_npy(path.u8string(), from_host({7.f}, Device::cpu()));
  CHECK(load_npy<float>(path).item() == 7);
  CHECK(load_npy<float>(text).item() == 7);
  CHECK(load_npy<float>(text.c_str()).item() == 7);
  CHECK(load_npy<float>(std::string_view(text)).item() == 7);
  CHECK(load_npy<float>(fs::directory_entry(path).path()).item() == 7);
  CHECK(throws<IoError>([&] { load_npy<float>(text + '\0' + "tail"); }, {"NUL"}));

  const fs::path longest = scratch / std::string(255, 'x');
  save_npy(longest, from_host({8.f}, Device::cpu()));
  CHECK(load_npy<float>(longest).item() == 8);
}

TEST_CASE("another element type is an error that names both", "[npy][error]") {
  CHECK(refused(sample("float64"), {"holds float64", "float32"}));
  CHECK(refused(sample("uint32"), {"holds uint32", "float32"}));
  CHECK(refused(sample("complex64"), {"holds complex64", "float32"}));
  CHECK(refused(sample("strings"), {"U3", "float32"}));
  CHECK(refused(sample("objects"), {"Python objects", "float32"}));
  CHECK(refused(sample("structured"), {"structured array"}));
}

TEST_CASE("a file that is missing or is no .npy file is refused with the cause", "[npy][error]") {
  const Scratch scratch;
  CHECK(refused(scratch / "missing {}.npy", {"No such file"}));
  CHECK(refused(scratch / ".", {"not a regular file"}));
  CHECK(refused(scratch.holding(""), {"is empty"}));
  CHECK(refused(scratch.holding("1.0, 2.0, 3.0\n"), {"not a .npy file"}));
  CHECK(refused(sample("archive").replace_extension("npz"), {"unzip"}));
  CHECK(refused(scratch.holding(contents_of(sample("float32")).replace(6, 1, "\4")), {"version 4"}));
  CHECK(refused(sample("rank_13"), {"12 axes"}));
}

TEST_CASE("a truncated file, or one that claims more than it holds, is refused before allocating", "[npy][error]") {
  const Scratch scratch;
  const std::string whole = contents_of(sample("version_2"));
  for (std::size_t length = 1; length < whole.size(); ++length) {
    CAPTURE(length);
    CHECK(refused(scratch.holding(whole.substr(0, length)), {"truncated"}));
  }
  CHECK(refused(scratch.holding(std::string(whole).replace(8, 4, "\xff\xff\xff\xff")), {"4294967295"}));

  const auto claiming = [&](const std::string& shape) {
    return scratch.with_header("{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + "}", "1234");
  };
  CHECK(refused(claiming("(1000000, 1000000)"), {"[1000000, 1000000]", "4000000000000", "only 4"}));
  CHECK(refused(claiming("(4294967296, 4294967296)"), {"limit"}));
  CHECK(refused(claiming("(0, 4294967296, 4294967296)"), {"limit"}));
  CHECK(refused(claiming("(18446744073709551617,)"), {"limit"}));
  CHECK(refused(claiming("(-1,)"), {"damaged"}));
  CHECK(refused(claiming("(1.5,)"), {"damaged"}));
  CHECK(refused(scratch.with_header("{'descr': '<f4', 'shape': ()}", "1234"), {"fortran_order"}));
}

/// Makes writes past `bytes` fail while it lives, as they would on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &original_);
    const rlimit lowered{bytes, original_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lowered);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &original_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit original_{};
};

TEST_CASE("a failed save leaves the old file whole, and nothing else behind", "[npy][error]") {
  const Scratch scratch;
  const fs::path path = scratch.holding("the old contents");
  const Tensor<float> large = make_tensor<float>(ascending(100000), Device::cpu());
  const auto save_to_full_disk = [&] {
    const FileSizeLimit limit(1000);
    save_npy(path, large);
  };
  CHECK(throws<IoError>(save_to_full_disk, {"save_npy", path.c_str(), "too large"}));
  CHECK(throws<IoError>([&] { save_npy(scratch / "no folder" / "x.npy", large); }, {"save_npy", "No such file"}));
  CHECK(throws<IoError>([&] { save_npy(scratch / ".", large); }, {"save_npy", "directory"}));
  CHECK(contents_of(path) == "the old contents");
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("saving over a file keeps its permissions and the symbolic links to it", "[npy]") {
  const Scratch scratch;
  const fs::path path = scratch.holding("the old contents");
  const fs::perms only_mine = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, only_mine);
  fs::create_symlink(path, scratch / "link.npy");
  save_npy(scratch / "link.npy", from_host({7.f}, Device::cpu()));
  CHECK(fs::is_symlink(scratch / "link.npy"));
  CHECK(fs::status(path).permissions() == only_mine);
  CHECK(load_npy<float>(path).item() == 7);
  CHECK(scratch.file_count() == 2);
}

TEST_CASE("saving to a symbolic link writes its target, even one that is not there yet", "[npy]") {
  const Scratch scratch;
  const Tensor<float> x = from_host({7.f}, Device::cpu());
  fs::create_directory(scratch / "runs");
  fs::create_symlink("runs/latest.npy", scratch / "link.npy");
  fs::create_symlink("../target.npy", scratch / "runs/latest.npy");
  save_npy(scratch / "link.npy", x);
  CHECK(fs::is_symlink(scratch / "link.npy"));
  CHECK(fs::is_symlink(scratch / "runs/latest.npy"));
  CHECK(load_npy<float>(scratch / "target.npy").item() == 7);

  fs::create_symlink("loop.npy", scratch / "loop.npy");
  fs::create_symlink(scratch / "missing/file.npy", scratch / "astray.npy");
  for (const char* name : {"loop.npy", "astray.npy"}) {
    CHECK(throws<IoError>([&] { save_npy(scratch / name, x); }, {"save_npy", name}));
    CHECK(fs::is_symlink(scratch / name));
  }
}

}  // namespace
}  // namespace sinter::test
