// Pulls as much of a graph as can be fused into one kernel.
//
// The fuser asks, from an output down: "which value is element `at` of this node?", where `at` is a function of the
// kernel's coordinates. It turns `at` into a position in the node, and asks the same of each input at the position that
// the node reads. It knows only how a node reads (`ir::Reading`), and not what it computes.
//
// Take `y = x / sum(x, {1}, keep_dims)` of shape [4, 8], with kernel coordinates (i, j):
//   the divide is wanted at 8i + j, which is its position (i, j). So it wants the sum at i, and x at 8i + j;
//   the sum does not vary along j, so j becomes the kernel's reduced axis, and the sum wants x at 8i + j;
//   x is in memory, and both uses of it become one load.
// Had the divide also read `sum(x, {0})`, that would need i to be reduced. A kernel has one set of reduced axes, so the
// node would be nested (see nesting.hpp), or else kept in memory for an earlier kernel to compute.
#pragma once

#include <sinter/core/backend.hpp>
#include <sinter/core/hash_index.hpp>
#include <sinter/core/window.hpp>
#include <sinter/ir/words.hpp>
#include <sinter/plan/annotated_graph.hpp>
#include <sinter/plan/domain.hpp>
#include <sinter/plan/fused_node.hpp>
#include <sinter/plan/nesting.hpp>
#include <sinter/plan/stage.hpp>
#include <sinter/plan/tiled_filters.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// How many inputs of a concat are on the node of `input`. A border that mirrors its image has three, and a GPU's
/// kernel has the code of each.
inline Index copies_computed(const ir::Node& concat, const ir::Edge& input) {
  return std::ranges::count(concat.inputs, input.node, &ir::Edge::node);
}

class Fuser {
 public:
  /// What `value_of` gives when the attempt must be made again: an axis of the domain has been cut, or `changed_mind`.
  static constexpr int start_over = -1;

  /// After `budget` operands, nodes other than `root` are kept in memory. `computes_root` says that this is the kernel
  /// that puts the root there.
  Fuser(AnnotatedGraph& graph, const Capabilities& target, Domain& domain, int root, bool computes_root, int budget)
      : graph_(graph), target_(target), domain_(domain), root_(root), computes_root_(computes_root), budget_(budget) {}

  /// The value that is element `at` of the node of `edge`. It recurses at most `ir::max_kernel_depth` levels.
  [[gnu::noinline]] int value_of(const ir::Edge& edge, const ir::Affine& at) {
    if (graph_.is_in_memory(edge.node) && !(computes_root_ && edge.node == root_)) return load(edge, at);
    const ir::Word key = hash_of(at, ir::mixed(edge.node, scope_.id));
    const int known = visit_index_.find(key, [&](int number) {
      return visits_[number].node == edge.node && visits_[number].scope == scope_.id && visits_[number].at == at;
    });
    const Outcome outcome = known == HashIndex::absent ? take_in(edge.node, at) : reuse(visits_[known].value);
    if (outcome.reason != nullptr) {
      if (may_fuse_further_down(outcome.reason)) {
        graph_.keep_for_now(edge.node, outcome.reason);
      } else {
        graph_.keep_in_memory(edge.node, outcome.reason);
      }
      changed_mind = find(edge.node) != nullptr;
      return changed_mind ? start_over : load(edge, at);
    }
    if (known == HashIndex::absent && outcome.value != start_over) note_visit(key, edge.node, at, outcome.value);
    return outcome.value;
  }

  /// Null unless the kernel computes the node.
  [[nodiscard]] const FusedNode* find(int node) const {
    const int number = fused_index_.find(node);
    return number != HashIndex::absent ? &fused[number] : nullptr;
  }

  /// Whether work-items share the rows of the kernel, for a reduction or a row operation.
  [[nodiscard]] bool has_rows() const { return domain_.reduced != 0 || domain_.has_row_operation; }

  [[nodiscard]] Index element_total() const { return domain_.count(first_axes(domain_.rank)); }

  List<ir::Value> values;
  List<Read> reads;
  List<FusedNode> fused;
  int operands = 0;
  bool has_stencil_or_warp = false;
  /// Whether a node that had been fused is now kept in memory.
  bool changed_mind = false;

 private:
  /// A value, `start_over`, or the reason why there is none.
  struct Outcome {
    int value = start_over;
    const char* reason = nullptr;
  };
  struct Visit {
    int node;
    int scope;
    int value;
    ir::Affine at;
  };
  /// The gathers and nested reductions that the fuser is under. Each input of each has its own id, as the source axes
  /// differ in extent.
  struct Scope {
    int id = 0;
    int next_axis = max_rank;
    /// As in `FusedNode`.
    bool is_gathered = false;
    bool is_scattered = false;
    bool is_tiled = false;
    /// Whether one of them is a resample with weights, and how many taps one output of the outermost reads in all.
    bool interpolated = false;
    Index taps = 1;
    /// The size of that input, how many of its elements are computed, and in how many runs if data chooses them.
    double size = 0;
    double evaluations = 0;
    double runs = 0;
    /// If the back end resamples by rows: the node of that input, and its pieces.
    int image = -1;
    Pieces pieces{};
  };

  /// A node may add two levels, and the load under it a third.
  static constexpr int deepest_node = ir::max_kernel_depth - 3;

  /// Where every tap computes its input anew, a gather in another is written out for each tap of that one. Past this
  /// many in all, the kernel would take too long to compile.
  static constexpr Index most_nested_taps = 100;

  /// Floats that are this many apart each lie in their own 32-byte sector, the least that a GPU fetches.
  static constexpr Index shortest_far_stride = 8;

  /// Whether a node that is left out for `reason` might fuse into the kernel of a node above it, were that kept
  /// instead.
  [[nodiscard]] bool may_fuse_further_down(const char* reason) const {
    const bool is_due_to_gather =
        reason == split::reduction_gathered || reason == split::many_taps || reason == split::resized_twice;
    if (!target_.resamples_by_rows) return is_due_to_gather && target_.pays_for_every_tap;
    return is_due_to_gather || reason == split::turned || (reason == split::crowded && scope_.is_gathered) ||
           (reason == split::other_axes && domain_.reduced != 0);
  }

  static Outcome failed(Fit fit, const char* reason) { return {.reason = fit == Fit::cut ? nullptr : reason}; }

  static ir::Word hash_of(const ir::Affine& at, ir::Word hash) {
    for (const Index stride : at.strides) hash = std::rotl(hash, 7) + static_cast<ir::Word>(stride);
    return ir::mixed(hash, static_cast<ir::Word>(at.offset));
  }

  [[nodiscard]] Outcome reuse(int value) const {
    return {value, depth_ + heights_[value] > ir::max_kernel_depth ? split::deep : nullptr};
  }

  Outcome take_in(int number, const ir::Affine& at) {
    const ir::Node& node = graph_[number];
    const auto* const map = node.find<ir::Map>();
    const int needed = static_cast<int>(node.inputs.size()) + (map != nullptr ? map->formula.constant_count() : 0);
    if (number != root_ && !node.inputs.empty()) {
      if (operands + needed > budget_) return {.reason = split::crowded};
      if (depth_ > deepest_node) return {.reason = split::deep};
    }
    operands += needed;
    ++depth_;
    const Outcome outcome =
        visit([&](const auto& reading) { return fuse(reading, node, at); }, ir::reading_of(node.operation));
    --depth_;
    return outcome;
  }

  [[gnu::noinline]] Outcome fuse(ir::ReadsNothing /*reading*/, const ir::Node& node, const ir::Affine& at) {
    if (node.find<ir::LoadScalar>() != nullptr) return {intern(node.operation, node, {})};
    return {intern(node.operation, node, {}, ir::Address{at, element_count(node.shape)})};
  }

  static Outcome fuse(ir::ReadsRows /*reading*/, const ir::Node& /*node*/, const ir::Affine& /*at*/) {
    return {.reason = split::whole_rows};
  }

  static Outcome fuse(ir::ReadsWhole /*reading*/, const ir::Node& /*node*/, const ir::Affine& /*at*/) {
    return {.reason = split::library};
  }

  [[gnu::noinline]] Outcome fuse(ir::ReadsElementwise /*reading*/, const ir::Node& node, const ir::Affine& at) {
    Coordinates position;
    const Fit fit = domain_.locate(at, merged_shape(node), position);
    if (fit != Fit::fits) return failed(fit, split::reindexed);
    List<int> inputs(node.inputs.size(), start_over);
    // Deepest first: the first reduction met decides the kernel's reduced axes, and that should be the outermost.
    for (std::size_t done = 0; done < inputs.size(); ++done) {
      std::size_t next = 0;
      int depth = -1;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i] != start_over || graph_.depth(node.inputs[i].node) <= depth) continue;
        next = i;
        depth = graph_.depth(node.inputs[i].node);
      }
      inputs[next] = value_of(node.inputs[next], position.in(node.inputs[next], node.shape.rank()));
      if (inputs[next] == start_over) return {};
    }
    return {node.find<ir::Renumber>() != nullptr ? inputs[0] : intern(node.operation, node, std::move(inputs))};
  }

  /// The shape of a node, with axes run together where no input tells them apart, so that more reshapes fit it.
  static Shape merged_shape(const ir::Node& node) {
    Shape shape = node.shape;
    Index* extents = shape.end();
    for (int back = -2, inner = -1; back >= -shape.rank(); --back) {
      if (extents[back] == 1) continue;
      bool even = extents[inner] != 1;
      for (const ir::Edge& input : node.inputs)
        even = even && input.stride_from_end(back) == input.stride_from_end(inner) * extents[inner];
      if (even) extents[inner] *= std::exchange(extents[back], 1);
      if (!even) inner = back;
    }
    return shape;
  }

  [[gnu::noinline]] Outcome fuse(ir::ReadsAlongAxes reading, const ir::Node& node, ir::Affine at) {
    const Index size = element_count(node.shape);
    const bool second_component = at.offset >= size;
    at.offset %= size;
    Coordinates position;
    if (const Fit fit = domain_.locate(at, node.shape, position); fit != Fit::fits)
      return failed(fit, split::reindexed);

    const Nesting nesting(graph_, node, reading.axes, target_);
    depth_ += reading.components - 1;
    const bool varies_everywhere = (first_axes(domain_.rank) & ~at.axes()) == 0;
    Outcome outcome{.reason = split::other_axes};
    if (!nesting.is_preferred || !varies_everywhere) outcome = reduce_rows(reading, node, at, position);
    if (outcome.reason != nullptr && nesting.is_allowed && scope_.next_axis < ir::max_kernel_axes)
      outcome = nest(nesting.axis, node, at, position);
    depth_ -= reading.components - 1;
    if (outcome.value != start_over && second_component) return {intern(ir::SecondComponent{}, node, {outcome.value})};
    return outcome;
  }

  /// Fuses a reduction as one over the kernel's reduced axes.
  Outcome reduce_rows(ir::ReadsAlongAxes reading, const ir::Node& node, const ir::Affine& at, Coordinates position) {
    if (domain_.has_row_operation) return {.reason = split::reduction_in_rows};
    if (scope_.id != 0) return {.reason = scope_.is_gathered ? split::reduction_gathered : split::other_axes};
    const ir::Edge& input = node.inputs[0];
    // It must be constant along exactly the reduced axes: along any other it would be computed again and again.
    AxisSet axes = first_axes(domain_.rank) & ~at.axes();
    if (axes == 0 && domain_.reduced == 0 && domain_.add_hidden(input.shape, reading.axes)) axes = domain_.reduced;
    if (axes == 0 || (domain_.reduced != 0 && domain_.reduced != axes) ||
        (reading.sees_coordinate && !std::has_single_bit(axes)) ||
        domain_.count(axes) * element_count(node.shape) != input.size()) {
      return {.reason = split::other_axes};
    }
    const Fit fit = domain_.spread(axes, input.shape, reading.axes, position);
    if (fit != Fit::fits) return failed(fit, split::other_axes);
    domain_.reduced = axes;
    if (reading.sees_coordinate) domain_.rigid = axes;

    const int operand = value_of(input, position.in(input, input.shape.rank()));
    return {operand == start_over ? start_over : intern(node.operation, node, {operand})};
  }

  /// Fuses a reduction as a nested one, along a source axis that stands for `axis` of its input.
  Outcome nest(int axis, const ir::Node& node, const ir::Affine& at, Coordinates position) {
    const ir::Edge& input = node.inputs[0];
    const Index length = input.shape[axis];
    const double evaluations = evaluations_of(node, at);
    const Scope outer = scope_;
    scope_.id = ++scopes_;
    scope_.size = static_cast<double>(input.size());
    scope_.evaluations = evaluations * static_cast<double>(length);
    domain_.extents[outer.next_axis] = length;
    followed_axes_[outer.next_axis - max_rank] = -1;
    position.bind(scope_.next_axis++, axis, 1);
    const int operand = value_of(input, position.in(input, input.shape.rank()));
    scope_ = outer;
    if (operand == start_over) return {};
    return {intern(ir::NestedReduce{node.find<ir::Reduce>()->reducer}, node, {operand},
                   ir::SourceAxes{.first = outer.next_axis, .input_extents = {length}})};
  }

  [[gnu::noinline]] Outcome fuse(ir::ReadsGathered reading, const ir::Node& node, const ir::Affine& at) {
    Coordinates position;
    const Fit fit = domain_.locate(at, node.shape, position);
    if (fit != Fit::fits) return failed(fit, split::reindexed);
    const Coordinates output_position = position;
    ir::SourceAxes axes{.first = scope_.next_axis, .output_extent = node.shape[reading.first_axis]};
    if (const char* reason = open_source_axes(reading, position, axes)) return {.reason = reason};

    const std::span<const ir::Edge> edges(node.inputs);
    const std::span<const ir::Edge> gathered = edges.first(edges.size() - reading.coordinate_inputs);
    const Scope outer = scope_;
    has_stencil_or_warp |= reading.how == ir::Gathering::sliding || reading.how == ir::Gathering::warped;
    List<int> inputs;
    for (const ir::Edge& input : gathered) {
      const double evaluations = evaluations_of(node, at);
      scope_ = scope_under(reading, node, evaluations, input);
      if (target_.resamples_by_rows) {
        scope_.image = input.node;
        scope_.pieces = pieces_under(reading, node, evaluations, axes, outer.pieces);
        scope_.evaluations = scope_.pieces.elements;
      }
      axes.input_extents.push_back(input.shape[reading.first_axis]);
      for (int k = 0; k < reading.axis_count; ++k) {
        domain_.extents[axes.first + k] = input.shape[reading.first_axis + k];
        followed_axes_[axes.first + k - max_rank] = followed_axis(axes.positions[k].axis);
        position.bind(axes.first + k, reading.first_axis + k, 1);
      }
      inputs.push_back(value_of(input, position.in(input, input.shape.rank())));
      scope_ = outer;
      if (inputs.back() == start_over) return {};
    }
    for (const ir::Edge& input : edges.subspan(gathered.size())) {
      inputs.push_back(value_of(input, output_position.in(input, node.shape.rank())));
      if (inputs.back() == start_over) return {};
    }
    return {intern(node.operation, node, std::move(inputs), std::move(axes))};
  }

  /// Takes the gathered axes out of `position`, and puts in `axes` how it moved along them. Null, or why it cannot.
  const char* open_source_axes(ir::ReadsGathered reading, Coordinates& position, ir::SourceAxes& axes) const {
    if (interpolates(reading) && scope_.interpolated) return split::resized_twice;
    const bool is_nested = reading.taps > 1 && scope_.taps > 1;
    if (is_nested && !target_.resamples_by_rows && reading.taps * scope_.taps > most_nested_taps)
      return split::many_taps;
    if (axes.first + reading.axis_count > ir::max_kernel_axes) return split::reindexed;
    for (int k = 0; k < reading.axis_count; ++k) {
      ir::Position along;
      const bool follows_one_axis = position.extract(reading.first_axis + k, along);
      if (reading.coordinate_inputs > 0) continue;
      if (!follows_one_axis) return split::reindexed;
      axes.positions[k] = along;
    }
    const int rows = followed_axis(axes.positions[0].axis);
    const int columns = followed_axis(axes.positions[1].axis);
    return target_.resamples_by_rows && columns >= 0 && rows > columns ? split::turned : nullptr;
  }

  static bool interpolates(ir::ReadsGathered reading) {
    return reading.how == ir::Gathering::tabled && reading.taps > 1;
  }

  /// The axis of the domain that `axis` is or moves with, or -1.
  [[nodiscard]] int followed_axis(int axis) const { return axis < max_rank ? axis : followed_axes_[axis - max_rank]; }

  /// The scope of `input`, when `evaluations` elements of the gather `node` are computed.
  Scope scope_under(ir::ReadsGathered reading, const ir::Node& node, double evaluations, const ir::Edge& input) {
    const double shared_taps = reading.overlap * (1 - 1.0 / target_.rows_sharing_taps);
    const std::optional<ir::Filtering> filtering = tiled_filtering(node, target_);
    const bool tiled = filtering && !scope_.is_gathered && !has_rows();
    const bool joins = reading.how == ir::Gathering::joined;
    const bool is_copied = joins && target_.pays_for_every_tap && copies_computed(node, input) > 1;
    Scope scope{.id = ++scopes_,
                .next_axis = scope_.next_axis + reading.axis_count,
                .is_gathered = true,
                .is_scattered = scope_.is_scattered || is_copied || (!joins && !tiled),
                .is_tiled = scope_.is_tiled || tiled,
                .interpolated = scope_.interpolated || interpolates(reading),
                .taps = std::min(scope_.taps * reading.taps, most_nested_taps),
                .size = static_cast<double>(input.size()),
                .evaluations = evaluations * static_cast<double>(reading.taps) * (1 - shared_taps)};
    const double share = evaluations / static_cast<double>(element_count(node.shape));
    if (reading.how == ir::Gathering::scattered) {
      // One index serves all the elements along the last axes, as far as the indices are broadcast along those.
      int varying = node.shape.rank();
      while (varying > reading.first_axis && node.inputs.back().stride_from_end(varying - 1 - node.shape.rank()) == 0)
        --varying;
      scope.runs = share * static_cast<double>(element_count(Shape(node.shape.begin(), node.shape.begin() + varying)));
    } else if (is_copied) {
      scope.evaluations = evaluations;
    } else if (joins) {
      scope.evaluations = std::min(scope.evaluations, share * scope.size);
    } else if (tiled) {
      scope.evaluations = std::min(scope.evaluations, share * scope.size * filtering->reads_of_a_source());
    }
    return scope;
  }

  /// Of the input that the present scope was opened for, from within `outer`.
  [[nodiscard]] Pieces pieces_under(ir::ReadsGathered reading, const ir::Node& node, double evaluations,
                                    const ir::SourceAxes& axes, const Pieces& outer) const {
    if (reading.how == ir::Gathering::joined)
      return {outer.kind, outer.count, scope_.evaluations, 0, outer.row_density};
    if (reading.how == ir::Gathering::scattered) return {Piece::run, scope_.runs, scope_.evaluations};
    if (reading.how == ir::Gathering::warped) return patches_under(node, evaluations, outer.kind);
    const auto& [rows, columns] = axes.positions;
    const auto count = [&](int axis) { return axis < 0 ? 1 : domain_.extents[axis]; };
    const int last = domain_.rank - 1;
    const bool ends_in_images =
        last >= 0 && !has_rows() && last != followed_axis(rows.axis) && last != followed_axis(columns.axis);
    const bool reduces_planes =
        scope_.next_axis == max_rank + 2 && domain_.count(domain_.reduced) > most_planes_in_a_row && rows.axis >= 0 &&
        !contains(domain_.reduced, rows.axis) && channels_of(node.shape, reading.first_axis) == 1;
    return rows_under(node, {evaluations,
                             {count(rows.axis), count(columns.axis)},
                             {rows.step, columns.step},
                             outer.row_density,
                             ends_in_images ? count(last) : 1,
                             reduces_planes});
  }

  /// A value is computed again whenever an axis outside its innermost one moves, and by every work-item that needs it.
  /// One that is the same all along the reduced axes is computed once.
  [[nodiscard]] double evaluations_of(const ir::Node& node, const ir::Affine& at) const {
    const double least_share = target_.outputs_sharing_a_value > 0 ? 1.0 / target_.outputs_sharing_a_value : 0;
    if (scope_.id != 0) {
      const double share = static_cast<double>(element_count(node.shape)) / scope_.size;
      return scope_.evaluations * std::clamp(share, scope_.is_gathered ? 0 : least_share, 1.0);
    }
    const AxisSet axes = at.axes();
    if (domain_.reduced != 0 && (axes & domain_.reduced) == 0) return static_cast<double>(domain_.count(axes));
    return std::max(static_cast<double>(domain_.count(first_axes(std::bit_width(axes)))),
                    static_cast<double>(element_total()) * least_share);
  }

  [[gnu::noinline]] void note_visit(ir::Word key, int node, const ir::Affine& at, int value) {
    visit_index_.add(key, static_cast<int>(visits_.size()));
    visits_.push_back({node, scope_.id, value, at});
    if (find(node) == nullptr) {
      fused_index_.add(node, static_cast<int>(fused.size()));
      fused.push_back({node});
    }
    FusedNode& record = fused[fused_index_.find(node)];
    record.evaluations += evaluations_of(graph_[node], at);
    ++record.visits;
    record.is_turned |= target_.resamples_by_rows && scope_.id == 0 && is_turned(domain_, at);
    record.is_mirrored |= target_.resamples_by_rows && is_mirrored(graph_[node], at);
    if (evaluations_of(graph_[node], at) > least_share_of_a_piece * scope_.evaluations) {
      record.piece = std::max(record.piece, scope_.pieces.kind);
      record.pieces += scope_.pieces.count;
      record.rows += scope_.pieces.rows;
    }
    record.is_gathered_input |= node == scope_.image;
    record.is_under_gather |= scope_.is_gathered;
    record.is_scattered |= scope_.is_scattered;
    record.is_under_tiles |= scope_.is_tiled;
    const ir::Value& made = values[value];
    record.reduces_rows |= graph_[node].find<ir::Reduce>() != nullptr &&
                           (made.is<ir::SecondComponent>() ? values[made.inputs[0]] : made).is<ir::Reduce>();
    if (scope_.id != 0 || has_rows() || domain_.rank < 2) return;
    const Index channels = domain_.extents[domain_.rank - 1];
    const bool has_channels = channels <= ir::most_tiled_channels;
    if (std::abs(at.strides[domain_.rank - (has_channels ? 2 : 1)]) >=
        shortest_far_stride * (has_channels ? channels : 1))
      record.turned_run = has_channels ? channels : 1;
  }

  [[gnu::noinline]] int load(const ir::Edge& edge, const ir::Affine& at) {
    const BufferView view = graph_.view_of(edge);
    const int next = static_cast<int>(values.size());
    const ir::Address address{at, reach_of(view), view.offset + span_of(view.shape, view.strides).first};
    const int value = intern({ir::Load{view.buffer}, view.type, {}, address});
    auto& known = get<ir::Address>(values[value].placement);
    known.reach = std::max(known.reach, address.reach);
    known.lowest = std::min(known.lowest, address.lowest);

    Index elements = value == next ? edge.distinct_elements() : 0;
    if (at.axes() >> max_rank == 0) elements = std::min(elements, domain_.count(at.axes()));
    if (scope_.runs > 0) elements = static_cast<Index>(std::min(static_cast<double>(elements), scope_.evaluations));
    reads.push_back({view, elements, value});
    return value;
  }

  [[gnu::noinline]] int intern(const ir::Operation& operation, const ir::Node& node, List<int> inputs,
                               ir::Placement placement = {}) {
    return intern({operation, node.type, std::move(inputs), std::move(placement), node.attachment});
  }

  [[gnu::noinline]] int intern(ir::Value&& value) {
    ir::Word key = ir::hash_of(value.operation);
    int height = 1;
    for (const int input : value.inputs) {
      key = ir::mixed(key, input);
      height = std::max(height, heights_[input] + 1);
    }
    if (const ir::Address* address = value.address()) key = hash_of(address->at, key);
    const int known = value_index_.find(key, [&](int number) { return values[number] == value; });
    if (known != HashIndex::absent) return known;
    value_index_.add(key, static_cast<int>(values.size()));
    values.push_back(std::move(value));
    heights_.push_back(height);
    return static_cast<int>(values.size()) - 1;
  }

  AnnotatedGraph& graph_;
  const Capabilities& target_;
  Domain& domain_;
  int root_;
  bool computes_root_;
  int budget_;
  /// How many values will lie above the one that is being looked for.
  int depth_ = 0;
  Scope scope_;
  int scopes_ = 0;
  /// By source axis of the present scope.
  std::array<int, ir::max_source_axes> followed_axes_{};
  List<Visit> visits_;
  /// By value, the longest chain that it ends.
  List<int> heights_;
  HashIndex visit_index_;
  HashIndex value_index_;
  HashIndex fused_index_;
};

}  // namespace sinter::inline SINTER_ABI::detail
