#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <optional>

#include "workloads/workloads.hpp"

namespace bench {
namespace {

/// One workload at one size.
struct Line {
  std::string workload;
  std::string size;
  std::map<std::string, double> times{};
  int kernels = 0;

  std::optional<double> time(const std::string& contender) const {
    const auto found = times.find(contender);
    return found == times.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<double> best_peer() const {
    std::optional<double> best;
    for (const auto& [contender, microseconds] : times) {
      if (contender == "copy" || contender.starts_with("sinter")) continue;
      best = std::min(best.value_or(microseconds), microseconds);
    }
    return best;
  }
};

std::optional<double> ratio(std::optional<double> a, std::optional<double> b) {
  return a && b ? std::optional(*a / *b) : std::nullopt;
}

std::string cell(std::optional<double> value) { return value ? figure(*value) : "-"; }

void print_summary(const std::vector<Line>& lines) {
  std::multimap<double, const Line*> speedups;
  double logs = 0;
  for (const Line& line : lines) {
    const std::optional<double> speedup = ratio(line.best_peer(), line.time("sinter"));
    if (!speedup || line.workload == "small") continue;
    speedups.emplace(*speedup, &line);
    logs += std::log(*speedup);
  }
  if (speedups.empty()) return;
  const auto& [worst, line] = *speedups.begin();
  std::printf("\nBest peer / Sinter over %zu rows, leaving out small: geometric mean %.2f, worst %.2f (%s, %s)\n",
              speedups.size(), std::exp(logs / static_cast<double>(speedups.size())), worst, line->workload.c_str(),
              line->size.c_str());
}

void print_suite(const std::vector<Result>& results, const std::string& suite) {
  std::vector<Line> lines;
  std::vector<std::string> contenders;
  for (const Result& result : results) {
    if (result.suite != suite) continue;
    if (lines.empty() || lines.back().workload != result.workload || lines.back().size != result.size) {
      lines.push_back({result.workload, result.size});
    }
    lines.back().times[result.contender] = result.microseconds;
    if (result.details.contains("kernels")) lines.back().kernels = static_cast<int>(result.details.at("kernels"));
    if (!contains(contenders, result.contender)) contenders.push_back(result.contender);
  }

  // The headline is a speed-up, but the other suites' targets are times over the peer's.
  const bool headline = suite.empty();
  TableRow heading{"microseconds", "size"};
  heading.insert(heading.end(), contenders.begin(), contenders.end());
  heading.insert(heading.end(), {"sinter/copy", headline ? "peer/sinter" : "sinter/peer", "kernels"});
  std::vector<TableRow> table{heading};
  for (const Line& line : lines) {
    TableRow row{line.workload, line.size};
    for (const std::string& contender : contenders) row.push_back(cell(line.time(contender)));
    row.push_back(cell(ratio(line.time("sinter"), line.time("copy"))));
    const std::optional<double> speedup = ratio(line.best_peer(), line.time("sinter"));
    row.push_back(cell(headline ? speedup : ratio(1, speedup)));
    row.push_back(line.kernels > 0 ? std::to_string(line.kernels) : "-");
    table.push_back(row);
  }
  print_table(table);
  if (headline) print_summary(lines);
}

}  // namespace

void print_comparison(const std::vector<Result>& results) {
  std::vector<std::string> printed;
  for (const Result& result : results) {
    if (contains(printed, result.suite)) continue;
    print_suite(results, result.suite);
    printed.push_back(result.suite);
  }
}

}  // namespace bench
