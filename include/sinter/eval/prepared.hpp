// What a Plan holds.
#pragma once

#include <mutex>
#include <sinter/eval/control.hpp>
#include <sinter/eval/program.hpp>
#include <sinter/eval/storage_replacer.hpp>

namespace sinter::inline SINTER_ABI::detail {

class Prepared final : public Executable {
 public:
  Prepared(const char* op, std::span<const Assignment> assignments)
      : assignments_(assignments.begin(), assignments.end()),
        program_(op, checked_backend(op, assignments), assignments) {
    program_.reserve();
  }

  void run() override {
    const DefaultFloatMode mode;
    // Runs from two threads would share the temporaries.
    const std::lock_guard lock(running_);
    program_.run("Plan::run");
  }

  [[nodiscard]] const List<Assignment>& assignments() const { return assignments_; }

 private:
  static Backend& checked_backend(const char* op, std::span<const Assignment> assignments) {
    check_has_data(op, *assignments[0].destination->source);
    return *check_assignments(op, assignments);
  }

  List<Assignment> assignments_;
  Program program_;
  std::mutex running_;
};

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Ref<Executable> prepare_assignments(std::span<const Assignment> assignments) {
  const DefaultFloatMode mode;
  return make_ref<Prepared>("prepare", assignments);
}

SINTER_ENTRY Ref<Executable> with_storage_replaced(const Executable& prepared, const Window& old, const Window& fresh,
                                                   bool fresh_is_writable) {
  const DefaultFloatMode mode;
  check_has_data(StorageReplacer::op, *fresh.source);
  StorageReplacer replace(old, fresh);
  List<Assignment> assignments;
  for (const auto& [destination, source] : static_cast<const Prepared&>(prepared).assignments()) {
    assignments.push_back({replace(destination), replace(source)});
    if (!fresh_is_writable && assignments.back().destination.get() != destination.get()) {
      fail<ArgumentError>(StorageReplacer::op,
                          "the new view is read-only, but the plan writes to the old one's memory");
    }
  }
  if (!replace.found()) {
    fail<ArgumentError>(StorageReplacer::op,
                        "the plan does not use the storage of the old tensor, of shape {}; pass one that it holds now",
                        old.shape);
  }
  return make_ref<Prepared>(StorageReplacer::op, assignments);
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
