// The device's own times for its kernels, as a row of the trace.
#pragma once

#include <deque>
#include <sinter/core/trace.hpp>
#include <sinter/opencl/driver.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// Not for two threads at once.
class Timeline {
 public:
  Timeline(Trace& trace, std::string_view device_name) : trace_(trace), track_(trace.add_track(device_name)) {}

  /// `submitted` is the host's time just before the kernel was enqueued.
  void add(const TraceLabel& label, const compute::event& done, std::int64_t submitted) {
    pending_.push_back({label, done, submitted, Trace::now()});
    record_finished();
  }

  void record_finished() {
    for (; !pending_.empty() && has_ended(pending_.front().done); pending_.pop_front()) record(pending_.front());
  }

 private:
  struct Launch {
    TraceLabel label;
    compute::event done;
    std::int64_t submitted;
    std::int64_t returned;
  };

  static bool has_ended(const compute::event& event) {
    cl_int state = CL_COMPLETE;
    library().clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    return state <= CL_COMPLETE;
  }

  void record(const Launch& launch) {
    bool timed = true;
    const auto device_time = [&](cl_profiling_info moment) {
      cl_ulong time = 0;
      timed = timed &&
              library().clGetEventProfilingInfo(launch.done.get(), moment, sizeof time, &time, nullptr) == CL_SUCCESS;
      return static_cast<std::int64_t>(time);
    };
    const std::int64_t queued = device_time(CL_PROFILING_COMMAND_QUEUED);
    const std::int64_t started = device_time(CL_PROFILING_COMMAND_START);
    const std::int64_t ended = device_time(CL_PROFILING_COMMAND_END);

    // The two clocks meet only at the moment of queueing, and not exactly; slices of one row must not overlap.
    // An adopted queue may have no profiling, which leaves the time that the host took to enqueue.
    const std::int64_t start = std::max(last_end_, launch.submitted + (timed ? started - queued : 0));
    last_end_ = start + (timed ? ended - started : launch.returned - launch.submitted);
    trace_.record(track_, timed ? "kernel" : "enqueue", launch.label, start, last_end_);
  }

  Trace& trace_;
  int track_;
  std::deque<Launch> pending_;
  std::int64_t last_end_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
