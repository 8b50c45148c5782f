// Emits a kernel without reductions. A work-item computes one vector of each output, or a few along the unrolled axis.
#pragma once

#include <sinter/codegen/emit/block.hpp>
#include <sinter/codegen/emit/staged/stencil.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The steps of this work-item along each axis. It returns early if it has none.
inline StepsByAxis find_steps(Values& values) {
  using What = Argument::What;
  const AxisSet axes = first_axes(values.kernel.rank);
  const Indexing& index = values.index;
  if (!values.schedule.tiled) {
    const Term item = index.grid("item", GridIndex::item_in_launch);
    values.out.return_if(item >= index.size(What::outer_steps));
    return index.unflatten(item, axes);
  }

  StepsByAxis steps = index.unflatten(index.grid("tile", GridIndex::group), axes);
  const auto enter_tile = [&](int axis, What tile_size, Term within) {
    steps[axis] = named("i", steps[axis] * index.size(tile_size) + within);
    values.out.return_if(steps[axis] >= index.size(What::steps, axis));
  };
  const Quotient place = index.divide(index.grid("member", GridIndex::item_in_group), What::tile_height, 0, "row");
  enter_tile(values.kernel.rank - 1, What::tile_width, place.quotient);
  enter_tile(values.scheduled.unrolled_axis(), What::tile_height, place.remainder);
  return steps;
}

/// All the vectors are loaded, then computed, then stored, so that their loads overlap.
inline void emit_unrolled(Values& values, Point& origin) {
  const auto& stores = values.kernel.stores;
  for (const ir::Store& store : stores) values.hoist(store.value, axis_bit(values.scheduled.unrolled_axis()), origin);
  Batch block = block_from(values, origin);
  for (const ir::Store& store : stores) values.lower_together(store.value, block);
  if (values.tile != nullptr) values.out.return_if(~values.tile->has_place);
  for (Point& point : block) {
    for (const ir::Store& store : stores) values.prefetch(store.value, point);
  }
  for (Point& point : block) {
    for (const ir::Store& store : stores) values.at(store.value, point);
  }
  for (Point& point : block) {
    values.out.begin_if(point.exists);
    for (const ir::Store& store : stores) values.store(store, point);
    values.out.end();
  }
}

/// The first pass of every staged window, and then a loop over this work-item's rows.
inline void emit_row_by_row(Values& values, Point& origin) {
  const int axis = values.scheduled.unrolled_axis();
  const Indexing& index = values.index;
  List<Owned<StagedStencil>> windows;
  for (const int filter : values.schedule.staging.filters)
    windows.emplace_back(make_owned<StagedStencil>(values, *values.tile, filter, origin))->emit_first_pass();
  values.out.return_if(~values.tile->has_place);
  for (const ir::Store& store : values.kernel.stores) values.hoist(store.value, axis_bit(axis), origin);

  const Term rows = index.number(values.schedule.along.registers);
  const Term start = named("i", origin.coordinates[axis].lanes * rows);
  const Term count = named("rows", minimum(index.size(Argument::What::extent, axis) - start, rows));
  const Term row = begin_range("row", index.number(0), count, index.number(1), /*may_unroll=*/false);
  const Term place = named("i", start + row);
  const auto point = point_along(axis, {.lanes = place, .run = {place}}, origin);
  for (const auto* window = windows.begin(); const int filter : values.schedule.staging.filters) {
    const Term filtered = (*window++)->emit_second_pass(row);
    point->known[filter] = filtered;
  }
  for (const ir::Store& store : values.kernel.stores) values.at(store.value, *point);
  for (const ir::Store& store : values.kernel.stores) values.store(store, *point);
  values.out.end();
}

inline void emit_map_kernel(Values& values) {
  const auto tile = values.schedule.staging ? make_owned<StagedTile>(values) : Owned<StagedTile>();
  values.tile = tile.get();
  const auto point = make_owned<Point>();
  values.index.move_to(*point, tile ? tile->steps : find_steps(values));
  if (values.schedule.staging.loops_over_rows && values.schedule.staging.first_pass == FirstPass::down) {
    emit_row_by_row(values, *point);
  } else if (values.scheduled.unrolled_axis() >= 0) {
    emit_unrolled(values, *point);
  } else {
    for (const ir::Store& store : values.kernel.stores) values.store(store, *point);
  }
  values.tile = nullptr;
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
