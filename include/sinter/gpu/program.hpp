// What every driver makes of a kernel's source, and is given to run it.
#pragma once

#include <cstdint>
#include <sinter/core/owned.hpp>
#include <sinter/core/shape.hpp>
#include <string>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// A scalar, or the handle of a buffer, in the first `size` bytes of `bits`.
struct ArgumentBits {
  std::uint32_t size;
  bool is_buffer;
  std::uint64_t bits;

  friend bool operator==(const ArgumentBits&, const ArgumentBits&) = default;
};

/// A failure to build or launch a kernel that a smaller work-group might avoid.
struct GroupRefused : DeviceError {
  using DeviceError::DeviceError;
};

/// One kernel, as a driver has built it.
class Program {
 public:
  virtual ~Program() = default;

  /// The largest work-group for this kernel, which may be less than the device's.
  [[nodiscard]] virtual Index largest_group() const = 0;
  /// Empty if the driver gives none.
  [[nodiscard]] virtual std::string binary() const = 0;
};

/// Where programs come from. Both throw a `DeviceError`, which has the build log, if the driver refuses.
class ProgramMaker {
 public:
  virtual Owned<Program> compile(const std::string& source) = 0;
  virtual Owned<Program> load(const std::string& binary) = 0;

 protected:
  ~ProgramMaker() = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu
