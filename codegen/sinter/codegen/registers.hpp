// Keeps a kernel within its family's budget of registers.
//
// What a work-item holds depends on the expression as much as on the schedule: a row of 16 floats is 48 with a weight
// and a bias. So the code is emitted and its registers counted, and if they are too many a leaner tuning is tried.
#pragma once

#include <sinter/codegen/emitter.hpp>
#include <sinter/codegen/scheduler.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// For each instruction, the last one that needs its result. What a loop takes from before it is needed until it ends.
inline List<Id> last_uses(const Code& code) {
  List<Id> last(code.instructions.size(), absent);
  List<Id> open_blocks;
  for (Id id = 0; id < code.size(); ++id) {
    for (const Id operand : code.operands_of(code[id])) {
      if (operand != absent) last[operand] = id;
    }
    if (code[id].is<Loop>() || code[id].is<If>()) open_blocks.push_back(id);
    if (!code[id].is<End>()) continue;
    const Id start = open_blocks.back();
    open_blocks.pop_back();
    for (Id earlier = 0; code[start].is<Loop>() && earlier <= start; ++earlier) {
      if (last[earlier] > start) last[earlier] = id;
    }
  }
  return last;
}

/// The most 32-bit registers whose values a work-item must keep past any one statement, such as a barrier, a store or
/// the start of a loop. Between statements a compiler is free to choose an order that needs few more. Values that all
/// work-items share are not counted, since GPUs keep those elsewhere, and nor are conditions.
inline int held_registers(const Code& code) {
  const List<Id> last = last_uses(code);
  List<bool> varies(code.instructions.size());
  List<int> freed(code.instructions.size());
  int held = 0;
  int most = 0;
  for (Id id = 0; id < code.size(); ++id) {
    const Instruction& instruction = code[id];
    held -= freed[id];
    if (instruction.is_statement()) most = std::max(most, held);

    const auto* const grid = instruction.as<GridIndex>();
    varies[id] =
        instruction.is<Variable>() || instruction.is<Loop>() || instruction.is<LoadLanes>() ||
        (grid != nullptr && *grid != GridIndex::group_count) ||
        std::ranges::any_of(code.operands_of(instruction), [&](Id from) { return from != absent && varies[from]; });
    if (!varies[id] || last[id] == absent || instruction.type == Type::boolean) continue;
    const bool is_one_value = instruction.is<Assemble>() && instruction.operand_count == 1;
    const auto size =
        static_cast<int>(ceil_div((is_one_value ? 1 : instruction.width) * bytes_of(instruction.type), 4));
    held += size;
    freed[last[id]] += size;
  }
  return most;
}

/// The most that any program of the kernel holds.
inline int held_registers(const Outline& outline, int program_count) {
  int most = 0;
  for (int program = 0; program < program_count; ++program)
    most = std::max(most, held_registers(remove_dead_code(reuse_equal_values(emit_routine(outline, program).code))));
  return most;
}

/// How many times `leaner` has something to give up.
inline constexpr int most_lean_steps = 5;

/// A tuning under which a work-item holds about half as much. It gives up steps first, and then the width of vectors.
inline Tuning leaner(Tuning tuning) {
  const auto halve = [](int& number) { number = std::max(number / 2, 1); };
  if (tuning.resident_vectors == 1) halve(tuning.vector_bytes);
  for (int* steps : {&tuning.resident_vectors, &tuning.most_resident_vectors, &tuning.loop_vectors,
                     &tuning.transpose_steps, &tuning.steps_sharing_taps, &tuning.stencil_rows, &tuning.block_steps,
                     &tuning.staging_rows, &tuning.staging_lanes})
    halve(*steps);
  tuning.tile_registers = tuning.tile_registers / 2 | 1;
  return tuning;
}

/// The device's default tuning, made as lean as it takes for the kernel to keep within the budget; or, if none does,
/// the first that holds the least. `registers_of` gives `held_registers` for a schedule, and may remember them.
template <std::invocable<const ScheduledKernel&> Count>
Tuning tuning_within_budget(const ir::Kernel& kernel, const DeviceLimits& device, const Count& registers_of) {
  const int budget = budget_of(device.family).registers;
  Tuning tuning = default_tuning(device);
  Tuning best = tuning;
  int fewest = std::numeric_limits<int>::max();
  for (int step = 0; budget > 0 && fewest > budget && step <= most_lean_steps; ++step, tuning = leaner(tuning)) {
    const int registers = registers_of(ScheduledKernel(kernel, choose_schedule(kernel, device, tuning)));
    if (registers < fewest) best = tuning;
    fewest = std::min(fewest, registers);
  }
  return best;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
