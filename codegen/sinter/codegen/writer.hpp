// Collects the lines of an OpenCL C kernel. It names values, reuses equal ones, and leaves out what nothing uses.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <map>
#include <set>
#include <sinter/codegen/geometry.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sinter::codegen {

/// A name or a literal in the kernel, of `width` lanes.
struct Term {
  std::string text{};
  Type type = Type::f32;
  int width = 1;
  /// A vector of `boolean` is a mask of signed integers of this size. A single one is an `int` that is 0 or 1.
  int mask_bytes = 4;

  explicit operator bool() const { return !text.empty(); }
};

/// Anything that can stand in a line of source. Numbers never pass through a locale.
struct Piece {
  Piece(const char* words) : text(words) {}
  Piece(std::string words) : text(std::move(words)) {}
  Piece(const Term& term) : text(term.text) {}
  Piece(int number) : text(std::to_string(number)) {}

  std::string text;
};

/// `pattern` with each `$` replaced by the next piece.
inline std::string fill(std::string_view pattern, std::initializer_list<Piece> pieces) {
  std::string text;
  const Piece* next = pieces.begin();
  for (const char letter : pattern) {
    if (letter == '$') {
      text += (next++)->text;
    } else {
      text += letter;
    }
  }
  return text;
}

constexpr Type signed_of(int bytes) {
  return bytes == 1 ? Type::i8 : bytes == 2 ? Type::i16 : bytes == 4 ? Type::i32 : Type::i64;
}
constexpr Type unsigned_of(int bytes) {
  return bytes == 1 ? Type::u8 : bytes == 2 ? Type::u16 : bytes == 4 ? Type::u32 : Type::u64;
}

inline std::string width_suffix(int width) { return width == 1 ? "" : std::to_string(width); }

/// The OpenCL type that holds `type` in memory.
inline std::string type_name(Type type, int width = 1) {
  constexpr std::array names = {"uchar",  "char",   "uchar", "short",  "ushort", "int",  "long",
                                "ushort", "ushort", "float", "double", "uint",   "ulong"};
  return names[static_cast<std::size_t>(type)] + width_suffix(width);
}

inline std::string type_name(const Term& term) {
  if (term.type != Type::boolean) return type_name(term.type, term.width);
  return term.width == 1 ? "int" : type_name(signed_of(term.mask_bytes), term.width);
}

/// One lane of a vector, or a scalar itself.
inline std::string component(const Term& x, int lane) {
  return x.width == 1 ? x.text : x.text + ".s" + "0123456789abcdef"[lane];
}

struct Source {
  std::string text;
  std::vector<Argument> arguments;
  bool uses_double = false;
};

class Writer {
 public:
  /// A constant with the type of `like`. An equal one that is still in scope is used instead.
  Term let(std::string_view role, Term like, const std::string& expression) {
    const std::string key = type_name(like) + " " + expression;
    for (const auto& scope : scopes_) {
      if (const auto found = scope.find(key); found != scope.end()) return like.text = found->second, like;
    }
    like.text = fresh(role);
    scopes_.back().emplace(key, like.text);
    lines_.push_back({indented(fill("const $ $ = $;", {type_name(like), like, expression})), like.text});
    return like;
  }

  /// What is computed from a variable must not be reused after the variable changes: see `forget`.
  Term variable(std::string_view role, Term initial) {
    const std::string value = std::exchange(initial.text, fresh(role));
    line("$ $ = $;", {type_name(initial), initial, value});
    return initial;
  }

  void set(const Term& variable, const Term& value) {
    line("$ = $;", {variable, value});
    forget(variable.text);
  }

  void line(std::string_view pattern, std::initializer_list<Piece> pieces = {}) {
    lines_.push_back({indented(fill(pattern, pieces)), ""});
  }

  void comment(std::string_view words) {
    lines_.emplace_back();
    lines_.push_back({indented("// " + std::string(words)), ""});
  }

  /// Writes `head { ... }`.
  template <class Body>
  void block(std::string_view head, std::initializer_list<Piece> pieces, const Body& body) {
    line("$ {", {fill(head, pieces)});
    scopes_.emplace_back();
    body();
    scopes_.pop_back();
    line("}");
  }

  std::string fresh(std::string_view role) {
    const int number = uses_[std::string(role)]++;
    return std::string(role) + (number == 0 && role.size() > 1 ? "" : std::to_string(number));
  }

  /// `qualifiers` are those of a pointer, as in "__global const $*".
  Term argument(const std::string& name, const Argument& argument, std::string_view declaration = "const $") {
    if (std::none_of(parameters_.begin(), parameters_.end(), [&](const Parameter& old) { return old.name == name; })) {
      parameters_.push_back({name, fill(declaration, {type_name(argument.type)}), argument});
    }
    return {name, argument.type};
  }

  /// A function that the kernel calls.
  void helper(const std::string& name, const std::string& definition) { helpers_.emplace(name, definition); }

  [[nodiscard]] Source finish(const std::string& summary, int group) const {
    std::set<std::string, std::less<>> used;
    std::vector<const std::string*> kept;
    for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
      if (!line->defines.empty() && !used.contains(line->defines)) continue;
      for_each_word(line->text, [&](std::string_view word) { used.emplace(word); });
      kept.push_back(&line->text);
    }

    Source source;
    std::string code;
    for (const auto& [name, definition] : helpers_) code += used.contains(name) ? definition + "\n" : "";
    code += fill("__kernel __attribute__((reqd_work_group_size($, 1, 1)))\nvoid sinter_kernel(", {group});
    for (const Parameter& parameter : parameters_) {
      if (!used.contains(parameter.name)) continue;
      code += fill("$\n    $ $", {source.arguments.empty() ? "" : ",", parameter.type, parameter.name});
      source.arguments.push_back(parameter.argument);
    }
    code += ") {\n";
    for (auto line = kept.rbegin(); line != kept.rend(); ++line) code += **line + "\n";

    source.uses_double = code.find("double") != std::string::npos;
    // Left to itself, a compiler may fuse a product into one of its uses and not another, so that x - mean(x) is not 0.
    source.text = fill("// $\n$#pragma OPENCL FP_CONTRACT OFF\n\n$}\n",
                       {summary, source.uses_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "", code});
    return source;
  }

 private:
  struct Line {
    std::string text;
    /// The constant that this line declares, if that is all it does.
    std::string defines;
  };
  struct Parameter {
    std::string name;
    std::string type;
    Argument argument;
  };

  template <class Visit>
  static void for_each_word(std::string_view text, const Visit& visit) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    text = text.substr(0, text.find("//"));
    for (std::size_t first = text.find_first_of(letters); first != std::string_view::npos;) {
      const std::size_t last = text.find_first_not_of(letters, first);
      visit(text.substr(first, last - first));
      first = text.find_first_of(letters, last);
    }
  }

  void forget(std::string_view name) {
    for (auto& scope : scopes_) {
      std::erase_if(scope, [&](const auto& entry) {
        bool mentions = false;
        for_each_word(entry.first, [&](std::string_view word) { mentions = mentions || word == name; });
        return mentions;
      });
    }
  }

  [[nodiscard]] std::string indented(const std::string& text) const {
    return std::string(2 * scopes_.size(), ' ') + text;
  }

  std::vector<Line> lines_;
  std::vector<std::map<std::string, std::string>> scopes_{1};
  std::map<std::string, int> uses_;
  std::vector<Parameter> parameters_;
  std::map<std::string, std::string> helpers_;
};

}  // namespace sinter::codegen
