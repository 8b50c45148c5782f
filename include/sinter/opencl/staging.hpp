// Large transfers to and from a device with memory of its own, which are several times faster from pinned memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <sinter/opencl/queue.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// Two pinned chunks: the host copies to or from one while the device has the other. Any thread may call any member.
class Staging {
 public:
  /// Below this, the driver's own staging is as quick.
  static constexpr std::size_t smallest_transfer = std::size_t{256} << 10;

  /// Returns once `from` has been read, which may be before the device has it.
  void write(const Queue& queue, cl_mem buffer, std::size_t offset, const std::byte* from, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (std::size_t sent = 0; sent < bytes; sent += chunk_bytes) {
      const std::size_t size = std::min(chunk_bytes, bytes - sent);
      Chunk& chunk = next_chunk(queue);
      std::memcpy(chunk.host, from + sent, size);
      check(library().clEnqueueWriteBuffer(queue.get(), buffer, CL_FALSE, offset + sent, size, chunk.host, 0, nullptr,
                                           &chunk.busy.get()),
            "copying to the device");
      library().clFlush(queue.get());
    }
  }

  void read(const Queue& queue, cl_mem buffer, std::size_t offset, std::byte* to, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto request = [&](std::size_t first) {
      Chunk& chunk = next_chunk(queue);
      check(library().clEnqueueReadBuffer(queue.get(), buffer, CL_FALSE, offset + first,
                                          std::min(chunk_bytes, bytes - first), chunk.host, 0, nullptr,
                                          &chunk.busy.get()),
            "copying from the device");
      library().clFlush(queue.get());
      return &chunk;
    };
    Chunk* ahead = request(0);
    for (std::size_t received = 0; received < bytes; received += chunk_bytes) {
      Chunk* chunk = ahead;
      if (bytes - received > chunk_bytes) ahead = request(received + chunk_bytes);
      await(chunk->busy);
      std::memcpy(to + received, chunk->host, std::min(chunk_bytes, bytes - received));
    }
  }

 private:
  static constexpr std::size_t chunk_bytes = std::size_t{2} << 20;

  struct Chunk {
    compute::buffer pinned;
    /// Stays mapped for good.
    void* host = nullptr;
    compute::event busy;
  };

  Chunk& next_chunk(const Queue& queue) {
    Chunk& chunk = chunks_[++turn_ % chunks_.size()];
    if (chunk.host == nullptr) {
      chunk.host = checked("allocating pinned memory", [&] {
        compute::command_queue commands = queue.get();
        chunk.pinned = compute::buffer(queue.context(), chunk_bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
        return commands.enqueue_map_buffer(chunk.pinned, CL_MAP_READ | CL_MAP_WRITE, 0, chunk_bytes);
      });
    }
    await(chunk.busy);
    return chunk;
  }

  std::mutex mutex_;
  std::array<Chunk, 2> chunks_;
  std::size_t turn_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
