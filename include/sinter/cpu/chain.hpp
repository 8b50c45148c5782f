// Runs a map together with the maps that only it needs, a block at a time, through their links (cpu/loops/links.hpp).
//
// `e = x * 2; e = e + y; e = e * e` becomes two segments. The first loads a block of x, takes it through two links and
// stores it in a slot, since the last map reads it twice. The second loads it from there, and stores the output.
#pragma once

#include <sinter/cpu/frame.hpp>
#include <sinter/cpu/loops/links.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Which values of a kernel are computed by the chain that ends at `last`.
class ChainMembers {
 public:
  enum class Role : std::uint8_t { outside, ends_segment, passed_on };

  static const LinkCode* link_of(const Frame& frame, const ir::Value& value) {
    return value.is<ir::Map>() ? frame.code_of<MapCode>(value)->link.chosen() : nullptr;
  }

  /// That value must have a link.
  ChainMembers(const Frame& frame, int last) : roles(last + 1, Role::outside) {
    const List<ir::Value>& values = frame.kernel.values;
    List<int> reads(values.size());
    for (const ir::Store& store : frame.kernel.stores) ++reads[store.value];
    for (const ir::Value& value : values) {
      for (const int input : value.inputs) ++reads[input];
    }

    const ChainCode& chain = *link_of(frame, values[last])->chain;
    List<int> reads_by_members(last + 1);
    // By value, how many links it would pass through in registers.
    List<int> links_ahead(last + 1);
    for (int number = last; number >= 0; --number) {
      const ir::Value& value = values[number];
      const LinkCode* const link = link_of(frame, value);
      const bool fits =
          link != nullptr && link->chain->is_like(chain) && !link->stores && value.axes == values[last].axes;
      if (number != last && !(fits && reads_by_members[number] == reads[number])) continue;
      const bool passed_on = reads[number] == 1 && links_ahead[number] > 0 && links_ahead[number] < longest_segment;
      roles[number] = passed_on ? Role::passed_on : Role::ends_segment;
      ++count;
      operand_count += static_cast<int>(value.inputs.size());
      for (const int input : value.inputs) ++reads_by_members[input];
      if (link->carried >= 0) links_ahead[value.inputs[link->carried]] = passed_on ? links_ahead[number] + 1 : 1;
    }
  }

  /// By value.
  List<Role> roles;
  int count = 0;
  /// The inputs of all of them.
  int operand_count = 0;

 private:
  /// A compiler that does not optimize keeps a stack frame for each link of a segment.
  static constexpr int longest_segment = 16;
};

class Chain {
 public:
  /// Null unless other maps can be computed along with `value`.
  static const Chain* ending_at(Frame& frame, const ir::Value& value) {
    const LinkCode* const link = ChainMembers::link_of(frame, value);
    return link != nullptr ? link->chain->ending_at(frame, value) : nullptr;
  }

  [[gnu::cold]] Chain(Frame& frame, const ir::Value& last, const ChainMembers& members)
      : code_(*ChainMembers::link_of(frame, last)->chain) {
    Scratch& scratch = frame.scratch;
    // Each member may have a store link after it. That has an output and an input, and the member an output too.
    const int most_operands = members.operand_count + 4 * members.count;
    inputs_ = scratch.array<int>(members.operand_count);
    next_operand_ = scratch.array<Blocks>(most_operands);
    streamed_ = streamed_end_ = scratch.array<StreamedOperand>(most_operands);
    next_link_ = scratch.array<Link>(2 * Index{members.count});
    segments_ = scratch.array<Segment>(members.count);
    List<std::byte*> slots(members.roles.size());
    for (int value = 0; value < std::ssize(slots); ++value) {
      if (members.roles[value] != Role::ends_segment) continue;
      if (value + 1 < std::ssize(slots)) slots[value] = zeroed_blocks(scratch, 1);
      add_segment(frame, members, slots, value);
    }
    lookaheads_ = scratch.array<Lookahead>(input_count_ + 1);
    padded_streams_ = scratch.array<Stream>(input_count_ + 1);
    padding_ = zeroed_blocks(scratch, input_count_ + 1);
  }

  /// The values that it reads, in the order of their streams.
  [[nodiscard]] std::span<const int> inputs() const { return {inputs_, inputs_ + input_count_}; }

  /// In elements. A stream that repeats along the row must hold this many.
  [[nodiscard]] Index block_size() const { return code_.block_size; }

  /// Computes `rows` rows of any length, given all of the kernel's scalars. The last block of a row overlaps the one
  /// before if it can, and otherwise goes through a padded copy.
  [[gnu::noinline]] void run(const Stream* streams, const Scalar* scalars, Index length, Index rows,
                             bool in_place) const {
    const Index blocks = length >> std::countr_zero(static_cast<std::uint64_t>(block_size()));
    const Index done = blocks * block_size();
    if (blocks > 0) run_blocks(streams, scalars, 0, blocks, rows);
    if (done == length) return;
    if (blocks > 0 && !in_place) return run_blocks(streams, scalars, length - block_size(), 1, rows);
    for (Index row = 0; row < rows; ++row) run_padded(streams, scalars, row, done, length - done);
  }

 private:
  using Role = ChainMembers::Role;

  struct StreamedOperand {
    Blocks* operand;
    int stream;
  };

  /// In place of the stream of an operand that is in a slot, or is not used.
  static constexpr int no_stream = -1;

  [[nodiscard]] Index most_block_bytes() const { return block_size() * Index{sizeof(double)}; }

  /// Zeros, since the lanes of a block that hold no element are computed too.
  std::byte* zeroed_blocks(Scratch& scratch, Index count) const {
    std::byte* const memory = scratch.array(count * most_block_bytes());
    std::fill_n(memory, count * most_block_bytes(), std::byte{});
    return memory;
  }

  const Blocks* add_operand(int stream, std::byte* slot = nullptr) {
    if (stream != no_stream) *streamed_end_++ = {next_operand_, stream};
    *next_operand_ = {slot, 0, 0};
    return next_operand_++;
  }

  int stream_of_input(int value) {
    const auto known = static_cast<int>(std::find(inputs_, inputs_ + input_count_, value) - inputs_);
    if (known == input_count_) inputs_[input_count_++] = value;
    return known + 1;
  }

  /// `slots` is by value, and null for the chain's last.
  void add_segment(Frame& frame, const ChainMembers& members, const List<std::byte*>& slots, int end) {
    const List<ir::Value>& values = frame.kernel.values;
    const auto link_of = [&](int value) -> const LinkCode& { return *ChainMembers::link_of(frame, values[value]); };
    List<int> path{end};
    while (link_of(path.back()).carried >= 0) {
      const int carried = values[path.back()].inputs[link_of(path.back()).carried];
      if (members.roles[carried] != Role::passed_on) break;
      path.push_back(carried);
    }

    Segment& segment = segments_[segment_count_++] = {nullptr, next_link_};
    const auto add_output = [&] { return add_operand(slots[end] == nullptr ? 0 : no_stream, slots[end]); };
    for (auto value = path.rbegin(); value != path.rend(); ++value) {
      const LinkCode& link = link_of(*value);
      const Blocks* const operands = link.stores ? add_output() : add_operand(no_stream);
      for (const int input : values[*value].inputs)
        add_operand(members.roles[input] == Role::outside ? stream_of_input(input) : no_stream, slots[input]);
      if (value == path.rbegin() && link.carried >= 0) segment.source = operands + 1 + link.carried;
      *next_link_++ = {link.function(), operands, values[*value].find<ir::Map>()->first_scalar};
    }
    if (!link_of(end).stores) *next_link_++ = {code_.store(), add_output(), 0};
    if (segment.source == nullptr) segment.source = add_operand(no_stream, zeroed_blocks(frame.scratch, 1));
  }

  /// 0 for a stream that repeats.
  static Index element_size(const Stream& stream) { return stream.step / pack_size; }

  /// The blocks start `first` elements into each row.
  void run_blocks(const Stream* streams, const Scalar* scalars, Index first, Index blocks, Index rows) const {
    const auto blocks_of = [&](const Stream& stream) {
      return Blocks{stream.data + first * element_size(stream), block_size() * element_size(stream), stream.row_step};
    };
    for (const auto [operand, stream] : std::span(streamed_, streamed_end_)) *operand = blocks_of(streams[stream]);
    Lookahead* next = lookaheads_;
    for (int i = 0; i <= input_count_ && prefetches && streams[0].ahead != 0; ++i) {
      if (streams[i].ahead != 0 && streams[i].ahead != no_fetch) *next++ = {blocks_of(streams[i]), streams[i].ahead};
    }
    code_.run({{segments_, segments_ + segment_count_}, {lookaheads_, next}}, scalars, blocks, rows);
  }

  /// `count` elements of one row, which are too few for a block.
  void run_padded(const Stream* streams, const Scalar* scalars, Index row, Index first, Index count) const {
    const auto start_of = [&](const Stream& stream) {
      return stream.data + row * stream.row_step + first * element_size(stream);
    };
    for (int i = 0; i <= input_count_; ++i) {
      const Stream& stream = streams[i];
      std::byte* const copy = padding_ + i * most_block_bytes();
      padded_streams_[i] = {stream.step == 0 ? start_of(stream) : copy, stream.step, 0, 0};
      if (i > 0) copy_bytes(copy, start_of(stream), count * element_size(stream));
    }
    run_blocks(padded_streams_, scalars, 0, 1, 1);
    copy_bytes(start_of(streams[0]), padding_, count * element_size(streams[0]));
  }

  const ChainCode& code_;
  int* inputs_;
  int input_count_ = 0;
  /// Where the constructor puts the next.
  Blocks* next_operand_;
  Link* next_link_;
  StreamedOperand* streamed_;
  StreamedOperand* streamed_end_;
  Segment* segments_;
  int segment_count_ = 0;
  /// By stream. These are scratch.
  Lookahead* lookaheads_;
  Stream* padded_streams_;
  std::byte* padding_;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY const Chain* chain_ending_at(Frame& frame, const ir::Value& map) {
  const ChainMembers members(frame, static_cast<int>(&map - frame.kernel.values.data()));
  return members.count > 1 ? &frame.scratch.make<Chain>(frame, map, members) : nullptr;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
