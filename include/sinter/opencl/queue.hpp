// The one in-order queue of a device: how much may be in flight, and that nothing is when the program ends.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <sinter/core/float_mode.hpp>
#include <sinter/opencl/timeline.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// Any thread may call any member. Never destroyed.
class Queue {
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
    while (!newest_.compare_exchange_weak(older_, this)) {
    }
    // Handlers run in reverse, so this one runs before those that the driver has registered by now.
    std::atexit([] {
      finish_all();
      exiting_ = true;
    });
    // Likewise for the driver's thread-local objects, which oclgrind's clFinish writes to.
    if (is_main_thread_) thread_local const FinishesAll before_the_drivers;
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[nodiscard]] const compute::command_queue& get() const {
    used_.store(true, std::memory_order_relaxed);
    return queue_;
  }
  [[nodiscard]] const compute::context& context() const { return context_; }

  /// True while static objects are destroyed, when the driver may already be gone.
  static bool exiting() { return exiting_.load(std::memory_order_relaxed); }

  /// Calls `enqueue(cl_event*)`, one thread at a time, and gives its status. The event is often not wanted, and null.
  template <class Enqueue>
  cl_int submit(const TraceLabel& label, std::size_t work_items, Enqueue enqueue) {
    const std::lock_guard lock(mutex_);
    const bool ends_batch = in_batch_ + 1 == batch_size;
    if (ends_batch) await(last_batch_);

    used_.store(true, std::memory_order_relaxed);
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

  /// Has the calling thread, which must be the main one, wait for all queues when it ends.
  static bool finish_all_at_exit() {
    thread_local const FinishesAll last_of_the_thread;
    return is_main_thread_ = true;
  }

 private:
  struct FinishesAll {
    ~FinishesAll() { finish_all(); }
  };

  /// Waits for every queue that this process opened, and not for those inherited through `fork`, which would hang.
  /// One that has not been used since the last call is left alone, as parts of its driver may have gone meanwhile.
  static void finish_all() noexcept {
    for (Queue* queue = newest_; queue != nullptr; queue = queue->older_) {
      if (queue->process_ != ::getpid() || exiting() || !queue->used_.exchange(false)) continue;
      if (library().clFinish(queue->queue_) == CL_SUCCESS) queue->note_wait();
    }
  }

  /// A driver holds memory for each waiting command, so the caller may get at most two batches ahead.
  static constexpr unsigned batch_size = 256;
  /// Some drivers start nothing until a flush, but a flush costs more than a small kernel.
  static constexpr std::size_t items_worth_a_flush = 1 << 16;

  static inline std::atomic<Queue*> newest_ = nullptr;
  static inline std::atomic<bool> exiting_ = false;
  static inline thread_local bool is_main_thread_ = false;

  const compute::command_queue queue_;
  const compute::context context_;
  const pid_t process_ = ::getpid();
  Queue* older_ = nullptr;
  mutable std::atomic<bool> used_ = true;

  std::mutex mutex_;
  std::optional<Timeline> timeline_;
  compute::event last_batch_;
  unsigned in_batch_ = 0;
  std::size_t unflushed_items_ = 0;
};

// PoCL compiles on its own threads, with static objects made too late for an exit handler to get ahead of.
// The main thread's thread-local objects are destroyed before any static one, so the wait goes there.
inline const bool queues_finish_before_exit = Queue::finish_all_at_exit();

}  // namespace sinter::inline SINTER_ABI::detail::opencl
