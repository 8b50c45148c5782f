// The type of a path in public functions.
#pragma once

#include <sinter/core/config.hpp>
#include <string>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail {

/// A file name, from any narrow or UTF-8 string or a std::filesystem::path, without the cost of <filesystem>.
class FileName {
 public:
  template <class Text>
  requires std::is_convertible_v<const Text&, std::string_view> FileName(const Text& text)
      : text_(std::string_view(text)) {}

  template <class Text>
  requires std::is_convertible_v<const Text&, std::u8string_view> FileName(const Text& text) {
    const std::u8string_view utf8 = text;
    text_.assign(utf8.begin(), utf8.end());
  }

  template <class Path>
  requires requires(const Path& path) { std::string(path.native()); }
  FileName(const Path& path) : text_(path.native()) {}

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace sinter::inline SINTER_ABI::detail
