// How the partial results of a reduction combine: two at a time, across a vector, and across a work-group.
#pragma once

#include <sinter/codegen/values.hpp>

namespace sinter::codegen {

/// One number for most reducers. For argmax, the value and its position. For sums, any number of them side by side.
using State = std::vector<Term>;

/// The work-items that share a row.
struct Team {
  /// Of this work-item, in the group and in its team.
  Term member, lane;
  Term lanes;
  /// How far apart in the group neighbouring lanes are.
  Term spacing;
  /// False for the work-items left over in a group, whose team is not whole or has no row.
  Term has_row;
};

class Reducers {
 public:
  explicit Reducers(Values& values)
      : out_(values.out),
        math_(values.math),
        schedule_(values.schedule),
        index_type_(values.memory.index_type),
        plane_bytes_(partial_bytes(values.pattern) * schedule_.group) {}

  [[nodiscard]] State identity(Reducer reducer, Type type) const {
    if (reducer == Reducer::prod) return {Arithmetic::integer(type, 1)};
    if (!is_extreme(reducer)) return {Arithmetic::integer(type, 0)};
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const bool largest = seeks_largest(reducer);
    const Term worst = is_float(type)
                           ? Arithmetic::real(type, largest ? -infinity : infinity)
                           : Arithmetic::integer(type, largest ? Arithmetic::lowest(type) : Arithmetic::highest(type));
    if (reducer < Reducer::argmax) return {worst};
    return {worst, Arithmetic::integer(index_type_, Arithmetic::highest(index_type_))};
  }

  State combine(Reducer reducer, const State& a, const State& b) {
    if (reducer == Reducer::prod) return {math_.multiply(a[0], b[0])};
    if (reducer == Reducer::max || reducer == Reducer::min) return {math_.extreme(seeks_largest(reducer), a[0], b[0])};
    if (!is_extreme(reducer)) return each(a, [&](std::size_t k) { return math_.add(a[k], b[k]); });

    Term better = math_.compare(seeks_largest(reducer) ? ">" : "<", b[0], a[0]);
    Term tie = math_.compare("==", b[0], a[0]);
    if (is_float(a[0].type)) {
      better = math_.either(better, math_.both(math_.is_nan(b[0]), math_.negation(math_.is_nan(a[0]))));
      tie = math_.either(tie, math_.both(math_.is_nan(b[0]), math_.is_nan(a[0])));
    }
    const Term wins = math_.either(better, math_.both(tie, math_.compare("<", b[1], a[1])));
    return each(a, [&](std::size_t k) { return math_.select(wins, b[k], a[k]); });
  }

  /// Pairwise, which is both the most accurate order and the one with the shortest chain.
  State combine_all(Reducer reducer, std::span<const State> states) {
    if (states.size() == 1) return states[0];
    const State first = combine_all(reducer, states.first(states.size() / 2));
    return combine(reducer, first, combine_all(reducer, states.subspan(states.size() / 2)));
  }

  /// Variables that start as `state`.
  State variables(const State& state, int width) {
    return each(state, [&](std::size_t k) { return out_.variable("partial", Arithmetic::widen(state[k], width)); });
  }

  void set(const State& variables, const State& state) {
    for (std::size_t k = 0; k < state.size(); ++k)
      out_.set(variables[k], Arithmetic::widen(state[k], variables[k].width));
  }

  /// The result for the whole team, in every member, from the state of each.
  State across(Reducer reducer, State state, const Team& team) {
    while (state[0].width > result_width(schedule_)) {
      const auto half = [&](const char* which) {
        return each(state, [&](std::size_t k) {
          return Term{state[k].text + which, state[k].type, state[k].width / 2};
        });
      };
      state = combine(reducer, half(".lo"), half(".hi"));
    }
    return schedule_.alone ? state : through_local_memory(reducer, state, team);
  }

  /// Local memory must be declared at the top of a kernel.
  void declare_local_memory(int planes) {
    if (!schedule_.alone) out_.line("__local uchar shared[$] __attribute__((aligned(128)));", {planes * plane_bytes_});
  }

  template <class Make>
  static State each(const State& like, const Make& make) {
    State state;
    for (std::size_t k = 0; k < like.size(); ++k) state.push_back(make(k));
    return state;
  }

 private:
  static bool is_extreme(Reducer reducer) {
    return reducer == Reducer::max || reducer == Reducer::min || reducer >= Reducer::argmax;
  }
  static bool seeks_largest(Reducer reducer) { return reducer == Reducer::max || reducer == Reducer::argmax; }

  void barrier() { out_.line("barrier(CLK_LOCAL_MEM_FENCE$);", {schedule_.in_place ? " | CLK_GLOBAL_MEM_FENCE" : ""}); }

  /// A tree that merges four at a time, since barriers cost more than additions.
  State through_local_memory(Reducer reducer, const State& own, const Team& team) {
    const State partial = variables(own, result_width(schedule_));
    const auto slots = [&](const std::string& member) {
      return each(partial, [&](std::size_t k) {
        return Term{
            fill("((__local $*)(shared + $))[$]", {type_name(partial[k]), static_cast<int>(k) * plane_bytes_, member}),
            partial[k].type, partial[k].width};
      });
    };
    const auto read = [&](const State& from) {
      return each(from, [&](std::size_t k) { return out_.variable("merged", from[k]); });
    };
    const auto publish = [&] {
      const State mine = slots(team.member.text);
      for (std::size_t k = 0; k < mine.size(); ++k) out_.line("$ = $;", {mine[k], partial[k]});
    };

    if (std::exchange(local_memory_in_use_, true)) barrier();
    publish();
    barrier();
    out_.block("for (uint left = $; left > 1; left = (left + 3) / 4)", {team.lanes}, [&] {
      out_.line("const uint kept = (left + 3) / 4;");
      out_.block("if ($ && $ < kept)", {team.has_row, team.lane}, [&] {
        // Unrolled, this loop doubles the time that a driver takes to build the kernel.
        out_.line("#pragma unroll 1");
        out_.block("for (uint ahead = kept; $ + ahead < left; ahead += kept)", {team.lane}, [&] {
          set(partial, combine(reducer, partial, read(slots(fill("$ + ahead * $", {team.member, team.spacing})))));
        });
        publish();
      });
      barrier();
    });
    return read(slots(fill("$ - $ * $", {team.member, team.lane, team.spacing})));
  }

  Writer& out_;
  Arithmetic& math_;
  const Schedule& schedule_;
  Type index_type_;
  int plane_bytes_;
  bool local_memory_in_use_ = false;
};

}  // namespace sinter::codegen
