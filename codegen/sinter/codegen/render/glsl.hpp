// Prints code that has only 32-bit scalars and memory in words as a compute shader in GLSL ES 3.10.
//
// Buffers take the bindings from 0 on, in the order of the arguments. All other arguments are words of one array of
// uniforms: see `ShaderWords`.
#pragma once

#include <sinter/codegen/render/c_style.hpp>
#include <sinter/codegen/render/glsl_functions.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Where a shader finds its scalars. Word 0 is the number of work-groups, and word 1 is 0. A launch lays its groups out
/// in rows, since one axis may allow as few as 65,535, and those past the last do nothing.
struct ShaderWords {
  /// The first word of the next scalar, which has `bytes`.
  int take(std::size_t bytes) {
    const int size = bytes == 8 ? 2 : 1;
    count = static_cast<int>(ceil_div(count, size)) * size + size;
    return count - size;
  }
  [[nodiscard]] int vectors() const { return static_cast<int>(ceil_div(count, 4)); }

  int count = 2;
};

class GlslRenderer final : CStyleRenderer {
 public:
  GlslRenderer(const Routine& routine, const Language& language) : CStyleRenderer(routine, language) {
    for (const Instruction& instruction : code_.instructions) {
      const auto* const barrier = instruction.as<Barrier>();
      const auto is_source = [&](Id from) {
        return from != absent && (is_float(code_[from].type) || compares_floats_[from]);
      };
      compares_floats_.push_back(instruction.type == Type::boolean && instruction.is<Native>() &&
                                 std::ranges::any_of(code_.operands_of(instruction), is_source));
      orders_buffers_ = orders_buffers_ || (barrier != nullptr && barrier->orders_buffers);
    }
  }

  RenderedKernel render() && {
    write_body(*this);
    const std::string functions = glsl_functions_for(body_.text);
    const bool has_loops = (body_.text + functions).find("  for (") != std::string::npos;
    const bool watches_loops = language_.may_cut_loops && has_loops;
    source_.text = join({"#version 310 es\n// ",
                         routine_.summary,
                         "\n",
                         language_.keeps_float_order ? precise_extensions : "",
                         "precision highp float;\nprecision highp int;\nlayout(local_size_x = ",
                         std::to_string(routine_.group_size),
                         ") in;\n\nlayout(location = 0) uniform uvec4 arguments[",
                         std::to_string(words_.vectors()),
                         "];\n#define opaque_zero arguments[0].y\n",
                         functions.find("mad(") == std::string::npos ? ""
                         : language_.keeps_float_order               ? "#define mad fma\n"
                                                                     : "#define mad(a, b, c) ((a) * (b) + (c))\n",
                         arrays_,
                         "\n",
                         functions,
                         helpers_,
                         watches_loops ? "void work() {\n" : "void main() {\n",
                         entry,
                         scalars_.text,
                         body_.text,
                         "}\n",
                         watches_loops ? loop_watch : ""});
    return std::move(source_);
  }

 private:
  friend CStyleRenderer;
  using CStyleRenderer::print;
  using CStyleRenderer::spell;

  static constexpr const char* precise_extensions = R"(#ifdef GL_OES_gpu_shader5
#extension GL_OES_gpu_shader5 : require
#else
#extension GL_EXT_gpu_shader5 : require
#endif
)";

  static constexpr const char* entry = R"(  uint this_group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  if (this_group >= arguments[0].x) return;
)";

  static constexpr const char* loop_watch = R"(
// Once a work-item has used up its turns, the driver ends every loop after one. So this one tells whether it has.
layout(binding = 0) uniform atomic_uint cut_short;
void main() {
  work();
  uint turns = 0u;
  while (turns < 8u + opaque_zero) ++turns;
  if (turns < 8u) atomicCounterIncrement(cut_short);
}
)";

  static std::string type_name(LaneType type, int width = 1) {
    if (type != Type::boolean && bytes_of(type) != 4) not_legalized();
    if (width > 1) return join({is_signed(type) ? "ivec" : "uvec", std::to_string(width)});
    return type == Type::boolean ? "bool" : is_float(type) ? "float" : is_signed(type) ? "int" : "uint";
  }
  static std::string type_name(const Instruction& of) { return type_name(of.type, of.width); }

  std::string declare() override {
    // The words of GLSL that might be a hint.
    constexpr std::string_view reserved =
        " abs active buffer ceil common filter fixed floor half in input max min mix out output partition patch round "
        "sample shared ";
    return join(
        {type_name(self()), " ", name_result(reserved.find(join({" ", hint(), " "})) != std::string_view::npos)});
  }

  /// Whether the instruction computes with floats, which a compiler would otherwise take for real numbers.
  [[nodiscard]] bool is_float_arithmetic() const {
    const auto* const intrinsic = self().as<Intrinsic>();
    const bool computes = self().is<Native>() || (intrinsic != nullptr && *intrinsic != Intrinsic::to_half);
    return computes && is_float(operand(self().operand_count - 1).type);
  }
  /// Only a declaration can be marked `precise`, and the head of a loop has none.
  [[nodiscard]] bool is_precise() const {
    return language_.keeps_float_order && is_float_arithmetic() && placements_[id_] != TextPlace::in_every_user;
  }

  void define(const Text& text) { body_.line({is_precise() ? "precise " : "", declare(), " = ", text.words, ";"}); }

  /// Keeps a compiler from rearranging the float arithmetic in `text`: it gets a line of its own that is marked
  /// `precise`, or failing that is wrapped in `exact`, which the compiler cannot see through.
  Text kept(Text text) {
    if (!is_float_arithmetic()) return text;
    if (!is_precise()) return {join({is_float(self().type) ? "exact(" : "exact_test(", text.words, ")"})};
    placements_[id_] = TextPlace::own_line;
    return text;
  }

  /// Operand `k`, wrapped in `exact` if the compiler could fold it away, as it would x - x or x * 0 to 0. Even in a
  /// `precise` line, NVIDIA's takes a + b < 0 for a < -b.
  [[nodiscard]] Text unforeseen(std::size_t k) const {
    const auto* const literal = operand(k).as<Literal>();
    const bool is_telling = literal != nullptr || (k > 0 && operand_id(k) == operand_id(k - 1));
    const bool is_test_of_literal = literal != nullptr && self().type == Type::boolean;
    if (!is_telling || !is_float_arithmetic() || (is_precise() && !is_test_of_literal)) return texts_[operand_id(k)];
    return {join({"exact(", text_of(k), ")"})};
  }

  // Expressions.

  [[nodiscard]] Text spell(const Literal& literal) const {
    const LaneType type = self().type;
    if (type == Type::boolean) return {literal.bits != 0 ? "true" : "false"};
    if (is_float(type)) {
      const auto value = static_cast<float>(std::bit_cast<double>(literal.bits));
      if (std::isnormal(value) || literal.bits == 0) return finite_literal(type, value);
      return {join({"uintBitsToFloat(", std::to_string(std::bit_cast<std::uint32_t>(value)), "u)"})};
    }
    const auto value = static_cast<Index>(literal.bits);
    // The magnitude of the most negative number is not a number of its type.
    if (value == lowest(Type::i32)) return {"int(0x80000000u)"};
    return {std::to_string(value) + (is_signed(type) ? "" : "u"), value < 0 ? prefix : primary};
  }

  Text spell(const Argument& argument) {
    const std::string name = name_of(argument, self().hint);
    if (std::exchange(declared_[name], true)) return {name};
    source_.arguments.push_back(argument);
    if (argument.is_buffer()) {
      arrays_ += join({"layout(std430, binding = ", std::to_string(bindings_++), ") ",
                       argument.usage == Argument::Usage::read ? "readonly " : "",
                       !may_alias(argument) ? "restrict "
                       : orders_buffers_    ? "coherent "
                                            : "",
                       "buffer ", name, "_block { ", type_name(self()), " ", name, "[]; };\n"});
      return {name};
    }
    const auto first = static_cast<std::size_t>(words_.take(4 * self().width));
    const std::string words =
        join({"arguments[", std::to_string(first / 4), "].", std::string_view("xyzw").substr(first % 4, self().width)});
    const std::string cast = is_float(self().type)    ? "uintBitsToFloat"
                             : is_signed(self().type) ? type_name(self())
                                                      : "";
    scalars_.line({type_name(self()), " ", name, " = ", cast.empty() ? words : join({cast, "(", words, ")"}), ";"});
    return {name};
  }

  Text spell(const LocalArray& local) {
    const std::string name = body_.fresh_name("shared", /*is_reserved=*/true);
    arrays_ += join({"shared ", type_name(self()), " ", name, "[",
                     std::to_string(ceil_div(local.bytes, 4 * self().width)), "];\n"});
    return {name};
  }

  static Text spell(GridIndex which) {
    switch (which) {
      case GridIndex::item_in_group: return {"gl_LocalInvocationID.x"};
      case GridIndex::group: return {"this_group"};
      case GridIndex::group_count: return {"arguments[0].x"};
      case GridIndex::item_in_launch: break;
    }
    not_legalized();
  }

  /// The function for a primitive that is no operator, of floats or of integers.
  static std::string function_of(Primitive op, bool is_real) {
    using P = Primitive;
    if (op == P::maximum || op == P::minimum) return join({op == P::maximum ? "max" : "min", is_real ? "_f32" : ""});
    if (op == P::round) return "roundEven";
    if (op == P::multiply_add) return "fma";
    if (op == P::remainder) return "fmod_f32";
    const bool is_built_in = op == P::abs || op == P::floor || op == P::ceil;
    return join({ir::info_of(op).name, is_built_in ? "" : "_f32"});
  }

  Text spell(const Native& native) {
    using P = Primitive;
    const P op = native.op;
    if (op == P::select) {
      // Without `exact`, a choice by a comparison may become a `max`, which has no rule for NaN.
      const bool hides = is_float_arithmetic() && !is_precise();
      // Unlike `?:`, this never becomes a branch.
      return {join(
          {"mix(", text_of(2), ", ", hides ? join({"exact(", text_of(1), ")"}) : text_of(1), ", ", text_of(0), ")"})};
    }
    const bool is_real = is_float(operand(0).type);
    std::optional<Spelling> spelling = operator_of(op, self().type);
    if (!spelling || (is_real && (op == P::divide || op == P::remainder))) {
      const std::string function = function_of(op, is_real);
      return function.ends_with("_f32") ? call(function) : kept(call(function));
    }
    if (op == P::equal && is_real && operand_id(0) == operand_id(1))
      return {join({"!is_nan(", text_of(0), ")"}), prefix};
    // Even in a `precise` line, NVIDIA's compiler takes !(a < b) for a >= b, which differs for NaN.
    if (op == P::bit_not && compares_floats_[operand_id(0)]) return {join({"!exact_test(", text_of(0), ")"}), prefix};
    if (spelling->precedence == prefix) return kept({join({spelling->symbol, text_of(0, primary)}), prefix});
    if (operand(0).type == Type::boolean && spelling->precedence == bitwise)
      spelling->symbol = op == P::bit_and ? "&&" : op == P::bit_or ? "||" : "^^";
    return kept(infix(unforeseen(0), spelling->symbol, unforeseen(1), spelling->precedence));
  }

  Text spell(Intrinsic intrinsic) {
    switch (intrinsic) {
      case Intrinsic::not_equal:
        if (is_float(operand(0).type) && operand_id(0) == operand_id(1)) return {join({"is_nan(", text_of(0), ")"})};
        return kept(infix(unforeseen(0), "!=", unforeseen(1), loose));
      case Intrinsic::multiply_high: return call("mul_hi");
      case Intrinsic::divide_pairs: return call("divide_pairs");
      case Intrinsic::quick_multiply_add:
        if (language_.keeps_float_order) return kept(call("fma"));
        return kept(infix(infix(unforeseen(0), "*", unforeseen(1), product), "+", unforeseen(2), sum));
      // NVIDIA's compiler would drop a rounding to half whose result is widened again.
      case Intrinsic::to_half: return {join({"(packHalf2x16(vec2(", text_of(0), ", 0.0)) ^ opaque_zero)"})};
      case Intrinsic::from_half: return {join({"unpackHalf2x16(", text_of(0), ").x"})};
    }
    not_legalized();
  }

  [[nodiscard]] Text spell(Convert how) const {
    const LaneType from = operand(0).type;
    if (how != Convert::plain && how != Convert::same_bits) not_legalized();
    if (how == Convert::same_bits && is_float(from))
      return call(is_signed(self().type) ? "floatBitsToInt" : "floatBitsToUint");
    if (how == Convert::same_bits && is_float(self().type))
      return call(is_signed(from) ? "intBitsToFloat" : "uintBitsToFloat");
    return call(type_name(self()));
  }

  [[nodiscard]] Text spell(const Assemble& /*assemble*/) const { return call(type_name(self())); }
  [[nodiscard]] Text spell(const Extract& extract) const { return {text_of(0, primary) + "." + "xyzw"[extract.first]}; }

  // Memory, and the other statements.

  [[nodiscard]] std::string element() const { return join({text_of(array), "[", text_of(offset), "]"}); }

  [[nodiscard]] Text spell(const LoadLanes& /*load*/) const {
    if (!has_operand(guard)) return {element()};
    return {join({text_of(guard, sum), " ? ", element(), " : ", type_name(self()), "(0u)"}), loose};
  }

  void print(const StoreLanes& /*store*/) { print_guarded(join({element(), " = ", text_of(stored_value)})); }
  void print(const AtomicAdd& /*add*/) {
    print_guarded(join({"atomicAdd(", element(), ", ", text_of(stored_value), ")"}));
  }

  void print(const StoreBits& /*store*/) {
    // GLSL cannot pass memory to a function, so each array has its own.
    const std::string name = "store_bits_in_" + text_of(array);
    if (!std::exchange(declared_[name], true)) {
      const std::string word = text_of(array) + "[place]";
      helpers_ += join({"void ", name, "(uint place, uint bits, uint mask) {\n  if (mask == 0u) return;\n  atomicAnd(",
                        word, ", ~mask);\n  atomicOr(", word, ", bits);\n}\n\n"});
    }
    print_guarded(join({name, "(", text_of(offset), ", ", text_of(stored_value), ", ", text_of(stored_mask), ")"}));
  }

  void print(const Barrier& barrier) {
    body_.line({barrier.orders_buffers ? "groupMemoryBarrier();" : "memoryBarrierShared();", " barrier();"});
  }

  /// For each instruction: whether it is a comparison of floats, or logic on one.
  List<bool> compares_floats_;
  bool orders_buffers_ = false;
  int bindings_ = 0;
  ShaderWords words_;
  std::string arrays_;
  Listing scalars_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
