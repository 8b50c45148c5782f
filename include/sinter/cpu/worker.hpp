// One thread's part in a kernel: the order of its reductions and stores.
#pragma once

#include <sinter/cpu/processor.hpp>
#include <sinter/cpu/step_factory.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// A tile of rows that several threads work on.
struct SharedRow {
  Index tile;
  Index segments;
  /// Room for each reduction's states of each segment.
  std::byte* states;
};

/// All that one thread needs to compute any part of a kernel.
class Worker final : public Counted {
 public:
  [[gnu::cold]] Worker(const KernelContext& context, const Geometry& geometry)
      : frame_(context, scratch_, geometry),
        bypasses_caches_(outgrows_caches(context.kernel)),
        rows(frame_, ~context.kernel.reduced),
        along_row(frame_, context.kernel.reduced) {
    const ir::Kernel& kernel = context.kernel;
    if (kernel.reduced != 0 && kernel.stores.size() == 1 && along_row.tiles() == 1 && !kernel.in_place &&
        !bypasses_caches_) {
      lend_destination(kernel.stores[0].value);
    }
    reductions_ = scratch_.array<Reduction*>(static_cast<Index>(kernel.values.size()));
    for (int value = 0; value < static_cast<int>(kernel.values.size()); ++value) {
      if (!kernel.values[value].is<ir::Reduce>()) continue;
      auto* reduction = static_cast<Reduction*>(&frame_.shared(value));
      reductions_[reduction_count_++] = reduction;
      state_bytes = std::max(state_bytes, reduction->state_bytes);
    }
    outputs_ = scratch_.array<Output>(static_cast<Index>(kernel.stores.size()));
    outputs_end_ = along_outputs_ = outputs_ + kernel.stores.size();
    for (Output* free = outputs_; const ir::Store& store : kernel.stores) {
      const Index size = size_of(kernel.values[store.value].type);
      const AxisSet axes = store.address.at.axes();
      const Sink sink(frame_, store.value, axes, geometry.strides_of(store.address.at, size),
                      readers_of(kernel, store.value) == 1);
      if (bypasses_caches_ && sink.source().writes_to_target) sink.source().write_past_caches();
      new ((axes & kernel.reduced) != 0 ? --along_outputs_ : free++) Output{sink, &store, axes, size};
    }
  }

  [[nodiscard]] Index scratch_bytes() const { return scratch_.bytes(); }

  /// Nothing that was computed in another run is reused, since the inputs may have been written to.
  void enter_run(Index number) { frame_.move(run_axis, number); }

  /// Makes all that it has stored visible to other threads, in order with what this one does next.
  void publish() const {
    if (bypasses_caches_) order_stores_past_caches();
  }

  /// Computes the tiles of `rows` from `first` to before `last`.
  [[gnu::noinline]] void compute_rows(Index first, Index last, Index segments) {
    rows.seek(first);
    for (; first < last; ++first, rows.next()) {
      for (int i = 0; i < borrower_count_; ++i) borrowers_[i]->tile.data = place_of(*outputs_);
      for (int i = 0; i < reduction_count_; ++i) {
        if (reductions_[i]->stale) reductions_[i]->sweep(along_row, segments);
        reductions_[i]->stale = false;
      }
      store_tiles(0, along_row.tiles());
    }
  }

  /// A shared row is gone over once for each reduction, and then once to store it.
  [[nodiscard]] int passes() const { return reduction_count_ + 1; }

  /// Does one segment of one pass over a row. All segments of the passes before must be done, by any workers.
  [[gnu::noinline]] void compute_segment(const SharedRow& row, int pass, Index segment) {
    const auto states_of = [&](int reduction) { return row.states + reduction * row.segments * state_bytes; };
    rows.seek(row.tile);
    for (int i = 0; i < pass; ++i) {
      if (reductions_[i]->stale) reductions_[i]->merge_segments(row.segments, states_of(i));
      reductions_[i]->stale = false;
    }
    if (pass < reduction_count_)
      return reductions_[pass]->sweep_segment(along_row, segment, row.segments, states_of(pass));
    store_tiles(share_start(along_row.tiles(), segment, row.segments),
                share_start(along_row.tiles(), segment + 1, row.segments));
  }

 private:
  struct Output {
    Sink sink;
    const ir::Store* store;
    AxisSet axes;
    Index size;
  };

  /// Whether the start of the output would have left the last cache by the kernel's end anyway. Then non-temporal
  /// stores save reading each line of it before it is written. In place, that line has been read already.
  static bool outgrows_caches(const ir::Kernel& kernel) {
    const auto bytes_of = [&](const ir::Value& value) {
      return kernel.count(value.axes & first_axes(kernel.rank)) * size_of(value.type);
    };
    Index written = 0;
    for (const ir::Store& store : kernel.stores) written += bytes_of(kernel.values[store.value]);
    Index read = 0;
    for (const ir::Value& value : kernel.values) read += value.is<ir::Load>() ? bytes_of(value) : 0;
    static const Index cache = bypassable_cache_bytes();
    return cache > 0 && !kernel.in_place && written >= cache / 2 && written + read > cache;
  }

  [[nodiscard]] std::byte* place_of(const Output& output) const {
    return frame_.buffer(output.store->buffer).host() +
           frame_.locate(output.store->address.at, output.axes) * output.size;
  }

  /// A map that is needed only until `reader` is computed can wait in the destination, which spares the cache a buffer.
  /// In `layer_norm(a + b)` the sum is written there, reduced, and then normalized in place.
  [[gnu::cold]] void lend_destination(int reader) {
    const ir::Kernel& kernel = frame_.kernel;
    const ir::Value& result = kernel.values[reader];
    if (!result.is<ir::Map>() || result.axes != kernel.stores[0].address.at.axes()) return;
    for (const int input : result.inputs) {
      const ir::Value& value = kernel.values[input];
      bool fits = value.is<ir::Map>() && value.axes == result.axes && value.type == result.type;
      for (int other = input + 1; other < static_cast<int>(kernel.values.size()); ++other) {
        const bool done_before = other < reader && kernel.values[other].is<ir::Reduce>();
        for (const int read : kernel.values[other].inputs)
          fits = fits && (read != input || other == reader || done_before);
      }
      if (!fits || ++lent_ > most_borrowers) continue;
      lend_destination(input);
      Step& step = frame_.shared_with_target(
          input, frame_.geometry.strides_of(kernel.stores[0].address.at, size_of(value.type)));
      if (step.writes_to_target) borrowers_[borrower_count_++] = &step;
      return;
    }
  }

  /// Stores the tiles of the row from `begin` to before `end`. What has one element for each row goes with the first.
  [[gnu::always_inline]] void store_tiles(Index begin, Index end) {
    if (begin == 0) store(outputs_, along_outputs_);
    if (along_outputs_ == outputs_end_) return;
    // Backwards, since the end of a long row is what the cache still holds.
    for (Index tile = end; tile-- > begin;) {
      if (along_row.tiles() > 1) along_row.seek(tile);
      store(along_outputs_, outputs_end_);
    }
  }

  void store(const Output* output, const Output* end) {
    for (; output != end; ++output) {
      output->sink.write(place_of(*output));
    }
  }

  static constexpr int most_borrowers = 4;

  Scratch scratch_;
  Frame frame_;
  bool bypasses_caches_;
  Step* borrowers_[most_borrowers];
  int borrower_count_ = 0;
  int lent_ = 0;
  Reduction** reductions_;
  int reduction_count_ = 0;
  /// Those with one element for each row, and then those that vary along it.
  Output* outputs_;
  Output* along_outputs_;
  Output* outputs_end_;

 public:
  /// Over the axes that are kept, and over those that are reduced.
  Walk rows;
  Walk along_row;
  /// The most that any one reduction needs for a segment.
  Index state_bytes = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
