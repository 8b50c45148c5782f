// Lets temporaries whose lives do not overlap share a buffer.
#pragma once

#include <bit>
#include <sinter/core/window.hpp>
#include <sinter/plan/stage.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Calls `visit` with every buffer number in a stage.
template <std::invocable<int&> Visit>
void for_each_buffer(Stage& stage, const Visit& visit) {
  for (Read& read : stage.reads) visit(read.view.buffer);
  for (BufferView& written : stage.writes) visit(written.buffer);
  for (ir::Store& store : stage.kernel.stores) visit(store.buffer);
  for (ir::Value& value : stage.kernel.values) {
    if (auto* const load = get_if<ir::Load>(&value.operation)) visit(load->buffer);
  }
}

/// Buffers from `first` up to `end` are temporaries, each written by one stage, which another may amend. This
/// renumbers them densely from `first`. A buffer is reused only for a size within a factor of two, so a small temporary
/// never ties up a large one.
inline Stages share_temporaries(List<Stage> stages, int first, int end) {
  struct Life {
    Index bytes = 0;
    const Stage* last_reader = nullptr;
    int buffer = -1;
  };
  List<Life> lives(end);
  for (const Stage& stage : stages) {
    for (const Read& read : stage.reads) lives[read.view.buffer].last_reader = &stage;
    for (const BufferView& view : stage.writes)
      lives[view.buffer].bytes = std::max(lives[view.buffer].bytes, (view.offset + view.size()) * size_of(view.type));
  }

  List<Index> sizes;
  std::array<List<int>, 64> idle;
  const auto idle_for = [&](Index bytes) -> List<int>& { return idle[std::bit_width(std::uint64_t(bytes - 1))]; };
  for (Stage& stage : stages) {
    for (const BufferView& view : stage.writes) {
      Life& life = lives[view.buffer];
      if (view.buffer < first || life.buffer >= 0) continue;
      List<int>& candidates = idle_for(life.bytes);
      if (candidates.empty()) {
        candidates.push_back(static_cast<int>(sizes.size()));
        sizes.push_back(0);
      }
      life.buffer = candidates.back();
      candidates.pop_back();
      sizes[life.buffer] = std::max(sizes[life.buffer], life.bytes);
    }
    for (const Read& read : stage.reads) {
      Life& life = lives[read.view.buffer];
      if (read.view.buffer < first || life.last_reader != &stage) continue;
      idle_for(life.bytes).push_back(life.buffer);
      life.last_reader = nullptr;
    }
    for_each_buffer(stage, [&](int& buffer) { buffer = buffer < first ? buffer : first + lives[buffer].buffer; });
  }
  return {std::move(stages), std::move(sizes)};
}

}  // namespace sinter::inline SINTER_ABI::detail
