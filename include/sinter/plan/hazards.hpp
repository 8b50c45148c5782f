// Checks that stages which write destinations give the result of reading every source first.
#pragma once

#include <optional>
#include <sinter/ir/graph.hpp>
#include <sinter/plan/overlap.hpp>
#include <sinter/plan/stage.hpp>

namespace sinter::inline SINTER_ABI::detail {

class Hazards {
 public:
  explicit Hazards(std::span<const ir::Alias> aliases) : aliases_(aliases) {}

  /// Whether the stages may run in this order. Marks the kernels that work in place.
  bool allow(std::span<Stage> stages) const {
    for (auto writer = stages.begin(); writer != stages.end(); ++writer) {
      for (const BufferView& written : writer->writes) {
        for (auto stage = writer; stage != stages.end(); ++stage) {
          for (const BufferView& other : stage->writes) {
            const bool is_amendment = stage == writer + 1 && writer->is_amended;
            if (&other != &written && !is_amendment && overlap(written, other)) return false;
          }
          for (const Read& read : stage->reads) {
            if (!overlap(written, read.view)) continue;
            if (stage != writer || !reads_what_it_writes(*stage, read)) return false;
            stage->kernel.in_place = true;
          }
        }
      }
    }
    return true;
  }

  /// Whether a stage reads memory that it writes.
  [[nodiscard]] bool reads_own_output(const Stage& stage) const {
    return std::any_of(stage.reads.begin(), stage.reads.end(),
                       [&](const Read& read) { return overlap(stage.writes[0], read.view); });
  }

 private:
  /// The bytes from the start of one buffer to that of another, if they may share memory.
  [[nodiscard]] std::optional<Index> distance(int written, int other) const {
    if (written == other) return 0;
    for (const ir::Alias& alias : aliases_) {
      if (alias.written == written && alias.other == other && !alias.moves) return alias.distance;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool overlap(const BufferView& written, const BufferView& other) const {
    const auto footprint = [](const BufferView& view, Index start) {
      return Footprint{start + view.offset * size_of(view.type), size_of(view.type), view.shape, view.strides};
    };
    const auto may_be_anywhere = [&](const ir::Alias& alias) {
      return alias.moves && alias.written == written.buffer && alias.other == other.buffer;
    };
    if (std::any_of(aliases_.begin(), aliases_.end(), may_be_anywhere)) return true;
    const std::optional<Index> apart = distance(written.buffer, other.buffer);
    return apart && may_overlap(footprint(written, 0), footprint(other, *apart));
  }

  [[nodiscard]] bool reads_what_it_writes(const Stage& stage, const Read& read) const {
    if (stage.kernel.stores.size() != 1 || stage.kernel.has_row_operation()) return false;
    const ir::Affine& loaded = stage.kernel.values[read.value].address()->at;
    const ir::Affine& stored = stage.kernel.stores[0].address.at;
    const BufferView& written = stage.writes[0];
    const Index size = size_of(written.type);
    return loaded.strides == stored.strides && size_of(read.view.type) == size &&
           distance(written.buffer, read.view.buffer) == (stored.offset - loaded.offset) * size;
  }

  std::span<const ir::Alias> aliases_;
};

}  // namespace sinter::inline SINTER_ABI::detail
