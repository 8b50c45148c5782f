// The default schedules of each family of GPUs, on a device that is disguised as one. Nothing is built.
#include <sinter/eval/compiled_plan.hpp>
#include <sinter/gpu/backend.hpp>

#include "fake_driver.hpp"
#include "own_queue.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

namespace codegen = detail::codegen;
using codegen::Family;

struct Gpu {
  const char* name;
  const char* vendor;
  bool unified_memory;
  Family family;
};

/// It claims more than any of these has, so that only the family holds a schedule back.
detail::gpu::Compiler& compiler_for(const Gpu& gpu) {
  fake_driver.answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  fake_driver.answer(CL_DEVICE_NAME, gpu.name);
  fake_driver.answer(CL_DEVICE_VENDOR, gpu.vendor);
  fake_driver.answer(CL_DEVICE_HOST_UNIFIED_MEMORY, static_cast<cl_bool>(gpu.unified_memory));
  fake_driver.answer(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type{CL_LOCAL});
  fake_driver.answer(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{32768});
  fake_driver.answer(CL_DEVICE_MAX_WORK_GROUP_SIZE, std::size_t{1024});
  fake_driver.answer(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{4});
  return static_cast<detail::gpu::Backend&>(detail::backend_of(fresh_device())).compiler();
}

/// The most that the default schedules of some expressions ask for.
class Demands {
 public:
  explicit Demands(detail::gpu::Compiler& compiler) : compiler_(compiler) {}

  template <class X>
  void add(const char* name, const X& x) {
    add_erased(name, detail::Assigner<detail::ElementOf<X>>::describe(x));
  }

  int registers = 0;
  int group = 0;
  std::string hungriest;

 private:
  void add_erased(const char* name, const detail::Operand& source) {
    const detail::Assignment assignment{detail::allocate(name, compiler_.runtime, source->type, source->shape), source};
    const detail::Statement statement(name, compiler_.runtime, {&assignment, 1});
    detail::StatementReader read(statement);
    for (const detail::Stage& stage : plan_stages(read.graph, read.attachments, compiler_.runtime).list) {
      const codegen::ScheduledKernel scheduled(
          stage.kernel, codegen::choose_schedule(stage.kernel, compiler_.limits, compiler_.tuning_for(stage.kernel)));
      const int held = codegen::held_registers(codegen::Outline(scheduled), scheduled.program_count());
      if (held > registers) hungriest = detail::format("{} giving {}", {name, source->shape});
      registers = std::max(registers, held);
      group = std::max(group, scheduled.schedule.group_size);
    }
  }

  detail::gpu::Compiler& compiler_;
};

Demands demands_on(detail::gpu::Compiler& compiler) {
  const Device device = detail::device_of(compiler.runtime);
  Demands demands(compiler);
  for (const Index length : {10, 768, 1001, 4096, 32000}) {
    const Tensor<float> x = uninitialized<float>({256, length}, device);
    const Tensor<float16> halves = uninitialized<float16>({256, length}, device);
    const Tensor<float> row = uninitialized<float>({length}, device);
    demands.add("layer_norm", layer_norm(x, row, row));
    demands.add("layer_norm of float16", layer_norm(halves));
    demands.add("softmax", softmax(x));
    demands.add("softmax of columns", softmax(x, 0));
    demands.add("argmax", argmax(x, 1));
    demands.add("products with a vector", sum(halves * row, {1}));
    demands.add("transpose", transpose(x));
    demands.add("top_k", top_k(x, 5).indices);
    demands.add("cumsum", cumsum(x, 1));
  }
  for (const Index channels : {1, 3, 32}) {
    const Tensor<std::uint8_t> frame = uninitialized<std::uint8_t>({1, 480, 640, channels}, device);
    const Tensor<float> image = uninitialized<float>({1, 480, 640, channels}, device);
    const Layout nhwc = Layout::nhwc;
    demands.add("resize", to_nchw(resize(cast<float>(frame), nhwc, {.height = 224, .width = 224})));
    demands.add("antialias", resize(image, nhwc, {.height = 100, .width = 100, .antialias = true}));
    demands.add("gaussian_blur", gaussian_blur(frame, nhwc, {.size = 5, .sigma = 1}));
    demands.add("box_blur", box_blur(image, nhwc, {.size = {15}}));
    demands.add("instance_norm", instance_norm(image, {.layout = nhwc}));
  }
  return demands;
}

}  // namespace

TEST_CASE("a GPU's family follows from its name, its maker and its memory", "[families]") {
  const Disguise disguise;
  for (const Gpu& gpu :
       {Gpu{"Mali-G52 r1p0", "ARM", true, Family::mali}, Gpu{"Immortalis-G720", "ARM", true, Family::mali},
        Gpu{"Mali-G610 (Panfrost)", "Arm", true, Family::mali},
        Gpu{"QUALCOMM Adreno(TM) 740", "QUALCOMM", true, Family::adreno},
        Gpu{"FD618", "Qualcomm", true, Family::adreno},
        Gpu{"Intel(R) UHD Graphics 620", "Intel(R) Corporation", true, Family::integrated},
        Gpu{"gfx1100", "Advanced Micro Devices, Inc.", false, Family::discrete}}) {
    CAPTURE(gpu.name);
    const detail::gpu::Compiler& compiler = compiler_for(gpu);
    CHECK(compiler.limits.family == gpu.family);
    CHECK(compiler.limits.has_local_memory == (gpu.family != Family::mali));
    CHECK(compiler.language.declares_group_size == (gpu.family != Family::adreno));
  }
}

TEST_CASE("the schedules of mobile and integrated GPUs keep within their budgets, unlike a discrete one's",
          "[families]") {
  const Disguise disguise;
  const Gpu gpu =
      GENERATE(Gpu{"Mali-G610", "ARM", true, Family::mali}, Gpu{"Adreno", "QUALCOMM", true, Family::adreno},
               Gpu{"Iris Xe", "Intel", true, Family::integrated}, Gpu{"Arc", "Intel", false, Family::discrete});
  const Demands demands = demands_on(compiler_for(gpu));
  CAPTURE(gpu.name, demands.hungriest, demands.registers, demands.group);
  CHECK((demands.registers <= 48) == (gpu.family != Family::discrete));
  CHECK(demands.group == (gpu.family == Family::discrete ? 1024 : gpu.family == Family::mali ? 128 : 256));
}
