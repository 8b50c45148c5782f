// Emits any value but a reduction, at any point.
#pragma once

#include <map>
#include <sinter/codegen/addressing.hpp>

namespace sinter::codegen {

/// A point, and the values already emitted there. It must not outlive the block of source that it was made in.
struct Site : Point {
  Site() = default;
  /// A site that will differ from `outer` along `axes` only.
  Site(const Site& outer, AxisSet axes) : Point(outer), parent(&outer), moved(axes) {}

  const Site* parent = nullptr;
  AxisSet moved = 0;
  std::map<int, Term> known;
};

/// A sum in a loop, whose error does not grow with the number of terms (Kahan's).
class RunningSum {
 public:
  RunningSum(Writer& writer, Arithmetic& arithmetic, Type type, int width)
      : total(writer.variable("total", Arithmetic::widen(Arithmetic::integer(type, 0), width))),
        error_(writer.variable("error", Arithmetic::widen(Arithmetic::integer(type, 0), width))),
        out_(writer),
        math_(arithmetic) {}

  void add(const Term& term) {
    const Term corrected = math_.subtract(term, error_);
    const Term next = math_.add(total, corrected);
    const Term lost = math_.subtract(math_.subtract(next, total), corrected);
    out_.set(error_, math_.select(math_.is_finite(lost), lost, Arithmetic::integer(total.type, 0)));
    out_.set(total, next);
  }

  const Term total;

 private:
  Term error_;
  Writer& out_;
  Arithmetic& math_;
};

class Values {
 public:
  using What = Argument::What;

  explicit Values(const Pattern& kernel)
      : pattern(kernel), schedule(kernel.schedule), math(out), memory(kernel, out, math) {}

  Term at(int number, Site& site) {
    const Form& form = pattern.values[number];
    for (const Site* place = &site; place != nullptr;
         place = (place->moved & form.axes) == 0 ? place->parent : nullptr) {
      if (const auto found = place->known.find(number); found != place->known.end()) return found->second;
    }
    return site.known[number] = emit(form, number, site);
  }

  /// Emits the parts of a value that do not vary along `axes`, ahead of a loop over those.
  void hoist(int number, AxisSet axes, Site& site) {
    for_each_part(number, [&](int part, const Form& form) {
      const bool invariant = (form.axes & axes) == 0 && form.axes < bit(domain_axes) && form.kind != Kind::store;
      if (invariant) at(part, site);
      return !invariant && form.kind != Kind::concat;
    });
  }

  /// Emits the plain loads of a value, so that those of several points are in flight together.
  void prefetch(int number, Site& site) {
    for_each_part(number, [&](int part, const Form& form) {
      if (form.kind == Kind::load) at(part, site);
      return (form.kind == Kind::map || form.kind == Kind::store) && !site.known.contains(part);
    });
  }

  void store(int number, Site& site) {
    const Form& form = pattern.values[number];
    const Term value = input(form, 0, site);
    memory.store(buffer(form, number), memory.address(form, number, site), form.is(Form::aligned), site, value);
  }

  const Pattern& pattern;
  const Schedule& schedule;
  Writer out;
  Arithmetic math;
  Addressing memory;
  /// The coordinate of the first step along the repeat axis.
  Term first_repeat;

 private:
  /// Visits a value and, wherever `visit` says so, its inputs; each once.
  template <class Visit>
  void for_each_part(int number, const Visit& visit) {
    std::vector<bool> wanted(static_cast<std::size_t>(number) + 1);
    wanted.back() = true;
    for (int part = number; part >= 0; --part) {
      const Form& form = pattern.values[part];
      if (!wanted[part] || !visit(part, form)) continue;
      for (int k = 0; k < form.input_count; ++k) wanted[pattern.input(form, k)] = true;
    }
  }

  Term input(const Form& form, int k, Site& site) { return at(pattern.input(form, k), site); }

  Term buffer(const Form& form, int number) {
    return memory.buffer(Addressing::operand_name(form, number),
                         {.what = What::buffer, .value = number, .type = form.type}, form.kind == Kind::store);
  }

  Term scalar(const std::string& name, const Argument& argument) {
    return math.decode(argument.type, raw_scalar(name, argument));
  }

  Term raw_scalar(const std::string& name, const Argument& argument) {
    Term term = out.argument(name, argument);
    if (term.type == Type::boolean) term.type = Type::u8;
    return term;
  }

  [[nodiscard]] int width_of(const Form& form, const Site& site) const {
    int width = 1;
    for (int axis = 0; axis < all_axes; ++axis)
      width = std::max(width, has(form.axes, axis) ? site.coordinates[axis].lanes.width : 1);
    return width;
  }

  Term emit(const Form& form, int number, Site& site) {
    switch (form.kind) {
      case Kind::load:
        if (form.is(Form::across)) return load_across(form, number, site);
        return memory.load(buffer(form, number), memory.address(form, number, site), form.is(Form::aligned), site,
                           (form.moves & (schedule.reduced | bit(schedule.repeat_axis))) != 0);
      case Kind::parameter:
        return scalar(fill("parameter$", {number}), {.what = What::parameter, .value = number, .type = form.type});
      case Kind::iota: return math.convert(Type::i64, memory.address(form, number, site).lanes);
      case Kind::resample: return resample(form, number, site);
      case Kind::concat: return concat(form, number, site);
      case Kind::take: return take(form, number, site);
      default: return call(form, number, site);
    }
  }

  Term load_across(const Form& form, int number, const Site& site) {
    Point start = static_cast<const Point&>(site);
    start.coordinates[schedule.repeat_axis] = {first_repeat};
    return memory.load_across(buffer(form, number), memory.address(form, number, start).lanes, site.repeat,
                              schedule.unroll);
  }

  Term call(const Form& form, int number, Site& site) {
    std::vector<Term> results;
    for (const Function::Step& step : form.body().steps) {
      const auto operand = [&](int k) { return step.operands[k] < 0 ? Term{} : results[step.operands[k]]; };
      if (step.op == Op::input) {
        results.push_back(input(form, step.operands[0], site));
      } else if (step.op == Op::constant) {
        results.push_back(
            scalar(fill("scalar$_$", {number, step.operands[0]}),
                   {.what = What::constant, .value = number, .index = step.operands[0], .type = step.type}));
      } else if (step.op == Op::literal) {
        results.push_back(Arithmetic::literal(step.type, step.bits));
      } else if (step.op == Op::cast || step.op == Op::saturate_cast) {
        results.push_back(math.cast(step.type, operand(0), step.op == Op::saturate_cast));
      } else {
        results.push_back(math.apply(step.op, operand(0), operand(1), operand(2)));
      }
    }
    return results[form.body().result];
  }

  /// Output position `k` of a gather, plus `extra`.
  Coordinate position(const Form& form, int number, int k, const Site& site, const std::string& extra = "") {
    const std::string start = memory.argument(fill("start$_$", {number, k}), What::start, number, k).text + extra;
    if (form.position_axes[k] < 0) return {memory.let("i", "$", {start})};
    const Coordinate& along = site.coordinates[form.position_axes[k]];
    if (form.is(k == 0 ? Form::first_is_unit : Form::second_is_unit)) {
      return {memory.let("i", "$ + $", {start, along.lanes}, along.lanes.width),
              along.first ? memory.let("i", "$ + $", {start, along.first}) : Term{}};
    }
    return {memory.let("i", "$ + $ * $",
                       {start, along.lanes, memory.argument(fill("step$_$", {number, k}), What::step, number, k)},
                       along.lanes.width)};
  }

  static Term lane_of(const Term& x, int lane) { return {component(x, lane), x.type}; }

  /// The samples at `firsts` of neighbouring outputs. Only lane 0's, `sample`, is read; the others are already in hand.
  Term chain(Term sample, const Term& firsts, const Term& seconds, const Term& at_seconds) {
    std::string samples = sample.text;
    for (int lane = 1; lane < firsts.width; ++lane) {
      for (const int other : {lane - 1, lane}) {
        sample = math.select(math.compare("==", lane_of(firsts, lane), lane_of(seconds, other)),
                             lane_of(at_seconds, other), sample);
      }
      samples += ", " + sample.text;
    }
    return out.let("v", at_seconds, fill("($)($)", {type_name(at_seconds), samples}));
  }

  /// The resample along its axes from `k` on.
  Term resample(const Form& form, int number, Site& site, int k = 0) {
    const Type type = computed(form.type);
    if (k == 2) return math.to_float(type, input(form, 0, site));
    const Term outputs = memory.argument(fill("outputs$_$", {number, k}), What::value_extent, number, k);
    const auto table = [&](const char* role, What what, Type element, const Term& tap) {
      const Term buffer = memory.buffer(fill("$$_$", {role, number, k}),
                                        {.what = what, .value = number, .index = k, .type = element}, false);
      return memory.load(buffer,
                         position(form, number, k, site, tap.text == "0" ? "" : fill(" + $ * $", {tap, outputs})),
                         form.is(Form::aligned), site, false);
    };
    const auto indices = [&](const Term& tap) { return table("indices", What::tap_indices, Type::u32, tap); };
    const auto sample_at = [&](const Term& index) {
      Site source(site, bit(form.source_axis + k));
      source.coordinates[form.source_axis + k] = {math.convert(memory.index_type, index)};
      return resample(form, number, source, k + 1);
    };
    const auto sample = [&](const Term& tap) { return sample_at(indices(tap)); };
    const auto weighted = [&](const Term& tap, const Term& sum) {
      const Term weight = table("weights", What::tap_weights, type, tap);
      const Term value = sample(tap);
      return sum ? math.spell("fma($, $, $)", value, weight, sum) : math.multiply(value, weight);
    };

    if (form.taps[k] == TapCount::one) return sample({"0"});
    if (form.taps[k] == TapCount::two_chained && position(form, number, k, site).first) {
      const Term firsts = indices({"0"});
      const Term seconds = indices({"1"});
      const Term right = Arithmetic::widen(sample_at(seconds), seconds.width);
      const Term left = chain(sample_at(lane_of(firsts, 0)), firsts, seconds, right);
      const Term product = math.multiply(left, table("weights", What::tap_weights, type, {"0"}));
      return math.spell("fma($, $, $)", right, table("weights", What::tap_weights, type, {"1"}), product);
    }
    if (form.taps[k] != TapCount::many && form.taps[k] != TapCount::very_many) {
      Term sum;
      for (int tap = 0; tap < (form.taps[k] == TapCount::four ? 4 : 2); ++tap)
        sum = weighted({std::to_string(tap)}, sum);
      return sum;
    }
    const int width = std::max(width_of(form, site), k == 1 ? site.coordinates[form.source_axis].lanes.width : 1);
    const Term tap{out.fresh("tap")};
    const auto over_taps = [&](const auto& body) {
      out.block("for (uint $ = 0; $ < $; ++$)",
                {tap, tap, memory.argument(fill("taps$_$", {number, k}), What::taps, number, k), tap}, body);
    };
    if (form.taps[k] == TapCount::very_many) {
      RunningSum sum(out, math, type, width);
      over_taps([&] { sum.add(weighted(tap, {})); });
      return sum.total;
    }
    Term sum = out.variable("total", Arithmetic::widen(Arithmetic::integer(type, 0), width));
    over_taps([&] { out.set(sum, weighted(tap, sum)); });
    return sum;
  }

  Term concat(const Form& form, int number, Site& site) {
    const Coordinate along = position(form, number, 0, site);
    const auto end_of = [&](int k) {
      return k < 0 ? memory.index(0) : memory.argument(fill("end$_$", {number, k}), What::value_extent, number, k);
    };
    const auto part = [&](int k, const Coordinate& place) {
      Site source(site, bit(form.source_axis));
      source.coordinates[form.source_axis] = {math.subtract(place.lanes, end_of(k - 1)),
                                              place.first ? math.subtract(place.first, end_of(k - 1)) : Term{}};
      return input(form, k, source);
    };

    const bool together = along.first && form.is(Form::aligned);
    if (along.lanes.width > 1 && !together) {
      // The lanes may fall in different inputs, so each input is read at the nearest place that it has.
      Term result;
      for (int k = 0; k < form.input_count; ++k) {
        const Term value = part(k, {math.spell("min(max($, $), $ - 1)", along.lanes, end_of(k - 1), end_of(k))});
        result = k == 0 ? value : math.select(math.compare("<", along.lanes, end_of(k - 1)), result, value);
      }
      return result;
    }
    const int width = width_of(form, site);
    Term result = out.variable("joined", Arithmetic::widen(Arithmetic::integer(form.type, 0), width));
    for (int k = 0; k < form.input_count; ++k) {
      const std::string test = fill("if ($ < $)", {together ? along.first : along.lanes, end_of(k)});
      out.block("$",
                {k == 0                     ? test
                 : k + 1 < form.input_count ? "else " + test
                                            : "else"},
                [&] {
                  const Term value = part(k, along);
                  out.set(result, form.type == Type::boolean ? math.as_mask(value, result.mask_bytes, width)
                                                             : Arithmetic::widen(value, width));
                });
    }
    return result;
  }

  Term take(const Form& form, int number, Site& site) {
    const Term zero = Arithmetic::integer(Type::i64, 0);
    const Term extent =
        math.convert(Type::i64, memory.argument(fill("extent$_taken", {number}), What::value_extent, number));
    const Term given = input(form, 0, site);
    const Term index = math.select(math.compare("<", given, zero), math.add(given, extent), given);
    const Term inside = math.both(math.compare(">=", index, zero), math.compare("<", index, extent));
    const Term distance = math.multiply(math.convert(memory.index_type, math.select(inside, index, zero)),
                                        memory.argument(fill("stride$_taken", {number}), What::step, number));
    const Term value = memory.load(buffer(form, number), memory.address(form, number, site, distance),
                                   form.is(Form::aligned), site, false);
    return math.select(inside, value, Arithmetic::integer(value.type, 0));
  }
};

}  // namespace sinter::codegen
