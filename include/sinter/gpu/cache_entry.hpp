// The bytes of one file in the disk cache.
#pragma once

#include <boost/crc.hpp>
#include <cstdint>
#include <optional>
#include <sinter/core/error.hpp>
#include <string>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail::gpu {

inline constexpr std::size_t digest_length = 16;

/// CRC-64/XZ in hexadecimal.
inline std::string digest(std::string_view bytes) {
  boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~std::uint64_t{0}, ~std::uint64_t{0}, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  std::string text(digest_length, '0');
  std::uint64_t rest = crc.checksum();
  for (auto digit = text.rbegin(); digit != text.rend(); ++digit, rest /= 16) *digit = "0123456789abcdef"[rest % 16];
  return text;
}

/// It has the whole key, so two keys with one file name cannot be confused.
inline std::string entry_heading(std::string_view key) { return format("sinter cache 1\n{}\n{}\n", {key.size(), key}); }

/// A digest of the rest, the heading, and the value. With the digest last, a file cut short could end in a valid one.
inline std::string encode_entry(std::string_view key, std::string_view value) {
  const std::string body = entry_heading(key).append(value);
  return digest(body) + body;
}

/// The value, if `entry` is whole and was made for `key`.
inline std::optional<std::string> decode_entry(std::string_view key, std::string_view entry) {
  const std::string heading = entry_heading(key);
  if (entry.size() < digest_length) return std::nullopt;
  const std::string_view body = entry.substr(digest_length);
  if (!body.starts_with(heading) || !entry.starts_with(digest(body))) return std::nullopt;
  return std::string(body.substr(heading.size()));
}

}  // namespace sinter::inline SINTER_ABI::detail::gpu
