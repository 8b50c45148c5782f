// Four threads make a process's first calls at once, which is when unlocked start-up code crashes. Twenty processes
// try.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <sinter/linalg.hpp>
#include <thread>
#include <vector>

namespace {

using namespace sinter;

bool gets_own_result(float number) {
  const Device device = devices().back();
  const Tensor<float> x = from_host({1.f, 2.f, 3.f, 4.f}, {2, 2}, device);
  const std::vector<float> expected = {7 + number, 10 + number, 15 + number, 22 + number};
  return (matmul(x, x) + number).to_vector() == expected;
}

bool all_threads_succeed() {
  std::atomic<int> successes = 0;
  std::vector<std::thread> threads(4);
  float number = 0;
  for (std::thread& thread : threads) {
    thread = std::thread([&successes, own = ++number] { successes += gets_own_result(own) ? 1 : 0; });
  }
  for (std::thread& thread : threads) thread.join();
  return successes == 4;
}

}  // namespace

int main() {
  for (int run = 1; run <= 20; ++run) {
    // The parent never uses Sinter, so each child starts from nothing.
    const pid_t child = fork();
    if (child == 0) return all_threads_succeed() ? EXIT_SUCCESS : EXIT_FAILURE;
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
      std::printf("run %d ended with wait status %d\n", run, status);
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}
