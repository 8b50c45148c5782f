// Searching the names of devices.
#pragma once

#include <algorithm>
#include <sinter/core/config.hpp>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail {

inline bool contains_ignoring_case(std::string_view text, std::string_view part) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : +letter; };
  const auto same = [&](char a, char b) { return lower(a) == lower(b); };
  return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(), same) != text.end();
}

}  // namespace sinter::inline SINTER_ABI::detail
