// Spells each primitive in OpenCL C, with Sinter's meaning, for scalars and vectors alike.
#pragma once

#include <bit>
#include <charconv>
#include <cstring>
#include <limits>
#include <sinter/codegen/writer.hpp>
#include <span>

namespace sinter::codegen {

class Arithmetic {
 public:
  explicit Arithmetic(Writer& writer) : out_(writer) {}

  static Term integer(Type type, Number value) {
    if (type == Type::boolean) return {value != 0 ? "1" : "0", type};
    if (is_float(type)) return real(type, static_cast<double>(value));
    // The magnitude of the most negative number is not a number of its type.
    if (value == lowest(Type::i64)) return {"LONG_MIN", type};
    if (type == Type::i32 && value == lowest(type)) return {"INT_MIN", type};
    const char* suffix = type == Type::i64 ? "L" : type == Type::u32 ? "u" : type == Type::u64 ? "UL" : "";
    const std::string digits = std::to_string(value) + suffix;
    return {size_of(type) < 4 ? fill("(($)$)", {type_name(type), digits})
            : value < 0       ? "(" + digits + ")"
                              : digits,
            type};
  }

  static Term real(Type type, double value) {
    std::array<char, 32> digits{};
    char* end = type == Type::f32 ? std::to_chars(digits.data(), &digits.back(), static_cast<float>(value)).ptr
                                  : std::to_chars(digits.data(), &digits.back(), value).ptr;
    std::string text(digits.data(), end);
    if (text.back() > '9') {
      text = fill("(($)$)", {type_name(type), text == "inf" ? "INFINITY" : text == "-inf" ? "-INFINITY" : "NAN"});
      return {text, type};
    }
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    if (type == Type::f32) text += 'f';
    return {text.front() == '-' ? "(" + text + ")" : text, type};
  }

  static constexpr Number highest(Type type) {
    return std::numeric_limits<Number>::max() >>
           (64 - 8 * size_of(type) - (is_signed(type) || size_of(type) == 8 ? 0 : 1));
  }
  static constexpr Number lowest(Type type) { return is_signed(type) ? -highest(type) - 1 : 0; }

  /// The literal whose bytes are `bits`.
  static Term literal(Type type, std::uint64_t bits) {
    if (type == Type::f64) return real(type, std::bit_cast<double>(bits));
    if (type == Type::f32) return real(type, std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    const int unused = is_signed(type) ? 64 - 8 * size_of(type) : 0;
    return integer(type, static_cast<Number>(bits << unused) >> unused);
  }

  /// `x` in `width` lanes.
  static Term widen(Term x, int width) {
    if (x.width == width) return x;
    const Term wide{"", x.type, width};
    return {fill(x.type == Type::boolean ? "(($)(-$))" : "(($)($))", {type_name(wide), x}), x.type, width};
  }

  /// A vector condition, as a mask for values of `bytes` bytes.
  Term as_mask(const Term& condition, int bytes, int width) {
    Term mask = widen(condition, width);
    if (width == 1 || mask.mask_bytes == bytes) return mask;
    mask.mask_bytes = bytes;
    return out_.let("v", mask, fill("convert_$($)", {type_name(mask), mask}));
  }

  /// Spells `pattern` over operands of one type, after giving them one width.
  Term spell(std::string_view pattern, const Term& a, const Term& b = {}, const Term& c = {}, bool compares = false) {
    const int width = std::max({a.width, b.width, c.width});
    const int mask_bytes = a.type != Type::boolean ? size_of(a.type) : a.width > 1 || !b ? a.mask_bytes : b.mask_bytes;
    const auto fitted = [&](const Term& x) {
      return !x ? x : x.type == Type::boolean ? as_mask(x, mask_bytes, width) : widen(x, width);
    };
    return out_.let("v", {"", compares ? Type::boolean : a.type, width, mask_bytes},
                    fill(pattern, {fitted(a), fitted(b), fitted(c)}));
  }

  Term compare(const char* symbol, const Term& a, const Term& b) {
    return spell(fill("$ $ $", {"$", symbol, "$"}), a, b, {}, true);
  }
  Term is_nan(const Term& x) { return compare("!=", x, x); }
  Term is_finite(const Term& x) {
    return compare("<", spell("fabs($)", x), real(x.type, std::numeric_limits<double>::infinity()));
  }
  Term either(const Term& a, const Term& b) { return spell("$ | $", a, b); }
  Term both(const Term& a, const Term& b) { return spell("$ & $", a, b); }
  Term negation(const Term& x) { return spell(x.width == 1 && x.type == Type::boolean ? "!$" : "~$", x); }

  Term select(const Term& condition, const Term& a, const Term& b) {
    if (a.type == Type::boolean) return either(both(condition, a), both(negation(condition), b));
    const Term like{"", a.type, std::max({condition.width, a.width, b.width})};
    if (condition.width == 1)
      return out_.let("v", like, fill("$ ? $ : $", {condition, widen(a, like.width), widen(b, like.width)}));
    return out_.let("v", like,
                    fill("select($, $, $)", {widen(b, like.width), widen(a, like.width),
                                             as_mask(condition, size_of(a.type), like.width)}));
  }

  /// Signed overflow is undefined, and narrow scalars are promoted to `int`, so integers compute as unsigned.
  Term wrapping(const char* symbol, const Term& a, const Term& b) {
    const int width = std::max(a.width, b.width);
    if (width == 1 && size_of(a.type) < 4)
      return spell(fill("($)((uint)$ $ (uint)$)", {type_name(a.type), "$", symbol, "$"}), a, b);
    if (!is_signed(a.type)) return spell(fill("$ $ $", {"$", symbol, "$"}), a, b);
    const std::string bits = type_name(unsigned_of(size_of(a.type)), width);
    return spell(fill("as_$(as_$($) $ as_$($))", {type_name(a.type, width), bits, "$", symbol, bits, "$"}), a, b);
  }

  Term add(const Term& a, const Term& b) { return wrapping("+", a, b); }
  Term subtract(const Term& a, const Term& b) { return wrapping("-", a, b); }
  Term multiply(const Term& a, const Term& b) { return wrapping("*", a, b); }

  /// OpenCL's own `max` and `fmax` drop NaN.
  Term extreme(bool largest, const Term& a, const Term& b) {
    if (!is_float(a.type)) return spell(largest ? "max($, $)" : "min($, $)", a, b);
    const char* worse = largest ? "<" : ">";
    if (is_finite_literal(b)) return select(compare(worse, a, b), b, a);
    return select(either(compare(worse, a, b), is_nan(b)), b, a);
  }

  /// Calls a built-in on one lane at a time. In PoCL 3.1's vector forms of some, one lane's value spoils the others.
  Term lane_by_lane(const char* function, const Term& a, const Term& b = {}) {
    const Term like{"", a.type, std::max(a.width, b.width)};
    std::string calls;
    for (int lane = 0; lane < like.width; ++lane) {
      calls +=
          fill(lane == 0 ? "$($)" : ", $($)", {function, component(a, lane) + (b ? ", " + component(b, lane) : "")});
    }
    return out_.let("v", like, like.width == 1 ? calls : fill("($)($)", {type_name(like), calls}));
  }

  Term apply(Op op, const Term& a, const Term& b, const Term& c) {
    const Term zero = integer(a.type, 0);
    // clang-format off
    switch (op) {
      case Op::add: return add(a, b);
      case Op::subtract: return subtract(a, b);
      case Op::multiply: return multiply(a, b);
      case Op::divide: return is_float(a.type) ? spell("$ / $", a, b) : divide_integers(a, b);
      case Op::remainder: return is_float(a.type) ? lane_by_lane("fmod", a, b) : spell("$ % $", a, safe_divisor(b));
      case Op::negate: return is_float(a.type) ? spell("-$", a) : subtract(zero, a);
      case Op::abs: return is_float(a.type) ? spell("fabs($)", a) : select(compare("<", a, zero), subtract(zero, a), a);
      case Op::maximum: return extreme(true, a, b);
      case Op::minimum: return extreme(false, a, b);
      case Op::mul_sat: return multiply_saturating(a, b);
      case Op::less: return compare("<", a, b);
      case Op::less_equal: return compare("<=", a, b);
      case Op::equal: return compare("==", a, b);
      case Op::bit_and: return both(a, b);
      case Op::bit_or: return either(a, b);
      case Op::bit_xor: return spell("$ ^ $", a, b);
      case Op::bit_not: return negation(a);
      case Op::shift_left: return select(is_shift(b), wrapping("<<", a, b), zero);
      case Op::shift_right: return shift_right(a, b);
      case Op::select: return select(a, b, c);
      case Op::sin: return lane_by_lane("sin", a);
      case Op::cos: return lane_by_lane("cos", a);
      case Op::pow: return a.type == Type::f64 ? lane_by_lane("pow", a, b) : spell("pow($, $)", a, b);
      default: return spell(library_call(op), a, b, c);
    }
    // clang-format on
  }

  /// OpenCL's plain conversion, with a suffix such as "_sat".
  Term convert(Type type, const Term& x, const char* mode = "") {
    if (x.type == type) return x;
    return out_.let("v", {"", type, x.width}, fill("convert_$$($)", {type_name(type, x.width), mode, x}));
  }

  Term reinterpret(Type type, const Term& x) {
    return out_.let("v", {"", type, x.width}, fill("as_$($)", {type_name(type, x.width), x}));
  }

  Term cast(Type type, const Term& x, bool saturates) {
    if (type == Type::boolean) return x.type == type ? x : compare("!=", x, integer(x.type, 0));
    if (x.type == Type::boolean) return select(x, integer(computed(type), 1), integer(computed(type), 0));
    if (computed(type) != type) return decode(type, encode(type, x));
    if (is_float(type)) return to_float(type, x);
    if (!is_float(x.type)) return convert(type, x, saturates ? "_sat" : "");
    return float_to_integer(type, x, saturates);
  }

  /// A narrow integer added to the bits of 1.5 * 2^23 is that much more, which spares a GPU's slow conversion unit.
  Term to_float(Type type, const Term& x) {
    if (type != Type::f32 || size_of(x.type) >= 4) return convert(type, x);
    return subtract(reinterpret(type, spell("$ + 0x4B400000", convert(Type::i32, x))), real(type, 0x1.8p23));
  }

  /// The bits that stand for `x` in memory of `type`.
  Term encode(Type type, const Term& x) {
    if (type == Type::boolean) return cast(Type::u8, x, false);
    if (computed(type) == type) return x;
    const Term value = rounded_to_odd(x);
    if (type == Type::f16) {
      return half_helper(Type::u16, value, "to_half",
                         "$ bits;\n  vstore_half$_rte(x, 0, (half*)&bits);\n  return bits;");
    }
    const Term bits = reinterpret(Type::u32, value);
    const Term rounded = spell("($ + 0x7FFFu + (($ >> 16) & 1u)) >> 16", bits, bits);
    return convert(Type::u16, select(is_nan(value), integer(Type::u32, 0x7FC0), rounded));
  }

  Term decode(Type type, const Term& bits) {
    if (type == Type::boolean) return cast(type, bits, false);
    if (type == Type::f16)
      return half_helper(Type::f32, bits, "from_half", "const $ y = vload_half$(0, (const half*)&x);\n  return y;");
    return type == Type::bf16 ? reinterpret(Type::f32, spell("$ << 16", convert(Type::u32, bits))) : bits;
  }

 private:
  static bool is_finite_literal(const Term& x) {
    return x.text.find_first_of("0123456789") <= (x.text.starts_with("(-") ? 2U : 0U);
  }

  static const char* library_call(Op op) {
    // clang-format off
    constexpr std::array maths = {"sqrt($)", "rsqrt($)", "exp($)", "expm1($)", "log($)", "log1p($)", "sin($)", "cos($)",
                                  "tanh($)", "erf($)", "floor($)", "ceil($)", "rint($)", "pow($, $)", "atan2($, $)"};
    // clang-format on
    if (op >= Op::sqrt) return maths[static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::sqrt)];
    return op == Op::multiply_add ? "fma($, $, $)" : op == Op::add_sat ? "add_sat($, $)" : "sub_sat($, $)";
  }

  /// 1 in place of 0 and -1, which may trap.
  Term safe_divisor(const Term& b) {
    Term unsafe = compare("==", b, integer(b.type, 0));
    if (is_signed(b.type)) unsafe = either(unsafe, compare("==", b, integer(b.type, -1)));
    return select(unsafe, integer(b.type, 1), b);
  }

  Term divide_integers(const Term& a, const Term& b) {
    // For 0 and -1, the product is the quotient that is wanted.
    const Term divisor = safe_divisor(b);
    return select(compare("==", divisor, b), spell("$ / $", a, divisor), multiply(a, b));
  }

  Term multiply_saturating(const Term& a, const Term& b) {
    if (size_of(a.type) < 8) {
      const Type twice = a.type == Type::i32 ? Type::i64 : is_signed(a.type) ? Type::i32 : Type::u32;
      return convert(a.type, spell("$ * $", convert(twice, a), convert(twice, b)), "_sat");
    }
    const Term high = spell("mul_hi($, $)", a, b);
    const Term low = multiply(a, b);
    const Term limit = select(compare("<", high, integer(a.type, 0)), integer(a.type, lowest(a.type)),
                              integer(a.type, highest(a.type)));
    return select(compare("==", high, spell("$ >> 63", low)), low, limit);
  }

  Term is_shift(const Term& count) {
    return both(compare(">=", count, integer(count.type, 0)),
                compare("<", count, integer(count.type, Number{8} * size_of(count.type))));
  }

  Term shift_right(const Term& a, const Term& count) {
    const Term shifted =
        spell("$ >> $", a, select(is_shift(count), count, integer(a.type, Number{8} * size_of(a.type) - 1)));
    return is_signed(a.type) ? shifted : select(is_shift(count), shifted, integer(a.type, 0));
  }

  /// Drivers differ on NaN and on the largest values in their saturating conversions, so the limits are spelled out.
  Term float_to_integer(Type type, Term x, bool rounds) {
    const Term low = integer(x.type, lowest(type));
    if (size_of(type) < 4) {
      const Term number = is_signed(type) ? select(is_nan(x), integer(x.type, 0), x) : x;
      const Term clamped = spell("fmin(fmax($, $), $)", number, low, integer(x.type, highest(type)));
      // Adding 1.5 * 2^23 rounds to even and leaves the integer in the low bits, without a GPU's slow conversion unit.
      if (rounds && x.type == Type::f32)
        return convert(type, reinterpret(Type::u32, add(clamped, real(x.type, 0x1.8p23))));
      return convert(type, rounds ? spell("rint($)", clamped) : clamped);
    }
    if (rounds) x = spell("rint($)", x);
    const Term past = real(x.type, -static_cast<double>(lowest(type)));
    const Term inside = select(compare("<", x, past), spell("fmax($, $)", x, low), integer(x.type, 0));
    return select(compare(">=", x, past), integer(type, highest(type)), convert(type, inside));
  }

  /// `x` as a float whose last bit says whether anything was lost, so that rounding it again rounds only once.
  Term rounded_to_odd(const Term& x) {
    if (x.type == Type::f32 || size_of(x.type) < 4) return convert(Type::f32, x);
    const Term toward_zero = convert(Type::f32, x, "_rtz");
    const Term lost = compare("!=", convert(x.type, toward_zero), x);
    return reinterpret(Type::f32, either(reinterpret(Type::u32, toward_zero), cast(Type::u32, lost, false)));
  }

  /// Half floats convert only on their way to or from memory, which may be private. That needs no extension.
  Term half_helper(Type result, const Term& x, const char* role, const char* body) {
    const std::string name = role + width_suffix(x.width);
    const std::string type = type_name(result, x.width);
    out_.helper(name, fill("$ $(const $ x) {\n  $\n}\n",
                           {type, name, type_name(x), fill(body, {type, width_suffix(x.width)})}));
    return out_.let("v", {"", result, x.width}, fill("$($)", {name, x}));
  }

  Writer& out_;
};

}  // namespace sinter::codegen
