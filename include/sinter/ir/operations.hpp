// The kinds of node. Each is a struct of plain values that says how it reads its inputs, which is all that the planner
// needs to know of it. docs/architecture.md walks through adding one.
//
// A kind has no padding, so its bytes are its identity: a new field is part of every key without being listed anywhere.
#pragma once

#include <sinter/core/variant.hpp>
#include <sinter/ir/border.hpp>
#include <sinter/ir/formula.hpp>
#include <sinter/ir/reducers.hpp>
#include <sinter/ir/row_operations.hpp>
#include <sinter/ir/taps.hpp>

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

/// How a gather chooses the coordinates that it reads.
enum class Gathering : std::uint8_t {
  /// Each output is one element of one of the inputs.
  joined,
  /// From a table, by the position of the output.
  tabled,
  /// The same offsets from every position.
  sliding,
  /// From other inputs, anywhere.
  scattered,
  /// From other inputs, and as a rule near to those of the neighbouring outputs.
  warped,
};

/// Along `axis_count` axes from `first_axis`, it reads its inputs at coordinates of its own choosing. Along the others
/// they are broadcast to the node's shape.
struct ReadsGathered {
  Gathering how;
  int first_axis;
  int axis_count;
  /// How many of the last inputs give those coordinates, and are themselves read elementwise. If none does, the
  /// coordinates follow from the position of the output.
  int coordinate_inputs;
  /// How many elements of an input each output reads.
  Index taps;
  /// The share of those that the next output along `first_axis` reads too, where that is always the same.
  double overlap = 0;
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

/// The weights of a table, in the node's floating type, along its only axis.
struct LoadTable {
  static constexpr const char* name = "table";
  static ReadsNothing reads() { return {}; }
  static Index cost() { return 1; }

  TapsOutline table;
  friend bool operator==(const LoadTable&, const LoadTable&) = default;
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
    return {axes, reducer == Reducer::moments || gives_element ? 2 : 1, reports_position(reducer)};
  }
  static Index cost() { return 2; }

  Reducer reducer;
  /// Whether a search has a second component, whose low bits are the element that it found. Only the planner sets it.
  bool gives_element = false;
  std::array<std::uint8_t, 2> unused{};
  AxisSet axes = 0;
  friend bool operator==(Reduce, Reduce) = default;
};

/// `reducer` of its input along a source axis. Only the fuser makes these, from a `Reduce` that is not to take the
/// reduced axes of its kernel.
struct NestedReduce {
  static constexpr const char* name = "nested_reduce";
  /// A sum of this many, in runs of `most_plain_taps`, needs no compensation.
  static constexpr Index longest_row = Index{most_plain_taps} * most_plain_taps;
  static ReadsElementwise reads() { return {}; }
  static Index cost() { return 2; }

  Reducer reducer;
  friend bool operator==(NestedReduce, NestedReduce) = default;
};

/// The second component of a reduction, such as the variance of moments. Only the fuser makes these.
struct SecondComponent {
  static constexpr const char* name = "second_component";
  static ReadsElementwise reads() { return {}; }
  static Index cost() { return 0; }

  friend bool operator==(SecondComponent, SecondComponent) = default;
};

/// The low bits of its int64 input, as an element of the node's type, which has 4 or 8 bytes.
struct LowBits {
  static constexpr const char* name = "low_bits";
  static ReadsElementwise reads() { return {}; }
  static Index cost() { return 0; }

  friend bool operator==(LowBits, LowBits) = default;
};

/// Its input, filtered by `taps[0]` along `axis` and by `taps[1]` along the next. With weights, the input is of the
/// node's own floating type, or is uint8 for a result of float.
struct Resample {
  static constexpr const char* name = "resample";
  [[nodiscard]] ReadsGathered reads() const { return {Gathering::tabled, static_cast<int>(axis), 2, 0, tap_count()}; }
  [[nodiscard]] Index cost() const { return 2 * tap_count(); }
  [[nodiscard]] Index tap_count() const { return Index{taps[0].count} * taps[1].count; }

  Index axis;
  std::array<TapsOutline, 2> taps;
  friend bool operator==(const Resample&, const Resample&) = default;
};

/// What a stencil makes of the taps in a window, and which inputs that needs after the image and the border's value.
enum class Combination : std::uint8_t {
  weights,            ///< The weighted sum. An input has the weight of each tap.
  separable_weights,  ///< The same, where that is the product of two inputs: one for the rows and one for the columns.
  sum,
  max,  ///< NaN wins. There is no input for the border's value, and the border is not constant.
  min,  ///< As max.
};

/// What merges two partial results.
constexpr Primitive merging_primitive(Combination how) {
  return how == Combination::max ? Primitive::maximum : how == Combination::min ? Primitive::minimum : Primitive::add;
}

/// The windows of a stencil along one axis. Tap t of output o reads at `o * stride - before + t * spacing`.
struct StencilAxis {
  /// From the first tap of the first output to the last of the last.
  [[nodiscard]] int span() const { return (outputs - 1) * stride + (size - 1) * spacing + 1; }
  /// How far past either end of the image the farthest tap is.
  [[nodiscard]] int overhang() const { return std::max({before, span() - before - sources, 0}); }

  int sources = 0;
  int outputs = 0;
  int size = 1;
  int stride = 1;
  int before = 0;
  /// Only the planner makes it more than 1, for a back end that does not resample by rows.
  int spacing = 1;
  friend bool operator==(const StencilAxis&, const StencilAxis&) = default;
};

/// A combination of a window of its first input, along `axis` and the next. Weights are read at the numbers of the
/// taps. Every input has the type of the result, but a sum in float may be of uint8. A sum without weights may also be
/// in int32, of any narrower integer that holds the border's value, if it cannot overflow. Any other sum is of a
/// floating type.
struct Stencil {
  static constexpr const char* name = "stencil";
  static constexpr int border_input = 1;
  static constexpr int first_weights = 2;

  [[nodiscard]] ReadsGathered reads() const {
    const bool overlaps = along[0].spacing == 1 && along[0].stride < along[0].size;
    const double overlap = overlaps ? 1 - static_cast<double>(along[0].stride) / along[0].size : 0;
    return {Gathering::sliding, axis, 2, 0, tap_count(), overlap};
  }
  [[nodiscard]] Index cost() const { return is_separable() ? Index{2} * (along[0].size + along[1].size) : tap_count(); }
  [[nodiscard]] Index tap_count() const { return Index{along[0].size} * along[1].size; }
  [[nodiscard]] bool is_separable() const { return combination != Combination::weights; }
  [[nodiscard]] bool is_weighted() const { return !is_separable() || combination == Combination::separable_weights; }
  [[nodiscard]] Primitive merges() const { return merging_primitive(combination); }

  int axis;
  Combination combination;
  Border border;
  std::array<std::uint8_t, 2> unused{};
  std::array<StencilAxis, 2> along;
  friend bool operator==(const Stencil&, const Stencil&) = default;
};

/// Its first input, interpolated along `axis` and the next at the `float` positions that its last two give. The second
/// is the border's value. With one tap the result is a copy, of any type; otherwise the types are as for a `Resample`.
struct Warp {
  static constexpr const char* name = "warp";
  static constexpr int border_input = 1;
  static constexpr int first_position = 2;

  [[nodiscard]] ReadsGathered reads() const { return {Gathering::warped, axis, 2, 2, Index{taps} * taps}; }
  [[nodiscard]] Index cost() const { return Index{8} * taps * taps; }

  int axis;
  /// Along each axis, as ir/warp_taps.hpp has them.
  int taps;
  std::array<int, 2> sources;
  Border border;
  std::array<std::uint8_t, 3> unused{};
  friend bool operator==(const Warp&, const Warp&) = default;
};

/// Its inputs, none of them empty, end to end along `axis`.
struct Concat {
  static constexpr const char* name = "concat";
  [[nodiscard]] ReadsGathered reads() const { return {Gathering::joined, axis, 1, 0, 1}; }
  static Index cost() { return 1; }

  int axis;
  friend bool operator==(Concat, Concat) = default;
};

/// Its first input, at the coordinates along `axis` that its second gives as int64. A negative one counts from the end,
/// and one that is still outside gives 0.
struct Take {
  static constexpr const char* name = "take";
  [[nodiscard]] ReadsGathered reads() const { return {Gathering::scattered, axis, 1, 1, 1}; }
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
    Variant<Load, LoadScalar, LoadTable, Iota, Map, Renumber, Reduce, NestedReduce, SecondComponent, LowBits, Resample,
            Stencil, Warp, Concat, Take, Call, Scan, Sort, Nonzero, Suppress, Scatter, Histogram, SecondResult>;

using Reading = Variant<ReadsNothing, ReadsElementwise, ReadsAlongAxes, ReadsGathered, ReadsRows, ReadsWhole>;

/// One function made of several, for visiting a variant.
template <class... Functions>
struct Cases : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Cases(Functions...) -> Cases<Functions...>;

inline const char* name_of(const Operation& operation) {
  return visit([](const auto& kind) { return kind.name; }, operation);
}

inline Reading reading_of(const Operation& operation) {
  return visit([](const auto& kind) { return Reading(kind.reads()); }, operation);
}

inline bool is_row_operation(const Operation& operation) { return holds_alternative<ReadsRows>(reading_of(operation)); }

/// Roughly how many simple instructions one element takes, apart from its inputs. A reduction's is for each input.
inline Index cost_of(const Operation& operation) {
  return visit([](const auto& kind) { return kind.cost(); }, operation);
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
