#include "support.hpp"

#include <cstdlib>

namespace sinter::test {
namespace {

std::vector<Device> find_test_devices() {
  const char* named = std::getenv("SINTER_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  if (named != nullptr && *named != '\0') return {default_device()};
#ifdef SINTER_NO_OPENCL
  return {Device::cpu()};
#else
  return {Device::cpu(), Device::opencl()};
#endif
}

}  // namespace

const std::vector<Device>& test_devices() {
  static const std::vector<Device> found = find_test_devices();
  return found;
}

bool is_gles(Device device) { return device.name().find("(OpenGL ES") != std::string::npos; }

Device each_device() { return test_devices()[GENERATE(range(std::size_t{0}, test_devices().size()))]; }

Verdict throws_if(bool (*has_type)(const std::exception&), const std::function<void()>& action,
                  std::initializer_list<const char*> fragments) {
  try {
    action();
  } catch (const std::exception& error) {
    const std::string message = error.what();
    if (!has_type(error)) return {"threw another type of exception: " + message};
    for (const char* fragment : fragments) {
      if (message.find(fragment) == std::string::npos) return {"no '" + std::string(fragment) + "' in: " + message};
    }
    return {};
  }
  return {"did not throw"};
}

}  // namespace sinter::test
