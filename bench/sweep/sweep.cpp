#include "sweep/sweep.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "harness/reference.hpp"
#include "harness/report.hpp"
#include "sweep/cases.hpp"

namespace bench {
namespace {

std::vector<Group> select_groups(const SweepTarget& target, const Options& options, const std::string& size) {
  std::vector<Group> groups = sweep_groups(size, target.is_cpu);
  std::vector<std::string> names;
  for (const Group& group : groups) {
    for (const Variant& variant : group) names.push_back(variant.name);
  }
  names = options.filtered(names);

  const auto unwanted = [&](const Variant& variant) { return !contains(names, variant.name); };
  for (Group& group : groups) group.erase(std::remove_if(group.begin() + 1, group.end(), unwanted), group.end());
  std::erase_if(groups, [&](const Group& group) { return group.size() == 1 && unwanted(group.front()); });
  return groups;
}

/// A checked call. It keeps the host arrays only if it works on them.
std::function<void()> prepare_case(const Variant& variant, const SweepTarget& target, int default_threads) {
  Problem problem(variant);
  problem.generate();
  Run run = target.run(problem);
  if (target.is_cpu) {
    run.call = [call = run.call, problem, &target, threads = variant.threads > 0 ? variant.threads : default_threads] {
      target.set_thread_count(threads);
      call();
    };
  }
  Reference(problem).check(run);
  return run.call;
}

double bytes_per_microsecond(const Result& result) { return static_cast<double>(result.bytes) / result.microseconds; }

/// False if a case failed.
bool sweep_group(const Group& group, const std::string& size, const SweepTarget& target, const Options& options,
                 std::vector<Result>& results) {
  std::vector<std::function<void()>> calls;
  std::vector<const Variant*> right;
  for (const Variant& variant : group) {
    try {
      calls.push_back(prepare_case(variant, target, options.threads));
      right.push_back(&variant);
    } catch (const std::exception& error) {
      show_failure(variant.name, error.what());
    }
  }

  Method method = target.method;
  if (group.back().threads > 1) method.clock = Clock::wall;
  const std::vector<double> times = median_microseconds(calls, method);
  if (target.is_cpu) omp_set_num_threads(options.threads);

  const std::size_t first = results.size();
  for (std::size_t i = 0; i < right.size(); ++i) {
    Result result{right[i]->name, size, "sinter", times[i], Problem(*right[i]).bytes()};
    if (i > 0 && right.front() == &group.front()) {
      result.baseline = group.front().name;
      result.details = {{"ratio", bytes_per_microsecond(results[first]) / bytes_per_microsecond(result)},
                        {"limit", right[i]->limit}};
    }
    results.push_back(result);
  }
  return right.size() == group.size();
}

void print_sweep(const std::vector<Result>& results) {
  std::vector<TableRow> table{{"case", "size", "microseconds", "GB/s", "time per byte", "limit", ""}};
  int compared = 0;
  int over = 0;
  for (const Result& result : results) {
    const bool is_baseline = result.baseline.empty();
    TableRow row{(is_baseline ? "" : "  ") + result.workload, result.size, figure(result.microseconds),
                 figure(bytes_per_microsecond(result) / 1000)};
    if (!is_baseline) {
      const double ratio = result.details.at("ratio");
      const double limit = result.details.at("limit");
      row.insert(row.end(), {figure(ratio), figure(limit), ratio > limit ? "over" : ""});
      ++compared;
      over += ratio > limit ? 1 : 0;
    }
    table.push_back(row);
  }
  print_table(table);
  std::printf("\nAn indented case is compared with the unindented one above. %d of %d are over the limit.\n", over,
              compared);
}

}  // namespace

bool sweep(const SweepTarget& target, const Options& options) {
  options.chosen({"sinter"});
  // On OpenCL only the checks use the host's threads, and they may have them all.
  if (target.is_cpu) omp_set_num_threads(options.threads);
  std::vector<Result> results;
  bool all_right = true;
  const std::vector<std::string> default_sizes{target.is_gpu ? "gpu" : "large"};
  for (const std::string& size : options.sizes.empty() ? default_sizes : options.sizes) {
    const std::vector<Group> groups = select_groups(target, options, size);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      show_progress(i, groups.size(), groups[i].front().name);
      all_right = sweep_group(groups[i], size, target, options, results) && all_right;
    }
  }
  print_sweep(results);
  std::printf("Device: %s\n", target.name.c_str());
  write_json(options.json, target.name, results);
  return all_right;
}

}  // namespace bench
