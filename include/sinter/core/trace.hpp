// SINTER_TRACE: compiles and kernels as a Chrome trace.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <sinter/core/error.hpp>
#include <sinter/core/fork_safe_mutex.hpp>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail {

/// The trace file. It is whole JSON after every event, so it needs no closing and survives a kill.
class Trace {
 public:
  /// Null unless SINTER_TRACE is set. Throws an `IoError` if the file cannot be made. Never destroyed.
  static Trace* get() {
    static Trace* const trace = open();
    return trace;
  }

  /// Nanoseconds on the trace's clock.
  static std::int64_t now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  }

  /// A new row of the trace.
  int add_track(std::string_view name) {
    const int track = ++tracks_;
    append(format(R"({"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{"name":"{}"}})", {track, escaped(name)}));
    return track;
  }

  /// The calling thread's row.
  int thread_track() {
    thread_local const int track = add_track("host thread");
    return track;
  }

  void record(int track, std::string_view category, std::string_view name, std::int64_t start, std::int64_t end) {
    append(format(R"({"ph":"X","pid":1,"tid":{},"cat":"{}","name":"{}","ts":{},"dur":{}})",
                  {track, escaped(category), escaped(name), microseconds(start - origin_), microseconds(end - start)}));
  }

 private:
  static constexpr std::string_view ending = "\n]}\n";

  explicit Trace(std::FILE* file) : file_(file) {
    append(R"({"traceEvents":[{"ph":"M","pid":1,"name":"process_name","args":{"name":"Sinter"}})", "");
  }

  [[gnu::cold, gnu::noinline]] static Trace* open() {
    const char* path = std::getenv("SINTER_TRACE");
    if (path == nullptr || *path == '\0') return nullptr;
    std::FILE* file = std::fopen(path, "we");
    if (file == nullptr || std::fseek(file, 0, SEEK_SET) != 0) {
      if (file != nullptr) std::fclose(file);
      fail<IoError>("SINTER_TRACE", "cannot write '{}'; name a regular file in a writable folder", path);
    }
    std::setvbuf(file, nullptr, _IONBF, 0);
    return new Trace(file);
  }

  /// One write replaces the ending with the event and a new ending.
  [[gnu::cold]] void append(const std::string& event, std::string_view separator = ",\n") {
    const std::string text = format("{}{}{}", {separator, event, ending});
    const std::lock_guard lock(mutex_);
    std::fwrite(text.data(), 1, text.size(), file_);
    std::fseek(file_, -static_cast<long>(ending.size()), SEEK_CUR);
  }

  // Made from integers, since printing a fraction follows the locale.
  [[gnu::cold]] static std::string microseconds(std::int64_t nanoseconds) {
    const std::int64_t time = std::max<std::int64_t>(nanoseconds, 0);
    return format("{}.{}{}{}", {time / 1000, time / 100 % 10, time / 10 % 10, time % 10});
  }

  /// Each byte outside printable ASCII becomes the code point of that number, so no text can break the file.
  [[gnu::cold]] static std::string escaped(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string result;
    for (const char character : text) {
      const auto byte = static_cast<unsigned char>(character);
      if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
        result.append("\\u00").append(1, digits[byte / 16]).append(1, digits[byte % 16]);
      } else {
        result.push_back(character);
      }
    }
    return result;
  }

  ForkSafeMutex mutex_;
  std::FILE* const file_;
  const std::int64_t origin_ = now();
  std::atomic<int> tracks_ = 0;
};

inline bool tracing() { return Trace::get() != nullptr; }

/// Records its own lifetime on the calling thread's row. Both texts must outlive it.
class TraceSpan {
 public:
  TraceSpan(std::string_view category, std::string_view name)
      : trace_(Trace::get()), category_(category), name_(name), start_(trace_ != nullptr ? Trace::now() : 0) {}
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;

  ~TraceSpan() {
    if (trace_ != nullptr) record();
  }

 private:
  [[gnu::cold, gnu::noinline]] void record() const {
    const std::int64_t end = Trace::now();
    trace_->record(trace_->thread_track(), category_, name_, start_, end);
  }

  Trace* trace_;
  std::string_view category_;
  std::string_view name_;
  std::int64_t start_;
};

}  // namespace sinter::inline SINTER_ABI::detail
