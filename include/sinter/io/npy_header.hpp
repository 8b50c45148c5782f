// The header of NumPy's .npy format: a magic string, a version, and a Python dictionary that describes the array.
#pragma once

#include <sinter/core/shape.hpp>
#include <sinter/io/file.hpp>
#include <string>
#include <string_view>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  std::string type_code;  ///< Kind and size without the byte order, such as "f4".
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

/// Reads {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }, with the keys in any order.
class NpyDictionaryParser {
 public:
  NpyDictionaryParser(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        parse_type(header);
        has_type = true;
      } else if (key == "fortran_order") {
        header.fortran_order = boolean();
        has_order = true;
      } else if (key == "shape") {
        header.shape = shape();
        has_shape = true;
      } else {
        refuse("only the keys 'descr', 'fortran_order' and 'shape'");
      }
      separator("}");
    }
    if (!has_type || !has_order || !has_shape) refuse("the keys 'descr', 'fortran_order' and 'shape'");
    skip_spaces();
    if (!rest_.empty()) refuse("nothing after the dictionary");
    return header;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    file_.refuse("has a damaged header: expected {}", expected);
  }

  void skip_spaces() {
    while (!rest_.empty() && std::string_view(" \t\r\n").find(rest_.front()) != std::string_view::npos) {
      rest_.remove_prefix(1);
    }
  }

  bool next_is(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(const char* token) {
    if (!accept(token)) refuse(format("'{}'", {token}));
  }

  void separator(const char* closing) {
    if (!next_is(closing)) expect(",");
  }

  std::string_view quoted() {
    const std::size_t end = next_is("'") || next_is("\"") ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) refuse("True or False");
    return false;
  }

  void parse_type(NpyHeader& header) {
    if (next_is("[")) file_.refuse("holds a structured array; save each field as an array of its own");
    std::string_view code = quoted();
    header.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    // The code is shown in messages, so it must be short and printable.
    constexpr std::size_t longest_code = 24;
    bool plausible = !code.empty() && code.size() <= longest_code;
    for (const char character : code) plausible = plausible && character > ' ' && character <= '~';
    if (!plausible) refuse("a type such as '<f4'");
    header.type_code = code;
  }

  bool next_is_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  Index extent() {
    skip_spaces();
    if (!next_is_digit()) refuse("an extent of zero or more");
    Index value = 0;
    for (; next_is_digit(); rest_.remove_prefix(1)) {
      if (value > max_elements) refuse_size();
      value = value * 10 + (rest_.front() - '0');
    }
    accept("L");  // Python 2 marked its long integers.
    return value;
  }

  Shape shape() {
    Shape extents;
    Index product = 1;
    expect("(");
    while (!accept(")")) {
      const Index value = extent();
      if (extents.rank() == max_rank) file_.refuse("has more than {} axes, which is the limit", max_rank);
      if (value > max_elements / product) refuse_size();
      if (value > 0) product *= value;
      extents.push_back(value);
      separator(")");
    }
    return extents;
  }

  [[noreturn]] void refuse_size() const {
    file_.refuse("claims more than {} elements, which is the limit", max_elements);
  }

  const InputFile& file_;
  std::string_view rest_;
};

/// Leaves `file` at the first element.
inline NpyHeader read_npy_header(InputFile& file) {
  if (file.remaining() == 0) file.refuse("is empty");
  const std::string magic = file.read_text(npy_magic.size(), "the header");
  if (magic.starts_with("PK")) file.refuse("is an .npz archive; unzip it to get one .npy file for each array");
  if (magic != npy_magic) file.refuse("is not a .npy file");

  const int version = static_cast<unsigned char>(file.read_text(2, "the header").front());
  if (version < 1 || version > 3) file.refuse("has format version {}; 1 to 3 can be read", version);

  const std::string length_bytes = file.read_text(version == 1 ? 2 : 4, "the header");
  std::size_t length = 0;
  for (std::size_t i = length_bytes.size(); i-- > 0;)
    length = length << 8 | static_cast<unsigned char>(length_bytes[i]);
  // Only a structured array, which is refused in any case, has a longer one.
  constexpr std::size_t longest_header = 1 << 20;
  if (length > longest_header) file.refuse("claims a header of {} bytes; the limit is {}", length, longest_header);
  const std::string dictionary = file.read_text(length, "the header");
  return NpyDictionaryParser(file, dictionary).parse();
}

/// The header that NumPy writes for a little-endian, row-major array, in format version 1.
inline std::string format_npy_header(std::string_view type_code, const Shape& shape) {
  std::string text = "{'descr': '";
  text += type_code.ends_with('1') ? '|' : '<';
  text += type_code;
  text += "', 'fortran_order': False, 'shape': (";
  for (int axis = 0; axis < shape.rank(); ++axis) text += format(axis > 0 ? ", {}" : "{}", {shape[axis]});
  text += shape.rank() == 1 ? ",), }" : "), }";

  // The elements start at a multiple of 64 bytes, so that the file can be mapped.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble = npy_magic.size() + 4;
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(npy_magic) + version_and_length + text;
}

}  // namespace sinter::inline SINTER_ABI::detail

#include <sinter/core/restore_optimization.hpp>
