// Kernels by source: from memory, else from disk, else from the compiler.
#pragma once

#include <atomic>
#include <mutex>
#include <sinter/core/cache_setting.hpp>
#include <sinter/core/owned.hpp>
#include <sinter/core/sorted_map.hpp>
#include <sinter/core/trace.hpp>
#include <sinter/gpu/disk_cache.hpp>
#include <sinter/gpu/program.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// The programs and notes of one device in one context. Any thread may call any member.
class ProgramCache {
 public:
  /// Whatever is saved is found again only under the same `identity`.
  ProgramCache(ProgramMaker& maker, std::string identity) : maker_(maker), identity_(std::move(identity)) {}

  /// The program lasts as long as this cache.
  Program* get(const std::string& source) {
    const std::string key = format("{}\nprogram\n{}", {identity_, source});
    Slot& slot = slot_for(key);
    const std::lock_guard lock(slot.mutex);
    if (!slot.program) slot.program = load(key);
    if (!slot.program) slot.program = compile(key, source);
    return slot.program.get();
  }

  /// Small notes about the device, kept on disk.
  [[nodiscard]] std::optional<std::string> recall(std::string_view key) const { return disk().load(note_key(key)); }
  void remember(std::string_view key, std::string_view text) const { disk().store(note_key(key), text); }

  [[nodiscard]] std::uint64_t compilations() const { return compilations_; }
  [[nodiscard]] std::uint64_t disk_hits() const { return disk_hits_; }

 private:
  struct Slot {
    std::mutex mutex;
    Owned<Program> program;
  };

  static DiskCache disk() { return DiskCache(CacheSetting::get().folder()); }

  [[nodiscard]] std::string note_key(std::string_view key) const { return format("{}\nnote\n{}", {identity_, key}); }

  Slot& slot_for(const std::string& key) {
    const std::lock_guard lock(mutex_);
    Owned<Slot>& slot = slots_[key];
    if (!slot) slot = make_owned<Slot>();
    return *slot;
  }

  Owned<Program> load(const std::string& key) {
    const std::optional<std::string> binary = disk().load(key);
    if (!binary) return {};
    const TraceSpan span("cache", "load a kernel");
    try {
      Owned<Program> program = maker_.load(*binary);
      ++disk_hits_;
      return program;
    } catch (const DeviceError&) {
      // A driver can change without changing its version. Compiling replaces the entry.
      return {};
    }
  }

  Owned<Program> compile(const std::string& key, const std::string& source) {
    const TraceSpan span("compile", "compile a kernel");
    Owned<Program> program = maker_.compile(source);
    ++compilations_;
    if (const DiskCache cache = disk(); cache.enabled()) {
      if (const std::string binary = program->binary(); !binary.empty()) cache.store(key, binary);
    }
    return program;
  }

  ProgramMaker& maker_;
  const std::string identity_;
  std::mutex mutex_;
  SortedMap<std::string, Owned<Slot>> slots_;
  std::atomic<std::uint64_t> compilations_ = 0;
  std::atomic<std::uint64_t> disk_hits_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu

#include <sinter/core/restore_optimization.hpp>
