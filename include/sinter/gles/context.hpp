// How work reaches an OpenGL context, which only the thread that has it current may call.
#pragma once

#include <cstdint>
#include <sinter/core/callback.hpp>
#include <sinter/gles/library.hpp>
#include <sinter/gpu/exit.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail::gles {

/// Work runs in the order that it is given, with the context current. It may change the current program, the first
/// bindings of storage buffers and atomic counters, and those for copying. Never destroyed.
class Context : public gpu::WorkAtExit {
 public:
  /// Work that needs no answer. It may not throw.
  struct Command {
    void (*run)(void* object, std::span<const std::uint32_t> words);
    void* object;
    /// How many bindings of storage buffers it changes.
    int bindings;
  };
  static constexpr std::size_t most_words = 1100;

  /// Both throw a `DeviceError` if the context cannot be reached from here. `call` passes on what `work` throws.
  virtual void call(const Callback<void()>& work) = 0;
  /// It has copied the words when it returns, and has allocated nothing.
  virtual void post(const Command& command, std::span<const std::uint32_t> words) = 0;
  /// For destructors: as soon as the context can be reached, if that is ever. `work` may not throw.
  virtual void call_when_possible(const Callback<void()>& work) noexcept = 0;

 protected:
  ~Context() = default;
};

}  // namespace sinter::inline SINTER_ABI::detail::gles
