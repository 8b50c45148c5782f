// A stencil: each row of the window is combined, and then the rows are.
//
// The image is emitted once for each tap, so whatever produces it is fused in. Where a work-item takes several rows of
// the output, a row of the image has the same text in each of their windows, and `reuse_equal_values` leaves one of
// each. Eight rows of a separable 5 by 5 filter so take 60 loads, and not 200.
#pragma once

#include <sinter/codegen/emit/fold_rule.hpp>
#include <sinter/codegen/emit/running_sum.hpp>
#include <sinter/codegen/emit/window_taps.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class StencilWindow {
 public:
  StencilWindow(Values& values, int number, const ir::Stencil& stencil, Point& point)
      : values_(values),
        out_(values.out),
        taps_(values, number, point),
        stencil_(stencil),
        windows_(values.fits[number].windows),
        number_(number),
        type_(computed(values.kernel.values[number].type)),
        point_(point) {}

  Term emit() {
    // The columns are the same for every row, so any loop over the rows comes after them.
    for (int tap = 0; tap < windows_[1].unrolled_taps; ++tap) static_cast<void>(taps_.tap_at(1, taps_.whole(tap)));
    const bool weights_each_axis = stencil_.combination == ir::Combination::separable_weights;
    return combine(0, [&](Term row_number) {
      const WindowTap row = taps_.tap_at(0, row_number);
      const Term combined = combine(1, [&](Term column_number) {
        const Term sample = sample_at(row, taps_.tap_at(1, column_number));
        if (!stencil_.is_weighted()) return Weighted{sample};
        return Weighted{sample, taps_.weight_at(weights_each_axis ? 1 : 0, row_number, column_number)};
      });
      return Weighted{combined, weights_each_axis ? taps_.weight_at(0, row_number, taps_.whole(0)) : Term{}};
    });
  }

 private:
  using Weighted = WindowTaps::Weighted;

  Term sample_at(const WindowTap& row, const WindowTap& column) {
    const Term sample = cast(type_, values_.gathered_input(number_, 0, point_, row.place, column.place));
    return taps_.or_border(sample, row.inside, column.inside);
  }

  /// Combines what `tap_numbered` gives for each tap along axis `k`.
  template <class TapNumbered>
  Term combine(int k, const TapNumbered& tap_numbered) {
    const int size = windows_[k].unrolled_taps;
    if (size > 0) {
      Term total;
      for (int tap = 0; tap < size; ++tap) total = taps_.merged(total, tap_numbered(taps_.whole(tap)));
      return total;
    }
    const int width = values_.width_of(number_, point_);
    const auto begin_taps = [&] {
      return begin_range("tap", taps_.whole(0), taps_.argument(Argument::What::taps, k), taps_.whole(1));
    };
    if (windows_[k].is_long && is_float(type_) && stencil_.merges() == Primitive::add) {
      RunningSum sum(out_, type_, width);
      sum.add(broadcast(taps_.merged({}, tap_numbered(begin_taps())), width));
      out_.end();
      return sum.total();
    }
    const Term total = out_.variable("total", broadcast(neutral(), width));
    const Weighted tap = tap_numbered(begin_taps());
    out_.assign(total, taps_.merged(out_.read(total), tap));
    out_.end();
    return out_.read(total);
  }

  /// The partial result of no taps.
  [[nodiscard]] Term neutral() const {
    if (stencil_.merges() == Primitive::add) return out_.number(type_, 0);
    return start_number(out_, stencil_.merges() == Primitive::maximum ? ir::Start::lowest : ir::Start::highest, type_);
  }

  Values& values_;
  Builder& out_;
  const WindowTaps taps_;
  const ir::Stencil& stencil_;
  const std::array<WindowFacts, 2>& windows_;
  int number_;
  LaneType type_;
  Point& point_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
