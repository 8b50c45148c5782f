#include "harness/options.hpp"

#include <getopt.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

constexpr const char* usage = R"(options:
  --device D      cpu, opencl[:NAME] or gles[:NAME]
  --suite NAMES   of the workloads: core (the first fourteen), wider, vision, or selection (vision's last rows alone);
                  the default is all that the program has
  --filter NAMES  the workloads or cases to run: whole names or parts of names, with commas between
  --only NAMES    the contenders to run, such as sinter,copy
  --size SIZES    gpu, large or l2 (default: those that suit the device)
  --threads N     CPU threads (default 1)
  --batches N     timed batches behind each median (default 7)
  --json FILE     also write the results there
for the random chains:
  --seed N        what they are drawn from (default 1)
  --cases N       how many (default 40)
  --first N       the case to start from (default 1)
  --explain N     run that case alone, and print its kernels: fused, and at its best cut
)";

std::vector<std::string> split(const std::string& list) {
  std::vector<std::string> names;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream, name, ',');) names.push_back(name);
  return names;
}

[[noreturn]] void refuse(const std::string& flag, const std::string& given, const std::vector<std::string>& known) {
  std::string message = flag + ": '" + given + "' matches none of:";
  for (const std::string& name : known) message += " " + name;
  throw std::invalid_argument(message);
}

void require_known(const std::string& flag, const std::vector<std::string>& given,
                   const std::vector<std::string>& known) {
  for (const std::string& name : given) {
    if (!contains(known, name)) refuse(flag, name, known);
  }
}

int positive(const std::string& flag, const std::string& text) {
  int value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value < 1) {
    throw std::invalid_argument(flag + ": got '" + text + "', but needs a positive whole number");
  }
  return value;
}

/// Empty after --help.
std::optional<Options> parse(int argc, char** argv) {
  const std::array<option, 14> flags{{{"device", required_argument, nullptr, 'd'},
                                      {"suite", required_argument, nullptr, 'u'},
                                      {"filter", required_argument, nullptr, 'f'},
                                      {"only", required_argument, nullptr, 'o'},
                                      {"size", required_argument, nullptr, 's'},
                                      {"threads", required_argument, nullptr, 't'},
                                      {"batches", required_argument, nullptr, 'b'},
                                      {"json", required_argument, nullptr, 'j'},
                                      {"seed", required_argument, nullptr, 'r'},
                                      {"cases", required_argument, nullptr, 'c'},
                                      {"first", required_argument, nullptr, 'i'},
                                      {"explain", required_argument, nullptr, 'e'},
                                      {"help", no_argument, nullptr, 'h'},
                                      {}}};
  Options options;
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags.data(), nullptr)) != -1;) {
    switch (flag) {
      case 'd': options.device = optarg; break;
      case 'u': options.suites = split(optarg); break;
      case 'f': options.filters = split(optarg); break;
      case 'o': options.only = split(optarg); break;
      case 's': options.sizes = split(optarg); break;
      case 't': options.threads = positive("--threads", optarg); break;
      case 'b': options.batches = positive("--batches", optarg); break;
      case 'j': options.json = optarg; break;
      case 'r': options.seed = positive("--seed", optarg); break;
      case 'c': options.cases = positive("--cases", optarg); break;
      case 'i': options.first_case = positive("--first", optarg); break;
      case 'e': options.explained = positive("--explain", optarg); break;
      case 'h': return std::nullopt;
      default: throw std::invalid_argument(usage);
    }
  }
  if (optind < argc) throw std::invalid_argument("unexpected argument '" + std::string(argv[optind]) + "'\n" + usage);
  require_known("--size", options.sizes, {"gpu", "large", "l2"});
  return options;
}

/// Otherwise every large temporary is mapped afresh, and a peer that makes one is timed taking page faults.
void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

}  // namespace

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::vector<std::string> Options::filtered(const std::vector<std::string>& names) const {
  if (filters.empty()) return names;
  std::vector<std::string> picked;
  for (const std::string& filter : filters) {
    const std::size_t before = picked.size();
    const bool whole = contains(names, filter);
    for (const std::string& name : names) {
      if (whole ? name == filter : name.find(filter) != std::string::npos) picked.push_back(name);
    }
    if (picked.size() == before) refuse("--filter", filter, names);
  }
  return picked;
}

std::vector<std::string> Options::chosen(const std::vector<std::string>& contenders) const {
  require_known("--only", only, contenders);
  return only.empty() ? contenders : only;
}

std::vector<std::string> Options::chosen_suites(const std::vector<std::string>& names) const {
  require_known("--suite", suites, names);
  return suites.empty() ? names : suites;
}

int run_program(int argc, char** argv, const std::function<bool(const Options&)>& body) {
  try {
    const std::optional<Options> options = parse(argc, argv);
    if (!options) return std::fputs(usage, stdout) < 0 ? 1 : 0;
    keep_freed_memory();
    return body(*options) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

}  // namespace bench
