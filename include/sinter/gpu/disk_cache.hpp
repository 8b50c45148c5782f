// A bounded folder of values by key, shared between processes.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <sinter/core/list.hpp>
#include <sinter/gpu/cache_entry.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// Nothing here reports a failure: a value that cannot be saved or trusted is one that is not found.
/// Files appear by renaming and are checked when read, so neither threads nor processes need a lock.
class DiskCache {
 public:
  static constexpr std::size_t default_max_bytes = std::size_t{256} << 20;
  static constexpr std::size_t max_files = 4096;

  /// With an empty `folder` nothing is kept.
  explicit DiskCache(std::string folder, std::size_t max_bytes = default_max_bytes)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  [[nodiscard]] bool enabled() const { return !folder_.empty(); }
  [[nodiscard]] std::string path_of(std::string_view key) const {
    return format("{}/{}{}", {folder_, digest(key), extension});
  }

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const {
    if (!enabled()) return std::nullopt;
    // Without O_NONBLOCK, a pipe under that name would hold the program for ever.
    const Descriptor file(::open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (::fstat(file.number, &status) != 0 || !is_trusted(status)) return std::nullopt;
    std::string entry(static_cast<std::size_t>(status.st_size), '\0');
    if (::read(file.number, entry.data(), entry.size()) != status.st_size) return std::nullopt;
    // Eviction goes by age, so use renews an entry; rarely, to spare flash memory.
    constexpr std::time_t day = 24 * 60 * 60;
    if ((status.st_mode & S_IWUSR) != 0 && status.st_mtime < std::time(nullptr) - day) ::futimens(file.number, nullptr);
    return decode_entry(key, entry);
  }

  void store(std::string_view key, std::string_view value) const {
    const std::string entry = encode_entry(key, value);
    if (!enabled() || entry.size() > max_bytes_) return;
    make_folder();
    const std::string path = path_of(key);
    std::string draft = path + ".XXXXXX";
    const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
    if (file.number < 0) return;
    make_room(entry.size(), draft);
    const bool written = ::write(file.number, entry.data(), entry.size()) == static_cast<ssize_t>(entry.size());
    if (!written || std::rename(draft.c_str(), path.c_str()) != 0) ::unlink(draft.c_str());
  }

 private:
  static constexpr std::string_view extension = ".sinter";

  struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
      if (number >= 0) ::close(number);
    }
    int number;
  };

  struct File {
    std::string path;
    std::size_t bytes;
    std::time_t modified;
  };

  /// An entry is code that will run, so only this user or root may have been able to write it.
  [[nodiscard]] bool is_trusted(const struct stat& status) const {
    return S_ISREG(status.st_mode) && (status.st_uid == ::geteuid() || status.st_uid == 0) &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && static_cast<std::uint64_t>(status.st_size) <= max_bytes_;
  }

  /// An entry, or a draft that a killed process left. The folder may hold other people's files too.
  static bool is_ours(std::string_view name) {
    return name.find_first_not_of("0123456789abcdef") == digest_length &&
           name.substr(digest_length).starts_with(extension);
  }

  void make_folder() const {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = folder_.find('/', end + 1);
      ::mkdir(folder_.substr(0, end).c_str(), S_IRWXU);
    }
  }

  [[nodiscard]] List<File> list() const {
    List<File> files;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(folder_.c_str()), ::closedir);
    if (!folder) return files;
    while (const dirent* item = ::readdir(folder.get())) {
      struct stat status {};
      if (!is_ours(item->d_name) || ::fstatat(::dirfd(folder.get()), item->d_name, &status, 0) != 0) continue;
      files.push_back({folder_ + "/" + item->d_name, static_cast<std::size_t>(status.st_size), status.st_mtime});
    }
    return files;
  }

  /// Removes the oldest files until `draft` can grow to `bytes` within the bounds.
  void make_room(std::size_t bytes, const std::string& draft) const {
    List<File> files = list();
    std::sort(files.begin(), files.end(), [](const File& a, const File& b) { return a.modified > b.modified; });
    std::size_t count = 1;
    for (const File& file : files) {
      if (file.path == draft) continue;
      if (count < max_files && file.bytes <= max_bytes_ - bytes) {
        bytes += file.bytes;
        ++count;
      } else {
        ::unlink(file.path.c_str());
      }
    }
  }

  std::string folder_;
  std::size_t max_bytes_;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu

#include <sinter/core/restore_optimization.hpp>
