// Index arithmetic: from the number of a work-item to coordinates, and from coordinates to addresses.
#pragma once

#include <sinter/codegen/emit/point.hpp>
#include <sinter/codegen/outline.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// A step along each axis of the domain, where one is given.
using StepsByAxis = std::array<Term, max_rank>;

struct Quotient {
  Term quotient, remainder;
};

/// Indices are unsigned. A negative stride wraps, and still gives the right address.
class Indexing {
 public:
  using What = Argument::What;

  Indexing(Builder& out, const Outline& outline)
      : type(outline.schedule.wide_indices ? u64 : u32),
        out_(out),
        kernel_(outline.kernel),
        schedule_(outline.schedule),
        fits_(outline.fits) {}

  [[nodiscard]] Term number(Index value) const { return out_.number(type, value); }
  /// One of the indices of the launch, such as the number of the work-group.
  [[nodiscard]] Term grid(const char* hint, GridIndex which) const { return out_.expression(which, type, 1, {}, hint); }

  /// The arguments that belong to the whole kernel, to one of its axes, and to one of its values.
  [[nodiscard]] Term size(What what, int axis = 0) const { return of_value(what, 0, axis); }
  [[nodiscard]] Term of_value(What what, int owner, int index = 0, const char* prefix = nullptr) const {
    return out_.argument({.what = what, .type = type, .owner = owner, .index = index}, prefix);
  }

  /// Divides by `size(what, axis)`. `hint` names the remainder.
  [[nodiscard]] Quotient divide(Term dividend, What what, int axis, const char* hint) const {
    const Term divisor = size(what, axis);
    Term quotient;
    if (schedule_.wide_indices) {
      quotient = native(Primitive::divide, dividend, divisor);
    } else {
      const Term multiplier = out_.argument({.what = what, .part = Argument::Part::multiplier, .index = axis});
      const Term shift = out_.argument({.what = what, .part = Argument::Part::shift, .index = axis});
      quotient = native(Primitive::shift_right, multiply_high(dividend, multiplier) + dividend, shift);
    }
    return {named("q", quotient), named(hint, dividend - quotient * divisor)};
  }

  /// Takes `flat` apart into a step along each of `axes`, the innermost first.
  [[nodiscard]] StepsByAxis unflatten(Term flat, AxisSet axes) const {
    StepsByAxis steps;
    // The innermost vector axis stands for them all.
    axes &= ~schedule_.vector_axes | axis_or_none(kernel_.rank - 1);
    for (int axis = kernel_.rank - 1; axis >= 0; --axis) {
      if (!contains(axes, axis)) continue;
      axes &= ~axis_bit(axis);
      const Quotient split = axes == 0 ? Quotient{{}, flat} : divide(flat, What::tiles, axis, "i");
      steps[axis] = split.remainder;
      flat = split.quotient;
    }
    return steps;
  }

  void move_to(Location& location, const StepsByAxis& steps) const {
    for (int axis = 0; axis < kernel_.rank; ++axis) {
      if (!steps[axis]) continue;
      if (contains(schedule_.vector_axes, axis)) {
        move_vector_to(location, steps[axis]);
      } else {
        location.coordinates[axis] = {steps[axis]};
      }
    }
  }

  /// 0, 1, 2, ... across a vector.
  [[nodiscard]] Term lane_numbers(int width) const {
    List<Term> lanes;
    for (int lane = 0; lane < width; ++lane) lanes.push_back(number(lane));
    return named("lane_numbers", assemble(lanes));
  }

  /// `offset + sum of strides * coordinates`, for a load, an iota or a store. `prefix` starts its arguments' names.
  [[nodiscard]] Coordinate address(int owner, const char* prefix, const Location& at) const {
    const ir::Affine& affine = address_of(kernel_, owner);
    // What the lanes share is summed once, as a scalar.
    Term shared = of_value(What::offset, owner, 0, prefix);
    List<Coordinate> varying;
    const auto add = [&](const Coordinate& part) {
      if (part.lanes.width == 1) {
        shared = shared + part.lanes;
      } else {
        varying.push_back(part);
      }
    };
    const AxisSet flattened = fit_at(owner, at).contiguous ? at.flat_axes : 0;
    for (int axis = 0; axis < ir::max_kernel_axes; ++axis) {
      if (affine.strides[axis] == 0 || contains(flattened, axis)) continue;
      const Coordinate& along = at.coordinates[axis];
      add(affine.strides[axis] == 1 ? along : Coordinate{along.lanes * of_value(What::stride, owner, axis, prefix)});
    }
    if (flattened != 0) add({flat_lanes(at), at.flat});

    Term lanes = shared;
    for (const Coordinate& part : varying) lanes = lanes + part.lanes;
    const bool side_by_side = varying.size() == 1 && varying[0].first;
    return {named("a", lanes), side_by_side ? named("a", shared + varying[0].first) : Term{}};
  }

  /// How the vectors at a location fall on the address of `owner`.
  [[nodiscard]] const LaneFit& fit_at(int owner, const Location& at) const {
    return is_staged(at) ? fits_[owner].staged_vectors : fits_[owner].vectors;
  }

  /// The position of each lane along the axes of its vector, flattened into one. Lanes past the end repeat the last
  /// one, so every address that comes from them is valid.
  [[nodiscard]] Term flat_lanes(const Location& at) const {
    const Term lanes = lane_numbers(is_staged(at) ? schedule_.staging.lanes : schedule_.width());
    return named("i", at.flat + (at.count ? minimum(lanes, broadcast(at.count, lanes.width) - 1) : lanes));
  }

  /// Position `k` of the gather `value` in its own output, plus `extra`.
  [[nodiscard]] Coordinate position(int value, int k, const Location& at, Term extra = {}) const {
    const ir::Position& given = kernel_.values[value].source_axes()->positions[k];
    Term start = of_value(What::start, value, k);
    if (extra) start = start + extra;
    if (given.axis < 0) return {named("i", start)};
    const Coordinate& along = at.coordinates[given.axis];
    if (given.step != 1) return {named("i", start + along.lanes * of_value(What::step, value, k))};
    return {named("i", start + along.lanes), along.first ? named("i", start + along.first) : Term{}};
  }

  const LaneType type;

 private:
  static bool is_staged(const Location& at) { return (at.flat_axes & source_axis_set) != 0; }

  void move_vector_to(Location& location, Term step) const {
    location.flat_axes = schedule_.vector_axes;
    location.flat = named("i", step * schedule_.width());
    if (schedule_.short_vectors)
      location.count = named("count", minimum(size(What::vector_extent) - location.flat, number(schedule_.width())));
    // Where vectors run on from one row into the next, each lane has coordinates of its own.
    Term lanes = flat_lanes(location);
    const int outermost = std::countr_zero(schedule_.vector_axes);
    for (int axis = kernel_.rank - 1; axis > outermost; --axis) {
      if (!contains(schedule_.vector_axes, axis)) continue;
      const Quotient split = divide(lanes, What::extent, axis, "i");
      location.coordinates[axis] = {split.remainder};
      lanes = split.quotient;
    }
    location.coordinates[outermost] = {lanes, outermost == kernel_.rank - 1 ? location.flat : Term{}};
  }

  Builder& out_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  const List<ValueFit>& fits_;
};

/// The access to the lanes of `buffer` at `address`, of which `location` says how many exist.
inline MemoryAccess access_at(Term buffer, const Coordinate& address, bool aligned, const Location& location) {
  if (address.lanes.width == 1) return {.array = buffer, .offset = address.lanes};
  if (!address.first) return {.array = buffer, .offset = address.lanes, .count = location.count};
  return {.array = buffer, .offset = address.first, .count = location.count, .aligned = aligned};
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
