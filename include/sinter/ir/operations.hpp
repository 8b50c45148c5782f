// The kinds of node. Each is a struct of plain values that says how it reads its inputs, which is all that the planner
// needs to know of it. docs/architecture.md walks through adding one.
//
// A kind has no padding, so its bytes are its identity: a new field is part of every key without being listed anywhere.
#pragma once

#include <sinter/ir/formula.hpp>
#include <sinter/ir/reducers.hpp>
#include <sinter/ir/taps.hpp>
#include <variant>

namespace sinter::inline SINTER_ABI::detail::ir {

/// It has no inputs.
struct ReadsNothing {};

/// Each element comes from the same position of every input, which are broadcast to the node's shape.
struct ReadsElementwise {};

/// Each element comes from all of the only input along `axes`, which have extent 1 in the node's shape.
struct ReadsAlongAxes {
  AxisSet axes;
  /// How many results there are. They lie one after another in the numbering of the node's elements.
  int components;
  /// Whether the result depends on the coordinate along the axis, so that the axis must not be cut in two.
  bool sees_coordinate;
};

/// Along `axis_count` axes from `first_axis`, it reads its inputs at coordinates of its own choosing. Along the others
/// they are broadcast to the node's shape.
struct ReadsGathered {
  int first_axis;
  int axis_count;
  /// How many of the last inputs give those coordinates, and are themselves read elementwise. If none does, the
  /// coordinates follow from the position of the output.
  int coordinate_inputs;
  /// How many elements of an input each output reads.
  Index taps;
};

/// Its inputs and its result are in memory, so nothing fuses with it.
struct ReadsWhole {};

/// The elements of a buffer.
struct Load {
  static constexpr const char* name = "load";
  static ReadsNothing reads() { return {}; }
  static Index cost() { return 1; }

  int buffer;
  friend bool operator==(Load, Load) = default;
};

/// One of the scalars that a plan is given when it runs.
struct LoadScalar {
  static constexpr const char* name = "parameter";
  static ReadsNothing reads() { return {}; }
  static Index cost() { return 0; }

  int scalar;
  friend bool operator==(LoadScalar, LoadScalar) = default;
};

/// 0, 1, 2, ... as int64, along its only axis.
struct Iota {
  static constexpr const char* name = "iota";
  static ReadsNothing reads() { return {}; }
  static Index cost() { return 1; }

  friend bool operator==(Iota, Iota) = default;
};

/// `formula` of the inputs. Its constants are the scalars from `first_scalar` on.
struct Map {
  static constexpr const char* name = "map";
  static ReadsElementwise reads() { return {}; }
  [[nodiscard]] Index cost() const { return formula.cost(); }

  Formula formula;
  Index first_scalar = 0;
  friend bool operator==(Map, Map) = default;
};

/// The elements of its input, numbered densely. It leaves no value of its own in a kernel.
struct Renumber {
  static constexpr const char* name = "copy";
  static ReadsElementwise reads() { return {}; }
  static Index cost() { return 0; }

  friend bool operator==(Renumber, Renumber) = default;
};

/// `reducer` of its input over `axes`.
struct Reduce {
  static constexpr const char* name = "reduce";
  [[nodiscard]] ReadsAlongAxes reads() const {
    return {axes, reducer == Reducer::moments ? 2 : 1, reports_position(reducer)};
  }
  static Index cost() { return 2; }

  Reducer reducer;
  std::array<std::uint8_t, 3> unused{};
  AxisSet axes = 0;
  friend bool operator==(Reduce, Reduce) = default;
};

/// The second result of its input, such as the variance of moments. Only the fuser makes these.
struct SecondComponent {
  static constexpr const char* name = "second_component";
  static ReadsElementwise reads() { return {}; }
  static Index cost() { return 0; }

  friend bool operator==(SecondComponent, SecondComponent) = default;
};

/// Its input, filtered by `taps[0]` along `axis` and by `taps[1]` along the next. With weights, the input is of the
/// node's own floating type, or is uint8 for a result of float.
struct Resample {
  static constexpr const char* name = "resample";
  [[nodiscard]] ReadsGathered reads() const { return {static_cast<int>(axis), 2, 0, tap_count()}; }
  [[nodiscard]] Index cost() const { return 2 * tap_count(); }
  [[nodiscard]] Index tap_count() const { return Index{taps[0].count} * taps[1].count; }

  Index axis;
  std::array<TapsOutline, 2> taps;
  friend bool operator==(const Resample&, const Resample&) = default;
};

/// Its inputs, none of them empty, end to end along `axis`.
struct Concat {
  static constexpr const char* name = "concat";
  [[nodiscard]] ReadsGathered reads() const { return {axis, 1, 0, 1}; }
  static Index cost() { return 1; }

  int axis;
  friend bool operator==(Concat, Concat) = default;
};

/// Its first input, at the coordinates along `axis` that its second gives as int64. A negative one counts from the end,
/// and one that is still outside gives 0.
struct Take {
  static constexpr const char* name = "take";
  [[nodiscard]] ReadsGathered reads() const { return {axis, 1, 1, 1}; }
  static Index cost() { return 4; }

  int axis;
  friend bool operator==(Take, Take) = default;
};

/// Whatever the library code that is attached to the node computes.
struct Call {
  static constexpr const char* name = "call";
  static ReadsWhole reads() { return {}; }
  static Index cost() { return 0; }

  friend bool operator==(Call, Call) = default;
};

using Operation =
    std::variant<Load, LoadScalar, Iota, Map, Renumber, Reduce, SecondComponent, Resample, Concat, Take, Call>;

using Reading = std::variant<ReadsNothing, ReadsElementwise, ReadsAlongAxes, ReadsGathered, ReadsWhole>;

/// One function made of several, for visiting a variant.
template <class... Functions>
struct Cases : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Cases(Functions...) -> Cases<Functions...>;

inline const char* name_of(const Operation& operation) {
  return std::visit([](const auto& kind) { return kind.name; }, operation);
}

inline Reading reading_of(const Operation& operation) {
  return std::visit([](const auto& kind) { return Reading(kind.reads()); }, operation);
}

/// Roughly how many simple instructions one element takes, apart from its inputs. A reduction's is for each input.
inline Index cost_of(const Operation& operation) {
  return std::visit([](const auto& kind) { return kind.cost(); }, operation);
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
