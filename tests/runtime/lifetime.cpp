// Usage: lifetime MODE [PLUGIN...]
// The CPU back end through the events of a process's life. It exits with 0 if every result was right.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <sinter/sinter.hpp>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace {

using namespace sinter;

/// Long enough for helpers to join in. It takes the locks of the pools and of the resize tables.
bool computes(Index side = 1024) {
  const Tensor<float> x = resize(ones<float>({1, 5, 5}, Device::cpu()), Layout::nchw,
                                 {.height = side, .width = side, .interpolation = Interpolation::nearest});
  x += 1;
  return sum(x).item() == static_cast<float>(2 * side * side);
}

bool child_computes(Index side) {
  const pid_t child = fork();
  if (child == 0) {
    // Ends a child that hangs. One whose parent had no other threads also goes through its exit handlers.
    alarm(600);
    const int status = computes(side) ? 0 : 1;
    side > 100 ? std::exit(status) : _exit(status);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

bool forks_while_busy() {
  std::atomic<bool> right = true;
  const std::jthread other([&](const std::stop_token& stop) {
    for (Index round = 0; !stop.stop_requested(); ++round) right = computes(1 + round % 50) && right;
  });
  for (int child = 0; child < 300; ++child) right = child_computes(7) && right;
  return right;
}

bool exits_while_busy() {
  static std::atomic<int> rounds = 0;
  std::thread([] {
    while (computes()) ++rounds;
    _exit(1);
  }).detach();
  while (rounds < 3) std::this_thread::yield();
  return true;
}

/// Made before Sinter starts, and so destroyed after its threads have ended.
struct Global {
  ~Global() {
    if (evaluates && !computes()) _exit(1);
  }
  bool evaluates = false;
} global;

/// As an application's own pool does: made before Sinter starts, with a thread that ends after Sinter's globals have.
struct LateThread {
  bool start() {
    thread = std::jthread([this](const std::stop_token& stop) {
      if (!computes()) _exit(1);
      has_computed = true;
      while (!stop.stop_requested()) std::this_thread::yield();
      if (!computes()) _exit(1);
    });
    while (!has_computed) std::this_thread::yield();
    return true;
  }
  std::atomic<bool> has_computed = false;
  std::jthread thread;
};
[[gnu::init_priority(101)]] LateThread late_thread;

bool uses_plug_ins(std::span<char*> paths) {
  const Tensor<float> x = ones<float>({400, 400}, Device::cpu());
  float expected = 1;
  for (const char* path : paths) {
    void* plugin = dlopen(path, RTLD_NOW);
    if (plugin == nullptr) throw std::runtime_error(dlerror());
    const auto apply = reinterpret_cast<float (*)(const Tensor<float>&)>(dlsym(plugin, "apply_operator"));
    if (apply(x) != (expected += 10) || dlclose(plugin) != 0) return false;
  }
  return true;
}

bool run(std::string_view mode, std::span<char*> rest) {
#ifdef _OPENMP
  if (mode == "count-under-openmp") omp_set_num_threads(1);
#endif
  if (mode.starts_with("count")) return static_cast<bool>(std::cout << thread_count() << '\n');
  set_thread_count(3);
  if (!computes()) return false;
  if (mode == "fork") return child_computes(1024) && computes();
  if (mode == "fork-while-busy") return forks_while_busy();
  if (mode == "exit-while-busy") return exits_while_busy();
  if (mode == "after-exit") return global.evaluates = true;
  if (mode == "joined-after-exit") return late_thread.start();
  return mode == "plug-ins" && uses_plug_ins(rest);
}

}  // namespace

int main(int argc, char** argv) try {
  return argc > 1 && run(argv[1], {argv + 2, argv + argc}) ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 3;
}
