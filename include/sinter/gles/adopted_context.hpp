// The caller's own context. Work runs at once, on the caller's thread, and leaves every binding as it was.
//
// Nothing here asks for OpenGL's errors, since that would take the caller's own away.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <sinter/core/error.hpp>
#include <sinter/core/list.hpp>
#include <sinter/gles/context.hpp>

namespace sinter::inline SINTER_ABI::detail::gles {

/// The most storage buffers that a kernel uses, however many its device allows.
inline constexpr int most_bindings = 32;

/// Puts back, when it is destroyed, the bindings of buffers that work on a `Context` may change.
class SavedBindings {
 public:
  /// `storage_bindings` are 0 for work that launches nothing.
  explicit SavedBindings(int storage_bindings) {
    for (int index = 0; index < storage_bindings; ++index) save(storage, index);
    if (storage_bindings > 0) save(counters, 0);
    for (std::size_t k = 0; k < targets.size(); ++k) plain_[k] = static_cast<GLuint>(integer_of(targets[k].binding));
  }
  SavedBindings(const SavedBindings&) = delete;
  SavedBindings& operator=(const SavedBindings&) = delete;

  ~SavedBindings() {
    for (const Range& range : std::span(ranges_.data(), range_count_)) {
      if (range.size == 0) {
        gl().glBindBufferBase(range.target, range.index, range.buffer);
      } else {
        gl().glBindBufferRange(range.target, range.index, range.buffer, static_cast<GLintptr>(range.start),
                               static_cast<GLsizeiptr>(range.size));
      }
    }
    // Last, since binding at an index sets these too. To bind a buffer that the work has deleted would make it anew.
    for (std::size_t k = 0; k < targets.size(); ++k)
      gl().glBindBuffer(targets[k].target, plain_[k] != 0 && gl().glIsBuffer(plain_[k]) == GL_TRUE ? plain_[k] : 0);
  }

 private:
  /// A target, and the queries for what is bound there.
  struct Target {
    GLenum target, binding, start, size;
  };
  struct Range {
    GLenum target;
    GLuint index, buffer;
    GLint64 start, size;
  };

  static constexpr Target storage{GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING,
                                  GL_SHADER_STORAGE_BUFFER_START, GL_SHADER_STORAGE_BUFFER_SIZE};
  static constexpr Target counters{GL_ATOMIC_COUNTER_BUFFER, GL_ATOMIC_COUNTER_BUFFER_BINDING,
                                   GL_ATOMIC_COUNTER_BUFFER_START, GL_ATOMIC_COUNTER_BUFFER_SIZE};
  static constexpr std::array targets = {storage, counters,
                                         Target{GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING, 0, 0},
                                         Target{GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING, 0, 0}};

  void save(const Target& target, int index) {
    Range& range = ranges_[range_count_++] = {target.target, static_cast<GLuint>(index), 0, 0, 0};
    GLint buffer = 0;
    gl().glGetIntegeri_v(target.binding, range.index, &buffer);
    if (buffer == 0) return;
    range.buffer = static_cast<GLuint>(buffer);
    gl().glGetInteger64i_v(target.start, range.index, &range.start);
    gl().glGetInteger64i_v(target.size, range.index, &range.size);
  }

  std::array<Range, most_bindings + 1> ranges_;
  std::size_t range_count_ = 0;
  std::array<GLuint, targets.size()> plain_{};
};

class AdoptedContext final : public Context {
 public:
  /// Takes the context that is current.
  AdoptedContext() {
    static std::atomic<GLint> adopted = 0;
    const std::string source(static_cast<std::size_t>(mark_length_ = shortest_mark + adopted++), ' ');
    const char* text = source.c_str();
    gl().glShaderSource(mark_, 1, &text, nullptr);
    watch_for_exit();
  }

  /// A context that has been destroyed may be followed by another with the same handle. That one lacks the mark.
  [[nodiscard]] bool is_current() const {
    if (gl().eglGetCurrentContext() != handle_ || gl().glIsShader(mark_) != GL_TRUE) return false;
    GLint length = 0;
    gl().glGetShaderiv(mark_, GL_SHADER_SOURCE_LENGTH, &length);
    return length == mark_length_ + 1;
  }

  void call(const Callback<void()>& work) override {
    enter();
    const SavedBindings saved(0);
    work();
  }

  void post(const Command& command, std::span<const std::uint32_t> words) override {
    enter();
    const auto program = static_cast<GLuint>(integer_of(GL_CURRENT_PROGRAM));
    GLint is_deleted = GL_FALSE;
    if (program != 0) gl().glGetProgramiv(program, GL_DELETE_STATUS, &is_deleted);
    if (is_deleted == GL_TRUE) {
      fail<DeviceError>("OpenGL ES",
                        "the context's current program, {}, has been deleted, so a kernel would end its life and it "
                        "could not be made current again; call glUseProgram(0) first, or delete it later",
                        program);
    }
    const SavedBindings saved(command.bindings);
    command.run(command.object, words);
    gl().glUseProgram(program);
    // The caller may use the result in any way.
    gl().glMemoryBarrier(GL_ALL_BARRIER_BITS);
  }

  void call_when_possible(const Callback<void()>& work) noexcept override {
    if (exiting()) return;
    {
      const std::lock_guard lock(mutex_);
      put_off_.push_back(work);
      has_put_off_ = true;
    }
    if (is_current()) catch_up();
  }

 private:
  /// A context is marked with a shader that is never compiled, whose source has a length that is unique to it.
  static constexpr GLint shortest_mark = 7919;

  void enter() {
    if (!is_current()) {
      fail<DeviceError>(
          "OpenGL ES",
          "the device works in the context that gles::current_device() adopted, but that is not current on "
          "this thread; make it current, or use Device::gles()");
    }
    note_use();
    // The caller's own shaders may have written what is about to be used.
    gl().glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
    if (has_put_off_) catch_up();
  }

  void catch_up() {
    std::unique_lock lock(mutex_);
    const List<Callback<void()>> all = std::exchange(put_off_, {});
    has_put_off_ = false;
    lock.unlock();
    const SavedBindings saved(0);
    for (const Callback<void()>& work : all) work();
  }

  void finish_at_exit() noexcept override {
    if (is_current()) gl().glFinish();
  }

  EGLContext handle_ = gl().eglGetCurrentContext();
  const GLuint mark_ = gl().glCreateShader(GL_COMPUTE_SHADER);
  GLint mark_length_ = 0;
  std::mutex mutex_;
  List<Callback<void()>> put_off_;
  std::atomic<bool> has_put_off_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::gles
