// The compile-time half of an expression: which functions apply to which leaves. Trees hold no data.
#pragma once

#include <sinter/expr/recording.hpp>
#include <utility>

namespace sinter::inline SINTER_ABI::detail {

// `Tree::evaluate<0, 0>(leaves)` computes a tree on any lane type. It numbers inputs, and constants, from left to
// right, and gets their lanes from `leaves.template input<T, Number>()` and `leaves.template constant<T, Number>()`.

/// An operand whose elements are `T`. `Small` marks the result of a reduction, or a `Parameter`.
template <class T, bool Small = false>
struct Input {
  using value_type = Compute<T>;
  static constexpr int inputs = 1;
  static constexpr int constants = 0;
  static constexpr bool small = Small;
  static constexpr bool reads_lazy = false;

  template <int FirstInput, int FirstConstant, class Leaves>
  static auto evaluate(Leaves& leaves) {
    return leaves.template input<T, FirstInput>();
  }
};

/// An operand that is a `Lazy`, and so is likely to be the result of another tree. `T` is a compute type.
template <class T>
struct LazyInput : Input<T> {
  static constexpr bool reads_lazy = true;
};

/// A scalar whose value is given at run time.
template <class T>
struct Constant {
  using value_type = T;
  static constexpr int inputs = 0;
  static constexpr int constants = 1;
  static constexpr bool small = true;
  static constexpr bool reads_lazy = false;

  template <int FirstInput, int FirstConstant, class Leaves>
  static auto evaluate(Leaves& leaves) {
    return leaves.template constant<T, FirstConstant>();
  }
};

/// The sum of the first `Count` of `Values`.
template <std::size_t Count, int... Values>
inline constexpr int prefix_sum = [] {
  std::size_t position = 0;
  int total = 0;
  ((total += position++ < Count ? Values : 0), ...);
  return total;
}();

/// What the trace and `explain` call a function. A user's lambda has no name of its own.
template <class Function>
inline constexpr const char* operator_name = "elementwise";
template <class Function>
requires requires { Function::name; }
inline constexpr const char* operator_name<Function> = Function::name;

/// A stateless function of lanes, applied to subtrees.
template <class Function, class... Arguments>
struct Apply {
  using value_type =
      typename decltype(Function{}(std::declval<Recorded<typename Arguments::value_type>>()...))::value_type;
  static constexpr int inputs = (Arguments::inputs + ...);
  static constexpr int constants = (Arguments::constants + ...);
  static constexpr bool small = (Arguments::small && ...);
  static constexpr bool reads_lazy = (Arguments::reads_lazy || ...);

  template <int FirstInput, int FirstConstant, class Leaves>
  static auto evaluate(Leaves& leaves) {
    auto result = call<FirstInput, FirstConstant>(leaves, std::index_sequence_for<Arguments...>{});
    if constexpr (std::same_as<Leaves, Recording>) leaves.note_operator(operator_name<Function>);
    return result;
  }

 private:
  template <int FirstInput, int FirstConstant, class Leaves, std::size_t... Position>
  static auto call(Leaves& leaves, std::index_sequence<Position...> /*positions*/) {
    return Function{}(
        Arguments::template evaluate<FirstInput + prefix_sum<Position, Arguments::inputs...>,
                                     FirstConstant + prefix_sum<Position, Arguments::constants...>>(leaves)...);
  }
};

template <class Tree>
inline constexpr bool is_input = false;
template <class T, bool Small>
inline constexpr bool is_input<Input<T, Small>> = true;
template <class T>
inline constexpr bool is_input<LazyInput<T>> = true;

}  // namespace sinter::inline SINTER_ABI::detail
