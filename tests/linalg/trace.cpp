// A program of its own, since a process decides once whether it traces.
#include <nlohmann/json.hpp>
#include <sinter/linalg.hpp>

#include "runtime/scratch_folder.hpp"
#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

TEST_CASE("the trace gives the operators, shapes and bytes of each kernel", "[trace]") {
  const ScratchFolder scratch;
  setenv("SINTER_TRACE", (scratch / "trace.json").c_str(), 1);
  for (const Device& device : test_devices()) {
    const Tensor<float> x = make_tensor<float>(Values(6, 1), {2, 3}, device);
    const Tensor<float> weights = make_tensor<float>(Values(12, 1), {3, 4}, device);
    eval(relu(matmul(gelu(x), weights) - 1));
    device.synchronize();
  }

  std::map<std::string, std::vector<nlohmann::json>> kernels;
  const auto trace = nlohmann::json::parse(contents_of(scratch / "trace.json"));
  for (const auto& event : trace.at("traceEvents")) {
    if (event.value("cat", "") == "kernel") kernels[event.at("name")].push_back(event.at("args"));
  }
  const auto on_each_device = [](const char* reads, const char* writes, int bytes) {
    return std::vector(test_devices().size(), nlohmann::json{{"reads", reads}, {"writes", writes}, {"bytes", bytes}});
  };
  CHECK(kernels.size() == 3);
  CHECK(kernels["gelu"] == on_each_device("float [2, 3]", "float [2, 3]", 48));
  CHECK(kernels["matmul"] == on_each_device("float [2, 3], float [3, 4]", "float [2, 4]", 104));
  CHECK(kernels["subtract, relu"] == on_each_device("float [2, 4]", "float [2, 4]", 64));
}
