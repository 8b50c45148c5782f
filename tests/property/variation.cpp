#include "variation.hpp"

#include <sinter/eval/compiled_plan.hpp>
#include <sinter/gpu/backend.hpp>

#include "dice.hpp"

namespace sinter::property {
namespace {

namespace codegen = detail::codegen;
namespace ir = detail::ir;
using detail::gpu::Compiler;

Compiler& compiler_of(Device device) {
  if (device.is_cpu())
    throw std::invalid_argument("the CPU has no schedules to vary; set SINTER_DEVICE to opencl or gles");
  return static_cast<detail::gpu::Backend&>(detail::backend_of(device)).compiler();
}

struct ScheduleKind {
  const char* name;
  bool reached;
  bool gpu_only = false;
};

template <class Kind>
bool has(const ir::Kernel& kernel) {
  return std::ranges::any_of(kernel.values, [](const ir::Value& value) { return value.is<Kind>(); });
}

template <class Holds>
bool has_reducer(const ir::Kernel& kernel, const Holds& holds) {
  return std::ranges::any_of(kernel.values, [&](const ir::Value& value) {
    return value.is<ir::Reduce>() && holds(value.find<ir::Reduce>()->reducer);
  });
}

template <class Holds>
bool has_fit(const codegen::ScheduledKernel& scheduled, const Holds& holds) {
  const codegen::FitFinder finder(scheduled);
  for (int number = 0; number < codegen::value_count(scheduled.kernel); ++number) {
    if (holds(finder.of_value(number))) return true;
  }
  return false;
}

constexpr bool gpu_only = true;

/// The kinds for maps and reductions.
std::vector<ScheduleKind> classify_plain(const codegen::ScheduledKernel& scheduled) {
  const ir::Kernel& kernel = scheduled.kernel;
  const codegen::Schedule& s = scheduled.schedule;
  const bool loads_along_unrolled =
      has_fit(scheduled, [](const codegen::ValueFit& fit) { return fit.run_axis >= 0 && fit.run_axis < max_rank; });
  const bool positions = has_reducer(kernel, ir::reports_position);
  const bool moments = has_reducer(kernel, [](ir::Reducer reducer) { return reducer == ir::Reducer::moments; });
  const bool map = kernel.reduced == 0;
  const bool rows = !map && scheduled.walks_innermost();
  const bool columns = !map && !rows;
  const bool shared = !map && !s.is_alone();
  const bool looped = !map && !s.is_resident() && !s.is_split();
  const bool writes_rows = codegen::writes_whole_rows(kernel);
  const bool several_rows = s.across.items > 1 && kernel.count(codegen::kept_axes(kernel)) > 1;
  return {
      {"flat", map && kernel.rank == 1 && s.width() > 1},
      {"partial vectors", map && s.width() > 1 && kernel.count(s.vector_axes) % s.width() != 0},
      {"vectors across rows", map && std::popcount(s.vector_axes) > 1},
      {"unrolled steps", scheduled.unrolled_axis() >= 0 && !s.tiled, gpu_only},
      {"tiles", s.tiled && !s.staging, gpu_only},
      {"loads along the unrolled axis", loads_along_unrolled, gpu_only},
      {"map in place", map && kernel.in_place},
      {"map with 64-bit indices", map && s.wide_indices},
      {"resampling", map && has<ir::Resample>(kernel)},
      {"stencil", map && has<ir::Stencil>(kernel)},
      {"warp", map && has<ir::Warp>(kernel)},
      {"concat", has<ir::Concat>(kernel)},
      {"take", has<ir::Take>(kernel)},
      {"resident rows", rows && shared && s.is_resident() && s.across.items == 1, gpu_only},
      {"several rows a group", rows && shared && several_rows, gpu_only},
      {"looped rows", rows && shared && looped, gpu_only},
      {"resident columns", columns && shared && s.is_resident(), gpu_only},
      {"teams that are not a power of two", shared && !std::has_single_bit(static_cast<std::uint64_t>(s.along.items)),
       gpu_only},
      {"argmax of rows", rows && shared && positions, gpu_only},
      {"argmax of columns", columns && shared && positions && s.width() > 1, gpu_only},
      {"looped columns", columns && shared && looped, gpu_only},
      {"rows alone", rows && s.is_alone()},
      {"columns alone", columns && s.is_alone()},
      {"split by rows", rows && s.is_split()},
      {"split by columns", columns && s.is_split()},
      {"split moments", s.is_split() && writes_rows && moments},
      {"split in three launches", s.is_split() && scheduled.level_count() > 1, gpu_only},
      {"reduction in place", !map && kernel.in_place && writes_rows},
      {"shared rows in place", shared && kernel.in_place && writes_rows, gpu_only},
      {"reduction with 64-bit indices", !map && s.wide_indices},
      {"reduction of a resize", !map && has<ir::Resample>(kernel)},
  };
}

/// The kinds that reuse operands: blocks, nested reductions and staged filters.
std::vector<ScheduleKind> classify_reuse(const codegen::ScheduledKernel& scheduled) {
  using codegen::ValueFit;
  const ir::Kernel& kernel = scheduled.kernel;
  const codegen::Schedule& s = scheduled.schedule;
  const codegen::Staging& staging = s.staging;
  const auto any_value = [&](const auto& holds) {
    bool found = false;
    for (int number = 0; number < codegen::value_count(kernel); ++number) found = found || holds(number);
    return found;
  };
  const auto nests = [&](const auto& holds) {
    return any_value([&](int number) {
      const auto* const nested = kernel.values[number].find<ir::NestedReduce>();
      return nested != nullptr && holds(nested->reducer);
    });
  };
  const bool map = kernel.reduced == 0;
  const bool block = s.block_axis >= 0;
  const bool nested = has<ir::NestedReduce>(kernel);
  const bool nested_loop =
      has_fit(scheduled, [](const ValueFit& fit) { return fit.nested.steps > 0 && !fit.nested.is_whole; });
  const bool rescales = any_value([&](int number) { return scheduled.rescaled_sum(number).has_value(); });
  const ir::Stencil* const window = staging ? kernel.values[staging.filters[0]].find<ir::Stencil>() : nullptr;
  const bool shrinks = staging.first_pass == codegen::FirstPass::down && window == nullptr;
  return {
      {"shifted loads", has_fit(scheduled, [](const ValueFit& fit) { return fit.shift.steps > 0; }), gpu_only},
      {"fields", has_fit(scheduled, [](const ValueFit& fit) { return fit.field.last >= 0; }), gpu_only},
      {"block of rows", block && !s.is_alone() && !s.is_split(), gpu_only},
      {"block of rows, split", block && s.is_split(), gpu_only},
      {"block of rows, written whole", block && codegen::writes_whole_rows(kernel), gpu_only},
      {"block of rows around a nested loop", block && nested_loop, gpu_only},
      {"nested reduction, written out", nested && !nested_loop},
      {"nested loop in a tile", map && nested_loop && s.tiled && !staging, gpu_only},
      {"nested loop over runs", has_fit(scheduled, [](const ValueFit& fit) { return fit.run_axis >= max_rank; }),
       gpu_only},
      {"long nested loop", has_fit(scheduled, [](const ValueFit& fit) { return fit.nested.is_long; }), gpu_only},
      {"nested search", nests(ir::reports_position), gpu_only},
      {"nested moments", nests([](ir::Reducer reducer) { return reducer == ir::Reducer::moments; }), gpu_only},
      {"rescaled sum", rescales && !s.is_split()},
      {"rescaled sum, split", rescales && s.is_split(), gpu_only},
      {"pooled columns", s.pools_columns && !codegen::writes_whole_rows(kernel), gpu_only},
      {"pooled columns, written whole", s.pools_columns && codegen::writes_whole_rows(kernel), gpu_only},
      {"staged weights, by lanes", staging.shifts_lanes && window->is_weighted() && window->is_separable(), gpu_only},
      {"staged window without weights, by lanes", staging.shifts_lanes && !window->is_weighted(), gpu_only},
      {"staged window, row by row", window != nullptr && staging.loops_over_rows, gpu_only},
      {"staged window that is not separable", window != nullptr && !window->is_separable(), gpu_only},
      {"staged window, by elements", window != nullptr && !staging.shifts_lanes, gpu_only},
      {"staged resize, down first", shrinks, gpu_only},
      {"staged resize with a short vector", shrinks && s.short_vectors, gpu_only},
      {"staged resize, across first", staging.first_pass == codegen::FirstPass::across, gpu_only},
      {"staged channels with work-items of their own", scheduled.spread_channel_axis() >= 0, gpu_only},
      {"staged filter in a nested loop", staging && kernel.values[staging.filters[0]].source_axes()->first > max_rank,
       gpu_only},
      {"several staged filters", staging.filters.size() > 1, gpu_only},
  };
}

/// The kinds for sorts, scans and the other row operations.
std::vector<ScheduleKind> classify_rows(const codegen::ScheduledKernel& scheduled) {
  using codegen::RowTask;
  const ir::Kernel& kernel = scheduled.kernel;
  const codegen::RowSchedule& s = scheduled.schedule.rows;
  const auto runs = [&](RowTask task) { return std::ranges::count(s.passes, task, &codegen::RowPass::task); };
  const bool merges = runs(RowTask::merge_runs) > 0;
  const bool several_rows = kernel.count(codegen::kept_axes(kernel)) > 1;
  const bool columns = kernel.has_row_operation() && !codegen::reduces_innermost(kernel);
  const bool drops = kernel.result_length < kernel.count(kernel.reduced);
  const bool counts = has<ir::Histogram>(kernel);
  return {
      {"sort of short rows", has<ir::Sort>(kernel) && s.passes.size() == 1 && several_rows},
      {"sort of columns", has<ir::Sort>(kernel) && columns, gpu_only},
      {"sort with merges", has<ir::Sort>(kernel) && merges && !drops},
      {"top k with merges", has<ir::Sort>(kernel) && merges && drops, gpu_only},
      {"top k of each tile first", runs(RowTask::sort_tiles) > 1, gpu_only},
      {"scan of rows", has<ir::Scan>(kernel) && !columns && several_rows},
      {"scan of columns", has<ir::Scan>(kernel) && columns, gpu_only},
      {"split scan", has<ir::Scan>(kernel) && runs(RowTask::total_segments) > 0, gpu_only},
      {"nonzero", has<ir::Nonzero>(kernel) && several_rows},
      {"split nonzero", has<ir::Nonzero>(kernel) && runs(RowTask::total_segments) > 0, gpu_only},
      {"suppression", has<ir::Suppress>(kernel)},
      {"suppression after merges", has<ir::Suppress>(kernel) && merges, gpu_only},
      {"scatter", runs(RowTask::combine_updates) == 1},
      {"scatter in several steps", runs(RowTask::combine_updates) > 1, gpu_only},
      {"histogram in local memory", counts && s.local_counters > 0},
      {"histogram in global memory", counts && s.local_counters == 0, gpu_only},
      {"row operation with 64-bit indices", scheduled.schedule.wide_indices, gpu_only},
      {"row operation with larger tiles", !counts && s.registers > codegen::Tuning{}.tile_registers, gpu_only},
  };
}

std::string candidate_name(std::size_t candidate, bool reduces) {
  return detail::format("candidate {} for a {}", {candidate, std::string(reduces ? "reduction" : "map")});
}

/// Throws unless the sizes that an outline erases make no difference to the source.
void check_outline(const detail::gpu::CompiledKernel& compiled, const detail::gpu::Target& target) {
  codegen::Outline with_sizes(compiled.scheduled);
  with_sizes.kernel = compiled.scheduled.kernel;
  with_sizes.schedule = compiled.scheduled.schedule;
  for (int number = 0; const auto& [source, program] : compiled.variant.programs) {
    if (target.emit(with_sizes, number++, target.language).text != source.text)
      throw std::logic_error("the source of a kernel depends on more than its outline");
  }
}

/// The plan of some assignments, with one choice of tuning for all its kernels.
class VariedPlan {
 public:
  VariedPlan(Device device, std::uint64_t seed, std::span<const detail::Assignment> assignments)
      : compiler_(compiler_of(device)), statement_("assign", compiler_.runtime, assignments), read_(statement_) {
    Dice dice(seed);
    candidate_ = dice.percent(30) ? 0 : dice.below(compiler_.candidates.size());
    tuning_ = compiler_.candidates[candidate_];
    // What a mobile GPU may get, for a kernel that holds much.
    if (candidate_ == 0 && dice.percent(40) && !compiler_.limits.is_cpu()) {
      tuning_ = codegen::default_tuning({.family = dice.one_of({codegen::Family::mali, codegen::Family::adreno})});
      for (auto steps = dice.below(codegen::most_lean_steps + 1); steps > 0; --steps) tuning_ = leaner(tuning_);
    }
    if (dice.percent(60)) tuning_.longest_unsplit = 0;
    // Rows that outgrow the registers of a small group are short enough to simulate.
    if (dice.percent(30)) tuning_.group = tuning_.largest_group = 16;
    // Blocks and tiles pay only in kernels that are too large to simulate.
    if (dice.percent(60) && !compiler_.limits.is_cpu()) {
      tuning_.blocks_per_unit = dice.one_of({0, 1, 16});
      tuning_.block_gain_percent = tuning_.staging_percent = 0;
      tuning_.staging_group = dice.one_of({8, 32, 128});
    }
    stages_ = plan_stages(read_.graph, read_.attachments, compiler_.runtime);
    if (dice.percent(15)) widen_indices();
  }

  [[nodiscard]] Kinds kinds() const {
    Kinds kinds;
    if (is_slow_to_simulate()) return kinds;
    for (const detail::Stage& stage : stages_.list) add_kinds(schedule(stage), kinds);
    return kinds;
  }

  Kinds run() {
    std::vector<detail::Binding> buffers(statement_.buffers.begin(), statement_.buffers.end());
    std::vector<detail::Ref<detail::Storage>> temporaries;
    for (const Index bytes : stages_.temporary_bytes)
      buffers.push_back({temporaries.emplace_back(compiler_.runtime.allocate(bytes)).get(), 0});

    Kinds kinds;
    const detail::TraceLabel label;
    for (const detail::Stage& stage : stages_.list) {
      const detail::gpu::CompiledKernel compiled = compiler_.compile(read_.op, stage.kernel, tuning_);
      check_outline(compiled, compiler_.runtime.target);
      detail::gpu::Launches launches(compiler_, read_.attachments, label, compiled);
      const auto scratch = compiler_.runtime.allocate(launches.scratch_bytes());
      launches.run({buffers.data(), statement_.scalars.begin(), scratch.get()});
      add_kinds(compiled.scheduled, kinds);
    }
    return kinds;
  }

  [[nodiscard]] std::string source() const {
    std::string text;
    for (const detail::Stage& stage : stages_.list) {
      const codegen::ScheduledKernel scheduled = schedule(stage);
      const codegen::Schedule& s = scheduled.schedule;
      const Shape extents(stage.kernel.extents.begin(), stage.kernel.extents.begin() + stage.kernel.rank);
      text += detail::format("// Candidate {}: extents {}, {} teams of {}, {} segments\n",
                             {candidate_, extents, s.across.items, s.along.items, s.along.groups});
      for (int program = 0; program < scheduled.program_count(); ++program)
        text += compiler_.runtime.target.emit(codegen::Outline(scheduled), program, compiler_.language).text;
    }
    return text;
  }

 private:
  /// Whether oclgrind would take more than a few seconds. A kernel of which fewer copies can be afforded is longer.
  [[nodiscard]] bool is_slow_to_simulate() const {
    constexpr Index most_work = 500;
    constexpr Index copies_of_a_row_operation = 32;
    Index work = 0;
    for (const detail::Stage& stage : stages_.list) {
      const Index elements = codegen::element_total(stage.kernel);
      work += elements / codegen::TextSizes(stage.kernel).most_copies();
      if (stage.kernel.has_row_operation()) work += elements / copies_of_a_row_operation;
    }
    return work > most_work;
  }

  void widen_indices() {
    for (detail::Stage& stage : stages_.list) {
      // The planner counted on 32-bit arguments.
      if (2 * codegen::argument_bytes(stage.kernel) <= compiler_.runtime.target.max_argument_bytes)
        stage.kernel.stores.back().address.reach = max_elements;
    }
  }

  [[nodiscard]] codegen::ScheduledKernel schedule(const detail::Stage& stage) const {
    return {stage.kernel, codegen::choose_schedule(stage.kernel, compiler_.limits, tuning_)};
  }

  void add_kinds(const codegen::ScheduledKernel& scheduled, Kinds& kinds) const {
    const bool of_rows = scheduled.kernel.has_row_operation();
    for (const auto classify : {of_rows ? classify_rows : classify_plain, classify_reuse}) {
      for (const ScheduleKind& kind : classify(scheduled)) {
        if (kind.reached) kinds.insert(kind.name);
      }
    }
    if (!of_rows && codegen::element_total(scheduled.kernel) >= 256)
      kinds.insert(candidate_name(candidate_, scheduled.kernel.reduced != 0));
  }

  Compiler& compiler_;
  detail::Statement statement_;
  detail::StatementReader read_;
  std::size_t candidate_;
  codegen::Tuning tuning_;
  detail::Stages stages_;
};

}  // namespace

bool Variation::is_like_gpu(Device device) { return !compiler_of(device).limits.is_cpu(); }

Kinds Variation::all_kinds(Device device) {
  Kinds kinds;
  const ir::Kernel any_kernel{.values = {{ir::LoadScalar{0}}}, .stores = {}};
  for (const auto classify : {classify_plain, classify_reuse, classify_rows}) {
    for (const ScheduleKind& kind : classify({any_kernel, {}})) {
      if (!kind.gpu_only || is_like_gpu(device)) kinds.insert(kind.name);
    }
  }
  for (std::size_t candidate = 0; is_like_gpu(device) && candidate < compiler_of(device).candidates.size();
       ++candidate) {
    kinds.insert({candidate_name(candidate, false), candidate_name(candidate, true)});
  }
  return kinds;
}

Kinds Variation::kinds(std::span<const detail::Assignment> assignments) const {
  return VariedPlan(device_, seed_, assignments).kinds();
}

Kinds Variation::run(std::span<const detail::Assignment> assignments) const {
  return VariedPlan(device_, seed_, assignments).run();
}

std::string Variation::source(std::span<const detail::Assignment> assignments) const {
  return VariedPlan(device_, seed_, assignments).source();
}

}  // namespace sinter::property
