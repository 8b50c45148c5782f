// The types that generated code computes in.
#pragma once

#include <limits>
#include <sinter/ir/primitives.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

using ir::Primitive;

/// The type of one lane: an element type, or `u32` or `u64`, which are for indices and bit patterns only.
struct LaneType {
  constexpr LaneType(Type of_element, bool without_sign = false) : element(of_element), drops_sign(without_sign) {}

  Type element;
  bool drops_sign;

  friend constexpr bool operator==(LaneType, LaneType) = default;
};

inline constexpr LaneType u32{Type::i32, /*without_sign=*/true};
inline constexpr LaneType u64{Type::i64, /*without_sign=*/true};

inline constexpr int word_bytes = 4;

constexpr int bytes_of(LaneType type) { return static_cast<int>(size_of(type.element)); }
constexpr bool is_short_float(LaneType type) { return type == Type::f16 || type == Type::bf16; }
constexpr bool is_float(LaneType type) { return is_short_float(type) || type == Type::f32 || type == Type::f64; }
constexpr bool is_signed(LaneType type) {
  return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64;
}

constexpr LaneType signed_of(int bytes) {
  return bytes == 1 ? Type::i8 : bytes == 2 ? Type::i16 : bytes == 4 ? Type::i32 : Type::i64;
}
constexpr LaneType unsigned_of(int bytes) {
  if (bytes >= 4) return bytes == 4 ? u32 : u64;
  return bytes == 1 ? Type::u8 : Type::u16;
}

/// 16-bit floats are held as `float` outside memory.
constexpr LaneType computed(LaneType type) { return is_short_float(type) ? Type::f32 : type; }
/// Memory and kernel arguments hold booleans and 16-bit floats as unsigned integers.
constexpr LaneType stored(LaneType type) {
  return type == Type::boolean || is_short_float(type) ? unsigned_of(bytes_of(type)) : type;
}

/// The range of an integer type. That of `u64` is cut short to what an `Index` holds.
constexpr Index highest(LaneType type) {
  const int value_bits = 8 * bytes_of(type) - (is_signed(type) || bytes_of(type) == 8 ? 1 : 0);
  return std::numeric_limits<Index>::max() >> (63 - value_bits);
}
constexpr Index lowest(LaneType type) { return is_signed(type) ? -highest(type) - 1 : 0; }

}  // namespace sinter::inline SINTER_ABI::detail::codegen
