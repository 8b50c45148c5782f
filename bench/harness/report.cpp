#include "harness/report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

void erase_progress() {
  if (on_terminal()) std::fputs("\r\033[K", stderr);
}

}  // namespace

void write_json(const std::string& path, const std::string& device, const std::vector<Result>& results) {
  if (path.empty()) return;
  auto rows = nlohmann::ordered_json::array();
  for (const Result& result : results) {
    nlohmann::ordered_json row{{"workload", result.workload},
                               {"size", result.size},
                               {"contender", result.contender},
                               {"microseconds", result.microseconds},
                               {"bytes", result.bytes}};
    for (const auto& [name, value] : result.details) row[name] = value;
    if (!result.baseline.empty()) row["baseline"] = result.baseline;
    if (!result.suite.empty()) row["suite"] = result.suite;
    rows.push_back(row);
  }
  std::ofstream file(path);
  file << nlohmann::ordered_json{{"device", device}, {"results", rows}}.dump(1) << '\n' << std::flush;
  if (!file) throw std::runtime_error("--json: cannot write '" + path + "'");
}

void show_progress(std::size_t done, std::size_t total, const std::string& what) {
  erase_progress();
  std::fprintf(stderr, "[%zu/%zu] %s%s", done + 1, total, what.c_str(), on_terminal() ? "" : "\n");
}

void show_failure(const std::string& what, const std::string& reason) {
  erase_progress();
  std::fprintf(stderr, "FAILED %s: %s\n", what.c_str(), reason.c_str());
}

void print_table(const std::vector<TableRow>& rows) {
  erase_progress();
  std::vector<int> widths(rows.front().size());
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
  }
  std::puts("");
  for (const TableRow& row : rows) {
    std::printf("%-*s", widths[0], row[0].c_str());
    for (std::size_t i = 1; i < row.size(); ++i) std::printf("  %*s", widths[i], row[i].c_str());
    std::puts("");
  }
}

std::string figure(double value) {
  const int decimals = value >= 100 || value == 0 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 4;
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

}  // namespace bench
