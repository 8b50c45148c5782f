// The part of rendering that languages of C's family share: operators, parentheses, blocks and loops.
#pragma once

#include <cmath>
#include <optional>
#include <sinter/codegen/passes/language.hpp>
#include <sinter/codegen/render/listing.hpp>
#include <stdexcept>

namespace sinter::inline SINTER_ABI::detail::codegen {

class CStyleRenderer {
 protected:
  /// How loosely the outermost operator of a text binds.
  enum Precedence : std::uint8_t { primary, prefix, product, sum, bitwise, loose };
  struct Text {
    std::string words;
    Precedence precedence = primary;
  };
  /// An operator, or if it is `primary` a function.
  struct Spelling {
    const char* symbol;
    Precedence precedence = primary;
  };
  /// The operands of a load or a store.
  enum AccessOperand : std::uint8_t { array, offset, index, count, guard, stored_value, stored_mask };

  CStyleRenderer(const Routine& routine, const Language& language)
      : routine_(routine),
        code_(routine.code),
        language_(language),
        placements_(place_expressions(code_)),
        texts_(code_.instructions.size()) {}
  ~CStyleRenderer() = default;

  /// Has `renderer`, which derives from this, `spell` each expression, `define` those that get a line, and `print` each
  /// statement.
  template <class Renderer>
  requires std::is_base_of_v<CStyleRenderer, Renderer>
  void write_body(Renderer& renderer) {
    constexpr std::size_t longest_inline = 72;
    for (id_ = 0; id_ < code_.size(); ++id_) {
      if (const auto* statement = get_if<Statement>(&self().action)) {
        visit([&](const auto& kind) { renderer.print(kind); }, *statement);
        continue;
      }
      Text text = visit([&](const auto& kind) { return renderer.spell(kind); }, get<Computation>(self().action));
      if (placements_[id_] == TextPlace::in_every_user || self().is<LocalArray>() ||
          (placements_[id_] == TextPlace::in_user && text.words.size() <= longest_inline)) {
        texts_[id_] = std::move(text);
      } else {
        renderer.define(text);
      }
    }
  }

  /// Names the instruction, and gives its type and name.
  virtual std::string declare() = 0;

  const std::string& name_result(bool is_reserved = false) {
    return (texts_[id_] = {body_.fresh_name(hint(), is_reserved)}).words;
  }

  [[noreturn]] static void not_legalized() { throw std::logic_error("codegen: the language has no such operation"); }

  /// C's operator for a primitive, if it has one.
  static std::optional<Spelling> operator_of(Primitive op, LaneType type) {
    using P = Primitive;
    static constexpr std::array<std::pair<Primitive, Spelling>, 15> operators = {{{P::add, {"+", sum}},
                                                                                  {P::subtract, {"-", sum}},
                                                                                  {P::multiply, {"*", product}},
                                                                                  {P::divide, {"/", product}},
                                                                                  {P::remainder, {"%", product}},
                                                                                  {P::negate, {"-", prefix}},
                                                                                  {P::less, {"<", loose}},
                                                                                  {P::less_equal, {"<=", loose}},
                                                                                  {P::equal, {"==", loose}},
                                                                                  {P::bit_and, {"&", bitwise}},
                                                                                  {P::bit_or, {"|", bitwise}},
                                                                                  {P::bit_xor, {"^", bitwise}},
                                                                                  {P::bit_not, {"~", prefix}},
                                                                                  {P::shift_left, {"<<", bitwise}},
                                                                                  {P::shift_right, {">>", bitwise}}}};
    if (op == P::bit_not && type == Type::boolean) return Spelling{"!", prefix};
    for (const auto& [primitive, spelling] : operators) {
      if (primitive == op) return spelling;
    }
    return std::nullopt;
  }

  static Text finite_literal(LaneType type, double value) {
    return {digits_of(type, value), std::signbit(value) ? prefix : primary};
  }

  /// Whether a buffer must be declared without `restrict`.
  [[nodiscard]] bool may_alias(const Argument& buffer) const {
    return routine_.buffers_overlap || buffer.usage == Argument::Usage::read_and_written;
  }

  // The instruction in hand, and its operands.

  [[nodiscard]] const Instruction& self() const { return code_[id_]; }
  [[nodiscard]] std::string_view hint() const { return self().hint != nullptr ? self().hint : "v"; }
  [[nodiscard]] Id operand_id(std::size_t k) const { return code_.operands_of(self())[k]; }
  [[nodiscard]] bool has_operand(std::size_t k) const { return operand_id(k) != absent; }
  [[nodiscard]] const Instruction& operand(std::size_t k) const { return code_[operand_id(k)]; }

  /// In parentheses if it binds more loosely than `loosest`.
  static std::string bound(const Text& text, Precedence loosest) {
    return text.precedence <= loosest ? text.words : join({"(", text.words, ")"});
  }
  [[nodiscard]] std::string text_of(std::size_t k, Precedence loosest = loose) const {
    return bound(texts_[operand_id(k)], loosest);
  }

  [[nodiscard]] Text call(std::string_view function) const {
    std::string words = join({function, "("});
    for (std::size_t k = 0; k < self().operand_count; ++k) words += join({k == 0 ? "" : ", ", text_of(k)});
    return {words + ")"};
  }

  static Text infix(const Text& a, const char* symbol, const Text& b, Precedence precedence) {
    // Few readers know how the operators on bits bind, so their operands get parentheses that C does not need.
    const Precedence left = precedence == bitwise ? prefix : std::min(precedence, sum);
    const Precedence right = precedence == sum ? product : precedence == loose ? sum : prefix;
    return {join({bound(a, left), " ", symbol, " ", bound(b, right)}), precedence};
  }
  [[nodiscard]] Text infix(const char* symbol, Precedence precedence) const {
    return infix(texts_[operand_id(0)], symbol, texts_[operand_id(1)], precedence);
  }

  static Text spell(const Apply& /*apply*/) { not_legalized(); }
  static Text spell(const CastLanes& /*cast*/) { not_legalized(); }
  static Text spell(const Encode& /*encode*/) { not_legalized(); }
  static Text spell(const Decode& /*decode*/) { not_legalized(); }
  [[nodiscard]] Text spell(const Read& /*read*/) const { return texts_[operand_id(0)]; }

  void print_guarded(const std::string& words) {
    body_.line({has_operand(guard) ? join({"if (", text_of(guard), ") "}) : "", words, ";"});
  }

  void print(const Variable& /*variable*/) { body_.line({declare(), " = ", text_of(0), ";"}); }
  void print(const Assign& /*assign*/) { body_.line({text_of(0), " = ", text_of(1), ";"}); }
  void print(const ReturnIf& /*exit*/) { body_.line({"if (", text_of(0), ") return;"}); }

  void print(const If& /*branch*/) {
    body_.line({"if (", text_of(0), ") {"});
    ++body_.depth;
  }
  void print(const Else& /*branch*/) {
    --body_.depth;
    body_.line({"} else {"});
    ++body_.depth;
  }
  void print(const Loop& /*loop*/) {
    loop_start_ = join({declare(), " = ", text_of(0)});
    loop_counter_ = id_;
  }
  void print(const While& /*head*/) {
    body_.line({"for (", loop_start_, "; ", text_of(0), "; ", texts_[loop_counter_].words, " = ", text_of(1), ") {"});
    ++body_.depth;
  }
  void print(const End& /*end*/) {
    --body_.depth;
    body_.line({"}"});
  }
  void print(const Comment& /*comment*/) {
    body_.text += '\n';
    body_.line({"// ", self().hint});
  }

  const Routine& routine_;
  const Code& code_;
  const Language& language_;
  List<TextPlace> placements_;
  Id id_ = 0;
  /// What stands for each instruction so far: its name, or its whole expression.
  List<Text> texts_;
  /// The arguments and helpers so far.
  SortedMap<std::string, bool> declared_;
  std::string helpers_;
  Listing body_;
  RenderedKernel source_;

 private:
  std::string loop_start_;
  Id loop_counter_ = absent;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
