// What goes with a graph but is not a plain value: its operators' names, compiled code and tables. Nodes and values
// refer to these by number, and none of them changes what is computed.
#pragma once

#include <algorithm>
#include <sinter/ir/taps.hpp>
#include <string>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail::ir {

/// The base of the code that the user's compiler made for a node. The node's kind says what it derives to.
struct NativeCode {};

struct Attachment {
  /// The public function that made the node. For a map, every operator in it, separated by ", ".
  std::string name;
  /// A map has none if the planner rewrote its formula, and some kinds never need any.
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

  int add(Attachment attachment) {
    of_nodes.push_back(std::move(attachment));
    return static_cast<int>(of_nodes.size()) - 1;
  }

  List<Attachment> of_nodes;
  List<Ref<const Taps>> tables;
};

}  // namespace sinter::inline SINTER_ABI::detail::ir
