// Keeps a kernel within a device's limit on its buffers, which may be as few as 4.
//
// The planner cuts a kernel that has too many large inputs, but one operator may have more by itself: a resize has four
// tables. So some inputs are copied to scratch memory before each launch, and read there. Small ones go first.
#pragma once

#include <sinter/codegen/outline.hpp>
#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The inputs that must be read from scratch memory. There are none if the code's buffers are few enough.
inline List<Argument> inputs_to_gather(const Code& code, const Outline& outline) {
  List<Argument> buffers;
  for (const Instruction& instruction : code.instructions) {
    const auto* const buffer = instruction.as<Argument>();
    if (buffer != nullptr && buffer->is_buffer() && std::ranges::count(buffers, *buffer) == 0)
      buffers.push_back(*buffer);
  }
  Index excess = std::ssize(buffers) - outline.schedule.most_buffers;
  if (excess > 0 && std::ranges::count(buffers, scratch_memory) == 0) ++excess;

  List<Argument> gathered;
  for (const bool takes_small : {true, false}) {
    for (const Argument& buffer : buffers) {
      if (buffer.usage != Argument::Usage::read) continue;
      const bool is_small = buffer.what != Argument::What::buffer || outline.fits[buffer.owner].buffer.is_small;
      if (is_small == takes_small && std::ssize(gathered) < excess) gathered.push_back(buffer);
    }
  }
  return gathered;
}

/// Every access must have a scalar offset by now.
inline Code gather_inputs(Code code, const Outline& outline) {
  const List<Argument> gathered = inputs_to_gather(code, outline);
  if (gathered.empty()) return code;
  return rewrite(code, [&](Builder& out, const Instruction& instruction, Terms operands) {
    const auto* const buffer = instruction.is<LoadLanes>() ? definition(operands[0]).as<Argument>() : nullptr;
    if (buffer == nullptr || std::ranges::count(gathered, *buffer) == 0) return Term{};

    // It keeps the type of the elements, which tells a table's indices from its weights.
    Argument place = *buffer;
    place.part = Argument::Part::gathered_at;
    place.usage = Argument::Usage::scalar;
    MemoryAccess at = MemoryAccess::from(operands, instruction.as<LoadLanes>()->aligned);
    const Term bytes = native(Primitive::multiply, convert(u32, at.offset), bytes_of(at.array.type));
    at.offset = native(Primitive::add, out.expression(place, u32, 1, {}, "in"), bytes);
    at.array = out.argument(scratch_memory);
    return out.load(at, instruction.type, instruction.width);
  });
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
