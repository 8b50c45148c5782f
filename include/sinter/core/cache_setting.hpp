// The folder of the kernel cache: the one that was set, else the one that the environment names.
#pragma once

#include <cstdlib>
#include <mutex>
#include <sinter/core/config.hpp>
#include <string>

namespace sinter::inline SINTER_ABI::detail {

/// Any thread may call any member.
class CacheSetting {
 public:
  static CacheSetting& get() {
    static auto* const setting = new CacheSetting;
    return *setting;
  }

  /// Empty if nothing is to be kept.
  [[nodiscard]] std::string folder() {
    const std::lock_guard lock(mutex_);
    return folder_;
  }

  void set_folder(const std::string& folder) {
    const std::lock_guard lock(mutex_);
    folder_ = folder;
  }

 private:
  /// SINTER_CACHE_DIR, else `sinter` in the XDG cache folder. Empty if there is no such place.
  static std::string default_folder() {
    const auto variable = [](const char* name) {
      const char* value = std::getenv(name);
      return std::string(value != nullptr ? value : "");
    };
    if (std::string folder = variable("SINTER_CACHE_DIR"); !folder.empty()) return folder;
    if (const std::string base = variable("XDG_CACHE_HOME"); base.starts_with('/')) return base + "/sinter";
    if (const std::string home = variable("HOME"); home.starts_with('/')) return home + "/.cache/sinter";
    return {};
  }

  std::mutex mutex_;
  std::string folder_ = default_folder();
};

}  // namespace sinter::inline SINTER_ABI::detail
