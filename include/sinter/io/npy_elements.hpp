// The elements of a .npy file: their types, their byte order, and their order in the file.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <sinter/core/element.hpp>
#include <sinter/io/npy_header.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail {

static_assert(std::endian::native == std::endian::little, "sinter: .npy files need a little-endian machine");

/// NumPy has no bfloat16. The ml_dtypes package, which adds one, saves it as two raw bytes.
constexpr std::string_view npy_type_code(Type type) {
  constexpr std::array codes = {"b1", "i1", "u1", "i2", "u2", "i4", "i8", "f2", "V2", "f4", "f8"};
  return codes[static_cast<std::size_t>(type)];
}

struct NpyType {
  /// What NumPy calls it. Strings, dates and the like keep their code, which NumPy takes as a name too.
  std::string name;
  /// Of an element; 0 if it is not a number.
  Index bytes = 0;
};

inline NpyType npy_type(std::string_view code) {
  if (code == "b1") return {"bool", 1};
  if (code == "V2") return {"bfloat16", 2};
  if (code == "O") return {"object"};
  const std::size_t kind = std::string_view("iufc").find(code.front());
  constexpr std::array kinds = {"int", "uint", "float", "complex"};
  for (int bytes = 1; bytes <= 32 && kind < kinds.size(); bytes *= 2) {
    if (code.substr(1) == std::to_string(bytes)) return {format("{}{}", {kinds[kind], 8 * bytes}), bytes};
  }
  return {std::string(code)};
}

/// The elements of that code, for a message.
inline std::string npy_type_name(std::string_view code) {
  if (code == "O") return "Python objects";
  const NpyType type = npy_type(code);
  return type.bytes != 0 ? type.name : format("elements of type '{}'", {code});
}

/// Checks that all the elements that `header` promises follow.
inline void require_elements(const InputFile& file, const NpyHeader& header) {
  const NpyType type = npy_type(header.type_code);
  file.require(element_count(header.shape) * type.bytes, format("{} of shape {}", {type.name, header.shape}));
}

/// Reads the header, and checks that all the elements that it promises follow and are of `type`.
inline NpyHeader open_npy(InputFile& file, Type type) {
  NpyHeader header = read_npy_header(file);
  const std::string needed = npy_type_name(npy_type_code(type));
  if (header.type_code != npy_type_code(type)) {
    file.refuse("holds {}, but {} was asked for; load it as its own type and cast, or convert it with astype in NumPy",
                npy_type_name(header.type_code), needed);
  }
  require_elements(file, header);
  return header;
}

/// Reads elements whose first axis varies fastest, and puts each at its row-major place.
inline void read_column_major(InputFile& file, const Shape& shape, Index element_size, std::byte* elements) {
  constexpr Index chunk_elements = 1 << 14;
  std::vector<std::byte> chunk(chunk_elements * element_size);
  const Strides strides = dense_strides(shape);
  std::array<Index, max_rank> position{};
  Index offset = 0;
  for (Index left = element_count(shape); left > 0; left -= chunk_elements) {
    const Index count = std::min(left, chunk_elements);
    file.read(chunk.data(), count * element_size);
    for (Index i = 0; i < count; ++i) {
      std::memcpy(elements + offset * element_size, chunk.data() + i * element_size, element_size);
      for (int axis = 0; axis < shape.rank(); ++axis) {
        offset += strides[axis];
        if (++position[axis] < shape[axis]) break;
        offset -= shape[axis] * strides[axis];
        position[axis] = 0;
      }
    }
  }
}

/// Reads the elements after open_npy(), in row-major order and this machine's byte order.
inline void read_npy_elements(InputFile& file, const NpyHeader& header, Type type, std::byte* elements) {
  const Index size = size_of(type);
  const Index bytes = element_count(header.shape) * size;
  if (header.fortran_order) {
    read_column_major(file, header.shape, size, elements);
  } else {
    file.read(elements, bytes);
  }
  if (header.big_endian) {
    for (Index i = 0; i < bytes; i += size) std::reverse(elements + i, elements + i + size);
  }
  // NumPy takes any byte but zero for true; in C++, reading a bool that is not 0 or 1 is undefined.
  if (type == Type::boolean) {
    for (Index i = 0; i < bytes; ++i) elements[i] = std::min(elements[i], std::byte{1});
  }
}

}  // namespace sinter::inline SINTER_ABI::detail
