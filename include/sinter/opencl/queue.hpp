// The one in-order queue of a device, and how much may be in flight on it.
#pragma once

#include <mutex>
#include <optional>
#include <sinter/core/float_mode.hpp>
#include <sinter/gpu/exit.hpp>
#include <sinter/opencl/timeline.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// Any thread may call any member. Never destroyed.
class Queue final : public gpu::WorkAtExit {
 public:
  /// A queue of Sinter's own, in a new context.
  static Queue* create(const compute::device& device, std::string_view device_name) {
    const cl_command_queue_properties properties = tracing() ? CL_QUEUE_PROFILING_ENABLE : 0;
    return checked("opening the device", [&] {
      // A driver's threads inherit the mode of the thread that starts them.
      const DefaultFloatMode mode;
      // Intel's runtime takes a context for dead once its last handle is released, even while a queue of it lives.
      const compute::context context(device);
      // Boost.Compute's constructor may call a function of OpenCL 2.0, which an older library lacks.
      cl_int status = CL_SUCCESS;
      compute::command_queue queue(library().clCreateCommandQueue(context, device.id(), properties, &status),
                                   /*retain=*/false);
      check(status, "opening the device");
      return new Queue(std::move(queue), device_name);
    });
  }

  Queue(compute::command_queue queue, std::string_view device_name)
      : queue_(std::move(queue)), context_(checked("reading the queue", [&] { return queue_.get_context(); })) {
    if (Trace* trace = Trace::get()) timeline_.emplace(*trace, device_name);
    watch_for_exit();
  }

  [[nodiscard]] const compute::command_queue& get() const {
    note_use();
    return queue_;
  }
  [[nodiscard]] const compute::context& context() const { return context_; }

  /// Calls `enqueue(cl_event*)`, one thread at a time, and gives its status. The event is often not wanted, and null.
  template <class Enqueue>
  cl_int submit(const TraceLabel& label, std::size_t work_items, Enqueue enqueue) {
    const std::lock_guard lock(mutex_);
    const bool ends_batch = in_batch_ + 1 == batch_size;
    if (ends_batch) await(last_batch_);

    note_use();
    compute::event done;
    const std::int64_t submitted = timeline_ ? Trace::now() : 0;
    const cl_int status = enqueue(ends_batch || timeline_ ? &done.get() : nullptr);
    if (status != CL_SUCCESS) return status;

    unflushed_items_ += work_items;
    if (ends_batch || unflushed_items_ >= items_worth_a_flush) {
      library().clFlush(queue_);
      unflushed_items_ = 0;
    }
    if (exiting()) library().clFinish(queue_);
    if (timeline_) timeline_->add(label, done, submitted);
    if (ends_batch) last_batch_ = std::move(done);
    in_batch_ = ends_batch ? 0 : in_batch_ + 1;
    return CL_SUCCESS;
  }

  void finish() {
    check(library().clFinish(queue_), "waiting for the device");
    note_wait();
  }

  /// To be called after any other wait for the device, so that the trace is up to date.
  void note_wait() {
    if (!timeline_) return;
    const std::lock_guard lock(mutex_);
    timeline_->record_finished();
  }

 private:
  void finish_at_exit() noexcept override {
    if (library().clFinish(queue_) == CL_SUCCESS) note_wait();
  }

  /// A driver holds memory for each waiting command, so the caller may get at most two batches ahead.
  static constexpr unsigned batch_size = 256;
  /// Some drivers start nothing until a flush, but a flush costs more than a small kernel.
  static constexpr std::size_t items_worth_a_flush = 1 << 16;

  const compute::command_queue queue_;
  const compute::context context_;

  std::mutex mutex_;
  std::optional<Timeline> timeline_;
  compute::event last_batch_;
  unsigned in_batch_ = 0;
  std::size_t unflushed_items_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
