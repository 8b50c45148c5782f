// The part of rendering that no language's spelling enters: names, indentation, and which results get a line.
#pragma once

#include <charconv>
#include <initializer_list>
#include <sinter/codegen/row_schedule.hpp>
#include <sinter/codegen/statements/code.hpp>
#include <sinter/core/sorted_map.hpp>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct RenderedKernel {
  std::string text;
  /// In the order that the kernel declares them.
  List<Argument> arguments;
  /// The last this many are of 32 bits, and are passed two in one. Of an odd number, the last has a pair to itself.
  std::size_t paired_arguments = 0;
  bool uses_double = false;
  bool uses_long = false;
};

inline std::string join(std::initializer_list<std::string_view> pieces) {
  std::string text;
  for (const std::string_view piece : pieces) text += piece;
  return text;
}

/// A finite number as a literal of `f32` or `f64`, with the fewest digits that give it back.
inline std::string digits_of(LaneType type, double value) {
  std::array<char, 32> digits{};
  char* end = type == Type::f32 ? std::to_chars(digits.data(), &digits.back(), static_cast<float>(value)).ptr
                                : std::to_chars(digits.data(), &digits.back(), value).ptr;
  const std::string_view number(digits.data(), static_cast<std::size_t>(end - digits.data()));
  const bool is_whole = number.find_first_of(".e") == std::string_view::npos;
  return join({number, is_whole ? ".0" : "", type == Type::f32 ? "f" : ""});
}

/// Different arguments get different names. `prefix` is the hint of the argument's instruction.
inline std::string name_of(const Argument& argument, const char* prefix) {
  using What = Argument::What;
  const std::string value = std::to_string(argument.owner);
  const std::string index = std::to_string(argument.index);
  const char* part = std::array{"", "_multiplier", "_shift", "_at"}[static_cast<std::size_t>(argument.part)];
  const auto of_owner = [&](const char* role) {
    return join({prefix != nullptr ? prefix : "buffer", value, role, part});
  };
  const auto of_value = [&](const char* role) { return join({role, value, "_", index, part}); };
  const auto of_axis = [&](const char* role) { return join({role, index, part}); };
  const auto of_kernel = [&](const char* role) { return join({role, part}); };
  switch (argument.what) {
    case What::buffer: return of_owner("");
    case What::scratch: return of_kernel("scratch");
    case What::tap_indices: return of_value("indices");
    case What::tap_weights: return of_value("weights");
    case What::scalar: return of_value("scalar");
    case What::offset: return of_owner("_offset");
    case What::stride: return of_owner("_stride") + index;
    case What::start: return of_value("start");
    case What::step: return of_value("step");
    case What::taps: return of_value("taps");
    case What::outputs: return of_value("outputs");
    case What::sources: return of_value("sources");
    case What::pace: return of_value("pace");
    case What::nearest_tap: return of_value("nearest");
    case What::farthest_tap: return of_value("farthest");
    case What::window_stride: return of_value("stride");
    case What::window_before: return of_value("before");
    case What::tap_spacing: return of_value("spacing");
    case What::input_end: return of_value("end");
    case What::extent: return of_axis("extent");
    case What::steps: return of_axis("steps");
    case What::tiles: return of_axis("tiles");
    case What::vector_extent: return of_kernel("vector_extent");
    case What::outer_steps: return of_kernel("outer_steps");
    case What::row_steps: return of_kernel("row_steps");
    case What::row_length: return of_kernel("row_length");
    case What::tile_width: return of_kernel("tile_width");
    case What::tile_height: return of_kernel("tile_height");
    case What::line_vectors: return of_kernel("line_vectors");
    case What::teams: return of_kernel("teams");
    case What::team_size: return of_kernel("team_size");
    case What::segments: return of_kernel("segments");
    case What::segment_length: return of_kernel("segment_length");
    case What::strips: return of_kernel("strips");
    case What::strip_length: return of_kernel("strip_length");
    case What::plane_bytes: return of_kernel("plane_bytes");
    case What::of_launch: return of_kernel(row_number_names[argument.index]);
  }
  return {};
}

/// Where the text of an expression goes.
enum class TextPlace : std::uint8_t {
  own_line,
  /// Inside its one user, unless it is long.
  in_user,
  /// Inside every user, whatever its length.
  in_every_user,
};

/// An expression moves into its user only if no statement lies between them, so nothing that it reads can change.
inline List<TextPlace> place_expressions(const Code& code) {
  struct Uses {
    int count = 0;
    /// How many statements come before the definition.
    int stretch = 0;
    bool can_move = true;
  };
  List<Uses> uses(code.instructions.size());
  List<TextPlace> placements(code.instructions.size(), TextPlace::own_line);
  int stretch = 0;
  bool in_loop_head = false;
  for (Id id = 0; id < code.size(); ++id) {
    const Instruction& instruction = code[id];
    const std::span<const Id> operands = code.operands_of(instruction);
    const bool is_free = instruction.is<Literal>() || instruction.is<Argument>() || instruction.is<Extract>() ||
                         (instruction.is<Assemble>() && operands.size() == 1);
    if (is_free || in_loop_head) placements[id] = TextPlace::in_every_user;

    // `c ? a : b` would compute only the side that it takes, which turns a select into a branch.
    const auto* call = instruction.as<Native>();
    const bool is_lazy = call != nullptr && call->op == Primitive::select && code[operands[0]].width == 1;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (operands[k] == absent) continue;
      Uses& use = uses[operands[k]];
      ++use.count;
      use.can_move = use.can_move && use.stretch == stretch && !is_free && !(is_lazy && k > 0);
    }
    uses[id].stretch = stretch;
    stretch += instruction.is_statement() ? 1 : 0;
    in_loop_head = instruction.is<Loop>() || (in_loop_head && !instruction.is<While>());
  }

  for (Id id = 0; id < code.size(); ++id) {
    const Instruction& instruction = code[id];
    if (placements[id] != TextPlace::own_line || !uses[id].can_move || instruction.hint != nullptr) continue;
    // A compiler may fuse the float operations of one expression where it would not fuse those of two.
    if (instruction.is<Native>() && is_float(instruction.type)) continue;
    if (instruction.is<Read>()) {
      placements[id] = TextPlace::in_every_user;
    } else if (uses[id].count == 1) {
      placements[id] = TextPlace::in_user;
    }
  }
  return placements;
}

/// The lines of a body, and the names in it.
class Listing {
 public:
  /// `row`, `row1`, `row2` and so on. A single letter is always numbered, and so is a word that `is_reserved`.
  std::string fresh_name(std::string_view hint, bool is_reserved = false) {
    const int number = name_counts_[hint]++;
    return join({hint, number == 0 && hint.size() > 1 && !is_reserved ? "" : std::to_string(number)});
  }

  void line(std::initializer_list<std::string_view> pieces) {
    text.append(2 * depth, ' ');
    for (const std::string_view piece : pieces) text += piece;
    text += '\n';
  }

  std::string text;
  std::size_t depth = 1;

 private:
  SortedMap<std::string_view, int> name_counts_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
