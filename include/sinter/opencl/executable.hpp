// What eval/ asks of the OpenCL back end.
#pragma once

#include <sinter/opencl/tuner.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

inline bool arguments_fit(const Kernel& kernel) {
  return argument_bytes(kernel) <= static_cast<const Backend*>(kernel.backend)->info().max_argument_bytes;
}

/// Builds what has not been built. On a hit it makes no source: it describes the kernel, and looks the description up.
inline Ref<Executable> prepare(const Kernel& kernel, const char* op) {
  Compiler& compiler = Compiler::of(*kernel.backend);
  LoweredKernel lowered(kernel);
  const Compiled* compiled = &compiler.compile(lowered.graph, compiler.candidates[0], op);
  if (const std::size_t winner = Tuner::choose(compiler, kernel, lowered.graph, *compiled, op); winner != 0) {
    compiled = &compiler.compile(lowered.graph, compiler.candidates[winner], op);
  }
  return make_ref<Launches>(compiler, kernel, lowered.graph, *compiled, op);
}

/// The OpenCL C of each launch, as scheduled by default.
inline std::vector<std::string> sources(const Kernel& kernel, const char* op) {
  const Compiler& compiler = Compiler::of(*kernel.backend);
  LoweredKernel lowered(kernel);
  codegen::schedule(lowered.graph, compiler.limits, compiler.candidates[0]);
  std::vector<std::string> texts(static_cast<std::size_t>(lowered.graph.schedule.passes()));
  for (std::size_t pass = 0; pass < texts.size(); ++pass)
    texts[pass] = compiler.emit(lowered.graph, static_cast<int>(pass), op).text;
  return texts;
}

}  // namespace sinter::inline SINTER_ABI::detail::opencl
