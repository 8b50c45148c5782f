// From work-item numbers to coordinates, and from coordinates to loads and stores.
#pragma once

#include <sinter/codegen/arithmetic.hpp>

namespace sinter::codegen {

/// Where the lanes of a vector are along one axis.
struct Coordinate {
  /// Of each lane; a scalar if they agree.
  Term lanes{};
  /// Of lane 0, if each further lane is one more.
  Term first{};
};

/// A place in the domain, for one vector or one element.
struct Point {
  std::array<Coordinate, all_axes> coordinates{};
  /// Of lane 0, along all the vector axes taken as one.
  Term flat{};
  /// How many lanes exist, if that may be fewer than all.
  Term count{};
  /// Whether memory may be read here. Set only where another work-item could be overwriting it.
  Term readable{};
  /// Which of its work-item's steps along the repeat axis this is.
  int repeat = 0;
};

class Addressing {
 public:
  using What = Argument::What;

  Addressing(const Pattern& pattern, Writer& writer, Arithmetic& arithmetic)
      : index_type(pattern.schedule.wide ? Type::u64 : Type::u32),
        schedule_(pattern.schedule),
        out_(writer),
        math_(arithmetic) {}

  [[nodiscard]] Term index(Number value) const { return Arithmetic::integer(index_type, value); }

  Term let(std::string_view role, std::string_view pattern, std::initializer_list<Piece> pieces, int width = 1) {
    return out_.let(role, {"", index_type, width}, fill(pattern, pieces));
  }

  Term argument(const std::string& name, What what, int value = 0, int which = 0) {
    return out_.argument(name, {.what = what, .value = value, .index = which, .type = index_type});
  }

  /// The quotient and remainder of `number` over a kernel argument.
  std::pair<Term, Term> divide(const Term& number, const std::string& name, What what, int which,
                               std::string_view role) {
    const Term divisor = argument(name, what, 0, which);
    const auto part = [&](const char* suffix, Argument::Part kind) {
      return out_.argument(name + suffix, {.what = what, .index = which, .part = kind});
    };
    const Term quotient =
        schedule_.wide ? let("q", "$ / $", {number, divisor}, number.width)
                       : let("q", "(mul_hi($, $) + $) >> $",
                             {number, Arithmetic::widen(part("_multiplier", Argument::Part::multiplier), number.width),
                              number, part("_shift", Argument::Part::shift)},
                             number.width);
    return {quotient, let(role, "$ - $ * $", {number, quotient, divisor}, number.width)};
  }

  /// Takes `number` apart into a step along each of `axes`, the innermost first.
  std::array<Term, domain_axes> steps_of(Term number, AxisSet axes) {
    std::array<Term, domain_axes> steps;
    axes &= ~schedule_.vector_axes | bit(schedule_.rank - 1);
    for (int axis = schedule_.rank - 1; axis >= 0; --axis) {
      if (!has(axes, axis)) continue;
      axes &= ~bit(axis);
      if (axes == 0) {
        steps[axis] = number;
      } else {
        std::tie(number, steps[axis]) = divide(number, fill("steps$", {axis}), What::tiles, axis, "i");
      }
    }
    return steps;
  }

  /// Moves `point` to these steps.
  void place(Point& point, const std::array<Term, domain_axes>& steps) {
    for (int axis = 0; axis < schedule_.rank; ++axis) {
      if (steps[axis] && has(schedule_.vector_axes, axis)) {
        place_vector(point, steps[axis]);
      } else if (steps[axis]) {
        point.coordinates[axis] = {steps[axis]};
      }
    }
  }

  /// 0, 1, 2, ... across a vector.
  [[nodiscard]] Term lane_numbers() const {
    std::string numbers = "0";
    for (int lane = 1; lane < schedule_.width; ++lane) numbers += fill(", $", {lane});
    return {fill("($)($)", {type_name(index_type, schedule_.width), numbers}), index_type, schedule_.width};
  }

  /// The number `offset + strides * coordinates` of value `number`.
  Coordinate address(const Form& form, int number, const Point& point, const Term& extra = {}) {
    const std::string name = operand_name(form, number);
    std::string shared = argument(name + "_offset", What::offset, number).text;
    std::string varying;
    Term first;
    int varying_terms = 0;
    const auto add = [&](const Term& term, const std::string& factor) {
      (term.width == 1 ? shared : varying) += fill(" + $$", {term, factor});
      varying_terms += term.width == 1 ? 0 : 1;
    };
    const AxisSet flattened = form.is(Form::contiguous) ? schedule_.vector_axes : 0;
    for (int axis = 0; axis < all_axes; ++axis) {
      if (!has(form.moves & ~flattened, axis)) continue;
      const Coordinate& coordinate = point.coordinates[axis];
      add(coordinate.lanes, has(form.unit, axis)
                                ? ""
                                : " * " + argument(fill("$_stride$", {name, axis}), What::stride, number, axis).text);
      if (has(form.unit, axis) && coordinate.first) first = coordinate.first;
    }
    if (flattened != 0) add(flat_lanes(point), "");
    if (flattened != 0) first = point.flat;
    if (extra) add(extra, "");

    if (varying_terms == 0) return {let("a", "$", {shared})};
    const Term lanes = let("a", "$$", {let("a", "$", {shared}), varying}, schedule_.width);
    return {lanes, varying_terms == 1 && first ? let("a", "$ + $", {shared, first}) : Term{}};
  }

  static std::string operand_name(const Form& form, int number) {
    return fill("$$", {form.kind == Kind::store ? "out" : form.kind == Kind::iota ? "iota" : "in", number});
  }

  Term buffer(const std::string& name, const Argument& argument, bool written) {
    const std::string declaration =
        fill("__global $$*$", {written ? "" : "const ", "$", schedule_.in_place ? "" : " restrict"});
    return out_.argument(name, argument, declaration);
  }

  /// The elements of `buffer` at `at`, in their compute type.
  Term load(const Term& buffer, const Coordinate& at, bool aligned, const Point& point, bool guarded) {
    const Type raw = raw_type(buffer.type);
    const int width = at.lanes.width;
    std::string read;
    if (at.first) {
      const std::string pointer = fill("$ + $", {buffer, at.first});
      read = aligned ? aligned_load(raw, width, pointer) : fill("vload$(0, $)", {width, pointer});
      if (is_piecemeal(point, aligned, width)) {
        read = vector_of(raw, width, [&](int lane) {
          return lane == 0 ? fill("*($)", {pointer}) : fill("$ > $ ? ($)[$] : 0", {point.count, lane, pointer, lane});
        });
      } else if (point.count) {
        read = fill("$ == $ ? $ : $($, $)", {point.count, width, read, partial_load(raw, width), pointer, point.count});
      }
    } else {
      read = vector_of(raw, width, [&](int lane) { return fill("$[$]", {buffer, component(at.lanes, lane)}); });
    }
    if (guarded && point.readable) read = fill("$ ? ($) : ($)(0)", {point.readable, read, type_name(raw, width)});
    return math_.decode(buffer.type, out_.let("x", {"", raw, width}, read));
  }

  /// Element `step` of the aligned run of `steps` elements that each lane of `at` starts. Other steps share the loads.
  Term load_across(const Term& buffer, const Term& at, int step, int steps) {
    const Type raw = raw_type(buffer.type);
    const std::string read = vector_of(raw, at.width, [&](int lane) {
      return component(
          out_.let("x", {"", raw, steps}, aligned_load(raw, steps, fill("$ + $", {buffer, component(at, lane)}))),
          step);
    });
    return math_.decode(buffer.type, out_.let("x", {"", raw, at.width}, read));
  }

  void store(const Term& buffer, const Coordinate& at, bool aligned, const Point& point, const Term& value) {
    const int width = at.lanes.width;
    const Term bits = math_.encode(buffer.type, value);
    if (!at.first || is_piecemeal(point, aligned, width)) {
      for (int lane = 0; lane < width; ++lane) {
        const std::string guard = point.count && lane > 0 ? fill("if ($ > $) ", {point.count, lane}) : "";
        const std::string place =
            at.first ? fill("($ + $)[$]", {buffer, at.first, lane}) : fill("$[$]", {buffer, component(at.lanes, lane)});
        out_.line("$$ = $;", {guard, place, component(bits, lane)});
      }
      return;
    }

    const Term whole = Arithmetic::widen(bits, width);
    const std::string moved = words(bits.type, width);
    const std::string write = aligned
                                  ? fill("*(__global $*)($ + $) = as_$($);", {moved, buffer, at.first, moved, whole})
                                  : fill("vstore$($, 0, $ + $);", {width, whole, buffer, at.first});
    if (!point.count) return out_.line("$", {write});
    out_.line("if ($ == $) $", {point.count, width, write});
    out_.line("else $($, $ + $, $);", {partial_store(bits.type, width), whole, buffer, at.first, point.count});
  }

  const Type index_type;

 private:
  static Type raw_type(Type type) {
    return type == Type::boolean || computed(type) != type ? unsigned_of(size_of(type)) : type;
  }

  /// Vectors of narrow elements move as words: drivers split them into many small loads otherwise.
  static std::string words(Type type, int width) {
    const int bytes = size_of(type) * width;
    return size_of(type) < 4 && bytes >= 4 ? type_name(Type::u32, bytes / 4) : type_name(type, width);
  }

  static std::string aligned_load(Type type, int width, const std::string& pointer) {
    return fill("as_$(*(__global const $*)($))", {type_name(type, width), words(type, width), pointer});
  }

  /// A GPU moves an unaligned vector lane by lane anyway, so a test for each lane costs less than a branch.
  static bool is_piecemeal(const Point& point, bool aligned, int width) {
    return point.count && !aligned && width <= 4;
  }

  template <class Lane>
  static std::string vector_of(Type type, int width, const Lane& lane_text) {
    if (width == 1) return lane_text(0);
    std::string lanes;
    for (int lane = 0; lane < width; ++lane)
      lanes += fill(lane == 0 ? "($)($)" : ", ($)($)", {type_name(type), lane_text(lane)});
    return fill("($)($)", {type_name(type, width), lanes});
  }

  /// Lanes past the end repeat the last one, so every address that comes from them is valid.
  Term flat_lanes(const Point& point) {
    // Both operands are vectors, since oclgrind misreads the form of `min` that takes a scalar.
    const Term steps = point.count ? math_.spell("min($, $ - 1)", lane_numbers(), point.count) : lane_numbers();
    return let("i", "$ + $", {point.flat, steps}, schedule_.width);
  }

  void place_vector(Point& point, const Term& step) {
    point.flat = let("i", "$ * $", {step, index(schedule_.width)});
    if (schedule_.partial)
      point.count =
          let("count", "min($ - $, $)", {argument("length", What::vector_extent), point.flat, index(schedule_.width)});
    Term lanes = flat_lanes(point);
    int axis = schedule_.rank - 1;
    for (AxisSet left = schedule_.vector_axes; (left &= ~bit(axis)) != 0;
         axis = static_cast<int>(std::bit_width(left)) - 1) {
      std::tie(lanes, point.coordinates[axis].lanes) = divide(lanes, fill("extent$", {axis}), What::extent, axis, "i");
    }
    point.coordinates[axis] = {lanes, axis == schedule_.rank - 1 ? point.flat : Term{}};
  }

  std::string partial_load(Type type, int width) {
    std::string name = "load_part_" + type_name(type, width);
    out_.helper(
        name,
        fill("$ $(__global const $* from, uint count) {\n  $ lanes[$];\n"
             "  for (uint i = 0; i < $; ++i) lanes[i] = i < count ? from[i] : 0;\n  return vload$(0, lanes);\n}\n",
             {type_name(type, width), name, type_name(type), type_name(type), width, width, width}));
    return name;
  }

  std::string partial_store(Type type, int width) {
    std::string name = "store_part_" + type_name(type, width);
    out_.helper(name, fill("void $($ x, __global $* to, uint count) {\n  $ lanes[$];\n  vstore$(x, 0, lanes);\n"
                           "  for (uint i = 0; i < $; ++i) if (i < count) to[i] = lanes[i];\n}\n",
                           {name, type_name(type, width), type_name(type), type_name(type), width, width, width}));
    return name;
  }

  const Schedule& schedule_;
  Writer& out_;
  Arithmetic& math_;
};

}  // namespace sinter::codegen
