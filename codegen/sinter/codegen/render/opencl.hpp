// Prints legalized code as OpenCL C 1.2 that needs no extension but, for doubles, cl_khr_fp64.
//
// This is the only file that knows OpenCL's spelling. It decides nothing: each instruction has one form.
#pragma once

#include <bit>
#include <cmath>
#include <sinter/codegen/render/c_style.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// In PoCL 3.1's vector forms of these, one lane's value spoils the others.
inline bool is_scalar_only_in_opencl(Primitive op, LaneType type) {
  return op == Primitive::sin || op == Primitive::cos || (op == Primitive::remainder && is_float(type)) ||
         (op == Primitive::pow && type == Type::f64);
}

inline constexpr Language opencl_c{.integers_wrap = false,
                                   .has_boolean_vectors = false,
                                   .moves_partial_vectors = true,
                                   .moves_words = true,
                                   .is_scalar_only = is_scalar_only_in_opencl};

class OpenClRenderer final : CStyleRenderer {
 public:
  OpenClRenderer(const Routine& routine, const Language& language) : CStyleRenderer(routine, language) {}

  /// The kernel is named `sinter_kernel`.
  RenderedKernel render() && {
    write_body(*this);
    for (const Instruction& instruction : code_.instructions) {
      source_.uses_double = source_.uses_double || instruction.type == Type::f64;
      source_.uses_long = source_.uses_long || instruction.type.element == Type::i64;
    }
    const std::string head = kernel_head();
    // Left to itself, a compiler may fuse a product into one of its uses and not another, so that x - mean(x) is not 0.
    source_.text = join({"// ", routine_.summary, "\n",
                         source_.uses_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                         "#pragma OPENCL FP_CONTRACT OFF\n\n", helpers_, head, body_.text, "}\n"});
    return std::move(source_);
  }

 private:
  friend CStyleRenderer;
  using CStyleRenderer::print;
  using CStyleRenderer::spell;

  struct Parameter {
    Argument argument;
    std::string declaration;
  };
  static Spelling spelling_of(Primitive op, LaneType type) {
    const bool is_real = is_float(type);
    switch (op) {
      case Primitive::remainder: return is_real ? Spelling{"fmod"} : *operator_of(op, type);
      case Primitive::multiply_add: return {"fma"};
      case Primitive::abs: return {"fabs"};
      case Primitive::maximum: return {is_real ? "fmax" : "max"};
      case Primitive::minimum: return {is_real ? "fmin" : "min"};
      case Primitive::add_sat: return {"add_sat"};
      case Primitive::sub_sat: return {"sub_sat"};
      case Primitive::add:
      case Primitive::subtract:
      case Primitive::multiply:
      case Primitive::divide:
      case Primitive::negate:
      case Primitive::less:
      case Primitive::less_equal:
      case Primitive::equal:
      case Primitive::bit_and:
      case Primitive::bit_or:
      case Primitive::bit_xor:
      case Primitive::bit_not:
      case Primitive::shift_left:
      case Primitive::shift_right: return *operator_of(op, type);
      case Primitive::select: return {"select"};
      case Primitive::sqrt: return {"sqrt"};
      case Primitive::rsqrt: return {"rsqrt"};
      case Primitive::exp: return {"exp"};
      case Primitive::expm1: return {"expm1"};
      case Primitive::log: return {"log"};
      case Primitive::log1p: return {"log1p"};
      case Primitive::sin: return {"sin"};
      case Primitive::cos: return {"cos"};
      case Primitive::tanh: return {"tanh"};
      case Primitive::erf: return {"erf"};
      case Primitive::floor: return {"floor"};
      case Primitive::ceil: return {"ceil"};
      case Primitive::round: return {"rint"};
      case Primitive::pow: return {"pow"};
      case Primitive::atan2: return {"atan2"};
      case Primitive::copysign: return {"copysign"};
      case Primitive::exponent:
      case Primitive::power_of_two:
      case Primitive::mul_sat: break;
    }
    not_legalized();
  }

  static std::string lanes_suffix(int width) { return width == 1 ? "" : std::to_string(width); }

  /// A boolean is an `int` that is 0 or 1.
  static std::string type_name(LaneType type, int width = 1) {
    if (type == Type::boolean) return "int";
    const int bytes = bytes_of(type);
    if (is_float(type)) return join({bytes == 8 ? "double" : "float", lanes_suffix(width)});
    const char* name = bytes == 1 ? "char" : bytes == 2 ? "short" : bytes == 4 ? "int" : "long";
    return join({is_signed(type) ? "" : "u", name, lanes_suffix(width)});
  }
  static std::string type_name(const Instruction& of) { return type_name(of.type, of.width); }

  std::string declare() override { return join({type_name(self()), " ", name_result()}); }
  void define(const Text& text) { body_.line({"const ", declare(), " = ", text.words, ";"}); }

  static Text cast_to(LaneType type, const Text& x) {
    return {join({"(", type_name(type), ")", bound(x, prefix)}), prefix};
  }

  /// C promotes the narrow scalar operands of an operator to `int`.
  [[nodiscard]] Text demoted(const Text& x) const {
    return self().width == 1 && self().type != Type::boolean && bytes_of(self().type) < 4 ? cast_to(self().type, x) : x;
  }

  /// Defines a function ahead of the kernel, once, and gives its name.
  std::string helper(const std::string& result, const std::string& name, std::initializer_list<std::string_view> rest) {
    if (!std::exchange(declared_[name], true)) helpers_ += join({result, " ", name, join(rest), "}\n\n"});
    return name;
  }

  /// Defines a type ahead of the kernel, once, for the memory of `first` that is also used as `second`, and gives its
  /// name. C lets memory be accessed as another type only through such a union, whose member `value` is the `second`.
  std::string overlay(LaneType first, LaneType second, int width) {
    std::string name = join({type_name(second, width), "_in_", type_name(first)});
    if (std::exchange(declared_[name], true)) return name;
    const std::string count = std::to_string(width * bytes_of(second) / bytes_of(first));
    helpers_ += join({"typedef union { ", type_name(first), " parts[", count, "]; ", type_name(second, width),
                      " value; } ", name, ";\n\n"});
    return name;
  }

  /// The kernel's signature, and the lines that unpack paired arguments. It lists the arguments in `source_`.
  std::string kernel_head() {
    const auto is_paired = [&](const Parameter& parameter) {
      const Argument& argument = parameter.argument;
      return parameters_.size() > language_.most_arguments && !argument.is_buffer() && argument.type == u32;
    };
    std::string list;
    Listing unpacking;
    const auto add = [&](std::string_view text) { list += join({list.empty() ? "\n    " : ",\n    ", text}); };
    for (const Parameter& parameter : parameters_) {
      if (is_paired(parameter)) continue;
      add(parameter.declaration);
      source_.arguments.push_back(parameter.argument);
    }
    for (const Parameter& parameter : parameters_) {
      if (!is_paired(parameter)) continue;
      const std::string pair = "pair" + std::to_string(source_.paired_arguments / 2);
      const bool is_first = source_.paired_arguments++ % 2 == 0;
      if (is_first) add("const uint2 " + pair);
      unpacking.line({parameter.declaration, " = ", pair, is_first ? ".x;" : ".y;"});
      source_.arguments.push_back(parameter.argument);
    }
    const std::string group =
        join({" __attribute__((reqd_work_group_size(", std::to_string(routine_.group_size), ", 1, 1)))"});
    return join({"__kernel", language_.declares_group_size ? group : "", "\nvoid sinter_kernel(", list, ") {\n",
                 unpacking.text});
  }

  // Expressions.

  [[nodiscard]] Text spell(const Literal& literal) const {
    const LaneType type = self().type;
    if (is_float(type)) return spell_real(type, std::bit_cast<double>(literal.bits));
    const auto value = static_cast<Index>(literal.bits);
    // The magnitude of the most negative number is not a number of its type.
    if (is_signed(type) && bytes_of(type) >= 4 && value == lowest(type))
      return {type == Type::i64 ? "LONG_MIN" : "INT_MIN"};
    const char* suffix = type == Type::i64 ? "L" : type == u32 ? "u" : type == u64 ? "UL" : "";
    return demoted({std::to_string(value) + suffix, value < 0 ? prefix : primary});
  }

  static Text spell_real(LaneType type, double value) {
    if (std::isnan(value)) return cast_to(type, {"NAN"});
    if (std::isinf(value)) return cast_to(type, {value < 0 ? "-INFINITY" : "INFINITY"});
    return finite_literal(type, value);
  }

  Text spell(const Argument& argument) {
    const std::string name = name_of(argument, self().hint);
    if (std::exchange(declared_[name], true)) return {name};
    parameters_.push_back({argument, argument.is_buffer() ? join({address_space(self()), type_name(self()),
                                                                  may_alias(argument) ? "* " : "* restrict ", name})
                                                          : join({"const ", type_name(self()), " ", name})});
    return {name};
  }

  Text spell(const LocalArray& array) {
    const std::string name = body_.fresh_name("shared");
    body_.line({"__local uchar ", name, "[", std::to_string(array.bytes), "] __attribute__((aligned(128)));"});
    return {name};
  }

  [[nodiscard]] Text spell(GridIndex index) const {
    switch (index) {
      case GridIndex::item_in_launch: return cast_to(self().type, {"get_global_id(0)"});
      case GridIndex::item_in_group: return cast_to(self().type, {"get_local_id(0)"});
      case GridIndex::group: return cast_to(self().type, {"get_group_id(0)"});
      case GridIndex::group_count: return cast_to(self().type, {"get_num_groups(0)"});
    }
    not_legalized();
  }

  [[nodiscard]] Text spell(const Native& native) const {
    const auto [symbol, precedence] = spelling_of(native.op, self().type);
    if (native.op == Primitive::select) {
      if (operand(0).width > 1) return {join({symbol, "(", text_of(2), ", ", text_of(1), ", ", text_of(0), ")"})};
      return demoted({join({text_of(0, sum), " ? ", text_of(1, sum), " : ", text_of(2, sum)}), loose});
    }
    if (precedence == primary) return call(symbol);
    return precedence == prefix ? demoted({join({symbol, text_of(0, primary)}), prefix})
                                : demoted(infix(symbol, precedence));
  }

  /// Half floats convert only on their way to or from memory, which may be private. That needs no extension.
  Text spell(Intrinsic intrinsic) {
    const std::string type = type_name(self());
    const std::string lanes = lanes_suffix(self().width);
    switch (intrinsic) {
      case Intrinsic::not_equal: return infix("!=", loose);
      case Intrinsic::multiply_high: return call("mul_hi");
      case Intrinsic::quick_multiply_add: return call("mad");
      case Intrinsic::divide_pairs: break;
      case Intrinsic::to_half:
        return call(helper(type, "to_half" + lanes,
                           {"(const float", lanes, " x) {\n  ", overlay(Type::u8, Type::u16, self().width),
                            " bits;\n  vstore_half", lanes, "_rte(x, 0, (half*)bits.parts);\n  return bits.value;\n"}));
      case Intrinsic::from_half:
        return call(
            helper(type, "from_half" + lanes,
                   {"(const ushort", lanes, " x) {\n  ", overlay(Type::u8, Type::u16, self().width),
                    " bits;\n  bits.value = x;\n  return vload_half", lanes, "(0, (const half*)bits.parts);\n"}));
    }
    not_legalized();
  }

  [[nodiscard]] Text spell(Convert how) const {
    const std::string type = type_name(self());
    switch (how) {
      case Convert::plain:
        if (self().width > 1 || is_float(self().type) || is_float(operand(0).type)) return call("convert_" + type);
        return cast_to(self().type, texts_[operand_id(0)]);
      case Convert::saturating: return call(join({"convert_", type, "_sat"}));
      case Convert::toward_zero: return call(join({"convert_", type, "_rtz"}));
      case Convert::same_bits: return call("as_" + type);
    }
    not_legalized();
  }

  [[nodiscard]] Text spell(const Assemble& /*assemble*/) const {
    return {call(join({"(", type_name(self()), ")"})).words, prefix};
  }

  [[nodiscard]] Text spell(const Extract& extract) const {
    if (self().width > 1) return {text_of(0, primary) + (extract.first == 0 ? ".lo" : ".hi")};
    return {text_of(0, primary) + ".s" + "0123456789abcdef"[extract.first]};
  }

  // Memory.

  static const char* address_space(const Instruction& memory) {
    const auto* buffer = memory.as<Argument>();
    return buffer == nullptr ? "__local " : buffer->usage == Argument::Usage::read ? "__global const " : "__global ";
  }

  [[nodiscard]] std::string pointer() const { return join({text_of(array), " + ", text_of(offset, product)}); }

  /// The scalar, or the aligned vector, with the type of `moved`.
  std::string element(const Instruction& moved) {
    const bool is_native = moved.width == 1 && moved.type == operand(array).type;
    if (is_native && !has_operand(index)) return join({text_of(array), "[", text_of(offset), "]"});
    if (is_native) return join({"(", pointer(), ")[", text_of(index), "]"});
    const std::string both = overlay(operand(array).type, moved.type, moved.width);
    const std::string typed = join({"((", address_space(operand(array)), both, "*)(", pointer(), "))"});
    return has_operand(index) ? join({typed, "[", text_of(index), "].value"}) : typed + "->value";
  }

  Text spell(const LoadLanes& load) {
    const std::string type = type_name(self());
    const std::string scalar = type_name(self().type);
    const std::string lanes = lanes_suffix(self().width);
    std::string words;
    if (has_operand(count)) {
      words = helper(type, "load_part_" + type,
                     {"(__global const ", scalar, "* from, uint count) {\n  ", scalar, " lanes[", lanes,
                      "];\n  for (uint i = 0; i < ", lanes,
                      "; ++i) lanes[i] = i < count ? from[i] : 0;\n  return vload", lanes, "(0, lanes);\n"});
      words += join({"(", pointer(), ", ", text_of(count), ")"});
    } else {
      words = load.aligned || self().width == 1 ? element(self()) : join({"vload", lanes, "(0, ", pointer(), ")"});
    }
    if (!has_operand(guard)) return {words, prefix};
    return demoted({join({text_of(guard, sum), " ? ", words, " : (", type, ")(0)"}), loose});
  }

  void print(const StoreLanes& store) {
    const Instruction& moved = operand(stored_value);
    const std::string value = text_of(stored_value);
    const std::string scalar = type_name(moved.type);
    const std::string lanes = lanes_suffix(moved.width);
    std::string words;
    if (has_operand(count)) {
      words = helper("void", "store_part_" + type_name(moved),
                     {"(", type_name(moved), " x, __global ", scalar, "* to, uint count) {\n  ", scalar, " lanes[",
                      lanes, "];\n  vstore", lanes, "(x, 0, lanes);\n  for (uint i = 0; i < ", lanes,
                      "; ++i) if (i < count) to[i] = lanes[i];\n"});
      words += join({"(", value, ", ", pointer(), ", ", text_of(count), ")"});
    } else {
      words = store.aligned || moved.width == 1 ? join({element(moved), " = ", value})
                                                : join({"vstore", lanes, "(", value, ", 0, ", pointer(), ")"});
    }
    print_guarded(words);
  }

  void print(const AtomicAdd& /*add*/) {
    print_guarded(join({"atomic_add(&", element(operand(stored_value)), ", ", text_of(stored_value), ")"}));
  }

  static void print(const StoreBits& /*store*/) { not_legalized(); }

  // The other statements.

  void print(const Loop& loop) {
    if (!loop.may_unroll) body_.line({"#pragma unroll 1"});
    CStyleRenderer::print(loop);
  }
  void print(const Barrier& barrier) {
    body_.line({"barrier(CLK_LOCAL_MEM_FENCE", barrier.orders_buffers ? " | CLK_GLOBAL_MEM_FENCE" : "", ");"});
  }

  List<Parameter> parameters_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
