// Runs a kernel: deals its tiles out to threads, and orders its reductions and stores.
#pragma once

#include <atomic>
#include <sinter/cpu/program.hpp>
#include <sinter/cpu/tiling.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace sinter::inline SINTER_ABI::detail::cpu {

inline int available_threads() {
#ifdef _OPENMP
  if (omp_in_parallel() == 0) return omp_get_max_threads();
#endif
  return 1;
}

/// All that one thread needs to compute any part of a kernel.
class Worker final : public Counted {
 public:
  Worker(const Kernel& kernel, const Geometry& geometry)
      : program_(kernel, geometry), rows(program_, ~kernel.reduced), along_row(program_, kernel.reduced) {
    if (kernel.reduced != 0 && kernel.stores.size() == 1 && along_row.tiles() == 1 && !kernel.in_place) {
      lend_destination(kernel.stores[0].value);
    }
    reductions_ = reduction_memory_.reserve<Reduction*>(scratch(), static_cast<Index>(kernel.values.size()));
    for (int value = 0; value < static_cast<int>(kernel.values.size()); ++value) {
      if (kernel.values[value].kind != Value::Kind::reduce) continue;
      auto* reduction = static_cast<Reduction*>(&program_.shared(value));
      reductions_[reduction_count_++] = reduction;
      state_bytes = std::max(state_bytes, reduction->state_bytes);
    }
    outputs_ = output_memory_.reserve<Output>(scratch(), static_cast<Index>(kernel.stores.size()));
    outputs_end_ = along_outputs_ = outputs_ + kernel.stores.size();
    for (Output* free = outputs_; const Store& store : kernel.stores) {
      const Index size = size_of(kernel.values[store.value].type);
      const AxisSet axes = store.at.axes();
      const Sink sink(program_, store.value, axes, geometry.strides_of(store.at, size), readers(store.value) == 1);
      new ((axes & kernel.reduced) != 0 ? --along_outputs_ : free++) Output{sink, &store, axes, size};
    }
  }

  void begin_run() { program_.move(run_axis, program_.start[run_axis] + 1); }

  /// Computes the tiles of `rows` from `first` to before `last`.
  [[gnu::noinline]] void run(Index first, Index last, const Team& team) {
    const Index begin = share_start(along_row.tiles(), team.member, team.size);
    const Index end = share_start(along_row.tiles(), team.member + 1, team.size);
    rows.seek(first);
    for (; first < last; ++first, rows.next()) {
      for (int i = 0; i < borrower_count_; ++i) borrowers_[i]->tile.data = place_of(*outputs_);
      for (int i = 0; i < reduction_count_; ++i) {
        if (reductions_[i]->stale) reductions_[i]->sweep(along_row, team);
        reductions_[i]->stale = false;
      }
      if (team.member == 0) store(outputs_, along_outputs_);
      if (along_outputs_ == outputs_end_) continue;
      // Backwards, since the end of a long row is what the cache still holds.
      for (Index tile = end; tile-- > begin;) {
        if (along_row.tiles() > 1) along_row.seek(tile);
        store(along_outputs_, outputs_end_);
      }
    }
  }

 private:
  struct Output {
    Sink sink;
    const Store* store;
    AxisSet axes;
    Index size;
  };

  [[nodiscard]] std::byte* place_of(const Output& output) const {
    return output.store->storage->host() + program_.locate(output.store->at, output.axes) * output.size;
  }

  /// A map that is needed only until `reader` is computed can wait in the destination, which spares the cache a buffer.
  [[gnu::cold]] void lend_destination(int reader) {
    const Kernel& kernel = program_.kernel;
    const Value& result = kernel.values[reader];
    if (result.kind != Value::Kind::map || result.axes != kernel.stores[0].at.axes()) return;
    for (const int input : result.inputs) {
      const Value& value = kernel.values[input];
      bool fits = value.kind == Value::Kind::map && value.axes == result.axes && value.type == result.type;
      for (int other = input + 1; other < static_cast<int>(kernel.values.size()); ++other) {
        const bool done_before = other < reader && kernel.values[other].kind == Value::Kind::reduce;
        for (const int read : kernel.values[other].inputs)
          fits = fits && (read != input || other == reader || done_before);
      }
      if (!fits || ++lent_ > most_borrowers) continue;
      lend_destination(input);
      Step& step = program_.shared_at(input, program_.geometry.strides_of(kernel.stores[0].at, size_of(value.type)));
      if (step.aimed) borrowers_[borrower_count_++] = &step;
      return;
    }
  }

  [[nodiscard]] int readers(int value) const {
    int count = 0;
    for (const Store& store : program_.kernel.stores) count += store.value == value ? 1 : 0;
    for (const Value& reader : program_.kernel.values) {
      for (const int input : reader.inputs) count += input == value ? 1 : 0;
    }
    return count;
  }

  void store(const Output* output, const Output* end) {
    for (; output != end; ++output) {
      output->sink.write(place_of(*output));
    }
  }

  static constexpr int most_borrowers = 4;

  Program program_;
  Step* borrowers_[most_borrowers];
  int borrower_count_ = 0;
  int lent_ = 0;
  Reduction** reductions_;
  int reduction_count_ = 0;
  /// Those with one element for each row, and then those that vary along it.
  Output* outputs_;
  Output* along_outputs_;
  Output* outputs_end_;
  Buffer reduction_memory_;
  Buffer output_memory_;

 public:
  /// Over the axes that are kept, and over those that are reduced.
  Walk rows;
  Walk along_row;
  Index state_bytes = 0;
  Ref<Worker> next;
};

class Executor final : public Executable {
 public:
  explicit Executor(const Kernel& kernel) {
    const Geometry geometry = Tiling(kernel).geometry;
    workers_ = make_ref<Worker>(kernel, geometry);
    const Index rows = workers_->rows.tiles();
    const Index pieces = workers_->along_row.tiles();
    if (rows < most_segments && pieces > rows && pieces * geometry.extents.size() >= 2 * tuning::per_thread) {
      const Index fitting = most_state_bytes / std::max<Index>(workers_->state_bytes, 1);
      team_.segments = std::clamp<Index>(fitting, 1, std::min(pieces, most_segments));
      team_.states = states_.reserve(scratch(), team_.segments * workers_->state_bytes);
    }
    const Index tasks = team_.segments > 1 ? team_.segments : rows;
    const Index repaid = kernel.count(~AxisSet{0}) / tuning::per_thread;
    threads_ = static_cast<int>(std::clamp<Index>(std::min(tasks, repaid), 1, available_threads()));
    Worker* last = workers_.get();
    for (int thread = 1; thread < threads_; ++thread, last = last->next.get()) {
      last->next = make_ref<Worker>(kernel, geometry);
    }
  }

  void run() override {
    if (threads_ == 1) return run_together(0, 1);
#ifdef _OPENMP
    std::atomic<Index> dealt = 0;
#pragma omp parallel num_threads(threads_)
    team_.segments > 1 ? run_together(omp_get_thread_num(), omp_get_num_threads())
                       : run_apart(omp_get_thread_num(), dealt);
#endif
  }

 private:
  static constexpr Index most_segments = 64;
  static constexpr Index most_state_bytes = 1 << 18;

  Worker& start_worker(int thread) {
    Worker* worker = workers_.get();
    for (; thread > 0; --thread) worker = worker->next.get();
    worker->begin_run();
    return *worker;
  }

  /// Every thread takes its share of every row.
  void run_together(int thread, int threads) {
    Worker& worker = start_worker(thread);
    worker.run(0, worker.rows.tiles(), {thread, threads, team_.segments, team_.states});
  }

  /// Threads take batches of rows as they become free, since cores may differ in speed.
  void run_apart(int thread, std::atomic<Index>& dealt) {
    Worker& worker = start_worker(thread);
    const Index tiles = worker.rows.tiles();
    const Index batch = ceil_div(tiles, Index{16} * threads_);
    for (Index first = 0; (first = dealt.fetch_add(batch, std::memory_order_relaxed)) < tiles;) {
      worker.run(first, std::min(first + batch, tiles), {});
    }
  }

  Ref<Worker> workers_;
  int threads_ = 1;
  Team team_;
  Buffer states_;
};

/// `kernel` and its storages must outlive the result.
inline Ref<Executable> prepare(const Kernel& kernel) { return make_ref<Executor>(kernel); }

}  // namespace sinter::inline SINTER_ABI::detail::cpu
