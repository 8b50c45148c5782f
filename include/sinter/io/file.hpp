// Files that are read with their size known, and written all at once or not at all.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <sinter/core/error.hpp>
#include <sinter/io/file_name.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace sinter::inline SINTER_ABI::detail {

/// A file's name and the public function that uses it; every error starts with both.
class FileUse {
 public:
  FileUse(const char* function, const FileName& name) : function_(function), name_(name.text()) {
    if (name_.find('\0') != std::string::npos) fail<IoError>(function_, "the file name holds a NUL character");
  }

  const char* name() const { return name_.c_str(); }

  template <class... Values>
  [[noreturn]] void refuse(std::string_view pattern, const Values&... values) const {
    fail<IoError>(function_, "'{}' {}", name_, format(pattern, {values...}));
  }

  [[noreturn]] void refuse_with_errno(const char* reason) const { refuse("{}: {}", reason, std::strerror(errno)); }

 private:
  const char* function_;
  std::string name_;
};

/// Closes its file when it is destroyed.
class FileHandle {
 public:
  FileHandle() = default;
  FileHandle(const FileHandle&) = delete;
  FileHandle& operator=(const FileHandle&) = delete;
  ~FileHandle() {
    if (file_ != nullptr) std::fclose(file_);
  }

  /// May be tried until it succeeds.
  bool open(const char* name, const char* mode) {
    file_ = std::fopen(name, mode);
    return file_ != nullptr;
  }

  [[nodiscard]] std::FILE* get() const { return file_; }

 private:
  std::FILE* file_ = nullptr;
};

/// A regular file, read from the start. Pipes are refused, since what they hold cannot be checked before allocating.
class InputFile : public FileUse {
 public:
  InputFile(const char* function, const FileName& file_name) : FileUse(function, file_name) {
    struct stat status {};
    if (::stat(name(), &status) != 0) refuse_with_errno("cannot be opened");
    if (!S_ISREG(status.st_mode)) refuse("is not a regular file");
    // The name may have come to mean another file since the first look.
    if (!file_.open(name(), "rbe") || ::fstat(::fileno(file_.get()), &status) != 0)
      refuse_with_errno("cannot be opened");
    remaining_ = static_cast<std::uint64_t>(status.st_size);
  }

  std::uint64_t remaining() const { return remaining_; }

  void require(std::uint64_t bytes, std::string_view purpose) const {
    if (bytes > remaining_) refuse("is truncated: {} needs {} bytes, but only {} are left", purpose, bytes, remaining_);
  }

  /// Reads bytes that require() has found to be there.
  void read(void* destination, std::size_t bytes) {
    if (bytes > 0 && std::fread(destination, 1, bytes, file_.get()) != bytes) {
      if (std::ferror(file_.get()) != 0) refuse_with_errno("cannot be read");
      refuse("shrank while it was being read");
    }
    remaining_ -= bytes;
  }

  std::string read_text(std::size_t bytes, std::string_view purpose) {
    require(bytes, purpose);
    std::string text(bytes, '\0');
    read(text.data(), bytes);
    return text;
  }

 private:
  FileHandle file_;
  std::uint64_t remaining_ = 0;
};

inline bool write_parts(std::FILE* file, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file) != part.size()) return false;
  }
  return std::fflush(file) == 0;
}

/// A new file in the folder of `target`, which is removed again unless it takes the target's place.
class DraftFile {
 public:
  DraftFile(const FileUse& use, std::string target) : target_(std::move(target)) {
    const std::string folder = target_.substr(0, target_.rfind('/') + 1);
    for (int attempt = 0;; ++attempt) {
      name_ = format("{}.sinter-{}-{}", {folder, ::getpid(), attempt});
      if (file_.open(name_.c_str(), "wbxe")) return;
      if (errno != EEXIST) use.refuse_with_errno("cannot be created");
    }
  }
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile() {
    if (!committed_) std::remove(name_.c_str());
  }

  std::FILE* get() const { return file_.get(); }

  bool commit() {
    committed_ = ::fsync(::fileno(get())) == 0 && std::rename(name_.c_str(), target_.c_str()) == 0;
    return committed_;
  }

 private:
  std::string target_;
  std::string name_;
  FileHandle file_;
  bool committed_ = false;
};

/// The name that the file's symbolic links lead to. Unlike `realpath`, this does not need the file to exist.
inline std::string behind_links(const FileUse& use) {
  constexpr int most_links = 40;
  std::string name = use.name();
  std::array<char, PATH_MAX> target{};
  for (int links = 0; links <= most_links; ++links) {
    const ssize_t length = ::readlink(name.c_str(), target.data(), target.size());
    if (length <= 0) return name;
    // A relative target starts from the folder of its link.
    name.erase(target[0] == '/' ? 0 : name.rfind('/') + 1).append(target.data(), static_cast<std::size_t>(length));
  }
  use.refuse("cannot be written: {}", std::strerror(ELOOP));
}

/// Makes the file hold `parts`. An old file stays whole until the new one is on disk; its permissions and the
/// symbolic links to it carry over.
inline void write_file(const FileUse& use, std::initializer_list<std::string_view> parts) {
  struct stat old {};
  const bool exists = ::stat(use.name(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // Renaming over a pipe or a device would destroy it.
    FileHandle stream;
    if (!stream.open(use.name(), "wbe") || !write_parts(stream.get(), parts))
      use.refuse_with_errno("cannot be written");
    return;
  }

  if (exists && ::access(use.name(), W_OK) != 0) use.refuse_with_errno("cannot be written");
  DraftFile draft(use, behind_links(use));
  // File systems without permissions refuse this, which is no reason to fail.
  if (exists) ::fchmod(::fileno(draft.get()), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  if (!write_parts(draft.get(), parts) || !draft.commit()) use.refuse_with_errno("cannot be written");
}

}  // namespace sinter::inline SINTER_ABI::detail
