// Compiled work, and the memory and scalars that it is given each time it runs.
#pragma once

#include <sinter/core/element.hpp>
#include <sinter/core/storage.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The memory in one of a plan's buffer slots. The plan counts elements from `offset` bytes into it.
struct Binding {
  /// On the CPU only.
  [[nodiscard]] std::byte* host() const { return storage->host() + offset; }

  const Storage* storage;
  Index offset;
};

/// What fills a plan's slots for one run.
struct Bindings {
  const Binding* buffers = nullptr;
  const Scalar* scalars = nullptr;
  /// At least `Executable::scratch_bytes()`, which hold nothing from one run to the next.
  const Storage* scratch = nullptr;
};

/// Strided elements of the buffer in a slot.
struct BufferView {
  [[nodiscard]] Index size() const { return element_count(shape); }

  int buffer = 0;
  Type type = Type::f32;
  Index offset = 0;
  Shape shape{};
  Strides strides{};
};

/// One kernel or library call. It holds no tensor, so it can run on any bindings that fit its plan, one run at a time.
struct Executable : Counted {
  /// The device memory that a run needs beside its buffers.
  [[nodiscard]] virtual Index scratch_bytes() const { return 0; }
  /// Roughly the memory that it keeps between runs, on the host and the device.
  [[nodiscard]] virtual Index held_bytes() const { return 0; }
  /// Takes the memory that a run would otherwise take as it needs it. After this, runs allocate nothing.
  virtual void reserve() {}
  virtual void run(const Bindings& bindings) = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail
