// sinter-two-stage [PHOTO]: runs pipeline.cpp on a stream of frames, and times it beside the same in OpenCV.
// Writes what went in and came out for the first frames to two-stage-N-NAME.npy.
#include <cstdio>
#include <iostream>
#include <opencv2/core.hpp>
#include <set>
#include <thread>

#include "../support/timing.hpp"
#include "opencv.hpp"
#include "pipeline.hpp"
#include "scene.hpp"

using namespace sinter;
using namespace two_stage;

namespace {

constexpr unsigned scene_count = 25;
constexpr unsigned saved_scenes = 3;
constexpr unsigned timed_frames = 500;

/// Keeps cores and memory busy while it lives, as an inference engine does.
class Load {
 public:
  explicit Load(int cores) {
    for (int core = 0; core < cores; ++core) {
      threads_.emplace_back([](const std::stop_token& stop) {
        std::vector<float> activations(std::size_t{8} << 20U);
        while (!stop.stop_requested()) cv::Mat(activations) += 1;
      });
    }
  }

 private:
  std::vector<std::jthread> threads_;
};

/// Both pipelines, each with buffers of its own.
class Race {
 public:
  explicit Race(const examples::Photo& photo) : frame_(camera_frame(photo)) {
    for (unsigned number = 0; number < scene_count; ++number) scenes_.push_back(detector_output(number));
  }

  /// Each gives the milliseconds of both stages. The camera's and the detector's turns are not counted.
  double run_sinter(unsigned number) {
    return run(
        ours, number, [&] { watch(first_stage_); }, [&] { watch(second_stage_); });
  }
  double run_opencv(unsigned number) {
    return run(
        theirs, number, [&] { opencv_.first_stage(); }, [&] { opencv_.second_stage(); });
  }

  const Buffers ours{default_device()};
  const Buffers theirs{Device::cpu()};
  /// What has happened inside the plans.
  Stats inside;

 private:
  double run(const Buffers& buffers, unsigned number, const auto& first_stage, const auto& second_stage) const {
    const Device device = buffers.frame.device();
    buffers.frame.assign(frame_.to(device));
    const double first = examples::time_once(device, first_stage);
    buffers.detector_output.assign(scenes_[number % scene_count].to(device));
    return first + examples::time_once(device, second_stage);
  }

  void watch(const Plan& plan) {
    const Stats before = ours.frame.device().stats();
    plan.run();
    const Stats after = ours.frame.device().stats();
    inside.compilations += after.compilations - before.compilations;
    inside.allocations += after.allocations - before.allocations;
  }

  Tensor<std::uint8_t> frame_;
  std::vector<Tensor<float>> scenes_;
  Plan first_stage_ = prepare_first_stage(ours);
  Plan second_stage_ = prepare_second_stage(ours);
  OpenCvPipeline opencv_{theirs};
};

void save(const std::string& prefix, const Buffers& buffers) {
  save_npy(prefix + "frame.npy", buffers.frame);
  save_npy(prefix + "input.npy", buffers.detector_input);
  save_npy(prefix + "output.npy", buffers.detector_output);
  const Index count = buffers.count.item();
  save_npy(prefix + "boxes.npy", slice(buffers.boxes, 0, 0, count));
  save_npy(prefix + "scores.npy", slice(buffers.scores, 0, 0, count));
  save_npy(prefix + "classes.npy", slice(buffers.classes, 0, 0, count));
  save_npy(prefix + "crops.npy", slice(buffers.crops, 0, 0, count));
}

/// The two take turns, so that a drift in the machine falls on both alike.
void print_times(Race& race, int threads, int busy_cores) {
  set_thread_count(threads);
  cv::setNumThreads(threads);
  const Load load(busy_cores);
  std::vector<double> ours;
  std::vector<double> theirs;
  for (unsigned number = 0; number < timed_frames; ++number) {
    ours.push_back(race.run_sinter(number));
    theirs.push_back(race.run_opencv(number));
  }
  using examples::percentile;
  std::printf("%7d %10d %10.2f %6.2f %10.2f %6.2f %12.2f %6.2f\n", threads, busy_cores, percentile(ours, 50),
              percentile(ours, 99), percentile(theirs, 50), percentile(theirs, 99),
              percentile(ours, 50) / percentile(theirs, 50), percentile(ours, 99) / percentile(theirs, 99));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw ArgumentError("usage: sinter-two-stage [PHOTO]");
  Race race(argc == 2 ? examples::load_photo(argv[1]) : examples::generated_photo());
  for (unsigned number = 0; number < saved_scenes; ++number) {
    race.run_sinter(number);
    race.run_opencv(number);
    save("two-stage-" + std::to_string(number) + "-sinter-", race.ours);
    save("two-stage-" + std::to_string(number) + "-opencv-", race.theirs);
  }

  std::cout << "Milliseconds a frame: Sinter on " << default_device() << ", and OpenCV " CV_VERSION " on the CPU\n"
            << "Threads Busy cores Sinter p50    p99 OpenCV p50    p99 Ratio of p50    p99\n";
  const int cores = thread_count();
  for (const int threads : std::set{1, cores}) {
    for (const int busy_cores : std::set{0, cores - 1}) print_times(race, threads, busy_cores);
  }
  std::cout << "Inside the plans: " << race.inside.compilations << " compilations, " << race.inside.allocations
            << " allocations\n";
} catch (const std::exception& error) {
  std::cerr << "sinter-two-stage: " << error.what() << "\n";
  return 1;
}
