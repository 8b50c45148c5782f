// The IR as text, for `explain` and the trace.
#pragma once

#include <sinter/ir/attachments.hpp>
#include <sinter/ir/kernel.hpp>
#include <string>
#include <string_view>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

/// Adds to `list` those of `names` that it lacks. Both are separated by ", ".
inline void add_names(std::string& list, std::string_view names) {
  constexpr std::string_view separator = ", ";
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(separator));
    names.remove_prefix(std::min(names.size(), name.size() + separator.size()));
    if (format(", {}, ", {list}).find(format(", {}, ", {name})) != std::string::npos) continue;
    list.append(list.empty() ? "" : separator).append(name);
  }
}

/// The operators that a kernel computes, each once, in the order that they apply. Empty if it only copies.
inline std::string operators_of(const Kernel& kernel, const Attachments& attachments) {
  std::string list;
  for (const Value& value : kernel.values) add_names(list, attachments.name_of(value.attachment));
  return list;
}

/// A kernel as a list of its values.
inline std::string printed(const Kernel& kernel, const Attachments& attachments) {
  Axes reduced;
  for (int axis = 0; axis < kernel.rank; ++axis) {
    if (contains(kernel.reduced, axis)) reduced.push_back(axis);
  }
  std::string text =
      format("// One fused pass over {}", {Shape(kernel.extents.begin(), kernel.extents.begin() + kernel.rank)});
  text += reduced.empty()
              ? "\n"
              : format(", {} axes {}\n", {kernel.has_row_operation() ? "in rows along" : "reducing", reduced});
  int number = 0;
  for (const Value& value : kernel.values) {
    std::string inputs;
    for (const int input : value.inputs) inputs += format(inputs.empty() ? "v{}" : ", v{}", {input});
    text += format("{} v{} = {}({});", {value.type, number++, name_of(value.operation), inputs});
    const std::string_view name = attachments.name_of(value.attachment);
    text += name.empty() ? "\n" : format("  // {}\n", {name});
  }
  for (const Store& store : kernel.stores) text += format("store(v{});\n", {store.value});
  return text;
}

}  // namespace sinter::inline SINTER_ABI::detail::ir

#include <sinter/core/restore_optimization.hpp>
