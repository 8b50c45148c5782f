// One OpenCL device's queue, memory and programs.
#pragma once

#include <sinter/gpu/backend.hpp>
#include <sinter/opencl/program.hpp>
#include <sinter/opencl/queue.hpp>
#include <sinter/opencl/staging.hpp>
#include <sinter/opencl/target.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

class Backend final : public gpu::Backend {
 public:
  /// Makes its context and queue when they are first needed.
  explicit Backend(const compute::device& device) : Backend(device, describe(device), "") {}

  /// Works on the caller's queue.
  explicit Backend(const compute::command_queue& adopted)
      : Backend(adopted.get_device(), describe(adopted.get_device()), " (adopted queue)") {
    queue_ = new Queue(adopted, target.name);
  }

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] bool supports(Type type) const override {
    return type == Type::f64 ? info_.has_double : type != Type::i64 || info_.has_long;
  }

  Queue& queue() {
    if (Queue* open = queue_.load(std::memory_order_acquire)) return *open;
    const std::lock_guard lock(opening_);
    if (queue_ == nullptr) queue_ = Queue::create(device_, target.name);
    return *queue_;
  }

  [[nodiscard]] bool works_on(cl_command_queue candidate) const {
    const Queue* open = queue_;
    return open != nullptr && open->get().get() == candidate;
  }

  /// Storage on the caller's buffer, which has no padding. `memory` starts `origin` bytes into `root`.
  Ref<Storage> borrow(cl_mem memory, cl_mem root, std::size_t origin, Index bytes) {
    return make_ref<BorrowedBuffer>(this, memory, root, origin, bytes);
  }

  void write(const Storage& storage, Index offset, const void* from, Index bytes) override {
    const auto first = static_cast<std::size_t>(offset);
    const auto size = static_cast<std::size_t>(bytes);
    if (is_staged(size)) {
      staging_.write(queue(), buffer_of(storage), first, static_cast<const std::byte*>(from), size);
    } else if (size != 0) {
      enqueue_with_room("copying to the device", [&] {
        return library().clEnqueueWriteBuffer(queue().get(), buffer_of(storage), CL_TRUE, first, size, from, 0, nullptr,
                                              nullptr);
      });
    }
  }

  void read(const Storage& storage, Index offset, void* to, Index bytes) override {
    const auto first = static_cast<std::size_t>(offset);
    const auto size = static_cast<std::size_t>(bytes);
    if (is_staged(size)) {
      staging_.read(queue(), buffer_of(storage), first, static_cast<std::byte*>(to), size);
    } else if (size != 0) {
      enqueue_with_room("copying from the device", [&] {
        return library().clEnqueueReadBuffer(queue().get(), buffer_of(storage), CL_TRUE, first, size, to, 0, nullptr,
                                             nullptr);
      });
    }
    queue().note_wait();
  }

  void finish() override {
    released_since_wait_ = 0;
    if (Queue* open = queue_) open->finish();
  }

  void launch(gpu::Program& built, std::span<const gpu::ArgumentBits> arguments, Index groups, int group_size,
              const TraceLabel& label) override {
    if (groups == 0) return;
    auto& program = static_cast<Program&>(built);
    const auto local = static_cast<std::size_t>(group_size);
    const std::size_t global = static_cast<std::size_t>(groups) * local;
    submit(label, global, [&](cl_command_queue commands, cl_event* done) {
      const auto enqueue = [&] {
        return program.enqueue(commands, arguments, releases_.load(std::memory_order_relaxed), global, local, done);
      };
      cl_int status = enqueue();
      // A refusal is remembered for good, so it must not come from a shortage that passes once the queue is empty.
      if (status == CL_OUT_OF_RESOURCES) {
        check(library().clFinish(commands), "waiting for the device");
        status = enqueue();
      }
      if (may_mean_group_refused(status)) fail_for_kernel(status, "launching a kernel");
      return status;
    });
  }

  /// Counts, traces and bounds what `enqueue(cl_command_queue, cl_event*)` launches. Calls take turns.
  template <class Enqueue>
  void submit(const TraceLabel& label, std::size_t work_items, Enqueue enqueue) {
    Queue& open = queue();
    enqueue_with_room("launching a kernel", [&] {
      return open.submit(label, work_items, [&](cl_event* done) { return enqueue(open.get(), done); });
    });
    count_launch();
  }

 private:
  /// A released buffer stays allocated until the work that uses it is done, so only this much may pile up.
  static constexpr Index most_released_bytes = Index{256} << 20;

  struct BorrowedBuffer final : gpu::Buffer {
    BorrowedBuffer(Backend* owner, cl_mem memory, cl_mem root, std::size_t first_byte, Index byte_count)
        : Buffer(owner, memory, root, first_byte, byte_count) {
      check(library().clRetainMemObject(memory), "retaining a buffer");
    }
    ~BorrowedBuffer() override { static_cast<Backend*>(backend)->let_go(buffer_of(*this)); }
  };

  struct OpenMap final : Counted {
    OpenMap(const Queue& on, const Storage& storage) : queue(on), buffer(&storage) {}
    ~OpenMap() override {
      if (host != nullptr)
        library().clEnqueueUnmapMemObject(queue.get(), buffer_of(*buffer), host, 0, nullptr, nullptr);
    }

    const Queue& queue;
    const Ref<const Storage> buffer;
    void* host = nullptr;
  };

  Backend(const compute::device& device, const DeviceInfo& info, std::string_view name_suffix)
      : gpu::Backend(Kind::opencl, target_of(device, info, name_suffix)), device_(device), info_(info) {}

  Owned<gpu::Program> compile(const std::string& source) override {
    return Program::from_source(queue().get(), source, build_options(info_));
  }
  Owned<gpu::Program> load(const std::string& binary) override {
    return Program::from_binary(queue().get(), binary, build_options(info_));
  }

  Mapped map_piece(const gpu::Buffer& buffer, Index offset, Index bytes, Access access) override {
    const cl_map_flags flags = access == Access::read ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
    const Ref<OpenMap> open = make_ref<OpenMap>(queue(), buffer);
    enqueue_with_room("mapping a tensor", [&] {
      cl_int status = CL_SUCCESS;
      open->host = library().clEnqueueMapBuffer(queue().get(), buffer_of(buffer), CL_TRUE, flags,
                                                static_cast<std::size_t>(offset), static_cast<std::size_t>(bytes), 0,
                                                nullptr, nullptr, &status);
      return status;
    });
    queue().note_wait();
    return {static_cast<std::byte*>(open->host), open};
  }

  [[nodiscard]] bool is_staged(std::size_t bytes) const {
    return !info_.unified_memory && bytes >= Staging::smallest_transfer;
  }

  void* obtain(Index bytes) override {
    if (released_since_wait_ > most_released_bytes) finish();
    if (cl_mem memory = create_buffer(bytes)) return memory;
    if (released_since_wait_ == 0) return nullptr;
    finish();
    return create_buffer(bytes);
  }

  void release(void* handle) noexcept override {
    if (Queue::exiting()) return;
    auto* memory = static_cast<cl_mem>(handle);
    std::size_t bytes = 0;
    library().clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    held_bytes_ -= static_cast<Index>(bytes);
    released_since_wait_ += static_cast<Index>(bytes);
    let_go(memory);
  }

  void let_go(cl_mem memory) noexcept {
    ++releases_;
    if (!Queue::exiting()) library().clReleaseMemObject(memory);
  }

  /// Null when there is no room.
  cl_mem create_buffer(Index bytes) {
    // Drivers that overcommit never refuse; the process would be killed later instead.
    if (held_bytes_ + bytes > info_.memory_bytes) return nullptr;
    const Queue& open = queue();
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (info_.unified_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_int status = CL_SUCCESS;
    cl_mem memory = library().clCreateBuffer(open.context(), flags, static_cast<std::size_t>(bytes), nullptr, &status);
    if (means_no_room(status)) return nullptr;
    check(status, "allocating a buffer");
    // A discrete GPU allocates at first use. Making that now reports failure here, and keeps it out of a plan's run.
    // It is a fill of one byte, since NVIDIA's driver crashes when several threads migrate buffers.
    constexpr cl_uchar zero = 0;
    if (!info_.unified_memory &&
        means_no_room(library().clEnqueueFillBuffer(open.get(), memory, &zero, 1, 0, 1, 0, nullptr, nullptr))) {
      library().clReleaseMemObject(memory);
      return nullptr;
    }
    held_bytes_ += bytes;
    return memory;
  }

  /// A driver may find only now that a buffer does not fit. Then the pool is emptied for a second try.
  template <class Command>
  void enqueue_with_room(std::string_view action, Command command) {
    cl_int status = command();
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      pool_.trim();
      finish();
      status = command();
    }
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
      fail<DeviceError>("OpenCL", "'{}' is out of memory: {} failed with {} of its {} bytes in use and none pooled",
                        target.name, action, pool_.stats().bytes_in_use, info_.memory_bytes);
    }
    check(status, action);
  }

  const compute::device device_;
  const DeviceInfo info_;

  std::mutex opening_;
  std::atomic<Queue*> queue_ = nullptr;

  std::atomic<Index> held_bytes_ = 0;
  std::atomic<Index> released_since_wait_ = 0;
  std::atomic<std::uint64_t> releases_ = 0;
  Staging staging_;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
