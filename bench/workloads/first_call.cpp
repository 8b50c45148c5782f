#include "workloads/first_call.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

namespace bench {
namespace {

using Measure = std::function<std::vector<FirstCall>()>;

void require_system(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

[[noreturn]] void be_child(const Measure& measure, const std::filesystem::path& caches, std::FILE* results) {
  for (const char* variable : {"SINTER_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"}) {
    setenv(variable, (caches / variable).c_str(), 1);
  }
  try {
    const std::vector<FirstCall> calls = measure();
    std::fwrite(calls.data(), sizeof(FirstCall), calls.size(), results);
  } catch (const std::exception& error) {
    show_failure("first calls", error.what());
  }
  std::exit(0);
}

std::vector<FirstCall> in_child(const Measure& measure, const std::filesystem::path& caches) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> results(std::tmpfile(), std::fclose);
  require_system(results != nullptr, "tmpfile");
  const pid_t child = fork();
  require_system(child >= 0, "fork");
  if (child == 0) be_child(measure, caches, results.get());

  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) show_failure("first calls", "killed by signal " + std::to_string(WTERMSIG(status)));
  std::rewind(results.get());
  std::vector<FirstCall> calls;
  for (FirstCall call; std::fread(&call, sizeof call, 1, results.get()) == 1;) calls.push_back(call);
  return calls;
}

}  // namespace

FirstCalls measure_first_calls(const Measure& measure) {
  std::string caches = std::filesystem::temp_directory_path() / "sinter-bench-XXXXXX";
  require_system(mkdtemp(caches.data()) != nullptr, "mkdtemp");
  FirstCalls calls;
  calls.cold = in_child(measure, caches);
  if (!calls.cold.empty()) calls.warm = in_child(measure, caches);
  std::filesystem::remove_all(caches);
  return calls;
}

void report_first_calls(const FirstCalls& calls, const std::vector<std::string>& workloads, const std::string& size,
                        std::vector<Result>& results) {
  std::vector<TableRow> table{{"first call", "cold ms", "kernels built", "cached ms", "kernels built", "extra bytes"}};
  for (std::size_t i = 0; i < calls.warm.size(); ++i) {
    const FirstCall& cold = calls.cold[i];
    const FirstCall& warm = calls.warm[i];
    const auto whole = [](double count) { return std::to_string(static_cast<Index>(count)); };
    table.push_back({workloads[i], figure(cold.microseconds / 1000), whole(cold.compilations),
                     figure(warm.microseconds / 1000), whole(warm.compilations), whole(cold.extra_bytes)});
    for (Result& result : results) {
      if (result.workload != workloads[i] || result.size != size || result.contender != "sinter") continue;
      result.details.insert({{"first_call_microseconds", cold.microseconds},
                             {"cached_first_call_microseconds", warm.microseconds},
                             {"extra_bytes", cold.extra_bytes}});
    }
  }
  print_table(table);
}

}  // namespace bench
