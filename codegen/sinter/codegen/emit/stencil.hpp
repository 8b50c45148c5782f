// A stencil: each row of the window is combined, and then the rows are.
//
// The image is emitted once for each tap, so whatever produces it is fused in. Where a work-item takes several rows of
// the output, a row of the image has the same text in each of their windows, and `reuse_equal_values` leaves one of
// each. Eight rows of a separable 5 by 5 filter so take 60 loads, and not 200.
#pragma once

#include <sinter/codegen/emit/running_sum.hpp>
#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class StencilWindow {
 public:
  StencilWindow(Values& values, int number, const ir::Stencil& stencil, Point& point)
      : values_(values),
        out_(values.out),
        stencil_(stencil),
        windows_(values.fits[number].windows),
        number_(number),
        type_(computed(values.kernel.values[number].type)),
        point_(point) {}

  Term emit() {
    // The columns are the same for every row, so any loop over the rows comes after them.
    for (int tap = 0; tap < windows_[1].unrolled_taps; ++tap) static_cast<void>(tap_at(1, whole(tap)));
    const bool is_separable = stencil_.combination == ir::Combination::separable_weights;
    return combine(0, [&](Term row_number) {
      const Tap row = tap_at(0, row_number);
      const Term combined = combine(1, [&](Term column_number) {
        const Term sample = sample_at(row, tap_at(1, column_number));
        if (!stencil_.is_weighted()) return Weighted{sample};
        return Weighted{sample, weight_at(is_separable ? 1 : 0, row_number, column_number)};
      });
      return Weighted{combined, is_separable ? weight_at(0, row_number, whole(0)) : Term{}};
    });
  }

 private:
  using What = Argument::What;

  struct Tap {
    Term place;
    /// Absent unless the tap may read a constant border.
    Term inside;
  };
  struct Weighted {
    Term sample{};
    Term weight{};
  };

  [[nodiscard]] Term whole(Index value) const { return out_.number(Type::i32, value); }
  [[nodiscard]] Term argument(What what, int k) const {
    return convert(Type::i32, values_.index.of_value(what, number_, k));
  }

  /// Where tap `number` is along axis `k`, before any border applies.
  [[nodiscard]] Term unbounded_place(int k, Term number) const {
    const WindowFacts& along = windows_[k];
    const ir::Position& position = values_.kernel.values[number_].source_axes()->positions[k];
    const Term stride = along.stride > 0 ? whole(along.stride) : argument(What::window_stride, k);
    const auto start_of = [&](const Location& at) {
      const Term output = convert(Type::i32, values_.index.position(number_, k, at).lanes);
      return named("i", output * stride - argument(What::window_before, k));
    };
    const bool shares_taps = position.axis >= 0 && position.axis == values_.scheduled.unrolled_axis() &&
                             position.step == 1 && along.unrolled_taps > 0 && along.stride > 0 && !along.is_spaced &&
                             point_.first_unrolled;
    if (!shares_taps) return start_of(point_) + (along.is_spaced ? number * argument(What::tap_spacing, k) : number);
    const auto first_step = point_along(position.axis, {point_.first_unrolled}, point_);
    return start_of(*first_step) + whole(point_.unrolled * along.stride + literal_value(number));
  }

  static Index literal_value(Term number) { return static_cast<Index>(definition(number).as<Literal>()->bits); }

  /// The steps of a work-item that lie past the end have taps too, so even a window that never leaves the image is
  /// kept inside it.
  [[nodiscard]] Tap tap_at(int k, Term number) const {
    const Term wanted = unbounded_place(k, number);
    const Term extent = argument(What::sources, k);
    const Overhang overhang = windows_[k].overhang;
    if (overhang == Overhang::none) {
      const bool may_pass_end =
          values_.kernel.values[number_].source_axes()->positions[k].axis == values_.scheduled.unrolled_axis();
      return {may_pass_end ? named("i", minimum(wanted, extent - 1)) : wanted, {}};
    }
    const Term place = named("i", ir::folded(stencil_.border, wanted, extent, overhang != Overhang::any));
    return {place, stencil_.border == Border::constant ? named("inside", equal(place, wanted)) : Term{}};
  }

  Term sample_at(const Tap& row, const Tap& column) {
    const Term sample = cast(type_, values_.gathered_input(number_, 0, point_, row.place, column.place));
    const Term inside = row.inside && column.inside ? row.inside & column.inside
                        : row.inside                ? row.inside
                                                    : column.inside;
    if (!inside) return sample;
    return select(inside, sample,
                  values_.gathered_input(number_, ir::Stencil::border_input, point_, whole(0), whole(0)));
  }

  Term weight_at(int which, Term row, Term column) {
    return values_.gathered_input(number_, ir::Stencil::first_weights + which, point_, row, column);
  }

  /// `total`, if there is one yet, with another tap.
  [[nodiscard]] Term merged(Term total, const Weighted& tap) const {
    if (tap.weight) return total ? multiply_add(tap.sample, tap.weight, total) : tap.sample * tap.weight;
    return total ? apply(stencil_.merges(), total, tap.sample) : tap.sample;
  }

  /// Combines what `tap_numbered` gives for each tap along axis `k`.
  template <class TapNumbered>
  Term combine(int k, const TapNumbered& tap_numbered) {
    const int size = windows_[k].unrolled_taps;
    if (size > 0) {
      Term total;
      for (int tap = 0; tap < size; ++tap) total = merged(total, tap_numbered(whole(tap)));
      return total;
    }
    const int width = values_.width_of(number_, point_);
    const auto begin_taps = [&] { return begin_range("tap", whole(0), argument(What::taps, k), whole(1)); };
    if (windows_[k].is_long && is_float(type_) && stencil_.merges() == Primitive::add) {
      RunningSum sum(out_, type_, width);
      sum.add(broadcast(merged({}, tap_numbered(begin_taps())), width));
      out_.end();
      return sum.total();
    }
    const Term total = out_.variable("total", broadcast(neutral(), width));
    const Weighted tap = tap_numbered(begin_taps());
    out_.assign(total, merged(out_.read(total), tap));
    out_.end();
    return out_.read(total);
  }

  /// The partial result of no taps.
  [[nodiscard]] Term neutral() const {
    if (stencil_.merges() == Primitive::add) return out_.number(type_, 0);
    const bool largest = stencil_.merges() == Primitive::maximum;
    if (is_float(type_)) return out_.real(type_, largest ? -infinity : infinity);
    return out_.number(type_, largest ? lowest(type_) : highest(type_));
  }

  Values& values_;
  Builder& out_;
  const ir::Stencil& stencil_;
  const std::array<WindowFacts, 2>& windows_;
  int number_;
  LaneType type_;
  Point& point_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
