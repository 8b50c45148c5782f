// What a library, such as a BLAS, attaches to an `ir::Call`.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/expr/native_code.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail {

/// A call to set up. Only `label` outlives the result.
struct CallJob {
  Backend& backend;
  std::span<const BufferView> inputs;
  /// Dense, and apart from the inputs.
  const BufferView& output;
  const TraceLabel& label;
};

struct LibraryCode : ir::NativeCode {
  Ref<Executable> (*prepare)(const CallJob& job);
};

}  // namespace sinter::inline SINTER_ABI::detail
