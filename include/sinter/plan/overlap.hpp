// Whether windows share memory.
#pragma once

#include <array>
#include <sinter/core/window.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Asks whether a sum of `stride * k`, each k in its own range, can hit a target. The search is bounded: when it runs
/// out of steps it answers yes, which is the safe answer for overlap.
class StrideEquation {
 public:
  [[gnu::noinline]] void add(Index stride, Index low, Index high) {
    if (stride < 0) return add(-stride, -high, -low);
    if (stride == 0 || (low == 0 && high == 0)) return;
    int position = 0;
    while (position < count_ && terms_[position].stride > stride) ++position;
    if (position == count_ || terms_[position].stride != stride) {
      for (int later = count_++; later > position; --later) terms_[later] = terms_[later - 1];
      terms_[position] = {stride, 0, 0};
    }
    terms_[position].low += low;
    terms_[position].high += high;
  }

  bool may_reach(Index target) { return search(0, target); }

 private:
  struct Term {
    Index stride, low, high;
  };

  [[gnu::cold]] bool search(int first, Index target) {
    if (first == count_) return target == 0;
    Index rest_low = 0;
    Index rest_high = 0;
    for (int later = first + 1; later < count_; ++later) {
      rest_low += terms_[later].stride * terms_[later].low;
      rest_high += terms_[later].stride * terms_[later].high;
    }
    const Term& term = terms_[first];
    const Index last = std::min(term.high, (target - rest_low) / term.stride);
    for (Index k = std::max(term.low, (target - rest_high) / term.stride); k <= last; ++k) {
      if (--steps_left_ < 0 || search(first + 1, target - k * term.stride)) return true;
    }
    return false;
  }

  std::array<Term, 2 * max_rank + 1> terms_{};
  int count_ = 0;
  int steps_left_ = 1 << 14;
};

/// Where element `offset` of a window's source lies in its address space.
inline Index byte_address(const Window& x, Index offset) {
  return static_cast<Index>(x.storage().origin) + offset * size_of(x.type);
}

/// Strided elements in an address space.
struct Footprint {
  Index first_byte;
  Index element_size;
  const Shape& shape;
  const Strides& strides;
};

/// Whether two footprints, neither of them empty, may have a byte in common.
[[gnu::noinline]] inline bool may_overlap(const Footprint& a, const Footprint& b) {
  StrideEquation equation;
  for (int axis = 0; axis < a.shape.rank(); ++axis)
    equation.add(a.strides[axis] * a.element_size, 0, a.shape[axis] - 1);
  for (int axis = 0; axis < b.shape.rank(); ++axis)
    equation.add(b.strides[axis] * b.element_size, 1 - b.shape[axis], 0);
  equation.add(1, 1 - b.element_size, a.element_size - 1);
  return equation.may_reach(b.first_byte - a.first_byte);
}

inline bool share_memory(const Storage& a, const Storage& b) {
  const auto distance = static_cast<Index>(b.origin - a.origin);
  return a.space == b.space && distance < a.bytes && -distance < b.bytes;
}

/// Whether two windows on storage of one device may have a byte in common.
inline bool may_overlap(const Window& a, const Window& b) {
  const auto footprint = [](const Window& x) {
    return Footprint{byte_address(x, x.offset), size_of(x.type), x.shape, x.strides};
  };
  return share_memory(a.storage(), b.storage()) && a.size != 0 && b.size != 0 &&
         may_overlap(footprint(a), footprint(b));
}

/// Whether every byte of `part` is known to be one of `whole`'s. Both are on storage of one device, and not empty.
///
/// The bytes of `whole` are numbered by digits, one for each run of axes that step evenly. In an image with a pitch,
/// those are the row and the byte within it. `part` lies within if none of its steps carries out of a digit.
[[gnu::cold]] inline bool lies_within(const Window& part, const Window& whole) {
  struct Digit {
    Index stride, extent, reached;
  };
  const auto each_step = [](const Window& x, auto visit) {
    visit(1, size_of(x.type));
    for (int axis = 0; axis < x.shape.rank(); ++axis) {
      const Index stride = std::max(x.strides[axis], -x.strides[axis]) * size_of(x.type);
      if (stride != 0 && x.shape[axis] > 1) visit(stride, x.shape[axis]);
    }
  };
  const auto lowest_byte = [](const Window& x) {
    return byte_address(x, x.offset + span_of(x.shape, x.strides).first);
  };

  List<Digit> digits;
  each_step(whole, [&](Index stride, Index extent) { digits.push_back({stride, extent, 0}); });
  std::sort(digits.begin(), digits.end(), [](const Digit& a, const Digit& b) {
    return std::pair(a.stride, a.extent) > std::pair(b.stride, b.extent);
  });
  for (auto inner = digits.end() - 1; inner != digits.begin(); --inner) {
    Digit& outer = inner[-1];
    if (outer.stride != inner->stride * inner->extent) continue;
    outer = {inner->stride, inner->extent * outer.extent, 0};
    inner = digits.erase(inner);
  }

  const auto advance = [&](Index distance, Index times) {
    for (Digit& digit : digits) {
      digit.reached += distance / digit.stride * times;
      distance %= digit.stride;
    }
  };
  if (lowest_byte(part) < lowest_byte(whole)) return false;
  advance(lowest_byte(part) - lowest_byte(whole), 1);
  each_step(part, [&](Index stride, Index extent) { advance(stride, extent - 1); });
  return std::all_of(digits.begin(), digits.end(), [](const Digit& digit) { return digit.reached < digit.extent; });
}

/// Whether two elements of these strides may be the same memory.
[[gnu::cold]] inline bool may_overlap_itself(const Shape& shape, const Strides& strides) {
  // Two different coordinates have a first axis on which they differ.
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    StrideEquation equation;
    equation.add(strides[axis], 1, shape[axis] - 1);
    for (int later = axis + 1; later < shape.rank(); ++later) {
      equation.add(strides[later], 1 - shape[later], shape[later] - 1);
    }
    if (equation.may_reach(0)) return true;
  }
  return false;
}

}  // namespace sinter::inline SINTER_ABI::detail
