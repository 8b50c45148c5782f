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
    reductions_ = reduction_memory_.reserve<Reduction*>(scratch(), static_cast<Index>(kernel.values.size()));
    for (int value = 0; value < static_cast<int>(kernel.values.size()); ++value) {
      if (kernel.values[value].kind != Value::Kind::reduce) continue;
      auto* reduction = static_cast<Reduction*>(&program_.shared(value));
      reductions_[reduction_count_++] = reduction;
      state_bytes = std::max(state_bytes, reduction->state_bytes);
    }
    outputs_ = output_memory_.reserve<Output>(scratch(), static_cast<Index>(kernel.stores.size()));
    for (const Store& store : kernel.stores) {
      const Index size = size_of(kernel.values[store.value].type);
      const AxisSet axes = store.at.axes();
      const Sink sink(program_, store.value, axes, geometry.strides_of(store.at, size), readers(store.value) == 1);
      new (outputs_ + output_count_++) Output{sink, &store, axes, size};
      stores_along_row_ = stores_along_row_ || (axes & kernel.reduced) != 0;
    }
  }

  void begin_run() { program_.move(run_axis, program_.start[run_axis] + 1); }

  /// Computes the tiles of `rows` from `first` to before `last`.
  [[gnu::noinline]] void run(Index first, Index last, const Team& team) {
    const Index begin = share_start(along_row.tiles(), team.member, team.size);
    const Index end = share_start(along_row.tiles(), team.member + 1, team.size);
    rows.seek(first);
    for (; first < last; ++first, rows.next()) {
      for (int i = 0; i < reduction_count_; ++i) {
        if (program_.moved != 0) program_.settle();
        if (reductions_[i]->stale) reductions_[i]->sweep(along_row, team);
        reductions_[i]->stale = false;
      }
      if (team.member == 0) store(false);
      if (!stores_along_row_) continue;
      along_row.seek(begin);
      for (Index tile = begin; tile < end; ++tile, along_row.next()) store(true);
    }
  }

 private:
  struct Output {
    Sink sink;
    const Store* store;
    AxisSet axes;
    Index size;
  };

  [[nodiscard]] int readers(int value) const {
    int count = 0;
    for (const Store& store : program_.kernel.stores) count += store.value == value ? 1 : 0;
    for (const Value& reader : program_.kernel.values) {
      for (const int input : reader.inputs) count += input == value ? 1 : 0;
    }
    return count;
  }

  [[gnu::noinline]] void store(bool along) {
    for (const Output* output = outputs_; output != outputs_ + output_count_; ++output) {
      if (((output->axes & program_.kernel.reduced) != 0) != along) continue;
      const Index first = program_.locate(output->store->at, output->axes);
      output->sink.write(output->store->storage->host() + first * output->size);
    }
  }

  Program program_;
  Reduction** reductions_;
  int reduction_count_ = 0;
  Output* outputs_;
  int output_count_ = 0;
  bool stores_along_row_ = false;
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
