// Runs a formula that has no compiled loop, because the planner made it.
//
// Each instruction runs over a strip of packs that stays in the first cache, with the same code for each primitive as
// a compiled loop has, and so with the same results. It has only the primitives of `float` and of comparisons between
// them: those of every type would take a header-only program several times as long to compile.
#pragma once

#include <sinter/ir/formula.hpp>
#include <sinter/simd/loop.hpp>
#include <sinter/simd/scratch.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class Interpreter {
 public:
  static bool can_run(ir::Formula formula, Type operand) {
    const std::span<const ir::Instruction> instructions = formula.instructions();
    const auto known = [&](const ir::Instruction& instruction) {
      return instruction.operands[0] < 0 ? instruction.type == Type::f32
                                         : function_for(instruction, instructions) != nullptr;
    };
    return (operand == Type::f32 || operand == Type::f16 || operand == Type::bf16) &&
           std::all_of(instructions.begin(), instructions.end(), known);
  }

  /// `types` are those of the streams, the output's first. All must pass `can_run`.
  Interpreter(Scratch& scratch, ir::Formula formula, const Type* types)
      : instructions_(formula.instructions()), lines_(scratch.array<Line>(std::ssize(instructions_) + 1)) {
    for (const ir::Instruction& instruction : instructions_) {
      Line& line = *new (lines_ + count_++) Line{};
      if (instruction.kind == Kind::input) {
        line.stream = static_cast<int>(instruction.number) + 1;
        line.function = widening(types[line.stream]);
        line.operands[0] = &line.streamed;
        // A loop reads floats straight from the stream.
        if (line.function == nullptr) continue;
      } else if (instruction.operands[0] >= 0) {
        line.function = function_for(instruction, instructions_);
        for (int k = 0; k < 3 && instruction.operands[k] >= 0; ++k)
          line.operands[k] = result_of(instruction.operands[k]);
      }
      const bool varies = line.function != nullptr;
      line.result = {scratch.array(varies ? strip_packs * pack_bytes : pack_bytes), varies ? pack_bytes : 0};
    }
    if (types[0] != Type::f32 || instructions_.back().operands[0] < 0) {
      new (lines_ + count_) Line{.function = narrowing(types[0]), .operands = {result_of(count_ - 1)}};
      ++count_;
    }
    output_step_ = pack_size * size_of(types[0]);
  }

  /// Does what a `Loop` does.
  [[gnu::noinline]] void run(const Stream* streams, const Scalar* constants, Index packs, Index rows) const {
    for (std::size_t line = 0; line < instructions_.size(); ++line) {
      const ir::Instruction& instruction = instructions_[line];
      if (instruction.kind != Kind::constant && instruction.kind != Kind::literal) continue;
      const Scalar value = instruction.kind == Kind::constant ? constants[instruction.number]
                                                              : std::bit_cast<Scalar>(instruction.number);
      store(lines_[line].result.data, pack_of(value.as<float>()));
    }
    const Index strip_rows = std::max<Index>(strip_packs / std::max<Index>(packs, 1), 1);
    for (Index row = 0; row < rows; row += strip_rows) {
      for (Index first = 0; first < packs; first += strip_packs)
        run_strip(streams, {first, row}, {std::min(strip_packs, packs - first), std::min(strip_rows, rows - row)});
    }
  }

 private:
  using Kind = ir::Instruction::Kind;
  using Truths = Mask<sizeof(float)>;
  static constexpr Index pack_bytes = pack_size * sizeof(float);
  static constexpr Index strip_packs = 32;

  /// Part of a long row, or several short ones. The steps are in bytes.
  struct Strip {
    [[nodiscard]] std::byte* at(Index pack, Index row) const { return data + pack * step + row * row_step; }

    std::byte* data = nullptr;
    Index step = 0;
    Index row_step = 0;
  };

  struct PacksAndRows {
    Index packs;
    Index rows;
  };

  struct Line;
  using Function = void (*)(const Line& line, PacksAndRows size);

  struct Line {
    /// Null if there is nothing to compute.
    Function function = nullptr;
    std::array<const Strip*, 3> operands{};
    Strip result{};
    /// Of an input: its stream, and the present strip of that.
    int stream = 0;
    Strip streamed{};
  };

  [[nodiscard]] const Strip* result_of(int line) const {
    return lines_[line].stream > 0 && lines_[line].function == nullptr ? &lines_[line].streamed : &lines_[line].result;
  }

  void run_strip(const Stream* streams, PacksAndRows start, PacksAndRows size) const {
    const auto strip_of = [&](const Stream& stream, Index step) {
      return Strip{stream.data + start.packs * step + start.rows * stream.row_step, step, stream.row_step};
    };
    for (Line& line : std::span(lines_, lines_ + count_)) {
      line.result.row_step = size.packs * line.result.step;
      if (&line == &lines_[count_ - 1]) line.result = strip_of(streams[0], output_step_);
      if (line.stream > 0) {
        const Stream& stream = streams[line.stream];
        line.streamed = strip_of(stream, stream.step);
        if (prefetches && stream.ahead > no_fetch) fetch(line.streamed, size, stream.ahead);
      }
      if (line.function != nullptr) line.function(line, size);
    }
  }

  static void fetch(const Strip& strip, PacksAndRows size, Index ahead) {
    for (Index row = 0; row < size.rows; ++row) {
      for (Index offset = 0; offset < size.packs * strip.step; offset += 64) prefetch(strip.at(0, row), ahead + offset);
    }
  }

  template <class T>
  static auto load(const std::byte* from) {
    if constexpr (std::same_as<T, bool>) {
      return Truths{{}, load_lanes<std::int32_t>(from)};
    } else {
      return load_lanes<T>(from);
    }
  }
  static void store(std::byte* to, const Pack<float>& x) { store_lanes<float>(to, x); }
  static void store(std::byte* to, const Truths& x) { store_lanes<std::int32_t>(to, x.bits); }

  template <class Tag, class... Ts>
  [[gnu::flatten]] static void apply(const Line& line, PacksAndRows size) {
    [&]<std::size_t... K>(std::index_sequence<K...> /*operands*/) {
      const Strip operands[] = {*line.operands[K]...};
      const Strip result = line.result;
      for (Index row = 0; row < size.rows; ++row) {
        for (Index pack = 0; pack < size.packs; ++pack)
          store(result.at(pack, row), compute(Tag{}, load<Ts>(operands[K].at(pack, row))...));
      }
    }
    (std::index_sequence_for<Ts...>{});
  }

  template <class To, class From>
  [[gnu::flatten]] static void move(const Line& line, PacksAndRows size) {
    const Strip from = *line.operands[0];
    const Strip to = line.result;
    for (Index row = 0; row < size.rows; ++row) {
      for (Index pack = 0; pack < size.packs; ++pack)
        store_lanes<To>(to.at(pack, row), load_lanes<From>(from.at(pack, row)));
    }
  }

  static Function widening(Type type) {
    return type == Type::f16 ? move<float, float16> : type == Type::bf16 ? move<float, bfloat16> : nullptr;
  }
  static Function narrowing(Type type) {
    return type == Type::f16 ? move<float16, float> : type == Type::bf16 ? move<bfloat16, float> : move<float, float>;
  }

  template <class T, Primitive P>
  static constexpr Function function_of() {
    constexpr int operands = ir::info_of(P).operands;
    if constexpr (P == Primitive::select) return apply<Do<P>, bool, T, T>;
    if constexpr (P != Primitive::select && operands == 3) return apply<Do<P>, T, T, T>;
    if constexpr (operands == 2) return apply<Do<P>, T, T>;
    if constexpr (operands == 1) return apply<Do<P>, T>;
  }

  template <class T, Primitive... Ps>
  static Function find_among(Primitive wanted) {
    Function found = nullptr;
    static_cast<void>(((wanted == Ps && (found = function_of<T, Ps>(), true)) || ...));
    return found;
  }

  /// Null for an instruction that it cannot run.
  static Function function_for(const ir::Instruction& instruction, std::span<const ir::Instruction> all) {
    using enum Primitive;
    const bool chooses = instruction.kind == Kind::primitive && instruction.primitive == select;
    const Type from = all[instruction.operands[chooses ? 1 : 0]].type;
    if (instruction.kind != Kind::primitive)
      return from == Type::boolean && instruction.type == Type::f32 ? apply<Cast<float>, bool> : nullptr;
    if (from == Type::boolean)
      return find_among<bool, bit_and, bit_or, bit_xor, bit_not, select>(instruction.primitive);
    if (from != Type::f32) return nullptr;
    return find_among<float, add, subtract, multiply, divide, multiply_add, negate, abs, maximum, minimum, less,
                      less_equal, equal, select, sqrt, rsqrt, exp, expm1, log, log1p, tanh, erf, floor, ceil, round>(
        instruction.primitive);
  }

  std::span<const ir::Instruction> instructions_;
  /// One for each instruction, and one more if the result needs converting or copying to the output.
  Line* lines_;
  int count_ = 0;
  Index output_step_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
