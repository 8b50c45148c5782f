// Sharing queues and buffers with other OpenCL code, with no copy.
#pragma once

#include <sinter/core/hide_macros.hpp>

#ifdef SINTER_NO_OPENCL
#error "<sinter/interop/opencl.hpp> needs the OpenCL back end: remove SINTER_NO_OPENCL"
#endif

#include <concepts>
#include <sinter/opencl/native.hpp>
#include <sinter/sinter.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail::opencl {

/// A `cl_mem`, or an owner of one such as `boost::compute::buffer`.
class MemoryHandle {
 public:
  MemoryHandle(cl_mem memory) : memory_(memory) {}
  MemoryHandle(std::nullptr_t /*none*/) {}

  template <class Owner>
  requires std::convertible_to<decltype(std::declval<const Owner&>().get()), cl_mem> MemoryHandle(const Owner& owner)
      : memory_(owner.get()) {}

  [[nodiscard]] cl_mem get() const { return memory_; }

 private:
  cl_mem memory_ = nullptr;
};

inline const gpu::Buffer& buffer_under(std::string_view op, const Window& window) {
  check_has_data(op, *window.source);
  if (window.backend()->kind() != detail::Backend::Kind::opencl) {
    fail<DeviceError>(op, "the tensor is on '{}', which is not an OpenCL device; move it with to(device)",
                      window.backend()->name());
  }
  return static_cast<const gpu::Buffer&>(window.storage());
}

}  // namespace detail::opencl

namespace opencl {

/// A device that works on the caller's in-order queue, so that its kernels and the caller's run in the order given.
/// One queue always gives the same device. The queue and its context are retained until the program ends.
inline Device device(cl_command_queue queue) { return detail::opencl::adopt_queue(queue); }

/// The queue that `device` works on. It is not retained for the caller, and lives until the program ends.
inline cl_command_queue queue(Device device) {
  return detail::opencl::native_queue("opencl::queue", detail::backend_of(device));
}

/// The context of that queue, on the same terms.
inline cl_context context(Device device) {
  return detail::opencl::native_context("opencl::context", detail::backend_of(device));
}

/// A view of a `cl_mem` or a Boost.Compute buffer from the device's context, which it retains. Element 0 is `offset`
/// into the buffer; both that and `strides` count elements. A `CL_MEM_READ_ONLY` buffer needs a const `T`.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(detail::opencl::MemoryHandle memory, const Shape& shape,
                                                      const Strides& strides, Index offset,
                                                      Device device = default_device()) {
  return View<T>(detail::opencl::adopt_buffer(memory.get(), detail::type_of<std::remove_const_t<T>>,
                                              !std::is_const_v<T>, shape, strides, offset, device));
}

/// Dense and row-major, from the start of the buffer.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(detail::opencl::MemoryHandle memory, const Shape& shape,
                                                      Device device = default_device()) {
  detail::check_shape("opencl::wrap", shape);
  return opencl::wrap<T>(memory, shape, detail::dense_strides(shape), 0, device);
}

/// The buffer under a tensor or view, whose elements lie at `offset(x)` and `x.strides()` in it. It lives as long as
/// the storage does, or longer if the caller retains it: Sinter never reuses it for another tensor.
template <detail::Stored X>
cl_mem buffer(const X& x) {
  const detail::gpu::Buffer& storage = detail::opencl::buffer_under("opencl::buffer", *operand_of(x));
  storage.exported = true;
  return detail::opencl::buffer_of(storage);
}

/// How many elements into `buffer(x)` element 0 lies.
template <detail::Stored X>
Index offset(const X& x) {
  detail::opencl::buffer_under("opencl::offset", *operand_of(x));
  return operand_of(x)->offset;
}

}  // namespace opencl
}  // namespace sinter::inline SINTER_ABI

#include <sinter/core/restore_macros.hpp>
