// What only a new process can show: start-up, the disk cache, the trace and exit.
#include <dlfcn.h>
#include <sched.h>
#include <sys/wait.h>

#include <cstdio>
#include <future>
#include <nlohmann/json.hpp>

#ifndef SINTER_NO_OPENCL
#include <sinter/opencl/buffer.hpp>
#endif

#include "scratch_folder.hpp"
#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

struct Outcome {
  int status;
  /// Both streams, so that a complaint on either is seen.
  std::string output;
};

std::string beside_this_program(const std::string& name) {
  return "'" + (fs::canonical("/proc/self/exe").parent_path() / name).string() + "'";
}

/// `environment` is in the words of env(1).
Outcome run_program(const std::string& environment, const std::string& command) {
  std::FILE* pipe = popen(("exec env " + environment + " " + command + " 2>&1").c_str(), "r");
  std::string output;
  for (int byte = std::fgetc(pipe); byte != EOF; byte = std::fgetc(pipe)) output.push_back(static_cast<char>(byte));
  return {pclose(pipe), output};
}

Outcome run_scenario(const std::string& environment, const std::string& mode = "compute") {
  return run_program(environment, beside_this_program("scenario") + " " + mode);
}

constexpr const char* without_leak_check = "LSAN_OPTIONS=detect_leaks=0";

std::string selecting(Device device) {
  return device.is_cpu() ? "SINTER_DEVICE=cpu " : is_gles(device) ? "SINTER_DEVICE=gles " : "SINTER_DEVICE=opencl ";
}

}  // namespace

TEST_CASE("exit is clean with global tensors and plans, whether or not work is running", "[exit]") {
  const Device device = each_device();
  const ScratchFolder scratch;
  // With an empty cache of its own, a driver is still compiling on another thread when the program ends.
  const std::string cold = "SINTER_CACHE_DIR=" + scratch / "sinter" + " POCL_CACHE_DIR=" + scratch / "pocl" +
                           " POCL_WORK_GROUP_SPECIALIZATION=1 MESA_SHADER_CACHE_DIR=" + scratch / "mesa";
  for (const Outcome& outcome : {run_scenario(selecting(device)), run_scenario(selecting(device) + cold, "abandon")}) {
    CAPTURE(device, outcome.output);
    CHECK(outcome.status == 0);
  }
}

TEST_CASE("exit is clean after use from a plug-in", "[exit]") {
  const Device device = each_device();
  const Outcome outcome =
      run_program(selecting(device), beside_this_program("plugin-host") + " " + beside_this_program("plugin.so"));
  CAPTURE(device, outcome.output);
  CHECK(outcome.status == 0);
}

TEST_CASE("the CPU's threads survive what a process goes through", "[exit][threads]") {
  const std::string mode = GENERATE("fork", "fork-while-busy", "exit-while-busy", "after-exit", "joined-after-exit");
  if (UNDER_ADDRESS_SANITIZER && mode == "fork-while-busy") {
    WARN("skipped: a child can inherit the sanitizer's own allocator locked, and then hangs in malloc");
    return;
  }
  // The child of a fork inherits what the parent's other threads owned, but not the threads that would free it.
  const Outcome outcome =
      run_program(mode == "fork" ? without_leak_check : "", beside_this_program("lifetime") + " " + mode);
  CAPTURE(mode, outcome.output);
  CHECK(outcome.status == 0);
}

TEST_CASE("a plug-in's operator is not mistaken for that of one that was unloaded", "[exit]") {
  const std::string plugins = beside_this_program("operator-1.so") + " " + beside_this_program("operator-2.so");
  // An operator's formula is kept for good, and only its plug-in has the address.
  const Outcome outcome = run_program(without_leak_check, beside_this_program("lifetime") + " plug-ins " + plugins);
  CAPTURE(outcome.output);
  CHECK(outcome.status == 0);
}

TEST_CASE("the number of threads follows the environment", "[threads]") {
  const auto count_with = [](const std::string& environment) {
    return run_program("-u SINTER_THREADS -u OMP_NUM_THREADS " + environment,
                       beside_this_program("lifetime") + " count")
        .output;
  };
  CHECK(count_with("") == run_program("-u OMP_NUM_THREADS -u OMP_THREAD_LIMIT", "nproc").output);
  CHECK(count_with("taskset -c " + std::to_string(sched_getcpu())) == "1\n");
  CHECK(count_with("OMP_PROC_BIND=true") == count_with(""));
  CHECK(count_with("OMP_PROC_BIND=true taskset -c " + std::to_string(sched_getcpu())) == "1\n");
  CHECK(count_with("OMP_NUM_THREADS=1") == "1\n");
  CHECK(count_with("OMP_NUM_THREADS=5,2") == "5\n");
  CHECK(count_with("OMP_NUM_THREADS=1 SINTER_THREADS=7") == "7\n");
  CHECK(count_with("OMP_NUM_THREADS=3 SINTER_THREADS=") == "3\n");
  for (const std::string bad : {"0", "-2", "many", "2.5", "99999999999"})
    CHECK_THAT(count_with("SINTER_THREADS=" + bad), contains("SINTER_THREADS: it is '" + bad + "'"));
#ifdef _OPENMP
  CHECK(run_program("-u SINTER_THREADS", beside_this_program("lifetime") + " count-under-openmp").output == "1\n");
#endif
}

TEST_CASE("the trace is whole JSON in any locale, even after a kill", "[trace]") {
  const Device device = each_device();
  const std::string mode = GENERATE("comma", "kill");
  CAPTURE(device, mode);
  const ScratchFolder scratch;
  std::ofstream(scratch / "trace.json") << std::string(100000, 'x');
  run_scenario(selecting(device) + "SINTER_CACHE_DIR=" + scratch / "cache" + " SINTER_TRACE=" + scratch / "trace.json",
               mode);

  const auto trace = nlohmann::json::parse(contents_of(scratch / "trace.json"));
  std::map<std::string, std::vector<std::string>> names;
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("ph") != "X") continue;
    CHECK(event.at("ts").get<double>() >= 0);
    CHECK(event.at("dur").get<double>() >= 0);
    names[event.at("cat")].push_back(event.at("name"));
  }
  CHECK(names["kernel"].size() == 1);
  CHECK(names["compile"].size() == (device.is_cpu() ? 0 : 1));
  CHECK(names["test"] == std::vector<std::string>{"a \"quote\", a \\, a\nline, {} and \u00ff"});
}

TEST_CASE("a trace that cannot be written is an error that names the file", "[trace]") {
  const ScratchFolder scratch;
  const Outcome outcome = run_scenario(selecting(each_device()) + "SINTER_TRACE=" + scratch / "missing/trace.json");
  CHECK(WEXITSTATUS(outcome.status) == 3);
  CHECK_THAT(outcome.output, contains("SINTER_TRACE") && contains("missing/trace.json"));
}

TEST_CASE("with no OpenCL platform the CPU is the default, and asking for OpenCL is an error", "[devices]") {
  const ScratchFolder scratch;
  const std::string no_platform = "-u SINTER_DEVICE -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=" + scratch / "";
  CHECK(run_scenario(no_platform).output == "right on cpu, compiled 0, loaded 0\n");
  const Outcome asked = run_scenario(no_platform + " SINTER_DEVICE=opencl");
  CHECK(WEXITSTATUS(asked.status) == 3);
  CHECK_THAT(asked.output, contains("Device::opencl") && contains(Device::cpu().name()));
}

#ifdef SINTER_GLES

TEST_CASE("with no EGL or no OpenGL ES 3.1 the default falls back, and asking for it is an error", "[gles]") {
  const ScratchFolder folder;
  for (const char* name : {"libEGL.so.1", "libEGL.so"}) std::ofstream(folder / name) << "not a library";
  const std::string only_mesa =
      "OCL_ICD_VENDORS=" + folder / "" + " __EGL_VENDOR_LIBRARY_FILENAMES=/usr/share/glvnd/egl_vendor.d/50_mesa.json ";
  const std::map<std::string, std::string> reasons = {
      {"LD_LIBRARY_PATH=" + folder / "", "since no EGL library"},
      {"__EGL_VENDOR_LIBRARY_FILENAMES=/dev/null", "no OpenGL ES 3.1 device"},
      {"MESA_GLES_VERSION_OVERRIDE=3.0", "no OpenGL ES 3.1 device"}};
  for (const auto& [lack, reason] : reasons) {
    CAPTURE(lack);
    CHECK_THAT(run_scenario(only_mesa + lack + " SINTER_DEVICE=").output, contains("right on cpu"));
    CHECK_THAT(run_scenario(only_mesa + lack + " SINTER_DEVICE=gles").output, contains(reason));
  }
}

TEST_CASE("an OpenGL ES GPU is the default after an OpenCL one, and a software renderer never is", "[gles]") {
  const ScratchFolder no_platform;
  const auto with = [&](const std::string& renderer, const std::string& environment) {
    return run_scenario("SINTER_DEVICE= FAKE_RENDERER=" + renderer + " " + environment).output;
  };
  CHECK_THAT(with("llvmpipe", "OCL_ICD_VENDORS=" + no_platform / ""), contains("right on cpu"));
  CHECK_THAT(with("Mali-G52", "OCL_ICD_VENDORS=" + no_platform / ""), contains("right on gles"));
  CHECK_THAT(with("Mali-G52", "SINTER_DEVICE=gles:mali"), contains("right on gles"));
#ifndef SINTER_NO_OPENCL
  CHECK_THAT(with("Mali-G52", "FAKE_GPU_FLOATS=" + std::to_string(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST)),
             contains("right on opencl"));
#endif
}

TEST_CASE("a second process compiles no shader, unless the cache is torn or from another device", "[gles]") {
  const ScratchFolder scratch;
  const auto with = [&](const std::string& environment) {
    return run_scenario("SINTER_DEVICE=gles SINTER_CACHE_DIR=" + scratch / "cache" + " " + environment).output;
  };
  CHECK(with("") == "right on gles, compiled 1, loaded 0\n");
  CHECK(with("") == "right on gles, compiled 0, loaded 1\n");
  fs::resize_file(files_in(scratch / "cache").at(0), 100);
  CHECK(with("") == "right on gles, compiled 1, loaded 0\n");
  CHECK(with("FAKE_RENDERER=another") == "right on gles, compiled 1, loaded 0\n");
}

#endif

#ifndef SINTER_NO_OPENCL

namespace {

const std::string compiled = "right on opencl, compiled 1, loaded 0\n";
const std::string loaded = "right on opencl, compiled 0, loaded 1\n";

std::string with_cache(const std::string& folder, const std::string& environment = "") {
  return run_scenario("SINTER_DEVICE=opencl SINTER_CACHE_DIR=" + folder + " " + environment).output;
}

}  // namespace

TEST_CASE("a second process compiles nothing, unless the cache is stale or torn", "[cache]") {
  const ScratchFolder scratch;
  const std::string cache = scratch / "cache";
  CHECK(with_cache(cache) == compiled);
  CHECK(with_cache(cache) == loaded);

  const fs::path entry = files_in(cache).at(0);
  fs::resize_file(entry, fs::file_size(entry) / 2);
  CHECK(with_cache(cache) == compiled);

  CHECK(with_cache(cache, "FAKE_DRIVER_VERSION=99") == compiled);
  CHECK(with_cache(cache, "FAKE_DEVICE_VERSION='OpenCL 1.2 r99'") == compiled);
  CHECK(with_cache(cache) == loaded);
}

TEST_CASE("a cache can be filled by many processes at once, moved, and used read-only", "[cache]") {
  const ScratchFolder scratch;
  std::vector<std::future<std::string>> processes(3);
  for (auto& process : processes)
    process = std::async(std::launch::async, [&] { return with_cache(scratch / "made"); });
  for (auto& process : processes) CHECK_THAT(process.get(), contains("right on opencl"));
  REQUIRE(files_in(scratch / "made").size() == 1);

  const std::string shipped = scratch / "shipped";
  fs::copy(scratch / "made", shipped);
  fs::permissions(files_in(shipped).at(0), fs::perms::owner_read);
  fs::permissions(shipped, fs::perms::owner_read | fs::perms::owner_exec);
  CHECK(with_cache(shipped) == loaded);
  CHECK(with_cache(shipped, "FAKE_DRIVER_VERSION=99") == compiled);
  fs::permissions(shipped, fs::perms::owner_all);
}

TEST_CASE("the cache follows XDG, and having no place for it only costs a rebuild", "[cache]") {
  const ScratchFolder scratch;
  const auto with = [](const std::string& environment) {
    return run_scenario("-u SINTER_CACHE_DIR -u XDG_CACHE_HOME -u HOME SINTER_DEVICE=opencl " + environment).output;
  };
  CHECK(with("HOME=" + scratch / "home") == compiled);
  CHECK(files_in(scratch / "home/.cache/sinter").size() == 1);
  CHECK(with("XDG_CACHE_HOME=" + scratch / "home/.cache") == loaded);
  CHECK(with("") == compiled);

  // Root may write anywhere, but not below a file.
  std::ofstream(scratch / "file") << "not a folder";
  CHECK(with_cache(scratch / "file/cache") == compiled);
}

TEST_CASE("set_cache_directory comes before the environment, and an empty path turns the cache off", "[cache]") {
  const ScratchFolder scratch;
  const auto with = [&](const std::string& folder) {
    return run_scenario("-u HOME SINTER_DEVICE=opencl SINTER_CACHE_DIR=" + scratch / "unused", "'cache=" + folder + "'")
        .output;
  };
  CHECK(with(scratch / "an app/kernels") == compiled);
  CHECK(with(scratch / "an app/kernels") == loaded);
  CHECK(with("") == compiled);
  CHECK_FALSE(fs::exists(scratch / "unused"));
  CHECK(throws<ArgumentError>([] { set_cache_directory(std::string("a\0b", 3)); }, {"set_cache_directory", "NUL"}));
}

TEST_CASE("a GPU that lacks infinities or rounding to nearest is never the default, but can be asked for",
          "[devices]") {
  const auto with = [](cl_device_fp_config floats, const std::string& device = "") {
    return run_scenario("SINTER_DEVICE=" + device + " FAKE_GPU_FLOATS=" + std::to_string(floats)).output;
  };
  CHECK_THAT(with(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST), contains("right on opencl"));
  CHECK_THAT(with(CL_FP_INF_NAN | CL_FP_ROUND_TO_ZERO), contains("right on cpu"));
  CHECK_THAT(with(CL_FP_ROUND_TO_NEAREST), contains("right on cpu"));
  CHECK_THAT(with(CL_FP_ROUND_TO_ZERO, "opencl"), contains("right on opencl"));
}

TEST_CASE("a program starts with no OpenCL library, and finds one under its vendor's name", "[devices]") {
  // The search for a name ends at the first file that has it, so these hide the system's own.
  const ScratchFolder folder;
  for (const char* name : {"libOpenCL.so.1", "libOpenCL.so"}) std::ofstream(folder / name) << "not a library";
  const auto with = [&](const std::string& device) {
    return run_program("SINTER_DEVICE=" + device + " LD_LIBRARY_PATH=" + folder / "",
                       beside_this_program("plain-scenario"))
        .output;
  };
  CHECK(with("") == "right on cpu, compiled 0, loaded 0\n");
  CHECK_THAT(with("opencl"), contains("since no OpenCL library") && contains(Device::cpu().name()));

  Dl_info loader{};
  REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &loader) != 0);
  fs::create_symlink(loader.dli_fname, folder / "libGLES_mali.so");
  CHECK_THAT(with("opencl"), contains("right on opencl"));

  fs::rename(folder / "libGLES_mali.so", folder / "libhidden.so");
  fs::create_symlink(fs::canonical("/proc/self/exe").parent_path() / "pixel-library.so", folder / "libOpenCL-pixel.so");
  CHECK_THAT(with("opencl"), contains("right on opencl"));
}

#endif
