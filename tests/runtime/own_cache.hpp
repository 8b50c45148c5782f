// A kernel cache for one test, so that what a disguised device builds or refuses reaches no other.
#pragma once

#include <sinter/core/cache_setting.hpp>
#include <sinter/sinter.hpp>

#include "scratch_folder.hpp"

namespace sinter::test {

struct OwnCache {
  OwnCache() { set_cache_directory(folder / "cache"); }
  ~OwnCache() { set_cache_directory(before); }

  const std::string before = detail::CacheSetting::get().folder();
  const ScratchFolder folder;
};

}  // namespace sinter::test
