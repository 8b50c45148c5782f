// What tensors and the planner need from a device, whichever it is.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <sinter/core/executable.hpp>
#include <string>
#include <vector>

namespace sinter::inline SINTER_ABI {

/// What a device has done since the program started.
struct Stats {
  /// Kernels built from source.
  std::uint64_t compilations = 0;
  /// Kernels run. A fused pass on the CPU counts as one.
  std::uint64_t launches = 0;
  /// Buffers that the pool could not supply.
  std::uint64_t allocations = 0;
  /// Kernels loaded from the disk cache.
  std::uint64_t disk_cache_hits = 0;
  /// Bytes that tensors and temporaries hold now, and the most they have held.
  std::uint64_t bytes_in_use = 0;
  std::uint64_t peak_bytes_in_use = 0;
  /// Bytes that the pool holds for reuse.
  std::uint64_t bytes_pooled = 0;
};

namespace detail {

namespace ir {
struct Attachments;
class Formula;
struct NativeCode;
struct Kernel;
enum class Reducer : std::uint8_t;
}  // namespace ir
struct TraceLabel;

/// How a back end runs kernels, as far as that changes the best plan. Costs are in simple instructions on one element.
struct Capabilities {
  /// Of moving one byte to or from memory.
  double cost_of_byte = 0;
  /// Of running one more kernel, however small.
  double cost_of_kernel = 0;
  /// Of starting on a piece of what a gather reads, such as the elements behind one index of a `take`, for each node
  /// that computes it.
  double cost_of_gathered_run = 0;
  /// Whether resamples, stencils and warps work on whole rows or patches of their image, which they keep. If not, they
  /// compute it again for every tap.
  bool resamples_by_rows = false;
  /// If it resamples by rows: the longest row that a tile holds from a reduction to what uses it.
  Index longest_cached_row = 0;
  /// If it does not: how many rows of a stencil's output are computed together, and so share their taps.
  int rows_sharing_taps = 1;
  /// Whether it still computes some filters a tile at a time, in local memory: see plan/tiled_filters.hpp.
  bool filters_in_tiles = false;
  /// Whether what is computed for each tap costs in full, as on a GPU. If not, waiting for the taps hides some of it.
  bool pays_for_every_tap = false;
  /// How many outputs share a value that is broadcast to them; or 0 if all do, along the innermost axes.
  int outputs_sharing_a_value = 0;
  /// How many results keep the device busy if each is reduced by one work-item; or 0 if it nests no reductions.
  Index fewest_nested_results = 0;
  /// The most inputs of one concat.
  int most_concat_inputs = 8;
  /// The longest axis along which a scan can sum while it sums along another, or 0.
  Index longest_inner_scan = 0;
  /// A buffer is bound at a multiple of this power of two, in elements, so a kernel's own offsets show its alignment.
  Index binding_granule = 1;
  /// The most outputs of one kernel: at least two.
  int most_stores = std::numeric_limits<int>::max();
};

/// A kernel to compile, with what goes with it. All but `sample` outlives the result.
struct KernelJob {
  /// The public function that is evaluating, for errors.
  const char* op;
  const ir::Kernel& kernel;
  const ir::Attachments& attachments;
  const TraceLabel& label;
  /// Bindings that it will run on, with no scratch. A tuner may read the buffers, but nothing may be written.
  const Bindings& sample;
};

/// Bytes of a storage that the host may use until `keeper`, if there is one, is released.
struct Mapped {
  std::byte* first = nullptr;
  Ref<Counted> keeper{};
};

/// One device. Every member may be called from any thread. A back end is never destroyed, so that global tensors
/// may outlive everything else. Offsets and sizes are in bytes, and sizes may be 0.
class Backend {
 public:
  enum class Kind : std::uint8_t { cpu, opencl, gles };
  enum class Access : std::uint8_t { read, read_write };

  explicit Backend(Kind kind) : kind_(kind) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Stats stats() const = 0;
  [[nodiscard]] virtual bool supports(Type type) const = 0;

  /// Throws a `DeviceError` that gives the sizes if there is no room, even with the pool emptied.
  virtual Ref<Storage> allocate(Index bytes) = 0;
  /// Both are ordered after all earlier work, and have finished with the host memory when they return.
  virtual void write(const Storage& storage, Index offset, const void* from, Index bytes) = 0;
  virtual void read(const Storage& storage, Index offset, void* to, Index bytes) = 0;
  /// Waits for earlier work, and opens some bytes, at least one, to the host. They may overlap others that are open.
  virtual Mapped map(const Storage& storage, Index offset, Index bytes, Index element_bytes, Access access) = 0;
  virtual void finish() = 0;

  [[nodiscard]] const Capabilities& capabilities() const { return capabilities_; }
  /// Whether the kernel is within the device's limits, such as that on its arguments.
  [[nodiscard]] virtual bool fits(const ir::Kernel& kernel) const = 0;
  /// Whether it can run a formula or a reducer that the planner made, on operands and a result of this type. `code` is
  /// the statement's for such formulas, and may be null.
  [[nodiscard]] virtual bool can_run(ir::Formula formula, Type operand, const ir::NativeCode* code) const = 0;
  [[nodiscard]] virtual bool can_run(ir::Reducer reducer, Type operand) const = 0;
  virtual Ref<Executable> prepare(const KernelJob& job) = 0;
  /// The text of each launch of a kernel, without compiling or allocating anything.
  [[nodiscard]] virtual std::vector<std::string> sources(const char* op, const ir::Kernel& kernel,
                                                         const ir::Attachments& attachments) = 0;

  void count_launch() { launches_.fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t launches() const { return launches_.load(std::memory_order_relaxed); }

 protected:
  ~Backend() = default;

  /// Set once, by the constructor.
  Capabilities capabilities_;

 private:
  Kind kind_;
  std::atomic<std::uint64_t> launches_ = 0;
};

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
