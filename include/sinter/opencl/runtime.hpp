// One OpenCL device's queue, memory and programs: all of a back end that needs no code generator.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/core/pool.hpp>
#include <sinter/opencl/device_info.hpp>
#include <sinter/opencl/mappings.hpp>
#include <sinter/opencl/program_cache.hpp>
#include <sinter/opencl/queue.hpp>
#include <sinter/opencl/staging.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

class Runtime : public detail::Backend, private Pool::Memory {
 public:
  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] bool supports(Type type) const override {
    return type == Type::f64 ? info_.has_double : type != Type::i64 || info_.has_long;
  }

  [[nodiscard]] Stats stats() const override {
    Stats stats = pool_.stats();
    stats.compilations = programs_.compilations();
    stats.disk_cache_hits = programs_.disk_hits();
    stats.launches = launches();
    return stats;
  }

  Queue& queue() {
    if (Queue* open = queue_.load(std::memory_order_acquire)) return *open;
    const std::lock_guard lock(opening_);
    if (queue_ == nullptr) queue_ = Queue::create(device_, name_);
    return *queue_;
  }

  [[nodiscard]] bool works_on(cl_command_queue candidate) const {
    const Queue* open = queue_;
    return open != nullptr && open->get().get() == candidate;
  }

  /// The buffer is padded to a multiple of 64 bytes.
  Ref<Storage> allocate(Index bytes) override { return make_ref<PooledBuffer>(*this, pool_.take(bytes), bytes); }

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

  Mapped map(const Storage& storage, Index offset, Index bytes, Index element_bytes, Access access) override {
    Mapped mapped;
    enqueue_with_room("mapping a tensor", [&] {
      return mappings_.open(queue(), static_cast<const Buffer&>(storage), offset, bytes, element_bytes, access, mapped);
    });
    queue().note_wait();
    return mapped;
  }

  void finish() override {
    released_since_wait_ = 0;
    if (Queue* open = queue_) open->finish();
  }

  /// `source` has one kernel, named `sinter_kernel`. Throws a `DeviceError` with the build log.
  DeviceProgram* build(const std::string& source, const std::string& options) {
    return programs_.get(queue().get(), source, options);
  }

  /// Enqueues `global` work-items in groups of `local`. `program` must come from this back end's `build`.
  /// Throws a `GroupRefused` if smaller groups might do.
  void launch(DeviceProgram& program, std::span<const ArgumentBits> arguments, std::size_t global, std::size_t local,
              const TraceLabel& label) {
    if (global == 0) return;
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

  /// Small notes about this device, kept in the disk cache.
  [[nodiscard]] std::optional<std::string> recall(std::string_view key) const { return programs_.recall(key); }
  void remember(std::string_view key, std::string_view text) const { programs_.remember(key, text); }

 protected:
  /// Makes its context and queue when they are first needed.
  explicit Runtime(const compute::device& device) : Runtime(device, "") {}

  /// Works on the caller's queue.
  explicit Runtime(const compute::command_queue& adopted) : Runtime(adopted.get_device(), " (adopted queue)") {
    queue_ = new Queue(adopted, name_);
  }

  ~Runtime() = default;

 private:
  /// A released buffer stays allocated until the work that uses it is done, so only this much may pile up.
  static constexpr Index most_released_bytes = Index{256} << 20;

  struct PooledBuffer final : Buffer {
    PooledBuffer(Runtime& owner, Pool::Block* taken, Index byte_count)
        : Buffer(&owner, static_cast<cl_mem>(taken->handle), static_cast<cl_mem>(taken->handle), 0, byte_count),
          pool(owner.pool_),
          block(taken) {}

    // Reuse needs no wait, but only because the one in-order queue is all that has touched the buffer.
    ~PooledBuffer() override { exported ? pool.discard(block) : pool.give(block); }

    Pool& pool;
    Pool::Block* block;
  };

  struct BorrowedBuffer final : Buffer {
    BorrowedBuffer(Runtime* owner, cl_mem memory, cl_mem root, std::size_t first_byte, Index byte_count)
        : Buffer(owner, memory, root, first_byte, byte_count) {
      check(library().clRetainMemObject(memory), "retaining a buffer");
    }
    ~BorrowedBuffer() override { static_cast<Runtime*>(backend)->let_go(handle); }
  };

  Runtime(const compute::device& device, std::string_view name_suffix)
      : detail::Backend(Kind::opencl),
        device_(device),
        info_(describe(device)),
        name_(std::string(info_.name).append(name_suffix)),
        pool_(*this, name_, info_.memory_bytes / 4, info_.max_buffer_bytes),
        programs_(info_.identity) {}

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
                        name_, action, pool_.stats().bytes_in_use, info_.memory_bytes);
    }
    check(status, action);
  }

  const compute::device device_;
  const DeviceInfo info_;
  const std::string name_;

  std::mutex opening_;
  std::atomic<Queue*> queue_ = nullptr;

  std::atomic<Index> held_bytes_ = 0;
  std::atomic<Index> released_since_wait_ = 0;
  std::atomic<std::uint64_t> releases_ = 0;
  Pool pool_;
  Staging staging_;
  Mappings mappings_{info_.unified_memory};
  ProgramCache programs_;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
