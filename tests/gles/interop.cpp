#include <numeric>
#include <optional>
#include <thread>

#include "application.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

std::vector<float> counting(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.f);
  return values;
}

/// All that Sinter's work could have changed.
std::vector<GLint64> bindings() {
  std::vector<GLint64> all;
  for (const GLenum query : {GL_CURRENT_PROGRAM, GL_SHADER_STORAGE_BUFFER_BINDING, GL_ATOMIC_COUNTER_BUFFER_BINDING,
                             GL_COPY_READ_BUFFER_BINDING, GL_COPY_WRITE_BUFFER_BINDING, GL_ARRAY_BUFFER_BINDING})
    glGetInteger64v(query, &all.emplace_back());
  for (const GLenum query :
       {GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START, GL_SHADER_STORAGE_BUFFER_SIZE}) {
    for (GLuint index = 0; index < 4; ++index) glGetInteger64i_v(query, index, &all.emplace_back());
  }
  glGetInteger64i_v(GL_ATOMIC_COUNTER_BUFFER_BINDING, 0, &all.emplace_back());
  return all;
}

}  // namespace

TEST_CASE("a context always gives the same device, and one that follows it another", "[interop]") {
  std::vector<Device> devices{Device::gles()};
  for (int round = 0; round < 3; ++round) {
    const Application app;
    const Device device = gles::current_device();
    CHECK(gles::current_device() == device);
    CHECK(std::ranges::count(devices, device) == 0);
    CHECK(close(to_values(from_host({1.f, 2.f}, device) + 1.f), {2, 3}));
    if (round > 0) CHECK(throws<DeviceError>([&] { devices.back().synchronize(); }, {"not current"}));
    devices.push_back(device);
  }
  CHECK(throws<DeviceError>([] { gles::current_device(); }, {"gles::current_device", "no EGL context"}));
}

TEST_CASE("a wrapped buffer is read and written in place, with an offset and a row pitch", "[interop]") {
  const Application app;
  const GLuint buffer = Application::buffer_of(counting(10));
  const View<float> region = gles::wrap<float>(buffer, {2, 3}, {5, 1}, 2, gles::current_device());
  CHECK(gles::buffer(region) == buffer);
  CHECK(gles::offset(slice(region, 0, 1, 2)) == 7);

  region.assign(region + 100.f);
  region.map()(0, 0) = -1;
  CHECK(Application::read<float>(buffer, 10) == std::vector<float>{0, 1, -1, 103, 104, 5, 6, 107, 108, 109});

  // Two wraps of one buffer overlap like any other views.
  gles::wrap<float>(buffer, {9}, {1}, 1).assign(gles::wrap<const float>(buffer, {9}));
  CHECK(Application::read<float>(buffer, 4) == std::vector<float>{0, 0, 1, -1});
}

TEST_CASE("Sinter's kernels and the caller's shader run in order with no wait between them", "[interop]") {
  const Application app;
  const Tensor<float> x = from_host({0.f, 1.f, 2.f}, gles::current_device());
  glUseProgram(Application::doubling_program());
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, gles::buffer(x));
  for (int round = 0; round < 10; ++round) {
    x.assign(x + 1.f);
    glDispatchCompute(3, 1, 1);
  }
  CHECK(close(to_values(x), {2046, 3070, 4094}));
}

TEST_CASE("the caller's context, its bindings and its errors are left as they were", "[interop]") {
  const Application app;
  const Device device = GENERATE(true, false) ? gles::current_device() : Device::gles();
  glUseProgram(Application::doubling_program());
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, Application::buffer_of(counting(4)));
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 1, Application::buffer_of(counting(256)), 256, 64);
  glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, Application::buffer_of(counting(4)));
  for (const GLenum target :
       {GL_SHADER_STORAGE_BUFFER, GL_ATOMIC_COUNTER_BUFFER, GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER})
    glBindBuffer(target, Application::buffer_of(counting(4)));
  const std::vector<GLint64> before = bindings();
  glEnable(GL_FLOAT);

  {
    const Tensor<float> x = from_host(counting(1000), device);
    const Tensor<float> y = x * x - sum(x);
    y.map()(0) = 5;
    CHECK(close(to_values(slice(y, 0, 0, 3)), {5, 1 - 499500, 4 - 499500}));
    device.synchronize();
  }
  CHECK(eglGetCurrentContext() == app.context);
  CHECK(glGetError() == GL_INVALID_ENUM);
  CHECK(glGetError() == GL_NO_ERROR);
  CHECK(bindings() == before);
}

TEST_CASE("without its context a device refuses work, and puts off what cannot be refused", "[interop]") {
  const Application app;
  std::optional<Tensor<float>> handed_out = from_host({1.f}, gles::current_device());
  const GLuint buffer = gles::buffer(*handed_out);
  const Tensor<float> x = from_host({1.f, 2.f}, gles::current_device());
  std::optional<Mapping<float>> mapping(x.map());
  (*mapping)(1) = 7;

  Verdict refusal;
  std::thread([&] {
    mapping.reset();
    handed_out.reset();
    refusal = throws<DeviceError>([&] { x.assign(x + 1.f); }, {"not current", "Device::gles()"});
  }).join();
  CHECK(refusal);
  CHECK(glIsBuffer(buffer) == GL_TRUE);
  x.device().synchronize();
  CHECK(glIsBuffer(buffer) == GL_FALSE);
  CHECK(close(to_values(x), {1, 7}));
}

TEST_CASE("a buffer, a tensor or a context that cannot serve is refused with the reason", "[interop]") {
  const Application app;
  const GLuint buffer = Application::buffer_of(std::vector<std::uint8_t>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  CHECK(close(to_values(gles::wrap<const std::uint8_t>(buffer, {8}) + 1), {2, 3, 4, 5, 6, 7, 8, 9}));
  CHECK(throws<ArgumentError>([&] { gles::wrap<std::uint8_t>(buffer, {9}); }, {"gles::wrap", "multiple of 4"}));
  CHECK(throws<ArgumentError>([&] { gles::wrap<float>(buffer, {3}); }, {"too small", "10 bytes"}));
  CHECK(throws<ArgumentError>([&] { gles::wrap<float>(buffer, {2}, {-1}, 0); }, {"before the buffer"}));
  CHECK(throws<ArgumentError>([&] { gles::wrap<float>(buffer + 1000, {1}); }, {"names no buffer"}));
  CHECK(throws<DeviceError>([&] { gles::wrap<double>(buffer, {1}); }, {"double"}));
  for (const Device other : {Device::gles(), Device::cpu()}) {
    CHECK(throws<DeviceError>([&] { gles::wrap<float>(buffer, {1}, other); }, {"gles::current_device()"}));
    CHECK(throws<DeviceError>([&] { gles::buffer(from_host({1.f}, other)); }, {"gles::buffer", "to(device)"}));
  }
  glMapBufferRange(GL_ARRAY_BUFFER, 0, 4, GL_MAP_READ_BIT);
  CHECK(throws<ArgumentError>([&] { gles::wrap<float>(buffer, {1}); }, {"is mapped"}));

  const GLuint program = Application::doubling_program();
  glUseProgram(program);
  glDeleteProgram(program);
  const Tensor<float> x = from_host({1.f}, gles::current_device());
  CHECK(throws<DeviceError>([&] { x.assign(x + 1.f); }, {"has been deleted", "glUseProgram(0)"}));
  CHECK(glIsProgram(program) == GL_TRUE);
}
