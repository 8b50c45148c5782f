// Runs OpenCL kernels under schedules that small tensors would not get by default.
#pragma once

#include <set>
#include <sinter/eval/assignment.hpp>
#include <span>
#include <string>

namespace sinter::property {

/// Names of kinds of schedule.
using Kinds = std::set<std::string>;

/// One of the tuner's candidates, perhaps with short rows split and with 64-bit indices.
class Variation {
 public:
  Variation(Device device, std::uint64_t seed) : device_(device), seed_(seed) {}

  /// Every kind that some variation reaches on `device`.
  static Kinds all_kinds(Device device);
  /// Whether `device` gets the schedules of a GPU.
  static bool is_like_gpu(Device device);

  /// Compiles nothing. Gives none for work that is too slow to simulate, so that other seeds are chosen.
  [[nodiscard]] Kinds kinds(std::span<const detail::Assignment> assignments) const;
  /// Gives the kinds that ran.
  [[nodiscard]] Kinds run(std::span<const detail::Assignment> assignments) const;
  [[nodiscard]] std::string source(std::span<const detail::Assignment> assignments) const;

 private:
  Device device_;
  std::uint64_t seed_;
};

}  // namespace sinter::property
