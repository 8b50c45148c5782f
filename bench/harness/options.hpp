// The command line that all the benchmark programs share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench {

struct Options {
  std::string device;
  std::vector<std::string> suites;
  std::vector<std::string> filters;
  std::vector<std::string> only;
  std::vector<std::string> sizes;
  std::string json;
  int threads = 1;
  int batches = 7;
  // Of the random chains, whose cases are numbered from 1.
  int seed = 1;
  int cases = 40;
  int first_case = 1;
  std::optional<int> explained;

  /// Those of `names` that --filter picks. A filter that is a whole name picks that alone, any other picks the names
  /// that contain it, and one that picks nothing is an error.
  std::vector<std::string> filtered(const std::vector<std::string>& names) const;
  /// Those of `contenders` that --only picks. Naming another is an error.
  std::vector<std::string> chosen(const std::vector<std::string>& contenders) const;
  /// The same for --suite.
  std::vector<std::string> chosen_suites(const std::vector<std::string>& names) const;
};

bool contains(const std::vector<std::string>& names, const std::string& name);

/// A program's whole `main`: parses the arguments, calls `body` and reports what it throws.
/// `body` returns whether every result was right.
int run_program(int argc, char** argv, const std::function<bool(const Options&)>& body);

}  // namespace bench
