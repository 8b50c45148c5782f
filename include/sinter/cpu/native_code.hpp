// The code that nodes bring with them. Nothing here is compiled until an expression uses it.
#pragma once

#include <sinter/cpu/filter_step.hpp>
#include <sinter/cpu/grid_warp_step.hpp>
#include <sinter/cpu/integer_sum_step.hpp>
#include <sinter/cpu/loops/channels.hpp>
#include <sinter/cpu/loops/reductions.hpp>
#include <sinter/cpu/resample_step.hpp>
#include <sinter/cpu/rows/native_code.hpp>
#include <sinter/cpu/separable_step.hpp>
#include <sinter/cpu/warp_step.hpp>
#include <sinter/expr/combine.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// The code that makes a `Made`.
template <std::derived_from<cpu::Step> Made>
struct CodeForStep {
  static cpu::Step& make(cpu::Frame& frame, const ir::Value& value, const cpu::PerDim* target) {
    return frame.scratch.make<Made>(frame, value, target);
  }
  static constexpr cpu::StepCode code{{}, make};
};

template <class Out, class Tree>
struct CodeFor<ir::Map, Out, Tree> {
  static constexpr cpu::MapCode code = cpu::map_code_of<Out, Tree>({});
};

template <class Out, cpu::MakesColours Tree>
struct CodeFor<ir::Map, Out, Tree> {
  static constexpr cpu::MapCode code{{}, SINTER_BY_TARGET(colour_loop<Out, Tree>), {}, 0, {}, cpu::colour_channels};
};

template <class Out, class Tree, class... Link>
struct CodeFor<InnerMap, Out, Tree, Link...> {
  static constexpr cpu::MapCode code = [] {
    cpu::MapCode own = CodeFor<ir::Map, Out, Tree, Link...>::code;
    own.of_rewritten_maps = &cpu::interpreted_map;
    return own;
  }();
};

template <Reducer R, class T, class Producer, bool MayBeAlone>
struct CodeFor<ir::Reduce, std::integral_constant<Reducer, R>, T, Producer, std::bool_constant<MayBeAlone>> {
  static constexpr const cpu::ReduceCode& code = cpu::reduce_code_of<R, T, Producer, MayBeAlone>;
};

template <>
struct CodeFor<ir::Concat> {
  static constexpr cpu::StepCode code{{}, cpu::make_concat_step};
};

template <>
struct CodeFor<ir::Take> {
  static constexpr cpu::StepCode code{{}, cpu::make_take_step};
};

/// With weights: the step that interpolates in `Real`, from a source of that type or of `Narrowest`.
template <class Narrowest, class Real>
struct CodeFor<ir::Resample, Narrowest, Real> {
  static cpu::Step& make(cpu::Frame& frame, const ir::Value& value, const cpu::PerDim* target) {
    if (frame.kernel.values[value.inputs[0]].type == type_of<Real>)
      return frame.scratch.make<cpu::InterpolateStep<Real, Real>>(frame, value, target);
    return frame.scratch.make<cpu::InterpolateStep<Narrowest, Real>>(frame, value, target);
  }
  static constexpr cpu::StepCode code{{}, make};
};

/// Without weights: the step that picks elements of any type.
template <std::same_as<ir::Resample> Kind>
struct CodeFor<Kind> {
  // `RowPicker<std::uint8_t>`, made to depend on `Kind` so that it is compiled only where it is used.
  using Picker = cpu::RowPicker<std::conditional_t<sizeof(Kind) != 0, std::uint8_t, void>>;
  static cpu::Step& make(cpu::Frame& frame, const ir::Value& value, const cpu::PerDim* target) {
    if (cpu::is_best_picked(frame, value, target == nullptr))
      return frame.scratch.make<cpu::PickedStep<Picker>>(frame, value, cpu::tile_rank - 1);
    return frame.scratch.make<cpu::NearestStep<Picker>>(frame, value, target);
  }
  static constexpr cpu::StepCode code{{}, make};
};

/// The step that combines windows of `Pixel` to `Result`. Sums with and without weights share theirs.
template <ir::Combination How, class Pixel, class Result>
struct CodeFor<ir::Stencil, std::integral_constant<ir::Combination, How>, Pixel, Result>
    : CodeForStep<std::conditional_t<How == ir::Combination::weights, cpu::FilterStep<Pixel, Result>,
                                     cpu::SeparableStep<ir::merging_primitive(How), Pixel, Result>>> {};

template <class Pixel>
struct CodeFor<ir::Stencil, std::integral_constant<ir::Combination, ir::Combination::sum>, Pixel, std::int32_t>
    : CodeForStep<cpu::IntegerSumStep<Pixel>> {};

/// With weights: as for a resample.
template <class Narrowest, class Real>
struct CodeFor<ir::Warp, Narrowest, Real> {
  static cpu::Step& make(cpu::Frame& frame, const ir::Value& value, const cpu::PerDim* /*target*/) {
    const bool is_real = frame.kernel.values[value.inputs[0]].type == type_of<Real>;
    const auto loops = is_real ? SINTER_BY_TARGET(interpolating_loops<Real, Real>)
                               : SINTER_BY_TARGET(interpolating_loops<Narrowest, Real>);
    const int taps = value.find<ir::Warp>()->taps;
    if (const auto grid = is_real ? cpu::WarpGrid::of(frame, value) : std::nullopt)
      return frame.scratch.make<cpu::GridWarpStep<Real>>(frame, value, *grid, loops(taps));
    return frame.scratch.make<cpu::WarpStep<Real>>(frame, value, loops(taps));
  }
  static constexpr cpu::StepCode code{{}, make};
};

/// With one tap: the step that copies elements of `Size` bytes, and finds its taps in `Real`.
template <std::size_t Size, class Real>
struct CodeFor<ir::Warp, std::array<std::byte, Size>, Real> {
  static cpu::Step& make(cpu::Frame& frame, const ir::Value& value, const cpu::PerDim* /*target*/) {
    return frame.scratch.make<cpu::WarpStep<Real>>(frame, value, SINTER_BY_TARGET(copying_loops<Size, Real>)());
  }
  static constexpr cpu::StepCode code{{}, make};
};

}  // namespace sinter::inline SINTER_ABI::detail
