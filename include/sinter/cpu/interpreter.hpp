// Runs a formula that has no compiled loop, because the planner made it.
//
// Each instruction runs over a strip of packs that stays in the first cache, with the same code for each primitive as
// a compiled loop has, and so with the same results. It has only the primitives of `float` and of comparisons between
// them: those of every type would take a header-only program several times as long to compile.
#pragma once

#include <sinter/cpu/loops/instructions.hpp>
#include <sinter/cpu/loops/maps.hpp>
#include <sinter/cpu/scratch.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class Interpreter {
 public:
  static bool can_run(const InstructionLoops& loops, ir::Formula formula, Type operand) {
    const std::span<const ir::Instruction> instructions = formula.instructions();
    const auto known = [&](const ir::Instruction& instruction) {
      return instruction.operands[0] < 0 ? instruction.type == Type::f32
                                         : loops.function_for(instruction, instructions) != nullptr;
    };
    return (operand == Type::f32 || operand == Type::f16 || operand == Type::bf16) &&
           std::all_of(instructions.begin(), instructions.end(), known);
  }

  /// `types` are those of the streams, the output's first. All must pass `can_run`.
  [[gnu::cold]] Interpreter(Scratch& scratch, const InstructionLoops& loops, ir::Formula formula, const Type* types)
      : instructions_(formula.instructions()), lines_(scratch.array<Line>(std::ssize(instructions_) + 1)) {
    for (const ir::Instruction& instruction : instructions_) {
      Line& line = *new (lines_ + count_++) Line{};
      if (instruction.kind == Kind::input) {
        line.stream = static_cast<int>(instruction.number) + 1;
        line.function = loops.widening(types[line.stream]);
        line.operands[0] = &line.streamed;
        // A loop reads floats straight from the stream.
        if (line.function == nullptr) continue;
      } else if (instruction.operands[0] >= 0) {
        line.function = loops.function_for(instruction, instructions_);
        for (int k = 0; k < 3 && instruction.operands[k] >= 0; ++k)
          line.operands[k] = result_of(instruction.operands[k]);
      }
      const bool varies = line.function != nullptr;
      line.result = {scratch.array(varies ? strip_packs * pack_bytes : pack_bytes), varies ? pack_bytes : 0};
    }
    if (types[0] != Type::f32 || instructions_.back().operands[0] < 0) {
      new (lines_ + count_) Line{{.operands = {result_of(count_ - 1)}}, loops.narrowing(types[0])};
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
      std::fill_n(reinterpret_cast<float*>(lines_[line].result.data), pack_size, value.as<float>());
    }
    const Index strip_rows = std::max<Index>(strip_packs / std::max<Index>(packs, 1), 1);
    for (Index row = 0; row < rows; row += strip_rows) {
      for (Index first = 0; first < packs; first += strip_packs)
        run_strip(streams, {first, row}, {std::min(strip_packs, packs - first), std::min(strip_rows, rows - row)});
    }
  }

 private:
  using Kind = ir::Instruction::Kind;
  static constexpr Index pack_bytes = pack_size * sizeof(float);
  static constexpr Index strip_packs = 32;

  struct Line : StripOperands {
    /// Null if there is nothing to compute.
    StripFunction function = nullptr;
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
      for (Index offset = 0; offset < size.packs * strip.step; offset += cache_line)
        prefetch(strip.at(0, row), ahead + offset);
    }
  }

  std::span<const ir::Instruction> instructions_;
  /// One for each instruction, and one more if the result needs converting or copying to the output.
  Line* lines_;
  int count_ = 0;
  Index output_step_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
