// From a pattern to OpenCL C 1.2 that needs no extension but, for doubles, cl_khr_fp64.
#pragma once

#include <sinter/codegen/reduction_kernel.hpp>

namespace sinter::codegen {

/// The steps of this work-item along each axis. It returns early if it has none.
inline std::array<Term, domain_axes> find_steps(Values& values) {
  using What = Argument::What;
  const Schedule& schedule = values.schedule;
  Addressing& memory = values.memory;
  if (!schedule.tiled) {
    const Term item = memory.let("item", "get_global_id(0)", {});
    values.out.line("if ($ >= $) return;", {item, memory.argument("items", What::outer_steps)});
    return memory.steps_of(item, schedule.outer());
  }
  auto steps = memory.steps_of(memory.let("tile", "get_group_id(0)", {}), schedule.outer());
  const auto [column, row] = memory.divide(memory.let("member", "get_local_id(0)", {}), "lanes", What::lanes, 0, "row");
  const auto enter = [&](int axis, const Term& size, const Term& within) {
    steps[axis] = memory.let("i", "$ * $ + $", {steps[axis], size, within});
    values.out.line("if ($ >= $) return;",
                    {steps[axis], memory.argument(fill("limit$", {axis}), What::steps, 0, axis)});
  };
  enter(schedule.rank - 1, memory.argument("columns", What::columns), column);
  enter(schedule.repeat_axis, memory.argument("lanes", What::lanes), row);
  return steps;
}

inline void emit_map_kernel(Values& values) {
  const Schedule& schedule = values.schedule;
  Addressing& memory = values.memory;
  std::vector<int> stores;
  for (std::size_t number = 0; number < values.pattern.values.size(); ++number) {
    if (values.pattern.values[number].kind == Kind::store) stores.push_back(static_cast<int>(number));
  }
  Site site;
  memory.place(site, find_steps(values));
  const int axis = schedule.repeat_axis;
  if (axis < 0) {
    for (const int store : stores) values.store(store, site);
    return;
  }

  // All steps are computed before any is stored, so that their loads overlap.
  const Term extent = memory.argument(fill("extent$", {axis}), Argument::What::extent, 0, axis);
  std::deque<Stop> stops;
  values.first_repeat = memory.let("i", "$ * $", {site.coordinates[axis].lanes, schedule.unroll});
  for (const int store : stores) values.hoist(store, bit(axis), site);
  for (int k = 0; k < schedule.unroll; ++k) {
    Stop& stop = stops.emplace_back(site, bit(axis));
    const Term step = k == 0 ? values.first_repeat : memory.let("i", "$ + $", {values.first_repeat, k});
    stop.repeat = k;
    stop.exists = values.out.let("exists", {"", Type::boolean}, fill("$ < $", {step, extent}));
    stop.coordinates[axis] = {k == 0 ? step : memory.let("i", "min($, $ - 1)", {step, extent})};
    for (const int store : stores) values.prefetch(store, stop);
  }
  for (Stop& stop : stops) {
    for (const int store : stores) values.at(values.pattern.input(values.pattern.values[store], 0), stop);
  }
  for (Stop& stop : stops) {
    values.out.block("if ($)", {stop.exists}, [&] {
      for (const int store : stores) values.store(store, stop);
    });
  }
}

inline std::string summary_of(const Schedule& schedule, int pass) {
  const std::string vectors = schedule.width == 1 ? "single elements" : fill("vectors of $", {schedule.width});
  if (schedule.reduced == 0) return fill("An elementwise pass over $$.", {vectors, schedule.tiled ? ", in tiles" : ""});
  const char* team = schedule.alone ? "one work-item" : "several work-items";
  const char* way = schedule.by_rows() ? "the innermost axis" : "an outer axis";
  if (schedule.split)
    return fill("Launch $ of $ of a reduction along $, over $, with rows split between work-groups.",
                {pass + 1, schedule.passes(), way, vectors});
  return fill("A reduction along $, over $, with each row $ by $.",
              {way, vectors, schedule.resident ? "held in registers" : "walked", team});
}

/// The source of launch `pass`, of `pattern.schedule.passes()`. Its kernel is named `sinter_kernel`.
inline Source emit(const Pattern& pattern, int pass) {
  Values values(pattern);
  if (pattern.schedule.reduced == 0) {
    emit_map_kernel(values);
  } else {
    ReductionKernel(values, pass).emit();
  }
  return values.out.finish(summary_of(pattern.schedule, pass), pattern.schedule.group);
}

}  // namespace sinter::codegen
