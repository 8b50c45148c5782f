// The step of a map. It may compute a chain of maps, of which its own is the last.
#pragma once

#include <sinter/cpu/loop_call.hpp>
#include <sinter/cpu/loops/reductions.hpp>
#include <sinter/cpu/row_layout.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class MapStep final : public Step {
 public:
  [[gnu::cold]] MapStep(Frame& owner, const ir::Value& value, ir::Map map, const PerDim* target) : Step(owner, value) {
    const Chain* const chain = Chain::ending_at(frame, value);
    const std::span<const int> inputs = chain != nullptr ? chain->inputs() : value.inputs;
    first_scalar_ = chain != nullptr ? 0 : map.first_scalar;
    count_ = static_cast<int>(inputs.size()) + 1;
    operands_ = frame.scratch.array<Step*>(count_);
    auto* const streams = frame.scratch.array<Stream>(2 * count_);
    const auto* const code = frame.code_of<MapCode>(value);
    call_ = {.compiled = chain == nullptr ? code->loop.chosen() : nullptr,
             .chain = chain,
             .interpreter = code->instructions != nullptr ? &interpreter_for(value, code->instructions()) : nullptr,
             .constants = nullptr,
             .count = count_,
             .streams = streams,
             .moved = streams + count_,
             .spares = frame.scratch.array<Spare>(count_),
             .in_place = false};
    operands_[0] = this;
    for (int i = 1; i < count_; ++i) operands_[i] = &frame.shared(inputs[i - 1]);

    const Index unit = chain != nullptr ? chain->block_size() : pack_size;
    const unsigned held = call_.compiled != nullptr ? code->held_inputs : 0;
    layout_ = RowLayout(extents, {operands_ + 1, operands_ + count_}, {.target = target, .unit = unit, .held = held});
    if (call_.compiled != nullptr && code->best_rows == extents.capacity[layout_.plane_dim])
      std::swap(layout_.row_dim, layout_.plane_dim);
    if (layout_.holds) call_.compiled = code->holding_loop.chosen();
    lacks_held_inputs_ = held != 0 && !layout_.holds;
    if (target != nullptr && layout_.is_contiguous(*target, element_size)) {
      write_to(*target);
      for (int i = 1; i < count_; ++i) overwrites_input_ = overwrites_input_ || operands_[i]->writes_to_target;
      call_.in_place = frame.kernel.in_place || overwrites_input_;
    } else {
      own_dense_tile();
    }
    rounds_up_ = layout_.row_dim == no_dim;
    for (int i = 0; i < count_; ++i) {
      const bool is_held = layout_.holds && i > 0 && (held >> (i - 1) & 1U) != 0;
      const bool repeats = is_held || (i > 0 && layout_.stage(operands_[i]));
      const Step& operand = *operands_[i];
      streams[i] = {nullptr, repeats ? 0 : pack_size * operand.element_size, operand.tile.strides[layout_.row_dim], 0};
      rounds_up_ = rounds_up_ && (is_held || operand.in_scratch);
      if (frame.geometry.from_memory && !operand.in_scratch && (i == 0 || !operand.writes_to_target))
        fetch_ahead(streams[i], operand);
    }
    if (frame.geometry.from_memory && is_later_pass()) fetch_next_tile(value);
  }

  void compute() override {
    Stream* const streams = gather_operands();
    if (resized()) measure();
    for (Index planes = planes_;;) {
      if (bypasses_cache_) {
        const bool starts_lines =
            (reinterpret_cast<std::uintptr_t>(streams[0].data) | streams[0].row_step) % cache_line == 0;
        streams[0].ahead = starts_lines ? bypass_cache : output_ahead_;
      }
      call_(length_, rows_);
      if (--planes == 0) return;
      for (int i = 0; i < count_; ++i) streams[i].data += operands_[i]->tile.strides[layout_.plane_dim];
    }
  }

  void write_past_caches() override {
    // A line that is written partly past the caches and partly into them is slow, so those must be few.
    constexpr Index shortest_row_bytes = 32 * cache_line;
    const bool has_whole_lines = layout_.length % (most_stride_packs * pack_size) == 0;
    bypasses_cache_ =
        call_.compiled != nullptr && (has_whole_lines || layout_.length * element_size >= shortest_row_bytes);
    output_ahead_ = call_.streams[0].ahead;
  }

  bool compute_reducing(const ReducingLoop& loop, Index length, int dim, float* partials, float* row_ends) override {
    const bool rows_are_merged =
        layout_.row_dim == no_dim && (dim == no_dim || tile.strides[dim] == length * element_size);
    const bool same_rows = layout_.row_dim == dim && layout_.length == length;
    if (call_.chain != nullptr || lacks_held_inputs_ || layout_.plane_dim != no_dim || !(rows_are_merged || same_rows))
      return false;
    Stream* const streams = gather_operands();
    // The plain loop sees merged rows as one, and so has no use for these.
    for (int i = 0; i < count_ && rows_are_merged; ++i) streams[i].row_step = length * (streams[i].step / pack_size);
    const Index rows = counts()[dim];
    const bool ragged = length % pack_size != 0;
    if (ragged) call_.row_ends(0, rows, length, row_ends, pack_size * sizeof(float));
    loop.run(streams, call_.constants, {length, rows, ragged ? row_ends : nullptr, partials});
    stale = false;
    return true;
  }

 private:
  [[gnu::cold]] const Interpreter& interpreter_for(const ir::Value& value, const InstructionLoops& loops) {
    auto* const types = frame.scratch.array<Type>(count_);
    types[0] = value.type;
    for (int i = 1; i < count_; ++i) types[i] = frame.kernel.values[value.inputs[i - 1]].type;
    return frame.scratch.make<Interpreter>(frame.scratch, loops, value.find<ir::Map>()->formula, types);
  }

  Stream* gather_operands() {
    call_.constants = frame.context.bindings.scalars + first_scalar_;
    Stream* const streams = call_.streams;
    streams[0].data = tile.data;
    for (int i = 1; i < count_; ++i) streams[i].data = operands_[i]->get().data;
    for (int i = 1; next_tiles_ != nullptr && i < count_; ++i) {
      Step* const load = next_tiles_[i];
      if (load != nullptr)
        streams[i].ahead = bytes_between(streams[i].data, load->get().data) + extents.size() * load->element_size;
    }
    return streams;
  }

  /// Finds the length, rows and planes of the present tile.
  [[gnu::noinline]] void measure() {
    const PerDim count = counts();
    length_ = 1;
    for (int dim = layout_.first_dim; dim < tile_rank; ++dim) length_ *= count[dim];
    if (rounds_up_) length_ = whole_packs(length_);
    rows_ = count[layout_.row_dim];
    planes_ = count[layout_.plane_dim];
  }

  /// Sets how far ahead of the loop a stream is prefetched. As a rule that is `fetch_distance` bytes. If rows are
  /// shorter than that and have gaps between them, such an address would fall in a gap, so it is a whole number of
  /// rows.
  void fetch_ahead(Stream& stream, const Step& operand) {
    // What is the same for every row is in the cache after the first.
    if (&operand != this && operand.axes != axes) return;
    const Index row = layout_.length * operand.element_size;
    const bool has_gaps = layout_.row_dim != no_dim && row <= fetch_distance && stream.row_step != row;
    stream.ahead = has_gaps ? ceil_div(fetch_distance, row) * stream.row_step : fetch_distance;
    // An input has just been written to this tile of the output, so it is cached, and the next tile is fetched instead.
    if (&operand == this && overwrites_input_)
      stream.ahead = input_fetches_next_tile() ? 0 : std::max(stream.ahead, extents.size() * element_size);
    if (call_.streams[0].ahead == 0) call_.streams[0].ahead = no_fetch;
  }

  /// Whether it goes over whole rows that a reduction has been over, so that what that read is in the cache.
  [[nodiscard]] bool is_later_pass() const {
    const ir::Kernel& kernel = frame.kernel;
    return kernel.reduced != 0 && (axes & kernel.reduced) != 0 && kernel.count(kernel.reduced) <= layout_.length &&
           std::any_of(operands_ + 1, operands_ + count_,
                       [&](const Step* input) { return (input->axes & kernel.reduced) == 0; });
  }

  /// Memory would be idle during a later pass, and the first pass over the next tile would then wait for it. So the
  /// streams that are in the cache prefetch that tile, each for one of the kernel's loads.
  [[gnu::cold]] void fetch_next_tile(const ir::Value& value) {
    const auto is_dense = [&](const Step& step) {
      return step.tile.strides == extents.dense_strides(step.element_size);
    };
    next_tiles_ = frame.scratch.array<Step*>(count_);
    std::fill_n(next_tiles_, count_, nullptr);
    for (int i = 1; i < count_; ++i) {
      Step& input = *operands_[i];
      if (!is_dense(input)) continue;
      if (!input.in_scratch && !input.writes_to_target) next_tiles_[i] = &input;
      for (int& number = frame.loads_fetched; next_tiles_[i] == nullptr && &frame.kernel.values[number] < &value;
           ++number) {
        const ir::Value& load = frame.kernel.values[number];
        if (load.is<ir::Load>() && is_dense(frame.shared(number)) && size_of(load.type) <= input.element_size)
          next_tiles_[i] = &frame.shared(number);
      }
      if (next_tiles_[i] != nullptr && call_.streams[0].ahead == 0) call_.streams[0].ahead = no_fetch;
    }
  }

  [[nodiscard]] bool input_fetches_next_tile() const {
    return std::any_of(operands_ + 1, operands_ + count_, [](const Step* input) {
      return input->writes_to_target && static_cast<const MapStep*>(input)->overwrites_input_;
    });
  }

  Index first_scalar_;
  /// This step, and then its inputs.
  int count_;
  Step** operands_;
  LoopCall call_{};
  RowLayout layout_;
  /// Null, or by stream: null or the load whose next tile it prefetches.
  Step** next_tiles_ = nullptr;
  /// Whether some input is not as the reducing loop of this map takes it.
  bool lacks_held_inputs_ = false;
  /// Whether every operand has room for the row's last pack to be whole.
  bool rounds_up_ = false;
  /// Whether an input has been left where the output goes.
  bool overwrites_input_ = false;
  /// Whether rows that start a cache line are stored past the caches, and how far ahead other rows are prefetched.
  bool bypasses_cache_ = false;
  Index output_ahead_ = 0;
  /// Of the present tile.
  Index length_ = 0;
  Index rows_ = 0;
  Index planes_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
