// The handle to a device. eval/devices.hpp defines the functions that find one.
#pragma once

#include <iosfwd>
#include <sinter/core/backend.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sinter::inline SINTER_ABI {

class Device;

namespace detail {
inline Device device_of(Backend& backend);
inline Backend& backend_of(Device device);
}  // namespace detail

/// A cheap handle to the CPU, to one OpenCL queue or to one OpenGL ES context.
class Device {
 public:
  /// The native SIMD back end.
  SINTER_ENTRY static Device cpu();
  /// The first OpenCL GPU on any platform, else the first OpenCL device. With a `name`, only devices whose own or
  /// whose platform's name contains it, ignoring case. Throws a `DeviceError` that lists the devices if none fits.
  SINTER_ENTRY static Device opencl(std::string_view name = {});
  /// The same for OpenGL ES 3.1, where a software renderer comes last and `name` may be the maker's. It needs the
  /// switch SINTER_GLES.
  SINTER_ENTRY static Device gles(std::string_view name = {});

  [[nodiscard]] std::string name() const { return backend_->name(); }
  [[nodiscard]] bool is_cpu() const { return backend_->kind() == detail::Backend::Kind::cpu; }
  [[nodiscard]] Stats stats() const { return backend_->stats(); }

  /// Whether tensors of `T` can live here. Only `double` and `std::int64_t` are ever missing.
  template <Element T>
  [[nodiscard]] bool supports() const {
    return backend_->supports(detail::type_of<T>);
  }

  /// Waits for all work given to this device.
  void synchronize() const { backend_->finish(); }

  friend bool operator==(Device, Device) = default;

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Device device) {
    return out << device.name();
  }

 private:
  friend Device detail::device_of(detail::Backend& backend);
  friend detail::Backend& detail::backend_of(Device device);

  // A template, so that a braced shape such as {0} is never taken for a device.
  template <std::same_as<detail::Backend> B>
  explicit Device(B& backend) : backend_(&backend) {}

  detail::Backend* backend_;
};

/// The CPU, then every OpenCL device, then every OpenGL ES device.
SINTER_ENTRY std::vector<Device> devices();

/// The device that `SINTER_DEVICE` names (`cpu`, `opencl[:NAME]` or `gles[:NAME]`), else an OpenCL GPU, else an OpenGL
/// ES GPU, else the CPU.
SINTER_ENTRY Device default_device();

namespace detail {

inline Device device_of(Backend& backend) { return Device(backend); }
inline Backend& backend_of(Device device) { return *device.backend_; }

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_on_two_devices(std::string_view op, Backend& a, Backend& b) {
  fail<DeviceError>(op, "operands are on two devices, '{}' and '{}'; move one with to(device)", a.name(), b.name());
}

/// The device of a computation on operands from `a` and `b`, either of which may be null for "any".
inline Backend* common_backend(const char* op, Backend* a, Backend* b) {
  if (a == nullptr) return b;
  if (b != nullptr && a != b) fail_on_two_devices(op, *a, *b);
  return a;
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
