// The CPU as a device.
#pragma once

#include <cstring>
#include <sinter/core/backend.hpp>
#include <sinter/cpu/executor.hpp>
#include <sinter/cpu/memory.hpp>
#include <sinter/cpu/rows/executor.hpp>
#include <sinter/cpu/step_factory.hpp>
#include <sinter/ir/print.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class HostBackend final : public Backend {
 public:
  HostBackend() : Backend(Kind::cpu) {
    // A core runs a simple instruction on some tens of elements in a nanosecond, and moves about ten bytes.
    capabilities_ = {.cost_of_byte = 3,
                     .cost_of_kernel = 1 << 13,
                     .cost_of_gathered_run = 1 << 11,
                     .resamples_by_rows = true,
                     .longest_cached_row = tuning::cached_row,
                     .most_concat_inputs = 32,
                     .longest_inner_scan = tuning::row_piece};
  }

  [[nodiscard]] std::string name() const override { return device_name(); }
  [[nodiscard]] bool supports(Type /*type*/) const override { return true; }

  [[nodiscard]] Stats stats() const override {
    Stats stats = memory_.stats();
    stats.launches = launches();
    return stats;
  }

  Ref<Storage> allocate(Index bytes) override { return memory_.allocate(this, bytes); }

  void write(const Storage& storage, Index offset, const void* from, Index bytes) override {
    if (bytes > 0) std::memmove(storage.host() + offset, from, static_cast<std::size_t>(bytes));
  }

  void read(const Storage& storage, Index offset, void* to, Index bytes) override {
    if (bytes > 0) std::memmove(to, storage.host() + offset, static_cast<std::size_t>(bytes));
  }

  Mapped map(const Storage& storage, Index offset, Index /*bytes*/, Index /*element_bytes*/,
             Access /*access*/) override {
    return {storage.host() + offset};
  }

  void finish() override {}

  [[nodiscard]] bool fits(const ir::Kernel& /*kernel*/) const override { return true; }
  [[nodiscard]] bool can_run(ir::Formula formula, Type operand, const ir::NativeCode* code) const override {
    return code != nullptr && Interpreter::can_run(static_cast<const MapCode*>(code)->instructions(), formula, operand);
  }
  [[nodiscard]] bool can_run(ir::Reducer reducer, Type operand) const override {
    return has_standing_code(reducer, operand);
  }
  Ref<Executable> prepare(const KernelJob& job) override {
    if (!job.kernel.has_row_operation()) return make_ref<Executor>(*this, job);
    const int attachment = job.kernel.values[job.kernel.row_operation()].attachment;
    return static_cast<const RowCode*>(job.attachments.of_nodes[attachment].code)->prepare(*this, job);
  }
  [[nodiscard]] std::vector<std::string> sources(const char* /*op*/, const ir::Kernel& kernel,
                                                 const ir::Attachments& attachments) override {
    return {ir::printed(kernel, attachments)};
  }

 private:
  HostMemory memory_;
};

inline Backend& backend() {
  static Backend& only = *new HostBackend;
  return only;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
