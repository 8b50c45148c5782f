// The taps of a stencil's window at one point: where they lie, what they read and what they weigh.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Where a tap reads, along one axis.
struct WindowTap {
  Term place;
  /// Absent unless the tap may read a constant border.
  Term inside;
};

/// Axis `k` is 0 for the rows and 1 for the columns. Places and the numbers of taps are `i32`.
class WindowTaps {
 public:
  struct Weighted {
    Term sample{};
    Term weight{};
  };

  WindowTaps(Values& values, int number, const Point& point)
      : values_(values),
        stencil_(*values.kernel.values[number].find<ir::Stencil>()),
        positions_(values.kernel.values[number].source_axes()->positions),
        windows_(values.fits[number].windows),
        number_(number),
        point_(point) {}

  /// An `i32` literal.
  [[nodiscard]] Term whole(Index value) const { return values_.out.number(Type::i32, value); }
  [[nodiscard]] Term argument(Argument::What what, int k) const {
    return convert(Type::i32, values_.index.of_value(what, number_, k));
  }

  /// The columns that the windows of some outputs cover, before any border applies. The taps must be written out.
  [[nodiscard]] Span columns_under(Span outputs) const {
    return {start_of(1, outputs.first), start_of(1, outputs.last) + (windows_[1].unrolled_taps - 1)};
  }

  /// Where tap `number` is, before any border applies.
  [[nodiscard]] Term unbounded_place(int k, Term number) const {
    const WindowFacts& along = windows_[k];
    const int axis = positions_[k].axis;
    const auto start_at = [&](const Location& at) {
      return start_of(k, convert(Type::i32, values_.index.position(number_, k, at).lanes));
    };
    const bool shares_taps = axis >= 0 && axis == values_.scheduled.unrolled_axis() && positions_[k].step == 1 &&
                             along.unrolled_taps > 0 && along.stride > 0 && !along.is_spaced &&
                             point_.coordinates[axis].run.start;
    if (!shares_taps) return start_at(point_) + (along.is_spaced ? number * argument(What::tap_spacing, k) : number);
    const Run& run = point_.coordinates[axis].run;
    return start_at(*point_along(axis, {run.start}, point_)) + whole(run.step * along.stride + literal_value(number));
  }

  [[nodiscard]] WindowTap tap_at(int k, Term number) const { return folded(k, unbounded_place(k, number)); }

  /// Applies the border to the coordinate `wanted`. The steps of a block that lie past the end of the output have taps
  /// too, so even a window that never overhangs the image is clamped to it.
  [[nodiscard]] WindowTap folded(int k, Term wanted) const {
    const Term extent = argument(What::sources, k);
    const Overhang overhang = windows_[k].overhang;
    if (overhang == Overhang::none) {
      const bool may_pass_end = positions_[k].axis == values_.scheduled.unrolled_axis();
      return {may_pass_end ? named("i", minimum(wanted, extent - 1)) : wanted, {}};
    }
    const Term place = named("i", ir::folded(stencil_.border, wanted, extent, overhang != Overhang::any));
    return {place, stencil_.border == Border::constant ? named("inside", equal(place, wanted)) : Term{}};
  }

  /// `sample`, but the border's value wherever its tap is not inside.
  [[nodiscard]] Term or_border(Term sample, Term row_inside, Term column_inside) const {
    const Term inside = row_inside && column_inside ? row_inside & column_inside
                        : row_inside                ? row_inside
                                                    : column_inside;
    if (!inside) return sample;
    return select(inside, sample,
                  values_.gathered_input(number_, ir::Stencil::border_input, point_, whole(0), whole(0)));
  }

  [[nodiscard]] Term weight_at(int which, Term row, Term column) const {
    return values_.gathered_input(number_, ir::Stencil::first_weights + which, point_, row, column);
  }

  /// Accumulates a tap into `total`, which is absent before the first.
  [[nodiscard]] Term merged(Term total, const Weighted& tap) const {
    if (tap.weight) return total ? multiply_add(tap.sample, tap.weight, total) : tap.sample * tap.weight;
    return total ? apply(stencil_.merges(), total, tap.sample) : tap.sample;
  }

 private:
  using What = Argument::What;

  [[nodiscard]] Term start_of(int k, Term output) const {
    const Term stride = windows_[k].stride > 0 ? whole(windows_[k].stride) : argument(What::window_stride, k);
    return named("i", output * stride - argument(What::window_before, k));
  }

  static Index literal_value(Term number) { return static_cast<Index>(definition(number).as<Literal>()->bits); }

  Values& values_;
  const ir::Stencil& stencil_;
  const std::array<ir::Position, 2>& positions_;
  const std::array<WindowFacts, 2>& windows_;
  int number_;
  const Point& point_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
