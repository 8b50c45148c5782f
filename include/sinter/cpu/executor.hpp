// Runs a kernel: cuts its tiles into tasks for threads.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/core/trace.hpp>
#include <sinter/cpu/tiling.hpp>
#include <sinter/cpu/worker.hpp>
#include <sinter/threads/sharing.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class Executor final : public Executable, private threads::Job::Work {
 public:
  [[gnu::cold]] Executor(Backend& backend, const KernelJob& job)
      : backend_(backend),
        label_(job.label),
        context_{job.kernel, job.attachments},
        geometry_(Tiling(job.kernel).geometry) {
    const ir::Kernel& kernel = job.kernel;
    const Worker& first = *workers_.emplace_back(make_ref<Worker>(context_, geometry_));
    rows_ = first.rows.tiles();
    const Index pieces = first.along_row.tiles();
    if (rows_ < most_segments && pieces > rows_ && pieces * geometry_.extents.size() >= 2 * tuning::per_thread) {
      const Index fitting = most_state_bytes / std::max<Index>(first.state_bytes, 1);
      segments_ = std::clamp<Index>(fitting, 1, std::min(pieces, most_segments));
    }
    useful_threads_ = std::min(std::max(segments_, rows_), kernel.count(~AxisSet{0}) / tuning::per_thread);
    least_time_ = std::chrono::nanoseconds(kernel.count(~AxisSet{0}) / tuning::most_elements_per_nanosecond);
    enlist();
  }

  void reserve() override {
    for (Ref<Worker>& worker : workers_) {
      if (!worker) worker = make_ref<Worker>(context_, geometry_);
    }
  }

  [[nodiscard]] Index held_bytes() const override {
    return std::ssize(workers_) * workers_[0]->scratch_bytes() + state_memory_.bytes();
  }

  void run(const Bindings& bindings) override {
    const TraceSpan span("kernel", label_);
    backend_.count_launch();
    context_.bindings = bindings;
    ++runs_;
    const int seats = enlist();
    shares_rows_ = seats > 1 && segments_ > 1 && rows_ < rows_for_balance * seats;
    if (!shares_rows_) return threads::share(*this, rows_, seats, least_time_);
    // Each pass is a job of its own, so no thread ever waits at a barrier for one that may not have started.
    for (row_ = 0; row_ < rows_; ++row_) {
      for (pass_ = 0; pass_ < workers_[0]->passes(); ++pass_) threads::share(*this, segments_, seats, least_time_);
    }
  }

 private:
  static constexpr Index most_segments = 64;
  static constexpr Index most_state_bytes = 1 << 18;
  /// With this many long rows for each thread, they finish at about the same time without sharing any.
  static constexpr Index rows_for_balance = 8;

  /// How many threads to use now. This allocates only if that is more than ever before.
  int enlist() {
    if (useful_threads_ <= 1) return 1;
    const int seats = threads::enlist(useful_threads_);
    if (std::ssize(workers_) < seats) workers_.resize(seats);
    if (seats > 1 && segments_ > 1 && states_ == nullptr) {
      states_ = state_memory_.array((workers_[0]->passes() - 1) * segments_ * workers_[0]->state_bytes);
    }
    return seats;
  }

  /// A thread makes its own worker, so that the caller spends nothing on those that never come.
  bool get_ready(int seat) override try {
    if (!workers_[seat]) workers_[seat] = make_ref<Worker>(context_, geometry_);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void perform(int seat, Index first, Index last) override {
    Worker& worker = *workers_[seat];
    worker.enter_run(runs_);
    if (!shares_rows_) worker.compute_rows(first, last, segments_);
    for (; shares_rows_ && first < last; ++first) worker.compute_segment({row_, segments_, states_}, pass_, first);
    worker.publish();
  }

  Backend& backend_;
  const TraceLabel& label_;
  KernelContext context_;
  const Geometry geometry_;
  /// Tiles along the axes that are kept, and the segments that the reduced axes are cut into.
  Index rows_ = 0;
  Index segments_ = 1;
  Index useful_threads_ = 1;
  std::chrono::nanoseconds least_time_{};
  /// By seat. All but the first are null until they are needed.
  List<Ref<Worker>> workers_;

  Index runs_ = 0;
  /// Whether the items of the present job are the segments of one pass over one row, and not whole rows.
  bool shares_rows_ = false;
  Index row_ = 0;
  int pass_ = 0;
  std::byte* states_ = nullptr;
  Scratch state_memory_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
