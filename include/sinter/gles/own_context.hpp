// A context of Sinter's own, with no window, on a thread of its own.
//
// Any thread may use a device, and may have a context of its own current. Switching contexts at each call would be
// slow, and would flush the caller's work. So callers only queue commands, and never touch EGL.
#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <sinter/core/error.hpp>
#include <sinter/core/float_mode.hpp>
#include <sinter/core/list.hpp>
#include <sinter/gles/context.hpp>
#include <sinter/threads/signals.hpp>
#include <thread>

namespace sinter::inline SINTER_ABI::detail::gles {

/// Makes an OpenGL ES 3 context on the display current, if it can. A driver gives the latest version that it has.
inline bool make_context_current(EGLDisplay display) {
  if (gl().eglInitialize(display, nullptr, nullptr) != EGL_TRUE || gl().eglBindAPI(EGL_OPENGL_ES_API) != EGL_TRUE)
    return false;
  const char* extensions = gl().eglQueryString(display, EGL_EXTENSIONS);
  EGLConfig config = nullptr;
  EGLSurface surface = EGL_NO_SURFACE;
  if (!has_extension(extensions, "EGL_KHR_no_config_context") ||
      !has_extension(extensions, "EGL_KHR_surfaceless_context")) {
    constexpr std::array<EGLint, 5> wanted = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT_KHR, EGL_SURFACE_TYPE,
                                              EGL_PBUFFER_BIT, EGL_NONE};
    constexpr std::array<EGLint, 5> one_pixel = {EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
    EGLint found = 0;
    if (gl().eglChooseConfig(display, wanted.data(), &config, 1, &found) != EGL_TRUE || found == 0) return false;
    surface = gl().eglCreatePbufferSurface(display, config, one_pixel.data());
  }
  constexpr std::array<EGLint, 3> version = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
  EGLContext context = gl().eglCreateContext(display, config, EGL_NO_CONTEXT, version.data());
  if (context == EGL_NO_CONTEXT) return false;
  if (gl().eglMakeCurrent(display, surface, surface, context) == EGL_TRUE) return true;
  gl().eglDestroyContext(display, context);
  return false;
}

class OwnContext final : public Context {
 public:
  /// Null if the display gives no context. The display is never terminated, since the application may share it.
  static OwnContext* open(EGLDisplay display) {
    auto* const context = new OwnContext;
    std::thread thread([context, display] { context->serve(display); });
    std::unique_lock lock(context->mutex_);
    context->changed_.wait(lock, [&] { return context->state_ != State::starting; });
    lock.unlock();
    if (context->state_ == State::failed) {
      thread.join();
      delete context;
      return nullptr;
    }
    thread.detach();
    context->watch_for_exit();
    return context;
  }

  void call(const Callback<void()>& work) override {
    check_process();
    run_and_wait([&] {
      check_for_errors();
      work();
      check_for_errors();
    });
  }

  void post(const Command& command, std::span<const std::uint32_t> words) override {
    check_process();
    note_use();
    enqueue(command, words);
    if (exiting()) finish_at_exit();
  }

  void call_when_possible(const Callback<void()>& work) noexcept override {
    // Any error stays with the context, for the next call to report.
    if (!exiting() && is_in_own_process()) run_and_wait(work);
  }

 private:
  enum class State : std::uint8_t { starting, failed, serving };

  struct Queued {
    Command command;
    std::size_t first_word, word_count;
  };
  /// Both lists have their room from the start. Callers fill one batch while the thread runs the other.
  struct Batch {
    static constexpr std::size_t most_commands = 128;
    static constexpr std::size_t most_batch_words = 16 * most_words;

    Batch() {
      commands.reserve(most_commands);
      words.reserve(most_batch_words);
    }
    [[nodiscard]] bool has_room() const {
      return commands.size() < most_commands && words.size() + most_words <= most_batch_words;
    }

    List<Queued> commands;
    List<std::uint32_t> words;
  };

  OwnContext() = default;
  ~OwnContext() = default;

  void check_process() const {
    if (!is_in_own_process())
      fail<DeviceError>("OpenGL ES", "the device was opened before a fork, and only the parent can use it");
  }

  void finish_at_exit() noexcept override {
    const std::uint64_t number =
        enqueue({[](void* /*object*/, std::span<const std::uint32_t> /*words*/) { gl().glFinish(); }, nullptr, 0}, {});
    await(number);
  }

  /// Gives the command's number, from 1.
  std::uint64_t enqueue(const Command& command, std::span<const std::uint32_t> words) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return filling_->has_room(); });
    filling_->commands.push_back({command, filling_->words.size(), words.size()});
    filling_->words.append(words.data(), words.data() + words.size());
    const std::uint64_t number = ++enqueued_;
    lock.unlock();
    has_work_.notify_one();
    return number;
  }

  void await(std::uint64_t number) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return done_ >= number; });
  }

  void run_and_wait(const Callback<void()>& work) {
    struct Call {
      const Callback<void()>& work;
      std::exception_ptr failure{};
    } waiting{work};
    const auto run = [](void* object, std::span<const std::uint32_t> /*words*/) {
      Call& each = *static_cast<Call*>(object);
      try {
        each.work();
      } catch (...) {
        each.failure = std::current_exception();
      }
    };
    note_use();
    await(enqueue({run, &waiting, 0}, {}));
    if (waiting.failure) std::rethrow_exception(waiting.failure);
  }

  static void check_for_errors() {
    if (const GLenum error = gl().glGetError(); error != GL_NO_ERROR)
      fail<DeviceError>("OpenGL ES", "the driver reports error {}{}", error,
                        error == GL_OUT_OF_MEMORY ? " (out of memory)" : "");
  }

  void serve(EGLDisplay display) {
    // The driver's threads inherit both.
    const DefaultFloatMode mode;
    threads::leave_signals_to_the_application();
    const bool has_context = make_context_current(display);
    std::unique_lock lock(mutex_);
    state_ = has_context ? State::serving : State::failed;
    changed_.notify_all();
    while (has_context) {
      has_work_.wait(lock, [&] { return !filling_->commands.empty(); });
      Batch& batch = *std::exchange(filling_, filling_ == batches_.data() ? &batches_[1] : batches_.data());
      lock.unlock();
      changed_.notify_all();
      for (const auto& [command, first, count] : batch.commands)
        command.run(command.object, {batch.words.data() + first, count});
      // Some drivers start nothing until a flush.
      gl().glFlush();
      lock.lock();
      done_ += batch.commands.size();
      batch.commands.clear();
      batch.words.clear();
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_work_, changed_;
  State state_ = State::starting;
  std::array<Batch, 2> batches_;
  Batch* filling_ = batches_.data();
  std::uint64_t enqueued_ = 0;
  std::uint64_t done_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::gles
