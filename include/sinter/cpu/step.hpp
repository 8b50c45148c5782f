// A kernel runs a tile at a time. Each of its values is a step, which computes its part of the tile on demand and keeps
// it until the tile moves along an axis that the value varies on.
#pragma once

#include <array>
#include <bit>
#include <sinter/core/backend.hpp>
#include <sinter/cpu/loop.hpp>
#include <sinter/plan/kernel.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// A tile has three dimensions, called slots, outermost first. A fourth always has extent 1, and stands for "none".
inline constexpr int slot_count = 3;
inline constexpr int no_slot = slot_count;
using PerSlot = std::array<Index, slot_count + 1>;

/// A coordinate that counts runs. Every value varies along it, since its inputs may have been written to.
inline constexpr int run_axis = max_kernel_axes;

/// How far ahead of a loop its memory is fetched, in bytes.
inline constexpr Index fetch_distance = 2048;

struct Extents {
  PerSlot capacity = {1, 1, 1, 1};
  /// Whether every tile fills the slot to capacity.
  std::array<bool, slot_count + 1> whole = {true, true, true, true};

  [[nodiscard]] bool uses(int slot) const { return capacity[slot] > 1; }
  [[nodiscard]] Index size() const { return capacity[0] * capacity[1] * capacity[2]; }

  void set(int slot, Index extent, bool is_whole = true) {
    capacity[slot] = extent;
    whole[slot] = is_whole;
  }

  /// Row-major strides, and 0 for unused slots.
  [[nodiscard]] PerSlot dense_strides(Index element_size) const {
    return {uses(0) ? element_size * capacity[2] * capacity[1] : 0, uses(1) ? element_size * capacity[2] : 0,
            uses(2) ? element_size : 0, 0};
  }
};

/// Where a tile's elements are. Strides are in bytes, are 0 where the value does not vary, and never change.
struct Tile {
  std::byte* data = nullptr;
  PerSlot strides{};
};

/// How slots lie along the kernel's axes. One place along a slot is `steps[axis]` along each of its axes.
struct Geometry {
  [[nodiscard]] int slot_of(int axis) const {
    int slot = 0;
    while (slot < slot_count && (axis < 0 || !contains(axes[slot], axis))) ++slot;
    return slot;
  }

  /// The extents of a value that varies along `varying`.
  [[nodiscard]] [[gnu::noinline]] Extents extents_along(AxisSet varying) const {
    Extents result;
    for (int slot = 0; slot < slot_count; ++slot) {
      if ((axes[slot] & varying) != 0) result.set(slot, extents.capacity[slot], extents.whole[slot]);
    }
    return result;
  }

  [[nodiscard]] [[gnu::noinline]] PerSlot strides_of(const Affine& at, Index element_size) const {
    PerSlot strides{};
    for (int slot = 0; slot < slot_count; ++slot) {
      for (AxisSet rest = extents.uses(slot) ? axes[slot] : 0; rest != 0; rest &= rest - 1) {
        strides[slot] += at.strides[std::countr_zero(rest)] * steps[std::countr_zero(rest)] * element_size;
      }
    }
    return strides;
  }

  Extents extents;
  std::array<AxisSet, slot_count + 1> axes{};
  std::array<Index, max_kernel_axes + 1> steps{};
  /// Whether the kernel moves more than the caches hold, so that its loops should fetch ahead.
  bool from_memory = false;
};

/// Scratch memory, aligned to a cache line, with room to read or write four packs of floats past its end.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (small_ != nullptr) Recycler::give(small_, bytes_);
  }

  /// May be called once.
  template <class T = std::byte>
  T* reserve(Backend& backend, Index count) {
    return static_cast<T*>(reserve_bytes(backend, count * Index{sizeof(T)}));
  }

 private:
  static constexpr Index slack = 2 * sizeof(Spare);
  static constexpr Index line = 64;

  [[gnu::noinline]] void* reserve_bytes(Backend& backend, Index bytes) {
    std::byte* data = nullptr;
    if (bytes + slack + line > 4096) {
      large_ = backend.allocate(bytes + slack);
      data = large_->host();
    } else {
      bytes_ = bytes + slack + line;
      small_ = static_cast<std::byte*>(Recycler::take(bytes_));
      data = small_ + (-reinterpret_cast<std::uintptr_t>(small_) & (line - 1));
    }
    // Spare lanes are computed on and dropped. Left as they were they might be denormal, and slow.
    __builtin_memset(data + bytes, 0, slack);
    return data;
  }

  std::byte* small_ = nullptr;
  Index bytes_ = 0;
  Ref<Storage> large_;
};

/// A copy between two layouts of a tile.
struct Copy {
  struct Side {
    Index plane = 0;
    Index row = 0;
    Index column = 0;
    /// Whether it is likely to be outside the caches.
    bool fetched = false;
  };
  using Plane = void (*)(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns);

  /// Columns, rows and planes.
  using Counts = std::array<Index, 3>;

  [[nodiscard]] Counts merged(const PerSlot& counts) const {
    Counts result = {1, 1, 1};
    for (int slot = 0; slot < slot_count; ++slot) result[role[slot]] *= counts[slot];
    return result;
  }

  void operator()(std::byte* destination, const std::byte* source, const Counts& counts) const {
    for (Index i = 0; i < counts[2]; ++i)
      plane(*this, destination + i * to.plane, source + i * from.plane, counts[1], counts[0]);
  }

  Plane plane = nullptr;
  /// Whether each slot is part of the columns (0), the rows (1) or the planes (2).
  std::array<int, slot_count> role{};
  Index size = 0;

  Side to;
  Side from;
};

class Frame;

class Step : public Counted {
 public:
  /// The frame must have settled since it last moved.
  inline const Tile& get();
  /// The present tile's extents, for this value.
  [[nodiscard]] inline PerSlot counts() const;
  virtual void compute() = 0;
  /// Computes the tile through `loop`, as rows of `length` that lie along `slot`, or says that it cannot.
  virtual bool compute_reducing(const ReducingLoop& /*loop*/, Index /*length*/, int /*slot*/, float* /*partials*/) {
    return false;
  }

  Frame& frame;
  AxisSet axes;
  Extents extents;
  Index element_size;
  Tile tile;
  bool stale = true;
  /// Whether the tile is in a `Buffer`.
  bool padded = false;
  /// Whether it writes wherever `tile.data` is made to point, with the strides that were offered as a target.
  bool aimed = false;

 protected:
  Step(Frame& owner, AxisSet varying, Index size);
  /// Whether the tile has changed size since this was last asked.
  inline bool resized();
  inline void own_tile(const PerSlot& strides, Index bytes);
  void own_dense_tile() { own_tile(extents.dense_strides(element_size), extents.size() * element_size); }
  void aim(const PerSlot& target) {
    aimed = true;
    for (int slot = 0; slot < slot_count; ++slot) tile.strides[slot] = extents.uses(slot) ? target[slot] : 0;
  }

 private:
  Buffer buffer_;
  Index resizes_seen_ = 0;
};

/// The place of a tile, and the steps computed in it. Each thread has its own; a resample or concat has further ones
/// for its inputs. The virtual functions keep the executor out of files that only describe expressions.
class Frame : public Counted {
 public:
  /// The step that all readers of a value share.
  virtual Step& shared(int value) = 0;
  /// A step for one reader, which it may aim at `target`.
  virtual Step& exclusive(int value, const PerSlot* target) = 0;
  /// `source` copied to a buffer with `strides`, and repeated to capacity along slots that it does not vary on.
  virtual Step& staged(Step& source, const Extents& extents, const PerSlot& strides) = 0;
  [[nodiscard]] virtual Ref<Frame> nested(const Geometry& inner) const = 0;
  [[nodiscard]] virtual Copy plan_copy(const Extents& extents, const PerSlot& to, const Step& from) const = 0;

  [[nodiscard]] virtual Backend& backend() const = 0;

  void move(int axis, Index coordinate) {
    moved |= start[axis] != coordinate ? axis_bit(axis) : 0;
    start[axis] = coordinate;
  }

  void resize(int slot, Index extent) {
    if (count[slot] == extent) return;
    moved |= geometry.axes[slot];
    count[slot] = extent;
    ++resizes;
  }

  /// Takes the coordinates along `axes` of the element of `outer`'s tile at `offsets`.
  [[gnu::noinline]] void follow(const Frame& outer, AxisSet axes, const PerSlot& offsets) {
    for (; axes != 0; axes &= axes - 1) {
      const int axis = std::countr_zero(axes);
      move(axis, outer.start[axis] + offsets[outer.slots_[axis]] * outer.geometry.steps[axis]);
    }
  }

  /// Marks the steps that moves have made stale.
  [[gnu::noinline]] void settle() {
    for (const Ref<Step>& step : steps) step->stale |= (step->axes & moved) != 0;
    moved = 0;
  }

  /// `at` for the tile's first element. `axes` are those that it varies along.
  [[nodiscard]] Index locate(const Affine& at, AxisSet axes) const {
    Index offset = at.offset;
    for (axes &= first_axes(max_kernel_axes); axes != 0; axes &= axes - 1) {
      offset += at.strides[std::countr_zero(axes)] * start[std::countr_zero(axes)];
    }
    return offset;
  }

  [[nodiscard]] Index locate(const Position& position) const {
    return position.start + (position.axis < 0 ? 0 : position.step * start[position.axis]);
  }

  const Kernel& kernel;
  const Geometry geometry;
  std::array<Index, max_kernel_axes + 1> start{};
  PerSlot count;
  AxisSet moved = 0;
  /// Changes whenever `count` does.
  Index resizes = 1;

 protected:
  Frame(const Kernel& whole, const Geometry& shape) : kernel(whole), geometry(shape), count(shape.extents.capacity) {
    for (int axis = 0; axis <= run_axis; ++axis) slots_[axis] = static_cast<std::int8_t>(geometry.slot_of(axis));
  }

  List<Ref<Step>> steps;

 private:
  std::array<std::int8_t, run_axis + 1> slots_{};
};

[[gnu::noinline]] inline Step::Step(Frame& owner, AxisSet varying, Index size)
    : frame(owner),
      axes(varying | axis_bit(run_axis)),
      extents(owner.geometry.extents_along(varying)),
      element_size(size) {}

inline const Tile& Step::get() {
  if (stale) {
    compute();
    stale = false;
  }
  return tile;
}

inline bool Step::resized() { return std::exchange(resizes_seen_, frame.resizes) != frame.resizes; }

inline PerSlot Step::counts() const {
  return {std::min(frame.count[0], extents.capacity[0]), std::min(frame.count[1], extents.capacity[1]),
          std::min(frame.count[2], extents.capacity[2]), 1};
}

inline void Step::own_tile(const PerSlot& strides, Index bytes) {
  tile = {buffer_.reserve(frame.backend(), bytes), strides};
  padded = true;
}

/// Puts a value's tile in memory: straight from its step where that can be, and otherwise by a copy.
class Sink {
 public:
  Sink() = default;

  /// The memory has `strides`, and varies along `axes`.
  [[gnu::noinline]] Sink(Frame& frame, int value, AxisSet axes, const PerSlot& strides, bool only_reader = true) {
    const Extents extents = frame.geometry.extents_along(axes);
    const bool fills = frame.geometry.extents_along(frame.kernel.values[value].axes).capacity == extents.capacity;
    source_ = only_reader ? &frame.exclusive(value, fills ? &strides : nullptr) : &frame.shared(value);
    capacity_ = extents.capacity;
    if (!source_->aimed) copy_ = frame.plan_copy(extents, strides, *source_);
  }

  void write(std::byte* to) const {
    if (source_->aimed) {
      source_->tile.data = to;
      return source_->compute();
    }
    copy(to);
  }

  [[nodiscard]] Step& source() const { return *source_; }

 private:
  [[gnu::noinline]] void copy(std::byte* to) const {
    PerSlot counts = source_->frame.count;
    for (int slot = 0; slot < slot_count; ++slot) counts[slot] = std::min(counts[slot], capacity_[slot]);
    copy_(to, source_->get().data, copy_.merged(counts));
  }

  Step* source_ = nullptr;
  PerSlot capacity_{};
  Copy copy_;
};

/// How often code that makes steps has been unloaded, as with a plug-in.
inline std::atomic<unsigned> unloads = 0;

/// The code that a node brings with it: the loop of a map, or a way to make the step of any other kind.
struct Routines {
  Loop loop = nullptr;
  Step* (*make_step)(Frame& frame, const Value& value, const PerSlot* target) = nullptr;
  /// Whether the map only casts `uint8_t` to `int64_t`.
  bool widens_bytes = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
