// With SINTER_TUNE=1, times the candidate schedules of each large kernel. Winners stay in the disk cache, where later
// runs find them with or without the variable.
#pragma once

#include <charconv>
#include <chrono>
#include <cstdlib>
#include <sinter/gpu/fitted_kernel.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// Any thread may call `choose`.
class Tuner {
 public:
  explicit Tuner(Compiler& compiler) : compiler_(compiler), runtime_(compiler.runtime) {}

  /// The number of the candidate to use. `usual` comes from the first.
  std::size_t choose(const KernelJob& job, const CompiledKernel& usual) {
    // Below this, a kernel takes about as long as its launch.
    constexpr Index smallest_tuned = Index{1} << 16;
    if (codegen::element_total(job.kernel) < smallest_tuned) return 0;

    // The first launch of a split kernel may be that of others too, but the last one has its stores.
    const List<KernelVariant::Program>& programs = usual.variant.programs;
    const Key key{programs.front().program, programs.back().program, size_class(job.kernel)};
    const std::lock_guard lock(mutex_);
    if (const std::size_t* found = winners_.find(key)) return *found;

    const std::size_t candidates = compiler_.candidates.size();
    std::string name = format("schedule among {} for size class {} of\n", {candidates, size_class(job.kernel)});
    for (const KernelVariant::Program& each : programs) name += each.source.text;
    std::size_t winner = 0;
    const char* setting = std::getenv("SINTER_TUNE");
    if (const auto note = runtime_.programs.recall(name)) {
      std::from_chars(note->data(), note->data() + note->size(), winner);
    } else if (setting != nullptr && std::string_view(setting) == "1") {
      winner = fastest(job);
      runtime_.programs.remember(name, std::to_string(winner));
    }
    return winners_[key] = winner < candidates ? winner : 0;
  }

 private:
  struct Key {
    Program* first_program;
    Program* last_program;
    Index size_class;

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  /// The job's kernel, but writing to memory of its own: a destination may be an input too, and a plan must not run
  /// yet.
  struct Trial {
    Trial(Runtime& runtime, const KernelJob& job) : kernel(job.kernel) {
      // Loads keep their slots, since the code depends on which of them share one.
      for (const ir::Value& value : kernel.values) {
        const auto* const load = value.find<ir::Load>();
        while (load != nullptr && std::ssize(buffers) <= load->buffer) add(job.sample.buffers[buffers.size()]);
      }
      for (ir::Store& store : kernel.stores) {
        const Binding& real = job.sample.buffers[store.buffer];
        store.buffer = add({outputs.emplace_back(runtime.allocate(real.storage->bytes)).get(), real.offset});
      }
    }

    int add(const Binding& binding) {
      buffers.push_back(binding);
      return static_cast<int>(buffers.size()) - 1;
    }

    ir::Kernel kernel;
    List<Binding> buffers;
    List<Ref<Storage>> outputs;
  };

  /// Kernels share a winner if their sizes, and the lengths of their rows, are within a factor of four and of two.
  static Index size_class(const ir::Kernel& kernel) {
    const auto magnitude = [&](AxisSet axes) {
      return static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(kernel.count(axes) - 1)));
    };
    return magnitude(first_axes(kernel.rank)) / 2 * 100 + magnitude(kernel.reduced);
  }

  double seconds_for(Executable& launches, Bindings bindings) {
    constexpr int batches = 3;
    constexpr int runs = 8;
    const Ref<Storage> scratch =
        launches.scratch_bytes() > 0 ? runtime_.allocate(launches.scratch_bytes()) : Ref<Storage>();
    bindings.scratch = scratch.get();
    double best = std::numeric_limits<double>::infinity();
    launches.run(bindings);
    for (int batch = 0; batch < batches; ++batch) {
      runtime_.finish();
      const auto start = std::chrono::steady_clock::now();
      for (int run = 0; run < runs; ++run) launches.run(bindings);
      runtime_.finish();
      best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best / runs;
  }

  std::size_t fastest(const KernelJob& job) {
    // Timing noise must not displace the default.
    constexpr double margin = 0.98;
    const Trial trial(runtime_, job);
    List<codegen::Schedule> tried;
    std::size_t winner = 0;
    double best = std::numeric_limits<double>::infinity();
    for (std::size_t candidate = 0; candidate < compiler_.candidates.size(); ++candidate) {
      const codegen::Tuning tuning = compiler_.tuning_for(trial.kernel, candidate);
      const CompiledKernel compiled = compiler_.compile(job.op, trial.kernel, tuning);
      if (std::find(tried.begin(), tried.end(), compiled.scheduled.schedule) != tried.end()) continue;
      tried.push_back(compiled.scheduled.schedule);
      FittedKernel launches(compiler_, job, tuning, compiled);
      const double seconds = seconds_for(launches, {.buffers = trial.buffers.data(), .scalars = job.sample.scalars});
      if (seconds < best * margin) {
        best = seconds;
        winner = candidate;
      }
    }
    return winner;
  }

  Compiler& compiler_;
  Runtime& runtime_;
  std::mutex mutex_;
  SortedMap<Key, std::size_t> winners_;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu

#include <sinter/core/restore_optimization.hpp>
