// How a node brings compiled code with it, so that a program compiles only the loops and steps that it uses.
#pragma once

#include <sinter/ir/attachments.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// `CodeFor<Kind, Details...>::code` is the code for a kind of node. cpu/native_code.hpp lists the details of each.
template <class Kind, class... Details>
struct CodeFor;

/// As the last detail of a map: it is likely to follow or be followed by another, and brings code for that too.
struct WithLink;

/// In place of the kind of a map that another node may read. It brings `NativeCode::of_rewritten_maps` too.
struct InnerMap;

/// Makes the plan cache forget all code, some of which is about to be unloaded. Defined in eval/run.hpp.
SINTER_ENTRY void note_unloading();

struct UnloadNotice {
  ~UnloadNotice() { note_unloading(); }
};

/// Hidden, so that each plug-in has its own, which is destroyed when that plug-in is unloaded.
template <class = void>
[[gnu::visibility("hidden")]] inline const UnloadNotice unload_notice{};

template <class Kind, class... Details>
const ir::NativeCode* native_code() {
  static_cast<void>(&unload_notice<std::void_t<Kind>>);
  return &CodeFor<Kind, Details...>::code;
}

}  // namespace sinter::inline SINTER_ABI::detail
