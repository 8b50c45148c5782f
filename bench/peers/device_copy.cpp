#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>
#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>
#include <boost/compute/utility/program_cache.hpp>

#include "peers/opencl.hpp"

namespace bench {
namespace {

namespace compute = boost::compute;

constexpr const char* copy_source = R"(
kernel void copy(global const uint4* source, global uint4* target, uint count) {
  const uint i = get_global_id(0);
  if (i < count) target[i] = source[i];
}

kernel void scramble(global uint4* target, uint count) {
  const uint i = get_global_id(0);
  const uint4 bits = ((uint4)(4 * i) + (uint4)(0, 1, 2, 3)) * 0x85ebca6bu;
  if (i < count) target[i] = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
})";

}  // namespace

Forms device_copy_forms(const Problem& problem, cl_command_queue shared_queue) {
  compute::command_queue queue(shared_queue);
  const compute::context context = queue.get_context();
  const auto program =
      compute::program_cache::get_global_cache(context)->get_or_build("copy", "", copy_source, context);

  const auto count = static_cast<cl_uint>(problem.bytes() / 2 / sizeof(cl_uint4));
  const std::size_t group = std::min<std::size_t>(256, queue.get_device().max_work_group_size());
  const std::size_t items = (count + group - 1) / group * group;
  const compute::buffer source(context, count * sizeof(cl_uint4));
  const compute::buffer target(context, source.size());

  // A GPU can move constant data faster than real data.
  compute::kernel scramble(program, "scramble");
  scramble.set_args(source, count);
  queue.enqueue_1d_range_kernel(scramble, 0, items, group);

  // The C calls ask for no event, which Boost.Compute's would, at a cost that a small copy shows.
  const auto require = [](cl_int status) {
    if (status != CL_SUCCESS) throw compute::opencl_error(status);
  };
  compute::kernel copy(program, "copy");
  copy.set_args(source, target, count);
  const auto by_driver = [=, bytes = source.size()] {
    require(clEnqueueCopyBuffer(queue, source.get(), target.get(), 0, 0, bytes, 0, nullptr, nullptr));
  };
  const auto by_kernel = [=, kept = std::pair(source, target)] {
    require(clEnqueueNDRangeKernel(queue, copy, 1, nullptr, &items, &group, 0, nullptr, nullptr));
  };
  return {{by_driver}, {by_kernel}};
}

}  // namespace bench
