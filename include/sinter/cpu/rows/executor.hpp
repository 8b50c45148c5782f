// Runs a kernel that has a row operation: gives threads tiles of rows, or the segments of a few long rows.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/core/trace.hpp>
#include <sinter/cpu/rows/reader.hpp>
#include <sinter/cpu/rows/tiling.hpp>
#include <sinter/cpu/step_factory.hpp>
#include <sinter/threads/sharing.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class RowExecutor final : public Executable, private threads::Job::Work {
 public:
  RowExecutor(Backend& backend, const KernelJob& job)
      : backend_(backend),
        label_(job.label),
        context_{job.kernel, job.attachments},
        geometry_(RowTiling(job.kernel).geometry) {
    const ir::Kernel& kernel = job.kernel;
    const Index pieces = tiles_along(kernel.reduced);
    rows_ = tiles_along(~kernel.reduced);
    if (rows_ < most_segments && pieces > rows_ && pieces * geometry_.extents.size() >= 2 * tuning::per_thread)
      segments_ = std::min(pieces, most_segments);
    workers_.emplace_back(make_ref<Worker>(*this, nullptr));
    passes_ = segments_ > 1 ? workers_[0]->work.passes() : 0;

    const Index cost = std::min(ir::cost_of(kernel.values[kernel.row_operation()].operation), dearest_counted);
    const Index weight = kernel.count(~AxisSet{0}) * cost / cost_of_usual_element;
    useful_threads_ = std::min(passes_ > 0 ? segments_ : rows_, weight / tuning::per_thread);
    least_time_ = std::chrono::nanoseconds(weight / tuning::most_elements_per_nanosecond);
    enlist();
  }

  void reserve() override {
    for (Ref<Worker>& worker : workers_) {
      if (!worker) worker = make_ref<Worker>(*this, &workers_[0]->work);
    }
  }

  [[nodiscard]] Index held_bytes() const override { return std::ssize(workers_) * workers_[0]->scratch.bytes(); }

  void run(const Bindings& bindings) override {
    const TraceSpan span("kernel", label_);
    backend_.count_launch();
    context_.bindings = bindings;
    ++runs_;
    const int seats = enlist();
    shares_rows_ = seats > 1 && passes_ > 0;
    if (!shares_rows_) return threads::share(*this, rows_, seats, least_time_);
    for (row_ = 0; row_ < rows_; ++row_) {
      finished_ = 0;
      for (pass_ = 0; pass_ < passes_ && finished_ < segments_; ++pass_) {
        const Index parts = workers_[0]->work.parts(pass_);
        threads::share(*this, parts, parts > 1 ? seats : 1, least_time_ / (rows_ * passes_));
      }
    }
  }

 private:
  static constexpr Index most_segments = 32;
  /// An element of a sort may only be compared and dropped, so an element's cost is capped at this.
  static constexpr Index dearest_counted = 16;
  static constexpr Index cost_of_usual_element = 4;

  struct Worker final : Counted {
    Worker(const RowExecutor& owner, const RowWork* first)
        : reader(owner.context_, scratch, owner.geometry_, owner.segments_),
          work(reader.frame.code_of<RowCode>(reader.operation)->make(reader, first)) {}

    Scratch scratch;
    RowReader reader;
    RowWork& work;
  };

  [[nodiscard]] Index tiles_along(AxisSet axes) const {
    Index tiles = 1;
    for (int axis = 0; axis < context_.kernel.rank; ++axis) {
      if (contains(axes, axis))
        tiles *= ceil_div(context_.kernel.extents[axis], geometry_.extents.capacity[geometry_.dim_of(axis)]);
    }
    return tiles;
  }

  int enlist() {
    const int seats = useful_threads_ <= 1 ? 1 : threads::enlist(useful_threads_);
    if (std::ssize(workers_) < seats) workers_.resize(seats);
    return seats;
  }

  bool get_ready(int seat) override try {
    if (!workers_[seat]) workers_[seat] = make_ref<Worker>(*this, &workers_[0]->work);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void perform(int seat, Index first, Index last) override {
    Worker& worker = *workers_[seat];
    worker.reader.frame.move(run_axis, runs_);
    for (; first < last; ++first) {
      worker.reader.seek(shares_rows_ ? row_ : first);
      if (!shares_rows_) {
        worker.work.compute();
      } else if (pass_ == 0 && first == finished_ && worker.work.finish_in_turn(first)) {
        ++finished_;
      } else if (first >= finished_) {
        worker.work.compute_part(pass_, first);
      }
    }
  }

  Backend& backend_;
  const TraceLabel& label_;
  KernelContext context_;
  const Geometry geometry_;
  /// Tiles of rows, and the segments and passes in which threads share one.
  Index rows_ = 0;
  Index segments_ = 1;
  int passes_ = 0;
  Index useful_threads_ = 1;
  std::chrono::nanoseconds least_time_{};
  /// By seat. All but the first are null until they are needed.
  List<Ref<Worker>> workers_;

  Index runs_ = 0;
  bool shares_rows_ = false;
  Index row_ = 0;
  int pass_ = 0;
  /// The leading segments of the row that need no further pass.
  std::atomic<Index> finished_ = 0;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Ref<Executable> make_row_executor(Backend& backend, const KernelJob& job) {
  return make_ref<RowExecutor>(backend, job);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
