// SINTER_TRACE: compiles and kernels as a Chrome trace.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <sinter/core/element.hpp>
#include <sinter/core/fork_safe_mutex.hpp>
#include <string_view>

namespace sinter::inline SINTER_ABI::detail {

/// What the trace says of a kernel or a library call. Without a trace it is empty.
struct TraceLabel {
  /// `elements` are those that are really touched.
  void add_read(Type type, const Shape& shape, Index elements) { add(reads, type, shape, elements); }
  void add_write(Type type, const Shape& shape, Index elements) { add(writes, type, shape, elements); }

  [[gnu::cold]] void add(std::string& list, Type type, const Shape& shape, Index elements) {
    list += format(list.empty() ? "{} {}" : ", {} {}", {type, shape});
    bytes += elements * size_of(type);
  }

  /// Its operators.
  std::string name{};
  /// The types and shapes of its operands.
  std::string reads{};
  std::string writes{};
  Index bytes = 0;
};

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

  void record(int track, std::string_view category, const TraceLabel& label, std::int64_t start, std::int64_t end) {
    const std::string arguments = label.writes.empty()
                                      ? ""
                                      : format(R"(,"args":{"reads":"{}","writes":"{}","bytes":{}})",
                                               {escaped(label.reads), escaped(label.writes), label.bytes});
    append(format(R"({"ph":"X","pid":1,"tid":{},"cat":"{}","name":"{}","ts":{},"dur":{}{}})",
                  {track, escaped(category), escaped(label.name), microseconds(start - origin_),
                   microseconds(end - start), arguments}));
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

/// Records its own lifetime on the calling thread's row. What it is given must outlive it.
class TraceSpan {
 public:
  TraceSpan(std::string_view category, std::string_view name)
      : trace_(Trace::get()), category_(category), name_(name), start_(trace_ != nullptr ? Trace::now() : 0) {}
  TraceSpan(std::string_view category, const TraceLabel& label) : TraceSpan(category, "") { label_ = &label; }
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;

  ~TraceSpan() {
    if (trace_ != nullptr) record();
  }

 private:
  [[gnu::cold, gnu::noinline]] void record() const {
    const std::int64_t end = Trace::now();
    trace_->record(trace_->thread_track(), category_, label_ != nullptr ? *label_ : TraceLabel{std::string(name_)},
                   start_, end);
  }

  Trace* trace_;
  std::string_view category_;
  std::string_view name_;
  std::int64_t start_;
  const TraceLabel* label_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail
