#include "variation.hpp"

#include <sinter/opencl/executable.hpp>
#include <sinter/plan/planner.hpp>

#include "dice.hpp"

namespace sinter::property {
namespace {

using detail::opencl::Compiler;

Compiler& compiler_of(Device device) {
  if (device.is_cpu()) throw std::invalid_argument("only OpenCL has schedules to vary; set SINTER_DEVICE=opencl");
  return Compiler::of(detail::backend_of(device));
}

struct ScheduleKind {
  const char* name;
  bool reached;
  bool gpu_only = false;
};

std::vector<ScheduleKind> classify(const codegen::Graph& graph) {
  const codegen::Schedule& s = graph.schedule;
  const auto any = [&](const auto& holds) { return std::any_of(graph.values.begin(), graph.values.end(), holds); };
  const auto has = [&](codegen::Kind kind) {
    return any([&](const codegen::Form& form) { return form.kind == kind; });
  };
  const bool positions = any([](const codegen::Form& form) { return form.reducer >= codegen::Reducer::argmax; });
  const bool map = s.reduced == 0;
  const bool rows = !map && s.by_rows();
  const bool columns = !map && !s.by_rows();
  const bool shared = !map && !s.alone;
  const bool looped = !map && !s.resident && !s.split;
  constexpr bool gpu_only = true;
  return {
      {"flat", map && s.rank == 1 && s.width > 1},
      {"partial vectors", map && s.width > 1 && graph.count(s.vector_axes) % s.width != 0},
      {"vectors across rows", map && std::popcount(s.vector_axes) > 1},
      {"repeats", map && s.repeat_axis >= 0 && !s.tiled, gpu_only},
      {"tiles", s.tiled, gpu_only},
      {"loads across repeats", any([](const codegen::Form& form) { return form.is(codegen::Form::across); }), gpu_only},
      {"map in place", map && s.in_place},
      {"map with 64-bit indices", map && s.wide},
      {"resampling", map && has(codegen::Kind::resample)},
      {"concat", has(codegen::Kind::concat)},
      {"take", has(codegen::Kind::take)},
      {"resident rows", rows && shared && s.resident && graph.columns == 1, gpu_only},
      {"several rows a group", rows && shared && graph.columns > 1 && graph.count(s.outer()) > 1, gpu_only},
      {"looped rows", rows && shared && looped, gpu_only},
      {"resident columns", columns && shared && s.resident, gpu_only},
      {"teams that are not a power of two", shared && !std::has_single_bit(static_cast<std::uint64_t>(graph.lanes)),
       gpu_only},
      {"argmax of rows", rows && shared && positions, gpu_only},
      {"argmax of columns", columns && shared && positions && s.width > 1, gpu_only},
      {"looped columns", columns && shared && looped, gpu_only},
      {"rows alone", rows && s.alone},
      {"columns alone", columns && s.alone},
      {"split by rows", rows && s.split},
      {"split by columns", columns && s.split},
      {"split moments", s.split && s.sweeps && has(codegen::Kind::variance)},
      {"split in three launches", s.split && s.levels > 1, gpu_only},
      {"reduction in place", !map && s.in_place && s.sweeps},
      {"shared rows in place", shared && s.in_place && s.sweeps, gpu_only},
      {"reduction with 64-bit indices", !map && s.wide},
      {"reduction of a resize", !map && has(codegen::Kind::resample)},
  };
}

std::string candidate_name(std::size_t candidate, bool reduces) {
  return detail::format("candidate {} for a {}", {candidate, std::string(reduces ? "reduction" : "map")});
}

void add_kinds(const codegen::Graph& graph, std::size_t candidate, Kinds& kinds) {
  for (const ScheduleKind& kind : classify(graph)) {
    if (kind.reached) kinds.insert(kind.name);
  }
  if (graph.count(codegen::bit(graph.schedule.rank) - 1) >= 256)
    kinds.insert(candidate_name(candidate, graph.schedule.reduced != 0));
}

}  // namespace

bool Variation::is_like_gpu(Device device) { return !compiler_of(device).limits.is_cpu; }

Kinds Variation::all_kinds(Device device) {
  Kinds kinds;
  for (const ScheduleKind& kind : classify(codegen::Graph(std::pmr::get_default_resource()))) {
    if (!kind.gpu_only || is_like_gpu(device)) kinds.insert(kind.name);
  }
  for (std::size_t candidate = 0; is_like_gpu(device) && candidate < compiler_of(device).candidates.size();
       ++candidate) {
    kinds.insert({candidate_name(candidate, false), candidate_name(candidate, true)});
  }
  return kinds;
}

template <class Visit>
void Variation::for_each_kernel(std::span<const detail::Assignment> assignments, const Visit& visit) const {
  Compiler& compiler = compiler_of(device_);
  Dice dice(seed_);
  const std::size_t candidate = dice.percent(30) ? 0 : dice.below(compiler.candidates.size());
  codegen::Tuning tuning = compiler.candidates[candidate];
  if (dice.percent(60)) tuning.shortest_split = 0;
  // Rows that outgrow the registers of a small group are short enough to simulate.
  if (dice.percent(30)) tuning.group = tuning.largest_group = 16;
  const bool wide = dice.percent(15);

  const detail::PlanTarget target{
      .backend = &compiler.backend, .recomputes_taps = true, .fits = detail::opencl::arguments_fit};
  const detail::Planner planner("assign", target, assignments);
  for (const detail::Step& step : planner.steps) {
    detail::opencl::LoweredKernel lowered(step.kernel);
    // The planner counted on 32-bit arguments.
    const bool has_room = 2 * detail::opencl::argument_bytes(step.kernel) <= compiler.backend.info().max_argument_bytes;
    if (wide && has_room) lowered.graph.numbers.back().capacity = max_elements;
    codegen::schedule(lowered.graph, compiler.limits, tuning);
    visit(step, lowered.graph, tuning, candidate);
  }
}

Kinds Variation::kinds(std::span<const detail::Assignment> assignments) const {
  Kinds kinds;
  for_each_kernel(assignments, [&](const detail::Step&, codegen::Graph& graph, const codegen::Tuning&,
                                   std::size_t candidate) { add_kinds(graph, candidate, kinds); });
  return kinds;
}

Kinds Variation::run(std::span<const detail::Assignment> assignments) const {
  Compiler& compiler = compiler_of(device_);
  Kinds kinds;
  for_each_kernel(assignments, [&](const detail::Step& step, codegen::Graph& graph, const codegen::Tuning& tuning,
                                   std::size_t candidate) {
    const detail::opencl::Compiled& compiled = compiler.compile(graph, tuning, step.op);
    detail::opencl::Launches(compiler, step.kernel, graph, compiled, step.op).run();
    add_kinds(graph, candidate, kinds);
  });
  return kinds;
}

std::string Variation::source(std::span<const detail::Assignment> assignments) const {
  std::string text;
  for_each_kernel(
      assignments, [&](const detail::Step&, codegen::Graph& graph, const codegen::Tuning&, std::size_t candidate) {
        text += detail::format("// Candidate {}: extents {}, {} columns, {} lanes, {} segments\n",
                               {candidate, Shape(graph.extents.begin(), graph.extents.begin() + graph.schedule.rank),
                                graph.columns, graph.lanes, graph.segments});
        for (int pass = 0; pass < graph.schedule.passes(); ++pass) text += codegen::emit(graph, pass).text;
      });
  return text;
}

}  // namespace sinter::property
