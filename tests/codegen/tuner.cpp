// The tuner, across processes that share a cache. Each is forked before anything touches a driver. SINTER_DEVICE names
// the device.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <support/values.hpp>

namespace sinter::test {
namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("expected that ") + what);
}

/// Prepares and runs a kernel that is large enough to tune, and that overwrites its input. Gives the number of
/// launches that preparing took.
std::uint64_t trials_of_plan(Device device) {
  const Values before = random_integers(100003, /*seed=*/1, -1000, 1000);
  const Tensor<float> x = make_tensor<float>(before, device);
  const std::uint64_t launches = device.stats().launches;
  const Plan plan = prepare(x, x * 3 + 1);
  const std::uint64_t trials = device.stats().launches - launches;
  expect(to_values(x) == before, "prepare leaves the destination untouched");

  plan.run();
  Values after = before;
  for (double& value : after) value = value * 3 + 1;
  expect(to_values(x) == after, "the plan gives the right values");
  return trials;
}

void without_tuning(Device device) { expect(trials_of_plan(device) == 0, "nothing is timed unless SINTER_TUNE is 1"); }

void first_tuning(Device device) {
  expect(trials_of_plan(device) > 0, "candidates are timed");
  expect(trials_of_plan(device) == 0, "a kernel is tuned once in a process");
}

void after_tuning(Device device) {
  expect(trials_of_plan(device) == 0, "a later process remembers the winner");
  expect(device.stats().compilations == 0, "a later process compiles nothing");
}

bool passes_in_new_process(const char* tune, void (*check)(Device)) {
  setenv("SINTER_TUNE", tune, 1);
  const pid_t child = fork();
  if (child == 0) {
    try {
      check(default_device());
    } catch (const std::exception& error) {
      std::cerr << "SINTER_TUNE=" << tune << ": " << error.what() << "\n";
      std::exit(1);
    }
    std::exit(0);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace
}  // namespace sinter::test

int main() {  // NOLINT(bugprone-exception-escape): a failure of the file system fails the test.
  using namespace sinter::test;
  std::string folder = std::filesystem::temp_directory_path() / "sinter-tuner-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  setenv("SINTER_CACHE_DIR", folder.c_str(), 1);
  const bool passed = passes_in_new_process("0", without_tuning) && passes_in_new_process("1", first_tuning) &&
                      passes_in_new_process("1", after_tuning) && passes_in_new_process("0", after_tuning);
  std::filesystem::remove_all(folder);
  return passed ? 0 : 1;
}
