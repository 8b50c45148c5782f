// Pulls as much of an expression as pays into one kernel.
#pragma once

#include <sinter/plan/domain.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Why a node gets a kernel of its own.
namespace split {
inline constexpr const char* other_axes = "the kernel that reads it does not run along the axes that it reduces";
inline constexpr const char* reduction_gathered = "it is a reduction under a resize, pad or concat";
inline constexpr const char* resized_twice = "it is interpolated again";
inline constexpr const char* costly = "it costs too much to compute again for every tap of a resize";
inline constexpr const char* reindexed = "it is read in an order that does not follow its own axes";
inline constexpr const char* indexed = "take reads it at positions that depend on data";
inline constexpr const char* crowded = "one kernel would need too many arguments";
inline constexpr const char* library = "a library call reads and writes memory";
inline constexpr const char* overlap = "its destination overlaps a source or another destination";
}  // namespace split

/// Where the fuser sends what it cannot take in.
class Temporaries {
 public:
  /// The memory that an earlier kernel writes `node` to, or null.
  [[nodiscard]] virtual const Storage* find(const Node& node) const = 0;
  /// The same elements as `x` in memory, computed by earlier kernels if need be.
  virtual const Window& in_memory(const Window& x, const char* reason) = 0;

 protected:
  ~Temporaries() = default;
};

/// Memory that a kernel reads, and the value that does so.
struct Read {
  const Window* window;
  int value;
};

class Fuser {
 public:
  /// What `value_of` gives once an axis of the domain has been cut.
  static constexpr int start_over = -1;

  /// `root` is taken in whatever it costs. After `budget` operands, further nodes go to `temporaries`.
  Fuser(Domain& domain, Temporaries& temporaries, const Source* root, int budget, bool recomputes_taps)
      : domain_(domain), temporaries_(temporaries), root_(root), budget_(budget), recomputes_taps_(recomputes_taps) {}

  /// The value that is element `at` of the source of `x`.
  [[gnu::noinline]] int value_of(const Window& x, const Affine& at) {
    if (x.is_stored()) return load(x, at);
    if (x.source->kind == Source::Kind::parameter) {
      return intern({.kind = Value::Kind::parameter,
                     .type = x.type,
                     .parameter = static_cast<const ParameterCell*>(x.source.get())});
    }
    const Node& node = node_of(x);
    for (const Visit& visit : visits_) {
      if (visit.node == &node && visit.scope == scope_.id && visit.at == at) return visit.value;
    }
    Outcome outcome{.reason = split::crowded};
    const int cost = static_cast<int>(node.inputs.size() + node.constants.size());
    if (&node == root_ || node.inputs.empty() || (temporaries_.find(node) == nullptr && operands + cost <= budget_)) {
      operands += cost;
      outcome = take_in(node, at);
    }
    if (outcome.reason != nullptr) outcome.value = load(temporaries_.in_memory(x, outcome.reason), at);
    visits_.push_back({&node, at, scope_.id, outcome.value});
    return outcome.value;
  }

  List<Value> values;
  List<Read> reads;
  int operands = 0;

 private:
  /// A value, `start_over`, or the reason why there is none.
  struct Outcome {
    int value = start_over;
    const char* reason = nullptr;
  };
  struct Visit {
    const Node* node;
    Affine at;
    int scope;
    int value;
  };
  /// The gathers that the fuser is under. Each input of each has its own id, as the source axes differ in extent.
  struct Scope {
    int id = 0;
    int next_axis = max_rank;
    bool interpolated = false;
  };

  static Outcome failed(Fit fit, const char* reason) { return {.reason = fit == Fit::cut ? nullptr : reason}; }

  Outcome take_in(const Node& node, const Affine& at) {
    if (node.kind == Source::Kind::call) return {.reason = split::library};
    if (node.kind == Source::Kind::iota)
      return {intern({.kind = Value::Kind::iota, .type = node.type, .node = &node, .at = at})};

    Affine first_component = at;
    first_component.offset %= element_count(node.shape);
    Coordinates position;
    const Fit fit =
        domain_.locate(first_component, node.kind == Source::Kind::map ? merged_shape(node) : node.shape, position);
    if (fit != Fit::fits) return failed(fit, split::reindexed);
    switch (node.kind) {
      case Source::Kind::map: return map(node, position);
      case Source::Kind::reduce: return reduce(node, position, at.axes(), first_component.offset != at.offset);
      case Source::Kind::take: return take(node, position);
      default: return gather(node, position);
    }
  }

  /// The shape of a map, with axes run together where no input tells them apart, so that more reshapes fit it.
  static Shape merged_shape(const Node& node) {
    Shape shape = node.shape;
    Index* extents = shape.end();
    for (int back = -2, inner = -1; back >= -shape.rank(); --back) {
      if (extents[back] == 1) continue;
      bool even = extents[inner] != 1;
      for (const Operand& input : node.inputs) {
        even = even && stride_from_end(*input, back) == stride_from_end(*input, inner) * extents[inner];
      }
      if (even) extents[inner] *= std::exchange(extents[back], 1);
      if (!even) inner = back;
    }
    return shape;
  }

  Outcome map(const Node& node, const Coordinates& position) {
    Value value{.kind = Value::Kind::map,
                .type = node.type,
                .inputs = List<int>(node.inputs.size(), start_over),
                .node = &node};
    // Deepest first: the first reduction met decides the kernel's reduced axes, and that should be the outermost.
    for (std::size_t done = 0; done < node.inputs.size(); ++done) {
      std::size_t next = 0;
      int depth = -1;
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (value.inputs[i] != start_over || node.inputs[i]->source->depth <= depth) continue;
        next = i;
        depth = node.inputs[i]->source->depth;
      }
      value.inputs[next] = value_of(*node.inputs[next], position.in(*node.inputs[next], node.shape.rank()));
      if (value.inputs[next] == start_over) return {};
    }
    return {node.copies ? value.inputs[0] : intern(std::move(value))};
  }

  Outcome reduce(const Node& node, Coordinates position, AxisSet varying, bool second_component) {
    if (scope_.id != 0) return {.reason = split::reduction_gathered};
    const Window& input = *node.inputs[0];
    // It must be constant along exactly the reduced axes: along any other it would be computed again and again.
    AxisSet axes = first_axes(domain_.rank) & ~varying;
    if (axes == 0 && domain_.reduced == 0 && domain_.add_hidden(input.shape, node.axes)) axes = domain_.reduced;
    const bool reports_position = node.reducer == Reducer::argmax || node.reducer == Reducer::argmin;
    if (axes == 0 || (domain_.reduced != 0 && domain_.reduced != axes) ||
        (reports_position && !std::has_single_bit(axes)) ||
        domain_.count(axes) * element_count(node.shape) != input.size) {
      return {.reason = split::other_axes};
    }
    const Fit fit = domain_.spread(axes, input.shape, node.axes, position);
    if (fit != Fit::fits) return failed(fit, split::other_axes);
    domain_.reduced = axes;
    if (reports_position) domain_.rigid = axes;

    const int operand = value_of(input, position.in(input, input.shape.rank()));
    if (operand == start_over) return {};
    const int result = intern(unary(Value::Kind::reduce, node, operand));
    return {second_component ? intern(unary(Value::Kind::variance, node, result)) : result};
  }

  Outcome gather(const Node& node, Coordinates position) {
    const bool joins = node.kind == Source::Kind::concat;
    const int gathered = joins ? 1 : 2;
    const bool interpolates = !joins && node.taps[0]->count * Index{node.taps[1]->count} > 1;
    if (interpolates && scope_.interpolated) return {.reason = split::resized_twice};
    const Scope outer = scope_;
    if (outer.next_axis + gathered > max_kernel_axes) return {.reason = split::reindexed};
    Value value{.kind = joins ? Value::Kind::concat : Value::Kind::resample,
                .type = node.type,
                .node = &node,
                .source_axis = outer.next_axis};
    for (int k = 0; k < gathered; ++k) {
      if (!position.extract(node.axis + k, value.positions[k])) return {.reason = split::reindexed};
    }

    for (const Operand& operand : node.inputs) {
      const bool costly = interpolates && recomputes_taps_ && is_costly_under(node);
      const Window& input = costly ? temporaries_.in_memory(*operand, split::costly) : *operand;
      scope_ = {++scopes_, outer.next_axis + gathered, outer.interpolated || interpolates};
      for (int k = 0; k < gathered; ++k) {
        domain_.extents[outer.next_axis + k] = input.shape[node.axis + k];
        position.bind(outer.next_axis + k, node.axis + k, 1);
      }
      value.inputs.push_back(value_of(input, position.in(input, input.shape.rank())));
      scope_ = outer;
      if (value.inputs.back() == start_over) return {};
    }
    return {intern(std::move(value))};
  }

  /// Whether computing the input of a resize once for every tap would outweigh a pass over memory.
  [[gnu::cold]] static bool is_costly_under(const Node& resize) {
    constexpr double steps_worth_a_pass = 192;
    const double taps = static_cast<double>(resize.taps[0]->count) * resize.taps[1]->count;
    const double repeats =
        taps * static_cast<double>(element_count(resize.shape)) / static_cast<double>(resize.inputs[0]->size);
    int steps = 0;
    count_steps(*resize.inputs[0], steps);
    return repeats > 2 && steps * std::min(repeats, 8.0) > steps_worth_a_pass && steps > 32;
  }

  [[gnu::cold]] static void count_steps(const Window& x, int& steps) {
    if (x.source->kind != Source::Kind::map || steps > 1000) return;
    const Node& node = node_of(x);
    steps += node.copies ? 1 : node.formula().cost();
    for (const Operand& input : node.inputs) {
      if (input->size == element_count(node.shape)) count_steps(*input, steps);
    }
  }

  Outcome take(const Node& node, const Coordinates& position) {
    const Window& source = temporaries_.in_memory(*node.inputs[0], split::indexed);
    const Window& indices = *node.inputs[1];
    // Both are given the node's axes, and stand still along those that belong to the other.
    Strides source_strides;
    Strides index_strides;
    for (int axis = 0; axis < node.shape.rank(); ++axis) {
      const int own = axis - node.axis;
      const bool indexed = own >= 0 && own < indices.shape.rank();
      source_strides.push_back(indexed ? 0 : source.strides[own < 0 ? axis : axis - indices.shape.rank() + 1]);
      index_strides.push_back(indexed ? indices.strides[own] : 0);
    }
    const auto place = [&](const Window& x, const Strides& strides) {
      return position.in(*make_window({}, x.type, x.offset, node.shape, strides), node.shape.rank());
    };
    const int index = value_of(indices, place(indices, index_strides));
    if (index == start_over) return {};

    Value value = unary(Value::Kind::take, node, index);
    value.storage = &source.storage();
    value.at = place(source, source_strides);
    value.take_extent = source.shape[node.axis];
    value.take_stride = source.strides[node.axis];
    reads.push_back({&source, intern(std::move(value))});
    return {reads.back().value};
  }

  [[gnu::noinline]] int load(const Window& x, const Affine& at) {
    reads.push_back({&x, intern({.kind = Value::Kind::load, .type = x.type, .storage = &x.storage(), .at = at})});
    return reads.back().value;
  }

  [[gnu::noinline]] static Value unary(Value::Kind kind, const Node& node, int input) {
    return {.kind = kind, .type = node.type, .inputs = List<int>(1, input), .node = &node};
  }

  static bool same_function(const Node& a, const Node& b) {
    if (&a == &b) return true;
    // Two bare constants stay apart, so that the kernel does not change when their values happen to agree.
    if (a.kind == Source::Kind::concat || (a.kind == Source::Kind::map && a.inputs.empty())) return false;
    return a.routines == b.routines && a.formula == b.formula && a.reducer == b.reducer && a.constants == b.constants &&
           a.taps[0].get() == b.taps[0].get() && a.taps[1].get() == b.taps[1].get();
  }

  [[gnu::noinline]] int intern(Value&& value) {
    int index = 0;
    for (const Value& old : values) {
      if (old.kind == value.kind && old.type == value.type && old.storage == value.storage &&
          old.parameter == value.parameter && old.inputs == value.inputs && old.at == value.at &&
          old.source_axis == value.source_axis && old.positions == value.positions &&
          old.take_extent == value.take_extent && old.take_stride == value.take_stride &&
          (old.node == nullptr || same_function(*old.node, *value.node))) {
        return index;
      }
      ++index;
    }
    if (values.empty()) values.reserve(16);
    values.push_back(std::move(value));
    return index;
  }

  Domain& domain_;
  Temporaries& temporaries_;
  const Source* root_;
  int budget_;
  bool recomputes_taps_;
  Scope scope_;
  int scopes_ = 0;
  List<Visit> visits_;
};

}  // namespace sinter::inline SINTER_ABI::detail
