// Turns assignments into a list of kernels, for either back end.
#pragma once

#include <sinter/core/rewindow.hpp>
#include <sinter/plan/arrange.hpp>
#include <sinter/plan/assignment.hpp>
#include <sinter/plan/fuser.hpp>
#include <sinter/plan/overlap.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail {

/// What the planner must know of a back end.
struct PlanTarget {
  Backend* backend = nullptr;
  /// Whether a resize computes its input again for every tap, instead of keeping rows of it.
  bool recomputes_taps = false;
  /// Null if every kernel fits.
  bool (*fits)(const Kernel& kernel) = nullptr;
  /// False to plan without memory for temporaries, when nothing is to run.
  bool allocates = true;
};

/// A kernel, or a library call from `inputs` to `outputs[0]`.
struct Step {
  const char* op = nullptr;
  /// Why this is not part of a later step; null for one that writes a destination.
  const char* reason = nullptr;
  Kernel kernel{};
  const Node* call = nullptr;
  List<Operand> inputs{};
  List<Operand> outputs{};
  List<Read> reads{};
};

/// Holds the steps, in order, and everything that they point to.
class Planner final : Temporaries {
 public:
  Planner(const char* op, const PlanTarget& target, std::span<const Assignment> assignments)
      : op_(op), target_(target) {
    List<Assignment> pending;
    for (const Assignment& assignment : assignments) {
      if (assignment.destination->size != 0) pending.push_back(assignment);
    }
    write(pending, op, nullptr);
    if (!is_safe()) write_through_temporaries(pending);
  }

  List<Step> steps;

 private:
  static constexpr int most_operands = 256;

  [[nodiscard]] const Storage* find(const Node& node) const override {
    for (const Assignment& kept : in_memory_) {
      if (kept.source->source.get() == &node) return &kept.destination->storage();
    }
    return nullptr;
  }

  [[gnu::cold]] const Window& in_memory(const Window& x, const char* reason) override {
    if (x.is_stored()) return x;
    if (x.source->kind == Source::Kind::parameter) return in_memory(hold(renumbered(op_, Operand(&x))), reason);
    const Node& node = node_of(x);
    if (find(node) == nullptr) compute(node, reason);
    return hold(make_window(Ref<const Source>(find(node)), x.type, x.offset, x.shape, x.strides));
  }

  [[gnu::noinline]] const Window& hold(Operand window) {
    held_.push_back(std::move(window));
    return *held_.back();
  }

  [[nodiscard, gnu::cold]] Operand temporary(const char* op, Type type, const Shape& shape) const {
    return target_.allocates ? allocate(op, *target_.backend, type, shape) : placeholder(target_.backend, type, shape);
  }

  [[gnu::cold]] void compute(const Node& node, const char* reason) {
    const Index size = element_count(node.shape);
    const Index components = node.kind == Source::Kind::reduce && node.reducer == Reducer::moments ? 2 : 1;
    const Operand memory = temporary(node.op, node.type, {components * size});
    const Strides strides = dense_strides(node.shape);
    List<Assignment> parts;
    for (Index offset = 0; size != 0 && offset < components * size; offset += size) {
      parts.push_back({make_window(memory->source, node.type, offset, node.shape, strides),
                       make_window(Ref<const Source>(&node), node.type, offset, node.shape, strides)});
    }
    if (node.kind != Source::Kind::call) {
      write(parts, node.op, reason);
    } else if (size != 0) {
      call(node, parts[0].destination, split::library);
    }
    in_memory_.push_back({memory, whole(Ref<const Source>(&node), node.type, node.shape)});
  }

  [[gnu::cold]] void call(const Node& node, const Operand& output, const char* reason) {
    Step step{.op = node.op, .reason = reason, .call = &node};
    for (const Operand& input : node.inputs) {
      step.inputs.emplace_back(&in_memory(*input, split::library));
      step.reads.push_back({step.inputs.back().get(), -1});
    }
    step.outputs.push_back(rewindowed(*output, 0, node.shape, dense_strides(node.shape)));
    steps.push_back(std::move(step));
  }

  static bool is_whole_call(const Assignment& assignment) {
    const Window& source = *assignment.source;
    return source.source->kind == Source::Kind::call && source.dense && assignment.destination->dense &&
           source.size == element_count(node_of(source).shape) && source.size == assignment.destination->size;
  }

  [[gnu::noinline]] void write(List<Assignment> pending, const char* op, const char* reason) {
    for (const Assignment& assignment : pending) hold(assignment.source);
    while (!pending.empty()) {
      for (Assignment& other : pending) {
        if (other.destination->size > pending[0].destination->size) std::swap(other, pending[0]);
      }
      if (pending.size() == 1 && is_whole_call(pending[0]) && find(node_of(*pending[0].source)) == nullptr) {
        return call(node_of(*pending[0].source), pending[0].destination, reason);
      }
      List<Assignment> later;
      Step step{.op = op, .reason = reason};
      Domain domain(pending[0].destination->shape);
      int budget = most_operands;
      while (!try_kernel(step, domain, budget, pending, later)) continue;
      steps.push_back(std::move(step));
      pending.swap(later);
    }
  }

  /// One attempt to write all of `pending` from one kernel. A failed one has cut an axis, lowered the budget or moved
  /// an assignment to `later`, so attempts come to an end.
  [[gnu::noinline]] bool try_kernel(Step& step, Domain& domain, int& budget, List<Assignment>& pending,
                                    List<Assignment>& later) {
    const Shape& main_shape = pending[0].destination->shape;
    Fuser fuser(domain, *this, pending[0].source->source.get(), budget, target_.recomputes_taps);
    Kernel& kernel = step.kernel;
    kernel.stores.clear();
    const auto postpone = [&](Assignment & assignment) __attribute__((cold)) {
      std::swap(assignment, pending.back());
      later.push_back(std::move(pending.back()));
      pending.pop_back();
      domain = Domain(main_shape);
      return false;
    };

    for (Assignment& assignment : pending) {
      const Window& destination = *assignment.destination;
      const int rank = destination.shape.rank();
      const AxisSet axes = axes_for(destination, main_shape, domain);
      const bool has_room = kernel.stores.empty() ||
                            assignment.source->source.get() == pending[0].source->source.get() ||
                            fuser.operands < budget;
      if (!has_room || domain.count(axes) != destination.size) return postpone(assignment);
      Coordinates position;
      const Fit fit = domain.spread(axes, destination.shape, first_axes(rank), position);
      if (fit != Fit::fits) return fit == Fit::misfit && postpone(assignment);
      const int value = fuser.value_of(*assignment.source, position.in(*assignment.source, rank));
      if (value == Fuser::start_over) return false;
      if (axes != domain.visible() && axes != (first_axes(domain.rank) & ~domain.reduced)) return postpone(assignment);
      kernel.stores.push_back({value, &destination.storage(), position.in(destination, rank)});
      ++fuser.operands;
    }

    kernel.backend = target_.backend;
    kernel.rank = domain.rank;
    std::copy_n(domain.extents.begin(), max_rank, kernel.extents.begin());
    kernel.reduced = domain.reduced;
    kernel.values.swap(fuser.values);
    arrange(kernel);
    if (budget > 0 && target_.fits != nullptr && !target_.fits(kernel)) {
      budget = std::min(budget, fuser.operands) * 2 / 3;
      domain = Domain(main_shape);
      return false;
    }
    step.reads.swap(fuser.reads);
    for (const Assignment& assignment : pending) step.outputs.push_back(assignment.destination);
    return true;
  }

  /// The axes along which to write a destination: all, or those that its own reduction is likely to leave.
  static AxisSet axes_for(const Window& destination, const Shape& main_shape, const Domain& domain) {
    if (destination.size == element_count(main_shape)) return domain.visible();
    if (domain.reduced != 0) return domain.visible() & ~domain.reduced;
    const Shape& shape = destination.shape;
    AxisSet kept = 0;
    for (int axis = 0, own = 0; axis < main_shape.rank() && own < shape.rank(); ++axis) {
      if (shape[own] == main_shape[axis]) kept |= axis_bit(axis);
      if (shape[own] == main_shape[axis] || shape.rank() == main_shape.rank()) ++own;
    }
    AxisSet axes = 0;
    for (int axis = 0; axis < domain.rank; ++axis) axes |= contains(kept, domain.origin[axis]) ? axis_bit(axis) : 0;
    return axes;
  }

  /// Whether the steps give the result of reading everything first. Marks the kernels that work in place.
  bool is_safe() {
    for (auto writer = steps.begin(); writer != steps.end(); ++writer) {
      if (writer->reason != nullptr) continue;
      for (const Operand& output : writer->outputs) {
        for (auto step = writer; step != steps.end(); ++step) {
          for (const Operand& other : step->outputs) {
            if (&other != &output && may_overlap(*output, *other)) return false;
          }
          for (const Read& read : step->reads) {
            if (!may_overlap(*output, *read.window)) continue;
            if (step != writer || !reads_what_it_writes(*step, read)) return false;
            step->kernel.in_place = true;
          }
        }
      }
    }
    return true;
  }

  static bool reads_what_it_writes(const Step& step, const Read& read) {
    if (step.kernel.stores.size() != 1) return false;
    const Value& value = step.kernel.values[read.value];
    const Affine& written = step.kernel.stores[0].at;
    const Window& output = *step.outputs[0];
    return value.kind == Value::Kind::load && value.at.strides == written.strides &&
           size_of(value.type) == size_of(output.type) &&
           byte_address(*read.window, value.at.offset) == byte_address(output, written.offset);
  }

  [[gnu::cold]] void write_through_temporaries(const List<Assignment>& assignments) {
    steps.clear();
    in_memory_.clear();
    held_.clear();
    List<Assignment> staged;
    for (const Assignment& assignment : assignments) {
      staged.push_back(
          {temporary(op_, assignment.destination->type, assignment.destination->shape), assignment.source});
    }
    write(staged, op_, split::overlap);
    for (std::size_t i = 0; i < staged.size(); ++i) {
      write(List<Assignment>(1, {assignments[i].destination, staged[i].destination}), op_, nullptr);
    }
  }

  const char* op_;
  PlanTarget target_;
  List<Assignment> in_memory_;
  List<Operand> held_;
};

}  // namespace sinter::inline SINTER_ABI::detail
