// A strided window on a source: all that a tensor, a view or a leaf of an expression holds.
#pragma once

#include <sinter/core/device.hpp>
#include <sinter/core/element.hpp>
#include <sinter/core/executable.hpp>
#include <sinter/core/motion.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The lowest offset that strides reach from element 0, and one past the highest. Both are 0 for an empty shape.
struct Span {
  Index first = 0;
  Index last = 0;
};

inline Span span_of(const Shape& shape, const Strides& strides) {
  Span span{0, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 0) return {};
    (strides[axis] < 0 ? span.first : span.last) += (shape[axis] - 1) * strides[axis];
  }
  return span;
}

/// One past the highest element that a view touches.
inline Index reach_of(const BufferView& view) { return view.offset + span_of(view.shape, view.strides).last; }

/// Element (i, j, ...) is number `offset + i * strides[0] + j * strides[1] + ...` of the source. The elements of a
/// computation are numbered as if it were stored in row-major order, so one set of shape functions serves both.
struct Window final : Counted {
  Window(Ref<const Source> from, Type element, Index first, const Shape& extents, const Strides& steps,
         Ref<const Motion> moves = {})
      : source(std::move(from)),
        motion(std::move(moves)),
        type(element),
        offset(first),
        shape(extents),
        strides(steps) {
    bool even = true;
    Index count = 1;
    const Index* step = steps.end();
    for (const Index* extent = extents.end(); extent != extents.begin(); count *= *extent) {
      const Index stride = *--step;
      even &= *--extent == 1 || stride == count;
    }
    size = count;
    dense = even || count == 0;
  }

  /// All of a source, in row-major order.
  Window(Ref<const Source> from, Type element, const Shape& extents)
      : source(std::move(from)),
        type(element),
        dense(true),
        size(element_count(extents)),
        offset(0),
        shape(extents),
        strides(dense_strides(extents)) {}

  /// Whether it is at a fixed place in memory.
  [[nodiscard]] bool is_stored() const { return source->kind == Source::Kind::storage && !motion; }
  /// For code that goes on to use `offset`, which does not say where a window that moves is.
  [[nodiscard]] const Storage& storage() const {
    if (motion) {
      fail<ArgumentError>("select", "a view at a Parameter has no fixed address; select at parameter.get() for one");
    }
    return static_cast<const Storage&>(*source);
  }
  [[nodiscard]] Backend* backend() const { return source->backend; }
  /// Element 0 of a window on CPU storage.
  [[nodiscard]] std::byte* host() const { return storage().host() + offset * size_of(type); }

  Ref<const Source> source;
  /// Null unless a `Parameter` moves it, which only a window on storage allows.
  Ref<const Motion> motion;
  Type type;
  /// Row-major with no gaps.
  bool dense;
  Index size;
  Index offset;
  Shape shape;
  Strides strides;
};

using Operand = Ref<const Window>;

[[gnu::noinline]] inline Operand make_window(Ref<const Source> source, Type type, Index offset, const Shape& shape,
                                             const Strides& strides) {
  return make_ref<const Window>(std::move(source), type, offset, shape, strides);
}

[[gnu::noinline]] inline Operand whole(Ref<const Source> source, Type type, const Shape& shape) {
  return make_ref<const Window>(std::move(source), type, shape);
}

inline void check_support(std::string_view op, const Backend& backend, Type type) {
  if (backend.supports(type)) return;
  if (type == Type::f64) fail<DeviceError>(op, "'{}' has no {} arithmetic; use float", backend.name(), type);
  fail<DeviceError>(op,
                    "'{}' has no 64-bit integers, which {} tensors, indices (as of argmax and take) and sums of "
                    "integers need; compute those on Device::cpu()",
                    backend.name(), type);
}

/// A new dense tensor.
[[gnu::noinline]] inline Operand allocate(std::string_view op, Backend& backend, Type type, const Shape& shape) {
  check_shape(op, shape);
  check_support(op, backend, type);
  return whole(backend.allocate(element_count(shape) * size_of(type)), type, shape);
}

/// A tensor with a shape and no memory.
inline Operand placeholder(Backend* backend, Type type, const Shape& shape) {
  const auto storage = make_ref<Storage>(backend, nullptr, std::uintptr_t{0}, Index{0});
  storage->has_data = false;
  return whole(storage, type, shape);
}

/// Checks strides that come from outside, and gives what they reach.
inline Span checked_span(std::string_view op, const Shape& shape, const Strides& strides) {
  check_shape(op, shape);
  if (strides.rank() != shape.rank()) {
    fail<ShapeError>(op, "strides {} do not match shape {}; give one stride for each axis", strides, shape);
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Index longest = 64 * max_elements / std::max<Index>(shape[axis], 1);
    if (strides[axis] > longest || strides[axis] < -longest) {
      fail<ShapeError>(op, "strides {} with shape {} reach past any memory; strides count elements", strides, shape);
    }
  }
  return span_of(shape, strides);
}

/// A CPU window on someone else's memory, whose element 0 is at `memory`. It holds `owner` for as long as it is used.
template <class Owner = std::nullptr_t>
Operand borrow(std::string_view op, const void* memory, Type type, const Shape& shape, const Strides& strides,
               Owner owner = {}) {
  const Span span = checked_span(op, shape, strides);
  const Index size = size_of(type);
  if (memory == nullptr && span.last != 0)
    fail<ArgumentError>(op, "the pointer is null, but shape {} is not empty", shape);
  if (reinterpret_cast<std::uintptr_t>(memory) % static_cast<std::uintptr_t>(size) != 0) {
    fail<ArgumentError>(op, "the pointer is misaligned; {} needs a multiple of {} bytes", type, size);
  }
  const auto* lowest = static_cast<const std::byte*>(memory) + span.first * size;
  return make_window(make_ref<BorrowedStorage<Owner>>(&backend_of(Device::cpu()), lowest,
                                                      (span.last - span.first) * size, std::move(owner)),
                     type, -span.first, shape, strides);
}

inline void check_not_placeholder(std::string_view op, const Source& source) {
  if (!source.has_data) fail<ArgumentError>(op, "an operand comes from validate(), and has a shape but no data");
}

/// Whether this thread is inside the function of a `prepare`. Defined in eval/prepared.hpp.
SINTER_ENTRY bool is_recording();

/// Before the host does something that a plan could not repeat at each run.
inline void check_not_recording(std::string_view op) {
  if (!is_recording()) return;
  fail<ArgumentError>(op,
                      "this cannot be recorded by prepare(), which takes only assignments; do it before or after "
                      "Plan::run()");
}

/// Before the host uses the elements of `source`.
inline void check_has_data(std::string_view op, const Source& source) {
  check_not_placeholder(op, source);
  check_not_recording(op);
}

/// Before `storage` is written.
inline void check_unmapped(const char* op, const Storage& storage) {
  if (storage.mappings.load(std::memory_order_relaxed) != 0) {
    fail<ArgumentError>(op, "a tensor is still mapped; let the result of map() go out of scope first");
  }
}

/// Before `storage` is read. A device need not see what the host writes through a mapping until that is closed.
inline void check_readable(const char* op, const Storage& storage) {
  if (storage.writable_mappings.load(std::memory_order_relaxed) != 0) {
    fail<ArgumentError>(op,
                        "a tensor is still mapped for writing; let the result of map() go out of scope first, or map "
                        "a View<const T> of it");
  }
}

}  // namespace sinter::inline SINTER_ABI::detail
