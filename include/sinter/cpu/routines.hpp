// The code that each kind of node brings with it. Nothing here is compiled until an expression uses it.
#pragma once

#include <sinter/cpu/gather_steps.hpp>
#include <sinter/cpu/loop.hpp>
#include <sinter/cpu/reduce_step.hpp>
#include <sinter/cpu/reducing_loop.hpp>
#include <sinter/cpu/resample_step.hpp>
#include <sinter/expr/combine.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

struct UnloadNotice {
  ~UnloadNotice() { ++unloads; }
};

template <class S>
const Routines& step_routines() {
  static constexpr Routines routines{nullptr, [](Frame& frame, const Value& value, const PerSlot* target) -> Step* {
                                       static const UnloadNotice notice;
                                       return new S(frame, value, target);
                                     }};
  return routines;
}

template <class Out, class Tree>
const Routines& map_routines() {
  static constexpr Routines routines{fused_loop<Out, Tree>, nullptr,
                                     std::same_as<Tree, Apply<Computes<Cast<Index>>, Input<std::uint8_t>>>};
  return routines;
}

template <Reducer R, class T>
const Routines& reduce_routines() {
  if constexpr (R == Reducer::sum && std::same_as<T, Index>) {
    static constexpr Routines routines{
        nullptr, [](Frame& frame, const Value& value, const PerSlot* target) {
          const Value& input = frame.kernel.values[value.inputs[0]];
          const bool bytes = input.kind == Value::Kind::map && input.node->routines->widens_bytes;
          return (bytes ? step_routines<ReduceStep<ByteSum<T>>>() : step_routines<ReduceStep<Fold<R, T>>>())
              .make_step(frame, value, target);
        }};
    return routines;
  } else {
    return step_routines<ReduceStep<ReducerOf<R, T>>>();
  }
}

template <class In, class Out>
const Routines& interpolate_routines() {
  return step_routines<InterpolateStep<In, Out>>();
}

/// `Type`, named in a way that keeps it from being instantiated before the template that names it.
template <class Type, class>
struct Deferred {
  using type = Type;
};

template <class T>
const Routines& nearest_routines() {
  return step_routines<typename Deferred<NearestStep<>, T>::type>();
}

template <class T>
const Routines& concat_routines() {
  return step_routines<typename Deferred<ConcatStep, T>::type>();
}

template <class T>
const Routines& take_routines() {
  return step_routines<TakeStep<sizeof(T)>>();
}

template <class T>
const Routines& iota_routines() {
  return step_routines<typename Deferred<IotaStep, T>::type>();
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
