// What the code generator is given: one fused pass, as values over a set of axes.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <string>
#include <vector>

namespace sinter::codegen {

using Number = std::int64_t;

/// Bit k stands for axis k.
using AxisSet = std::uint32_t;

/// Axes below `domain_axes` are iterated. The rest are source axes, whose coordinates a resample or concat sets.
inline constexpr int domain_axes = 12;
inline constexpr int all_axes = 20;

constexpr AxisSet bit(int axis) { return axis < 0 ? 0 : AxisSet{1} << axis; }
constexpr bool has(AxisSet set, int axis) { return (set & bit(axis)) != 0; }
constexpr Number ceil_div(Number a, Number b) { return (a + b - 1) / b; }

/// `u32` and `u64` are for indices and bit patterns only.
enum class Type : std::uint8_t { boolean, i8, u8, i16, u16, i32, i64, f16, bf16, f32, f64, u32, u64 };

constexpr int size_of(Type type) {
  constexpr std::array sizes = {1, 1, 1, 2, 2, 4, 8, 2, 2, 4, 8, 4, 8};
  return sizes[static_cast<std::size_t>(type)];
}
constexpr bool is_float(Type type) { return type >= Type::f16 && type <= Type::f64; }
constexpr bool is_signed(Type type) {
  return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64;
}
/// 16-bit floats are held as `float` outside memory.
constexpr Type computed(Type type) { return type == Type::f16 || type == Type::bf16 ? Type::f32 : type; }

// clang-format off
enum class Op : std::uint8_t {
  add, subtract, multiply, divide, remainder, multiply_add, negate, abs, maximum, minimum, add_sat, sub_sat, mul_sat,
  less, less_equal, equal, bit_and, bit_or, bit_xor, bit_not, shift_left, shift_right, select,
  sqrt, rsqrt, exp, expm1, log, log1p, sin, cos, tanh, erf, floor, ceil, round, pow, atan2,
  input, constant, literal, cast, saturate_cast,
};
// clang-format on

/// An elementwise function. Each step uses only earlier ones.
struct Function {
  struct Step {
    Op op;
    Type type;
    /// Earlier steps, or -1. For an input or a constant, the first is its number.
    std::array<int, 3> operands;
    /// The bytes of a literal.
    std::uint64_t bits;

    friend auto operator<=>(const Step&, const Step&) = default;
  };

  std::vector<Step> steps;
  int result = 0;

  friend auto operator<=>(const Function&, const Function&) = default;
};

enum class Kind : std::uint8_t { load, parameter, iota, map, reduce, variance, resample, concat, take, store };
enum class Reducer : std::uint8_t { sum, sum_squares, prod, max, min, moments, argmax, argmin };

/// How many taps a resample has along one axis, as far as the kernel's text cares. With
/// `two_chained`, the first tap of each output is its own second, or one of the taps of the output before.
enum class TapCount : std::uint8_t { many = 0, one = 1, two = 2, two_chained = 3, four = 4, very_many = 255 };

/// All of a value that shapes the kernel's text. It has no padding, so its bytes can be part of a key.
struct Form {
  enum Flag : std::uint8_t {
    contiguous = 1,     ///< The lanes of a vector are neighbours in memory.
    aligned = 2,        ///< Every vector starts at a multiple of its size; for a concat, lies within one input.
    first_is_unit = 4,  ///< `positions[0]` has step 1.
    second_is_unit = 8,
    across = 16,  ///< The steps along the repeat axis are one aligned vector in memory.
  };

  /// Of a map. Equal functions must be one object.
  std::uint64_t function = 0;
  /// The axes along which the value varies; those along which its address moves; those where that stride is 1.
  AxisSet axes = 0;
  AxisSet moves = 0;
  AxisSet unit = 0;
  /// A run of `Pattern::inputs`.
  std::uint16_t first_input = 0;
  std::uint16_t input_count = 0;
  Kind kind = Kind::load;
  Type type = Type::f32;
  Reducer reducer = Reducer::sum;
  std::uint8_t flags = 0;
  /// The first source axis that a gather sets, and the axes along which its output positions move, or -1.
  std::int16_t source_axis = 0;
  std::array<std::int16_t, 2> position_axes = {-1, -1};
  std::array<TapCount, 2> taps = {TapCount::one, TapCount::one};
  /// How many reductions must be finished, one after another, to have this value.
  std::int32_t level = 0;

  [[nodiscard]] bool is(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool touches_memory() const { return kind == Kind::load || kind == Kind::take || kind == Kind::store; }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an integer has the same size everywhere, which leaves no padding.
  [[nodiscard]] const Function& body() const { return *reinterpret_cast<const Function*>(function); }
};

/// The numbers of a value, which reach the kernel as arguments.
struct Numbers {
  /// An address, or an iota, is `offset + sum of strides[axis] * coordinate[axis]`.
  Number offset = 0;
  std::array<Number, all_axes> strides{};
  /// The elements of its buffer.
  Number capacity = 0;
  /// Position k of a gather is `starts[k] + steps[k] * coordinate`. A take has its stride in `steps[0]`.
  std::array<Number, 2> starts{};
  std::array<Number, 2> steps{};
  std::array<Number, 2> taps{};
  /// Resample: the outputs along each axis. Concat: where each input ends. Take: the extent that is indexed.
  std::array<Number, 8> extents{};
};

/// How work-items cover the axes. It shapes the kernel's text, and has no padding either.
struct Schedule {
  AxisSet reduced = 0;
  /// The innermost axes that vectors run along, as if they were one. They are all reduced, or none is.
  AxisSet vector_axes = 0;
  std::int16_t rank = 0;
  /// Work-items in a group.
  std::int16_t group = 1;
  std::int16_t width = 1;
  /// A work-item of a kernel without reductions takes `unroll` steps along this axis, or -1. In a kernel with
  /// reductions it takes `unroll` vectors of its row at a time.
  std::int16_t repeat_axis = -1;
  std::int16_t unroll = 1;
  /// The last vector along `vector_axes` may be short.
  bool partial = false;
  /// A group covers a rectangle of the vector axis and the repeat axis.
  bool tiled = false;
  /// A row fits the registers of the work-items that share it, so it is read once.
  bool resident = false;
  /// One work-item has a row to itself, and needs no local memory.
  bool alone = false;
  /// Several groups share a row, and each level of reductions is a launch of its own.
  bool split = false;
  /// Indices need 64 bits.
  bool wide = false;
  /// The store overwrites what a load reads.
  bool in_place = false;
  /// Outputs of some reductions are asked for at every element of the row, not only once.
  bool sweeps = false;
  /// The most reductions that depend on each other in a chain.
  std::int16_t levels = 0;

  [[nodiscard]] AxisSet outer() const { return (bit(rank) - 1) & ~reduced; }
  /// Whether the innermost axis is reduced, so that neighbouring work-items share a row.
  [[nodiscard]] bool by_rows() const { return has(reduced, rank - 1); }
  /// A split kernel is launched for each level, then to merge the last, then to write every element if it `sweeps`.
  [[nodiscard]] int passes() const { return split ? levels + (sweeps ? 2 : 1) : 1; }
};

/// All that the text of a kernel depends on. The emitter sees nothing else, so equal patterns have equal source.
struct Pattern {
  explicit Pattern(std::pmr::memory_resource* memory) : values(memory), inputs(memory) {}

  [[nodiscard]] int input(const Form& form, int k) const { return inputs[form.first_input + k]; }

  void append_key(std::pmr::string& key) const {
    static_assert(std::has_unique_object_representations_v<Form> && std::has_unique_object_representations_v<Schedule>);
    const std::size_t count = values.size();
    key.append(reinterpret_cast<const char*>(&count), sizeof count);
    key.append(reinterpret_cast<const char*>(&schedule), sizeof schedule);
    key.append(reinterpret_cast<const char*>(values.data()), count * sizeof(Form));
    key.append(reinterpret_cast<const char*>(inputs.data()), inputs.size() * sizeof(int));
  }

  Schedule schedule;
  /// Each uses only earlier ones. A store is a value too, with one input.
  std::pmr::vector<Form> values;
  std::pmr::vector<int> inputs;
};

/// A pattern with its sizes.
struct Graph : Pattern {
  explicit Graph(std::pmr::memory_resource* memory) : Pattern(memory), numbers(memory) {}

  [[nodiscard]] Number count(AxisSet axes) const {
    Number points = 1;
    for (int axis = 0; axis < schedule.rank; ++axis) points *= has(axes, axis) ? extents[axis] : 1;
    return points;
  }

  std::array<Number, domain_axes> extents{};
  std::pmr::vector<Numbers> numbers;

  // The scheduler sets these.
  /// A group is `columns` outer items by `lanes` work-items that share each; or a tile, `columns` wide and `lanes`
  /// high.
  Number columns = 1;
  Number lanes = 1;
  /// A row is cut into this many segments of this many steps.
  Number segments = 1;
  Number segment_length = 1;
  /// The steps that a group takes in the pass that only writes.
  Number strip_length = 1;
};

}  // namespace sinter::codegen
