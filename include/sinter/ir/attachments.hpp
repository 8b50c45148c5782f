// What goes with a graph but is not a plain value: its operators' names, compiled code and tables. Nodes and values
// refer to these by number, and none of them changes what is computed.
#pragma once

#include <algorithm>
#include <sinter/ir/taps.hpp>
#include <string>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail::ir {

/// The base of the code that the user's compiler made for a node. The node's kind says what it derives to.
struct NativeCode {
  /// Null, or the code for any map whose formula the planner rewrites. It does that only beside a map that another node
  /// reads, so those bring this, and other programs need not compile it.
  const NativeCode* of_rewritten_maps = nullptr;
};

struct Attachment {
  /// The public function that made the node. For a map, every operator in it, separated by ", ".
  std::string name;
  /// Some kinds need none.
  const NativeCode* code = nullptr;
};

struct Attachments {
  /// The table that `outline` describes.
  [[nodiscard]] const Taps& table(const TapsOutline& outline) const {
    return **std::find_if(tables.begin(), tables.end(), [&](const auto& table) { return table->id == outline.id; });
  }

  /// Empty for -1, and for a node that has no name.
  [[nodiscard]] std::string_view name_of(int attachment) const {
    return attachment < 0 ? std::string_view() : of_nodes[attachment].name;
  }

  /// Null if no node brought any.
  [[nodiscard]] const NativeCode* code_of_rewritten_maps() const {
    for (const Attachment& attachment : of_nodes) {
      if (attachment.code != nullptr && attachment.code->of_rewritten_maps != nullptr)
        return attachment.code->of_rewritten_maps;
    }
    return nullptr;
  }

  int add(Attachment attachment) {
    of_nodes.push_back(std::move(attachment));
    return static_cast<int>(of_nodes.size()) - 1;
  }

  List<Attachment> of_nodes;
  List<Ref<const Taps>> tables;
};

}  // namespace sinter::inline SINTER_ABI::detail::ir
