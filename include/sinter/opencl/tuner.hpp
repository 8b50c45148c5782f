// With SINTER_TUNE=1, times the candidate schedules of each large kernel. Winners stay in the disk cache, where later
// runs find them with or without the variable.
#pragma once

#include <chrono>
#include <cstdlib>
#include <sinter/opencl/launches.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

class Tuner {
 public:
  /// The number of the candidate to use. `graph` and `usual` come from the first candidate.
  static std::size_t choose(Compiler& compiler, const Kernel& kernel, const codegen::Graph& graph,
                            const Compiled& usual, const char* op) {
    // Below this, a kernel takes about as long as its launch.
    constexpr Index smallest_tuned = Index{1} << 16;
    if (kernel.count(first_axes(kernel.rank)) < smallest_tuned) return 0;

    static auto& mutex = *new std::mutex;
    static auto& winners = *new std::map<std::pair<const Compiled*, Index>, std::size_t>;
    const std::pair key{&usual, size_class(kernel)};
    const std::lock_guard lock(mutex);
    if (const auto found = winners.find(key); found != winners.end()) return found->second;

    const std::string name = format("schedule among {} for size class {} of\n{}",
                                    {compiler.candidates.size(), key.second, compiler.emit(graph, 0, op).text});
    std::size_t winner = 0;
    const char* setting = std::getenv("SINTER_TUNE");
    if (const auto note = compiler.backend.recall(name)) {
      std::from_chars(note->data(), note->data() + note->size(), winner);
    } else if (setting != nullptr && std::string_view(setting) == "1") {
      winner = fastest(compiler, kernel, op);
      compiler.backend.remember(name, std::to_string(winner));
    }
    return winners[key] = winner < compiler.candidates.size() ? winner : 0;
  }

 private:
  /// Kernels share a winner if their sizes, and the lengths of their rows, are within a factor of four and of two.
  static Index size_class(const Kernel& kernel) {
    const auto magnitude = [&](AxisSet axes) {
      return static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(kernel.count(axes) - 1)));
    };
    return magnitude(first_axes(kernel.rank)) / 2 * 100 + magnitude(kernel.reduced);
  }

  static double seconds_for(Backend& backend, Launches& launches) {
    constexpr int batches = 3;
    constexpr int runs = 8;
    double best = std::numeric_limits<double>::infinity();
    launches.run();
    for (int batch = 0; batch < batches; ++batch) {
      backend.finish();
      const auto start = std::chrono::steady_clock::now();
      for (int run = 0; run < runs; ++run) launches.run();
      backend.finish();
      best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best / runs;
  }

  static std::size_t fastest(Compiler& compiler, Kernel trial, const char* op) {
    // Trials write to memory of their own: the destination may be an input too, and a plan must not run yet.
    List<Ref<Storage>> outputs;
    for (Store& store : trial.stores)
      store.storage = outputs.emplace_back(compiler.backend.allocate(store.storage->bytes)).get();

    // Timing noise must not displace the default.
    constexpr double margin = 0.98;
    std::set<std::tuple<const Compiled*, Index, Index, Index>> tried;
    std::size_t winner = 0;
    double best = std::numeric_limits<double>::infinity();
    for (std::size_t candidate = 0; candidate < compiler.candidates.size(); ++candidate) {
      LoweredKernel lowered(trial);
      const codegen::Graph& graph = lowered.graph;
      const Compiled& compiled = compiler.compile(lowered.graph, compiler.candidates[candidate], op);
      if (!tried.emplace(&compiled, graph.lanes, graph.columns, graph.segments).second) continue;
      Launches launches(compiler, trial, graph, compiled, op);
      const double seconds = seconds_for(compiler.backend, launches);
      if (seconds < best * margin) {
        best = seconds;
        winner = candidate;
      }
    }
    return winner;
  }
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
