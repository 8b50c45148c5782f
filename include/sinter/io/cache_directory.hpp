// Where built kernels are kept, as users choose it.
#pragma once

#include <sinter/core/cache_setting.hpp>
#include <sinter/core/error.hpp>
#include <sinter/io/file_name.hpp>

namespace sinter::inline SINTER_ABI {

/// The folder of the kernel cache from now on, for every device, in place of what the environment says. It is made
/// when a kernel is first saved. An empty path turns the cache on disk off. Any thread may call this at any time.
inline void set_cache_directory(const detail::FileName& path) {
  if (path.text().find('\0') != std::string::npos)
    detail::fail<ArgumentError>("set_cache_directory", "the path holds a NUL character");
  detail::CacheSetting::get().set_folder(path.text());
}

}  // namespace sinter::inline SINTER_ABI
