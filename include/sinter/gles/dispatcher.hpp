// Launches shaders, and bounds how many are in flight. Every member must be called with the context current.
#pragma once

#include <sinter/gles/transfers.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail::gles {

class Dispatcher {
 public:
  /// As many groups as every device allows along one axis.
  static constexpr Index longest_axis = 65535;

  explicit Dispatcher(bool may_cut_loops) : may_cut_loops_(may_cut_loops) {}

  /// `uniforms` are whole vectors, and start with the number of groups.
  void dispatch(GLuint program, std::span<const std::uint32_t> buffers, std::span<const std::uint32_t> uniforms) {
    gl().glUseProgram(program);
    for (GLuint binding = 0; binding < buffers.size(); ++binding)
      gl().glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffers[binding]);
    if (may_cut_loops_) gl().glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, cut_count());
    gl().glUniform4uiv(0, static_cast<GLsizei>(uniforms.size() / 4), uniforms.data());
    const Index rows = ceil_div(uniforms[0], longest_axis);
    gl().glDispatchCompute(static_cast<GLuint>(ceil_div(uniforms[0], rows)), static_cast<GLuint>(rows), 1);
    gl().glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
    if (++launches_ % batch_size == 0) end_batch();
  }

  /// Whether any kernel since the last call has had a loop cut short. It waits for them if that can happen at all.
  bool has_cut_loops(Transfers& transfers) {
    if (cut_count_ == 0) return false;
    std::uint32_t count = 0;
    transfers.read(cut_count_, 0, reinterpret_cast<std::byte*>(&count), sizeof count, /*is_staged=*/false);
    if (count != 0) clear_cut_count();
    return count != 0;
  }

 private:
  /// A driver holds memory for each waiting command, so at most two batches are let wait.
  static constexpr unsigned batch_size = 128;

  void end_batch() {
    if (last_batch_ != nullptr) {
      constexpr GLuint64 second = 1'000'000'000;
      while (gl().glClientWaitSync(last_batch_, GL_SYNC_FLUSH_COMMANDS_BIT, second) == GL_TIMEOUT_EXPIRED) continue;
      gl().glDeleteSync(last_batch_);
    }
    last_batch_ = gl().glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  }

  GLuint cut_count() {
    if (cut_count_ != 0) return cut_count_;
    gl().glGenBuffers(1, &cut_count_);
    clear_cut_count();
    return cut_count_;
  }

  void clear_cut_count() const {
    constexpr std::uint32_t zero = 0;
    gl().glBindBuffer(GL_COPY_WRITE_BUFFER, cut_count_);
    gl().glBufferData(GL_COPY_WRITE_BUFFER, sizeof zero, &zero, GL_DYNAMIC_READ);
  }

  const bool may_cut_loops_;
  /// The buffer of the counter that shaders report to: see codegen/render/glsl.hpp.
  GLuint cut_count_ = 0;
  unsigned launches_ = 0;
  GLsync last_batch_ = nullptr;
};

}  // namespace sinter::inline SINTER_ABI::detail::gles
