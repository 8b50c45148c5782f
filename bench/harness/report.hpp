// Results, and the ways they leave the program.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/array.hpp"

namespace bench {

struct Result {
  std::string workload;
  std::string size;
  std::string contender;
  double microseconds = 0;
  Index bytes = 0;
  /// Further figures, each under its name in the JSON.
  std::map<std::string, double> details{};
  /// In the sweep, the case that this one is compared with.
  std::string baseline{};
  /// Empty for the core suite and for the sweep.
  std::string suite{};
};

/// Does nothing if `path` is empty.
void write_json(const std::string& path, const std::string& device, const std::vector<Result>& results);

/// One line on standard error, which a terminal overwrites with the next.
void show_progress(std::size_t done, std::size_t total, const std::string& what);
void show_failure(const std::string& what, const std::string& reason);

using TableRow = std::vector<std::string>;
/// Prints rows, the heading first, in aligned columns.
void print_table(const std::vector<TableRow>& rows);
/// With no exponent, and with more decimals the smaller it is: 123, 12.3, 1.23, 0.12, 0.0123.
std::string figure(double value);

}  // namespace bench
