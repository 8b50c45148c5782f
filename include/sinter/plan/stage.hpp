// What the planner makes: a list of stages, each of them a kernel or a library call.
#pragma once

#include <sinter/core/executable.hpp>
#include <sinter/ir/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Why a node gets a stage of its own. `explain` prints these.
namespace split {
inline constexpr const char* other_axes = "the kernel that reads it does not run along the axes that it reduces";
inline constexpr const char* reduction_gathered = "it is a reduction under a resize, filter, warp, pad, concat or take";
inline constexpr const char* resized_twice = "it is interpolated again";
inline constexpr const char* many_taps = "each of its taps would be read again for every tap of what reads it";
inline constexpr const char* filtered_apart = "its taps cost less in a kernel of its own than in the one that reads it";
inline constexpr const char* in_pieces = "it costs less over whole tiles than a row, a patch or an index at a time";
inline constexpr const char* separable = "a wide window costs less in several passes";
inline constexpr const char* turned_image = "it is filtered a row at a time, but lies a column at a time";
inline constexpr const char* turned = "it is resized or filtered a row at a time, but read a column at a time";
inline constexpr const char* turned_smaller = "it is read turned, which costs less than turning what it is made from";
inline constexpr const char* repeated = "computing it again for each use would cost more than a trip through memory";
inline constexpr const char* shared = "another kernel needs it too, and computing it twice would cost more";
inline constexpr const char* reindexed = "it is read in an order that does not follow its own axes";
inline constexpr const char* crowded = "one kernel would need too many arguments";
inline constexpr const char* deep = "one kernel would be nested too deeply";
inline constexpr const char* whole_rows = "each of its elements depends on a whole row, so nothing fuses after it";
inline constexpr const char* reduction_in_rows = "it is a reduction under a sort, scan, scatter or the like";
inline constexpr const char* amended = "it is read from the tensor that a scatter then changes";
inline constexpr const char* library = "a library call reads and writes memory";
inline constexpr const char* overlap = "its destination overlaps a source or another destination";
}  // namespace split

/// Memory that a stage reads.
struct Read {
  BufferView view;
  /// How many of its elements are read, not counting those that an earlier `Read` of the stage has.
  Index elements = 0;
  /// The value of the kernel that reads it, or -1 for a library call.
  int value = -1;
};

struct Stage {
  [[nodiscard]] bool is_call() const { return kernel.stores.empty(); }

  /// Why it is not part of a later stage; null for one that writes a destination.
  const char* reason = nullptr;
  /// That of the node that it computes, or -1 if it may compute several.
  int attachment = -1;
  /// Empty for a library call, whose code is in the attachment.
  ir::Kernel kernel{};
  List<Read> reads{};
  List<BufferView> writes{};
  /// Whether it changes only parts of what it writes to; and whether the next stage does that to what this one writes.
  bool amends = false;
  bool is_amended = false;
};

struct Stages {
  /// In the order that they run.
  List<Stage> list;
  /// The sizes of the buffers that follow those of the graph. Nothing in them outlasts a run.
  List<Index> temporary_bytes;
};

}  // namespace sinter::inline SINTER_ABI::detail
