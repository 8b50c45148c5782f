// The lowering of each kind of node: the code that computes it at a point.
#pragma once

#include <sinter/codegen/emit/concat.hpp>
#include <sinter/codegen/emit/formula.hpp>
#include <sinter/codegen/emit/load.hpp>
#include <sinter/codegen/emit/nested.hpp>
#include <sinter/codegen/emit/staged/resample.hpp>
#include <sinter/codegen/emit/staged/stencil.hpp>
#include <sinter/codegen/emit/stencil.hpp>
#include <sinter/codegen/emit/warp.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// An index that is outside reads nothing there: it reads at 0, which needs no branch, and the result is discarded.
inline Term lower_take(Values& values, int number, Point& point) {
  const ir::Value& take = values.kernel.values[number];
  const Term zero = values.out.number(computed(take.type), 0);
  if (take.source_axes()->input_extents[0] == 0) return zero;
  // An index that was widened from 32 bits or fewer is checked in 32, which takes a GPU half the instructions.
  Term given = values.input(number, 1, point);
  const LaneType before = definition(given).is<CastLanes>() ? operand_of(given, 0).type : given.type;
  const bool narrows = !values.schedule.wide_indices && !is_float(before) && bytes_of(before) <= 4;
  if (narrows) given = cast(Type::i32, operand_of(given, 0));
  const Term extent = cast(given.type, values.index.of_value(Argument::What::input_end, number));
  const Term wanted =
      narrows && !is_signed(before) && bytes_of(before) < 4 ? given : select(given < 0, given + extent, given);
  const Term inside = named("inside", (wanted >= 0) & (wanted < extent));
  const Term coordinate = named("i", cast(values.index.type, select(inside, wanted, number_like(wanted, 0))));
  return select(inside, values.gathered_input(number, 0, point, {coordinate}), zero);
}

inline void lower_nested(Values& values, int number, std::span<Point* const> points) {
  const List<Partial> results = NestedReduction(values, number, points).emit();
  for (std::size_t k = 0; k < points.size(); ++k) make_known(number, results[k], *points[k]);
}

/// Has a case for each kind of node. A new kind does not compile until it has one here.
struct NodeLowering {
  Term operator()(ir::Load /*load*/) const { return lower_load(values, number, point); }
  Term operator()(ir::LoadScalar /*load*/) const {
    return scalar_argument(values.out, values.kernel.values[number].type, number, 0);
  }
  Term operator()(const ir::LoadTable& /*load*/) const { return lower_table(values, number, point); }
  Term operator()(ir::Iota /*iota*/) const {
    return cast(Type::i64, values.index.address(number, "iota", point).lanes);
  }
  Term operator()(ir::Map map) const {
    return lower_instruction(values, number, static_cast<int>(map.formula.instructions().size()) - 1, point);
  }
  Term operator()(const ir::Resample& /*resample*/) const { return lower_resample(values, number, point); }
  Term operator()(const ir::Stencil& stencil) const { return StencilWindow(values, number, stencil, point).emit(); }
  Term operator()(const ir::Warp& warp) const { return lower_warp(values, number, warp, point); }
  Term operator()(ir::Concat /*concat*/) const { return ConcatReader(values, number, point).emit(); }
  Term operator()(ir::Take /*take*/) const { return lower_take(values, number, point); }
  Term operator()(ir::LowBits /*bits*/) const {
    const Type type = values.kernel.values[number].type;
    return reinterpret(type, cast(signed_of(bytes_of(type)), values.input(number, 0, point)));
  }
  Term operator()(ir::NestedReduce /*reduce*/) const {
    lower_nested(values, number, std::array{&point});
    return point.known[number];
  }
  Term operator()(ir::SecondComponent /*second*/) const {
    return values.second_at(values.kernel.values[number].inputs[0], point);
  }
  /// `ReductionKernel` makes these known before anything asks for them.
  Term operator()(ir::Reduce /*reduce*/) const {
    throw std::logic_error("codegen: a reduction is used before it is finished");
  }
  Term operator()(OneOf<ir::Renumber, ir::Call> auto /*kind*/) const {
    throw std::logic_error("codegen: no kernel has such a value");
  }

  Term operator()(const ir::RowOperation auto& /*kind*/) const {
    throw std::logic_error("codegen: nothing in a kernel reads a row operation");
  }

  Values& values;
  int number;
  Point& point;
};

inline Term lower_value(Values& values, int number, Point& point) {
  return visit(NodeLowering{values, number, point}, values.kernel.values[number].operation);
}

inline void lower_at_several(Values& values, int number, std::span<Point* const> points) {
  const ir::Value& value = values.kernel.values[number];
  if (value.is<ir::NestedReduce>()) return lower_nested(values, number, points);
  const StagedTile& tile = *values.tile;
  List<Term> results;
  if (value.is<ir::Stencil>()) {
    StagedStencil window(values, tile, number, *points[0]);
    window.emit_first_pass();
    results = window.emit_second_pass();
  } else {
    results = StagedResample(values, tile, number, points).emit();
  }
  tile.release(number);
  for (std::size_t k = 0; k < points.size(); ++k) points[k]->known[number] = results[k];
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
