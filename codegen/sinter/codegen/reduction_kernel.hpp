// Emits one launch of a kernel with reductions: each level of them in turn, then the stores.
#pragma once

#include <optional>
#include <sinter/codegen/moments.hpp>
#include <sinter/codegen/rows.hpp>

namespace sinter::codegen {

class ReductionKernel {
 public:
  using What = Argument::What;

  ReductionKernel(Values& values, int pass)
      : values_(values),
        pattern_(values.pattern),
        schedule_(values.schedule),
        out_(values.out),
        math_(values.math),
        memory_(values.memory),
        reducers_(values),
        moments_(values),
        pass_(pass),
        rows_(with_local_memory(), pass) {}

  void emit() {
    for (int level = 1; level <= schedule_.levels; ++level) {
      std::deque<Reduction> reductions;
      for (const int number : find(Kind::reduce)) {
        const Form& form = pattern_.values[number];
        if (form.level == level)
          reductions.push_back(
              {number, form.reducer, pattern_.input(form, 0), computed(pattern_.values[pattern_.input(form, 0)].type)});
      }
      if (writes_only()) {
        for (Reduction& reduction : reductions) reduction.state = load(reduction, segments());
      } else if (schedule_.split && level <= pass_) {
        out_.comment("Merge the segments of the row.");
        for (Reduction& reduction : reductions) merge_segments(reduction);
        if (pass_ == schedule_.levels && schedule_.sweeps) save(reductions, segments());
      } else {
        out_.comment(schedule_.split ? "Reduce this segment of the row." : "Reduce the row.");
        reduce(reductions);
        if (schedule_.split) return save(reductions, rows_.segment);
      }
      for (const Reduction& reduction : reductions) publish(reduction);
    }
    if (pass_ + 1 == schedule_.passes()) store();
  }

 private:
  struct Reduction {
    int number;
    Reducer reducer;
    int input;
    Type type;
    /// For moments, the three numbers of `Centred`.
    State state{};
    std::optional<RunningSum> sum{};
    std::optional<RunningMoments> moments{};
  };

  [[nodiscard]] bool writes_only() const { return pass_ > schedule_.levels; }
  Term segments() { return memory_.argument("segments", What::segments); }

  Values& with_local_memory() {
    int planes = 1;
    for (const int number : find(Kind::reduce))
      planes = std::max(planes, std::min(partial_size(pattern_.values[number].reducer), 2));
    if (!writes_only()) reducers_.declare_local_memory(planes);
    return values_;
  }

  [[nodiscard]] std::vector<int> find(Kind kind) const {
    std::vector<int> numbers;
    for (std::size_t number = 0; number < pattern_.values.size(); ++number) {
      if (pattern_.values[number].kind == kind) numbers.push_back(static_cast<int>(number));
    }
    return numbers;
  }

  State across(Reducer reducer, const State& state) { return reducers_.across(reducer, state, rows_.team); }
  Term element(const Reduction& reduction, Stop& stop) {
    return Arithmetic::widen(values_.at(reduction.input, stop), schedule_.width);
  }

  /// `make(stop)` combined over the stops that exist.
  template <class Make>
  State fold(Reducer reducer, Type type, std::deque<Stop>& stops, const Make& make) {
    const State nothing = reducers_.identity(reducer, type);
    std::vector<State> states;
    for (Stop& stop : stops) {
      const State state = make(stop);
      states.push_back(Reducers::each(state, [&](std::size_t k) {
        return math_.select(stop.present, Arithmetic::widen(state[k], schedule_.width),
                            nothing[std::min(k, nothing.size() - 1)]);
      }));
    }
    return reducers_.combine_all(reducer, states);
  }

  State fold(const Reduction& reduction, std::deque<Stop>& stops) {
    return fold(reduction.reducer, reduction.type, stops, [&](Stop& stop) -> State {
      const Term x = element(reduction, stop);
      if (reduction.reducer >= Reducer::argmax) return {x, stop.coordinates[std::countr_zero(schedule_.reduced)].lanes};
      return {reduction.reducer == Reducer::sum_squares ? math_.multiply(x, x) : x};
    });
  }

  /// With the row in registers, two passes over it cost no memory traffic.
  State resident_moments(const Reduction& reduction, std::deque<Stop>& stops) {
    const Term weight = math_.spell("$ / $", Arithmetic::integer(reduction.type, 1), rows_.length(reduction.type));
    const Term centre = across(Reducer::sum, fold(Reducer::sum, reduction.type, stops, [&](Stop& stop) {
                                 return State{math_.multiply(element(reduction, stop), weight)};
                               }))[0];
    const State sums = across(Reducer::sum, fold(Reducer::sum, reduction.type, stops, [&](Stop& stop) {
                                const Term distance = math_.subtract(element(reduction, stop), centre);
                                return State{distance, math_.multiply(distance, distance)};
                              }));
    return {centre, sums[0], sums[1]};
  }

  void start_loop(Reduction& reduction) {
    if (reduction.reducer == Reducer::moments) {
      reduction.moments.emplace(values_, reduction.type,
                                schedule_.by_rows() && schedule_.partial ? schedule_.width : 1);
    } else if (reduction.reducer <= Reducer::sum_squares && is_float(reduction.type)) {
      reduction.state = {reduction.sum.emplace(out_, math_, reduction.type, schedule_.width).total};
    } else {
      reduction.state = reducers_.variables(reducers_.identity(reduction.reducer, reduction.type), schedule_.width);
    }
  }

  void step_loop(Reduction& reduction, std::deque<Stop>& stops) {
    if (reduction.moments) {
      State numbers;
      State present;
      for (Stop& stop : stops) {
        numbers.push_back(element(reduction, stop));
        present.push_back(stop.present);
      }
      reduction.moments->add(numbers, present);
    } else if (reduction.sum) {
      reduction.sum->add(fold(reduction, stops)[0]);
    } else {
      reducers_.set(reduction.state, reducers_.combine(reduction.reducer, reduction.state, fold(reduction, stops)));
    }
  }

  State finish_loop(const Reduction& reduction) {
    if (!reduction.moments) return across(reduction.reducer, reduction.state);
    const Centred own = reduction.moments->state();
    const Term count = reduction.moments->count();
    const Term total = rows_.length(reduction.type, schedule_.split ? rows_.segment : Term{});
    const Term centre = across(Reducer::sum, {moments_.share_of_mean(own, count, total)})[0];
    const State sums = across(Reducer::sum, moments_.about(centre, own, count));
    return {centre, sums[0], sums[1]};
  }

  /// Reductions of one level share one walk along the row.
  void reduce(std::deque<Reduction>& reductions) {
    std::vector<int> inputs;
    for (Reduction& reduction : reductions) {
      inputs.push_back(reduction.input);
      if (!schedule_.resident) start_loop(reduction);
    }
    rows_.sweep(inputs, [&](std::deque<Stop>& stops) {
      for (Reduction& reduction : reductions) {
        if (!schedule_.resident) {
          step_loop(reduction, stops);
        } else {
          reduction.state = reduction.reducer == Reducer::moments ? resident_moments(reduction, stops)
                                                                  : across(reduction.reducer, fold(reduction, stops));
        }
      }
    });
    for (Reduction& reduction : reductions) {
      if (!schedule_.resident) reduction.state = finish_loop(reduction);
    }
  }

  /// The places in scratch memory of one segment's result.
  State scratch(const Reduction& reduction, const Term& segment) {
    const Term memory = out_.argument("scratch", {.what = What::scratch, .type = Type::u8}, "__global $*");
    const Term slot =
        schedule_.by_rows()
            ? memory_.let("slot", "$ * ($ + 1) + $", {rows_.row, segments(), segment})
            : memory_.let("slot", "$ * $ + $", {segment, memory_.argument("rows", What::outer_steps), rows_.row});
    State places;
    for (int k = 0; k < partial_size(reduction.reducer); ++k) {
      Term& place = places.emplace_back(
          Term{"", reduction.reducer >= Reducer::argmax && k == 1 ? memory_.index_type : reduction.type,
               result_width(schedule_)});
      place.text =
          fill("((__global $*)($ + $ * $))[$]", {type_name(place), memory, first_plane(pattern_, reduction.number) + k,
                                                 memory_.argument("plane_bytes", What::plane_bytes), slot});
    }
    return places;
  }

  State load(const Reduction& reduction, const Term& segment) {
    const State places = scratch(reduction, segment);
    return Reducers::each(places, [&](std::size_t k) { return out_.let("x", places[k], places[k].text); });
  }

  void save(const std::deque<Reduction>& reductions, const Term& segment) {
    out_.block("if ($ & ($ == 0))", {rows_.team.has_row, rows_.team.lane}, [&] {
      for (const Reduction& reduction : reductions) {
        const State places = scratch(reduction, segment);
        for (std::size_t k = 0; k < places.size(); ++k) out_.line("$ = $;", {places[k], reduction.state[k]});
      }
    });
  }

  /// `make(saved state, elements behind it)` combined over all segments, which the team shares out.
  template <class Make>
  State over_segments(const Reduction& reduction, Reducer reducer, const State& nothing, const Make& make) {
    const State merged = reducers_.variables(nothing, result_width(schedule_));
    const Term segment{out_.fresh("other"), memory_.index_type};

    out_.block("for ($ $ = $; $ < $; $ += $)",
               {type_name(segment), segment, rows_.team.lane, segment, segments(), segment, rows_.team.lanes}, [&] {
                 const State saved = load(reduction, segment);
                 reducers_.set(merged,
                               reducers_.combine(reducer, merged, make(saved, rows_.length(reduction.type, segment))));
               });
    return across(reducer, merged);
  }

  void merge_segments(Reduction& reduction) {
    const State nothing = reducers_.identity(reduction.reducer, reduction.type);
    if (reduction.reducer != Reducer::moments) {
      reduction.state =
          over_segments(reduction, reduction.reducer, nothing, [](const State& saved, const Term&) { return saved; });
      return;
    }
    const Term centre = over_segments(reduction, Reducer::sum, nothing, [&](const State& saved, const Term& count) {
      // The distances of a segment with an infinite centre are NaN, and too small to matter otherwise.
      return State{moments_.share_of_mean({saved[0], nothing[0], {}}, count, rows_.length(reduction.type))};
    })[0];
    const State sums =
        over_segments(reduction, Reducer::sum, {nothing[0], nothing[0]}, [&](const State& saved, const Term& count) {
          return moments_.about(centre, {saved[0], saved[1], saved[2]}, count);
        });
    reduction.state = {centre, sums[0], sums[1]};
  }

  /// Makes the result known to the values that use it.
  void publish(const Reduction& reduction) {
    State result = reduction.state;
    if (reduction.reducer == Reducer::moments)
      result = moments_.finish({result[0], result[1], result[2]}, rows_.length(reduction.type));
    rows_.site.known[reduction.number] =
        reduction.reducer >= Reducer::argmax ? math_.convert(Type::i64, result[1]) : result[0];
    for (const int number : find(Kind::variance)) {
      if (pattern_.input(pattern_.values[number], 0) == reduction.number) rows_.site.known[number] = result[1];
    }
  }

  void store() {
    std::vector<int> per_element;
    std::vector<int> per_row;
    for (const int number : find(Kind::store))
      ((pattern_.values[number].moves & schedule_.reduced) != 0 ? per_element : per_row).push_back(number);
    out_.comment("Write the results.");
    if (!per_row.empty()) {
      out_.block("if ($ & ($ == 0) & ($ == 0))", {rows_.team.has_row, rows_.team.lane, rows_.segment}, [&] {
        Site row(rows_.site, 0);
        for (const int number : per_row) values_.store(number, row);
      });
    }
    if (per_element.empty()) return;
    rows_.sweep(per_element, [&](std::deque<Stop>& stops) {
      for (Stop& stop : stops) {
        out_.block("if ($)", {stop.exists}, [&] {
          Site inside(stop, 0);
          for (const int number : per_element) values_.store(number, inside);
        });
      }
    });
  }

  Values& values_;
  const Pattern& pattern_;
  const Schedule& schedule_;
  Writer& out_;
  Arithmetic& math_;
  Addressing& memory_;
  Reducers reducers_;
  Moments moments_;
  int pass_;
  Rows rows_;
};

}  // namespace sinter::codegen
