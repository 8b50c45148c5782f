// A small map of contiguous operands, run straight from its expression: planning would cost more than it could save.
#pragma once

#include <sinter/core/trace.hpp>
#include <sinter/cpu/loop_call.hpp>
#include <sinter/expr/expression.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Whether `x` is one run of CPU memory that is free to read.
inline bool is_plain_memory(const Window& x) {
  return x.dense && x.is_stored() && x.source->has_data && x.backend()->kind() == Backend::Kind::cpu &&
         x.storage().writable_mappings.load(std::memory_order_relaxed) == 0;
}

[[gnu::cold, gnu::noinline]] inline void call_in_trace(const LoopCall& call, const Window& out, const MapParts& parts) {
  TraceLabel label{*parts.tree().operators};
  label.add_write(out.type, out.shape, out.size);
  for (const Operand& input : parts.inputs) label.add_read(input->type, input->shape, input->size);
  const TraceSpan span("kernel", label);
  call(out.size, 1);
}

/// Writes `out` on this thread, or does nothing and says that the work needs a plan.
inline bool run_dense(const Window& out, const MapParts& parts) {
  // Past this, threads may repay their cost.
  constexpr Index most_elements = Index{1} << 16;
  constexpr std::size_t most_streams = 16;
  const Index size = out.size;
  if (size == 0 || size > most_elements || parts.inputs.size() >= most_streams) return false;
  if (!is_plain_memory(out) || parts.shape != out.shape) return false;
  if (out.storage().mappings.load(std::memory_order_relaxed) != 0) return false;

  Stream streams[most_streams];
  streams[0] = {out.host(), pack_size * size_of(out.type), 0, 0};
  const Index written_bytes = size * size_of(out.type);
  int count = 1;
  for (const Operand& input : parts.inputs) {
    if (input->size != size || !is_plain_memory(*input)) return false;
    const Index distance = bytes_between(streams[0].data, input->host());
    const Index read_bytes = size * size_of(input->type);
    const bool apart = distance >= written_bytes || -distance >= read_bytes;
    if (!apart && (distance != 0 || read_bytes != written_bytes)) return false;
    streams[count++] = {input->host(), pack_size * size_of(input->type), 0, 0};
  }

  out.backend()->count_launch();
  Stream moved[most_streams];
  Spare spares[most_streams];
  const Loop loop = static_cast<const MapCode*>(parts.code)->loop.chosen();
  const LoopCall call{loop, nullptr, nullptr, parts.constants.data(), count, streams, moved, spares, true};
  tracing() ? call_in_trace(call, out, parts) : call(size, 1);
  return true;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
