// sinter-threads: the CPU back end with several threads beside one, alone on the machine and sharing it.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <thread>

#include "harness/device.hpp"
#include "harness/expressions.hpp"
#include "harness/reference.hpp"
#include "harness/report.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using WallClock = std::chrono::steady_clock;
using Call = std::function<void()>;

using ThreadsRepertoire =
    Repertoire<Entry<Operation::add_relu>, Entry<Operation::gated_gelu>, Entry<Operation::residual_layer_norm>,
               Entry<Operation::instance_norm_relu>, Entry<Operation::total>,
               Entry<Operation::preprocess, std::uint8_t>, Entry<Operation::nv12_letterbox, std::uint8_t>>;

std::vector<Case> cases() {
  using enum Operation;
  return {{"add_relu_2^15", add_relu, {1 << 15}},
          {"add_relu_2^17", add_relu, {1 << 17}},
          {"add_relu_2^19", add_relu, {1 << 19}},
          {"gated_gelu_2^22", gated_gelu, {1 << 22}},
          {"layer_norm_2^18", residual_layer_norm, {256, 1024}},
          {"sum_2^22", total, {1 << 22}},
          {"instance_norm_1080p", instance_norm_relu, {1, 3, 1080, 1920}, Type::f32, 1},
          {"preprocess_1080p", preprocess, {1, 1080, 1920, 3}, Type::u8, -1, 384, 640},
          {"letterbox_nv12_1080p", nv12_letterbox, {1, 1080, 1920, 3}, Type::u8, -1, 640, 640}};
}

/// Threads that keep cores busy while it lives, as an inference engine does.
class Load {
 public:
  explicit Load(int cores) {
    for (int core = 0; core < cores; ++core) {
      threads_.emplace_back([](const std::stop_token& stop) {
        while (!stop.stop_requested()) continue;
      });
    }
    std::this_thread::sleep_for(50ms);
  }

 private:
  std::vector<std::jthread> threads_;
};

struct Samples {
  [[nodiscard]] double mean() const {
    return std::accumulate(microseconds.begin(), microseconds.end(), 0.0) / static_cast<double>(microseconds.size());
  }

  [[nodiscard]] double percentile(std::size_t percent) const {
    std::vector<double> sorted = microseconds;
    std::sort(sorted.begin(), sorted.end());
    return sorted[(sorted.size() - 1) * percent / 100];
  }

  std::vector<double> microseconds;
  double processor_microseconds = 0;
};

/// Calls `take` in turns with one thread and with `threads`, so that a drift in the machine falls on both alike.
std::array<Samples, 2> in_turns(int threads, int turns, const std::function<void(Samples&)>& take) {
  std::array<Samples, 2> samples;
  for (int turn = 0; turn < 2 * turns; ++turn) {
    sinter::set_thread_count(turn % 2 == 0 ? 1 : threads);
    take(samples[turn % 2]);
  }
  return samples;
}

/// The wall time of each of many calls in a row.
std::array<Samples, 2> back_to_back(const Call& call, int threads, int batches) {
  return in_turns(threads, 3 * batches, [&](Samples& samples) {
    for (const auto end = WallClock::now() + 100ms; WallClock::now() < end;)
      samples.microseconds.push_back(microseconds_of(call, {}));
  });
}

/// The wall time of each call, and the processor time of the whole process for each frame, with the sleep after it.
std::array<Samples, 2> at_frame_rate(const Call& call, int threads, int batches) {
  constexpr int frames = 5;
  return in_turns(threads, 2 * batches, [&](Samples& samples) {
    const auto frame = [&] {
      const auto next = WallClock::now() + 33333us;
      samples.microseconds.push_back(microseconds_of(call, {}));
      std::this_thread::sleep_until(next);
    };
    for (int i = 0; i < frames; ++i)
      samples.processor_microseconds += microseconds_of(frame, {.clock = Clock::processor});
  });
}

Result measure(const Case& description, int threads, int cores, int batches) {
  Problem problem(description);
  problem.generate();
  const Run run = ThreadsRepertoire::run(problem, sinter::Device::cpu());
  sinter::set_thread_count(threads);
  Reference(problem).check(run);
  // The reference's OpenMP threads spin for a while after it.
  std::this_thread::sleep_for(200ms);

  const auto [idle_alone, idle] = back_to_back(run.call, threads, batches);
  const auto [paced_alone, paced] = at_frame_rate(run.call, threads, batches);
  const Load load(cores - 1);
  const auto [busy_alone, busy] = back_to_back(run.call, threads, batches);
  return {description.name,
          "threads",
          "sinter",
          idle.percentile(50),
          problem.bytes(),
          {{"one_thread_microseconds", idle_alone.percentile(50)},
           {"idle_speedup", idle_alone.percentile(50) / idle.percentile(50)},
           {"busy_mean_ratio", busy.mean() / busy_alone.mean()},
           {"busy_p99_ratio", busy.percentile(99) / busy_alone.percentile(99)},
           {"paced_one_thread_microseconds", paced_alone.percentile(50)},
           {"paced_speedup", paced_alone.percentile(50) / paced.percentile(50)},
           {"paced_processor_ratio", paced.processor_microseconds / paced_alone.processor_microseconds}}};
}

bool benchmark_threads(const Options& options) {
  if (!options.device.empty() && options.device != "cpu")
    throw std::invalid_argument("--device: --sharing is about the CPU");
  const int threads = options.threads > 1 ? options.threads : sinter::thread_count();
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  std::vector<std::string> names;
  for (const Case& description : cases()) names.push_back(description.name);
  names = options.filtered(names);

  std::vector<Result> results;
  std::vector<TableRow> table{{"case", "idle: 1 thread, us", "speed-up", "busy: mean", "p99", "30 fps: 1 thread, us",
                               "speed-up", "processor time"}};
  for (const Case& description : cases()) {
    if (!contains(names, description.name)) continue;
    show_progress(results.size(), names.size(), description.name);
    const Result& result = results.emplace_back(measure(description, threads, cores, options.batches));
    TableRow& row = table.emplace_back(TableRow{result.workload});
    for (const char* detail : {"one_thread_microseconds", "idle_speedup", "busy_mean_ratio", "busy_p99_ratio",
                               "paced_one_thread_microseconds", "paced_speedup", "paced_processor_ratio"}) {
      row.push_back(figure(result.details.at(detail)));
    }
  }
  print_table(table);
  std::printf(
      "\nMean, p99 and processor time are those of %d threads over those of one. Busy: %d of %d cores are taken.\n",
      threads, cores - 1, cores);
  write_json(options.json, sinter::Device::cpu().name(), results);
  return true;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_program(argc, argv, bench::benchmark_threads); }
