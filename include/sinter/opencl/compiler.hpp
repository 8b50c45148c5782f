// What one device has already made: kernels by pattern, and resize tables.
#pragma once

#include <future>
#include <map>
#include <mutex>
#include <sinter/codegen/emitter.hpp>
#include <sinter/codegen/scheduler.hpp>
#include <sinter/opencl/backend.hpp>
#include <sinter/opencl/lowering.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// The kernels of one pattern.
struct Compiled {
  struct Pass {
    std::shared_ptr<Program> program;
    std::vector<codegen::Argument> arguments;
  };

  std::vector<Pass> passes;
  /// The largest work-group that all of them can run.
  Index max_group = 0;
};

/// Never destroyed. Every member may be called from any thread.
class Compiler {
 public:
  static Compiler& of(detail::Backend& backend) {
    static auto& mutex = *new std::mutex;
    static auto& compilers = *new std::map<const detail::Backend*, Compiler>;
    const std::lock_guard lock(mutex);
    return compilers.try_emplace(&backend, static_cast<Backend&>(backend)).first->second;
  }

  explicit Compiler(Backend& device)
      : backend(device),
        limits{device.info().is_cpu, static_cast<Index>(device.info().max_work_group),
               static_cast<Index>(device.info().local_memory_bytes), static_cast<Index>(device.info().compute_units)},
        candidates(codegen::tuning_candidates(limits)) {}

  /// The source of one launch, if the device can run it.
  [[nodiscard]] codegen::Source emit(const codegen::Pattern& pattern, int pass, const char* op) const {
    codegen::Source source = codegen::emit(pattern, pass);
    if (source.uses_double) check_support(op, backend, Type::f64);
    std::size_t bytes = 0;
    for (const codegen::Argument& argument : source.arguments) {
      bytes += argument.what < codegen::Argument::What::parameter ? sizeof(cl_mem)
                                                                  : static_cast<std::size_t>(size_of(argument.type));
    }
    if (bytes > backend.info().max_argument_bytes) {
      fail<DeviceError>(
          op, "one operator needs {} bytes of kernel arguments, but '{}' allows {}; give it fewer operands or axes",
          bytes, backend.name(), backend.info().max_argument_bytes);
    }
    return source;
  }

  /// Schedules `graph` and finds or builds its kernels.
  const Compiled& compile(codegen::Graph& graph, const codegen::Tuning& tuning, const char* op) {
    for (codegen::DeviceLimits allowed = limits;;) {
      codegen::schedule(graph, allowed, tuning);
      const Compiled& compiled = find_or_build(graph, op);
      // A kernel that needs many registers may allow a smaller group than its device does.
      if (compiled.max_group >= graph.schedule.group) return compiled;
      allowed.max_group = compiled.max_group;
    }
  }

  /// The indices or the weights of `taps` on the device. `type` is that of the weights, or `Type::i32`.
  Ref<Storage> table(const Taps& taps, Type type) {
    const std::lock_guard lock(tables_mutex_);
    auto found = std::find_if(tables_.begin(), tables_.end(),
                              [&](const Table& old) { return old.id == taps.id && old.type == type; });
    if (found == tables_.end()) {
      const Index bytes = static_cast<Index>(taps.indices.size()) * size_of(type);
      const void* host = type == Type::i32   ? static_cast<const void*>(taps.indices.data())
                         : type == Type::f32 ? static_cast<const void*>(taps.float_weights.data())
                                             : taps.weights.data();
      Ref<Storage> storage = backend.allocate(bytes);
      backend.write(*storage, 0, host, bytes);
      if (bytes > largest_kept_table) return storage;
      *--found = {taps.id, type, std::move(storage)};
    }
    std::rotate(tables_.begin(), found, found + 1);
    return tables_.front().storage;
  }

  Backend& backend;
  const codegen::DeviceLimits limits;
  const std::vector<codegen::Tuning> candidates;

 private:
  static constexpr Index largest_kept_table = Index{1} << 19;

  struct Table {
    std::uint64_t id = 0;
    Type type = Type::i32;
    Ref<Storage> storage;
  };

  Compiled::Pass build(codegen::Source source) {
    const char* options = backend.info().correctly_rounded_divide ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    return {backend.build(source.text, options), std::move(source.arguments)};
  }

  const Compiled& find_or_build(const codegen::Graph& graph, const char* op) {
    std::pmr::string key(graph.values.get_allocator());
    key.reserve(64 + graph.values.size() * 64);
    graph.append_key(key);
    {
      const std::lock_guard lock(kernels_mutex_);
      if (const auto found = kernels_.find(std::string_view(key)); found != kernels_.end()) return found->second;
    }
    // Each pass costs tens of milliseconds however small it is. NVIDIA's driver is known to build several at once.
    std::vector<std::future<Compiled::Pass>> builds;
    builds.reserve(static_cast<std::size_t>(graph.schedule.passes()));
    for (int pass = 0; pass < graph.schedule.passes(); ++pass) {
      const auto policy = pass == 0 || !backend.info().is_nvidia ? std::launch::deferred : std::launch::async;
      builds.push_back(std::async(policy, [&, pass] { return build(emit(graph, pass, op)); }));
    }
    Compiled compiled{.passes = {}, .max_group = limits.max_group};
    for (auto& pending : builds) {
      const Program& program = *compiled.passes.emplace_back(pending.get()).program;
      // NVIDIA's driver reports 256 for every kernel, but compiles each to fit the group size that it declares.
      if (!backend.info().is_nvidia)
        compiled.max_group = std::min(compiled.max_group, static_cast<Index>(program.max_work_group()));
    }
    const std::lock_guard lock(kernels_mutex_);
    return kernels_.try_emplace(std::string(key), std::move(compiled)).first->second;
  }

  std::mutex kernels_mutex_;
  std::map<std::string, Compiled, std::less<>> kernels_;
  std::mutex tables_mutex_;
  /// The most recently used first.
  std::array<Table, 64> tables_;
};

/// A graph whose memory is on the stack, unless it is very large.
class LoweredKernel {
 public:
  explicit LoweredKernel(const Kernel& kernel) { lower(kernel, graph); }

 private:
  std::array<std::byte, 24576> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};

 public:
  codegen::Graph graph{&memory_};
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
