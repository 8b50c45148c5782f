// The memory and the programs of a device that runs generated kernels, whichever driver it has.
#pragma once

#include <sinter/core/pool.hpp>
#include <sinter/gpu/generator.hpp>
#include <sinter/gpu/mappings.hpp>
#include <sinter/gpu/program_cache.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// What differs from one such device to the next, as far as all but its driver is concerned.
struct Target {
  std::string name;
  /// Changes whenever a saved binary may have become stale.
  std::string identity;
  codegen::DeviceLimits limits;
  codegen::Language language;
  codegen::RenderedKernel (*emit)(const codegen::Outline& outline, int program, codegen::Language language);
  std::size_t max_argument_bytes;
  Index largest_buffer;
  /// The most bytes that idle buffers may take.
  Index pool_bytes;
  /// Whether a part of a buffer that is mapped is the buffer's own memory.
  bool maps_in_place;
  /// Whether the driver builds several programs at once.
  bool builds_in_parallel = false;
};

/// A driver derives from this, by way of `gpu::Backend`, and adds what needs its own calls.
class Runtime : public detail::Backend, protected Pool::Memory, protected ProgramMaker, protected Mappings::Driver {
 public:
  [[nodiscard]] std::string name() const final { return target.name; }

  [[nodiscard]] Stats stats() const final {
    Stats stats = pool_.stats();
    stats.compilations = programs.compilations();
    stats.disk_cache_hits = programs.disk_hits();
    stats.launches = launches();
    return stats;
  }

  /// The buffer is padded to a multiple of 64 bytes.
  Ref<Storage> allocate(Index bytes) final { return make_ref<PooledBuffer>(*this, pool_.take(bytes), bytes); }

  Mapped map(const Storage& storage, Index offset, Index bytes, Index element_bytes, Access access) final {
    return mappings_.open(static_cast<const Buffer&>(storage), offset, bytes, element_bytes, access);
  }

  /// Enqueues `groups` work-groups, and counts them as a launch unless there are none. `program` must be one of
  /// `programs`. Throws a `GroupRefused` if smaller groups might do.
  virtual void launch(Program& program, std::span<const ArgumentBits> arguments, Index groups, int group_size,
                      const TraceLabel& label) = 0;
  /// Enqueues a copy from one buffer to another. Only a device with a limit on a kernel's buffers is asked for it.
  virtual void copy(const Storage& /*from*/, Index /*from_offset*/, const Storage& /*to*/, Index /*to_offset*/,
                    Index /*bytes*/) {
    throw std::logic_error("gpu: this driver has no need to gather buffers");
  }

  const Target target;
  ProgramCache programs{*this, target.identity};

 protected:
  Runtime(Kind kind, Target described) : detail::Backend(kind), target(std::move(described)) {}
  ~Runtime() = default;

  Pool pool_{*this, target.name, target.pool_bytes, target.largest_buffer};

 private:
  struct PooledBuffer final : Buffer {
    PooledBuffer(Runtime& owner, Pool::Block* taken, Index byte_count)
        : Buffer(&owner, taken->handle, taken->handle, 0, byte_count), pool(owner.pool_), block(taken) {}

    // Reuse needs no wait, but only because the one in-order queue is all that has touched the buffer.
    ~PooledBuffer() override { exported ? pool.discard(block) : pool.give(block); }

    Pool& pool;
    Pool::Block* block;
  };

  Mappings mappings_{*this, target.maps_in_place};
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu
