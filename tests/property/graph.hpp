// A random graph that is built twice over: as Sinter's expressions, and in the interpreter.
#pragma once

#include <deque>
#include <sinter/eval/assignment.hpp>
#include <string>

#include "dice.hpp"
#include "reference.hpp"

namespace sinter::property {

using detail::Operand;

/// An expression with its type erased, and what it should give.
struct Term {
  Operand window;
  Reference expected;
  std::string name;

  [[nodiscard]] Type type() const { return expected.type; }
  [[nodiscard]] const Shape& shape() const { return expected.shape; }
  [[nodiscard]] int rank() const { return shape().rank(); }
  [[nodiscard]] Index size() const { return element_count(shape()); }
};

inline std::string to_string(const Term& term) { return term.name; }

/// How many output elements were compared, and how many of them to within 1%.
struct Tally {
  Index compared = 0;
  Index tight = 0;
};

/// This many seeds in a row draw one structure, with other sizes and data, and so mostly share their kernels.
inline constexpr std::uint64_t seeds_per_structure = 8;

class Graph {
 public:
  /// No term has much more than `most_elements`, and most have far fewer.
  Graph(Device device, std::uint64_t seed, Index most_elements);

  /// Draws the terms, and assigns some of them to destinations.
  void draw();

  [[nodiscard]] std::span<const detail::Assignment> assignments() const { return assignments_; }
  [[nodiscard]] const std::string& recipe() const { return recipe_; }
  /// Once the assignments have run: what is wrong with any memory of the graph, or nothing.
  [[nodiscard]] std::string fault(Tally& tally) const;

  // What follows is for the steps.

  /// Choices that change which kernels are needed.
  Dice structure;
  /// Choices that should not.
  Dice sizes;

  template <class... Values>
  const Term& add(Operand window, Reference expected, const char* pattern, const Values&... values) {
    return add_term(std::move(window), std::move(expected), detail::format(pattern, {values...}));
  }

  /// A view of new memory, in any layout. Now and then its values are huge, tiny, or ordinary but for a few outliers.
  const Term& source(Type type, const Shape& shape);
  /// The same, with ordinary values only.
  const Term& tame_source(Type type, const Shape& shape);
  /// The same, with whole numbers from `low` to `high`.
  const Term& whole_numbers(Type type, const Shape& shape, Index low, Index high);
  /// The same, with these very values, rounded to their type. They may be infinite.
  const Term& source_with(const Reference& values);
  /// An earlier term that `accepts`, if there is one. It holds no infinity, which most bounds do not allow for.
  const Term* earlier(const std::function<bool(const Term&)>& accepts);
  /// An earlier term or a source of `type` that broadcasts with `x`.
  const Term& partner(const Term& x, Type type);

  /// Has `x` assigned to a destination too, once every term is drawn.
  void output_later(const Term& x) { side_outputs_.push_back(&x); }
  /// Has `x` assigned to `view` too, if that is memory of its type and shape, once every term is drawn.
  void overwrite_later(const Term& view, const Term& x);

  /// An awkward length from 1 to `most`.
  Index extent(Index most);
  /// How many times larger than `x` a new term may be.
  [[nodiscard]] Index room(const Shape& x) const;
  [[nodiscard]] bool supports(Type type) const { return detail::backend_of(device_).supports(type); }

 private:
  struct Buffer {
    Operand memory;
    Reference expected;
    std::vector<bool> written;
  };
  struct Placement {
    Index first = 0;
    Strides strides;
    Index span = 0;
  };

  const Term& add_term(Operand window, Reference expected, const std::string& text);
  const Term& view_of_new(Type type, const Shape& shape, const std::function<double()>& value);
  const Term& view_of(const Reference& contents, const Shape& shape, const Placement& at);
  Reference new_contents(Type type, Index count, const std::function<double()>& value);
  Buffer& new_buffer(const Reference& contents);
  Shape first_shape();
  Shape first_image_shape();
  Shape first_long_shape();
  Placement place(const Shape& shape);
  void output(const Term& x);
  bool write_over(const Term& view, const Term& x);
  bool write(const Term& x, std::size_t buffer, const Shape& shape, const Placement& placement);

  Device device_;
  Index most_elements_;
  std::deque<Term> terms_;
  std::deque<Buffer> buffers_;
  std::vector<const Term*> side_outputs_;
  /// Each view, and what it gets.
  std::vector<std::pair<const Term*, const Term*>> overwrites_;
  std::vector<detail::Assignment> assignments_;
  std::string recipe_;
};

/// A step draws a new term from `x`, or gives back `x` where it does not apply.
using Step = const Term&(Graph& graph, const Term& x);

Step slice_step, permute_step, reshape_step, select_step, broadcast_step;
Step unary_step, binary_step, where_step, cast_step;
Step reduction_step, mean_step, normalization_step;
Step resize_step, pad_step, border_step, unfold_step, rot90_step, concat_step, take_step;
Step filter_step, morphology_step, pool_step, warp_step, colour_step;
Step sort_step, cumsum_step, nonzero_step, nms_step, take_along_axis_step, scatter_step, histogram_step;
/// The largest or smallest along an axis, with its position as a side output.
Step extreme_step;
/// One of several that read an operand many times over. Most start from new sources.
Step reuse_step;

/// `x` in a type that has arithmetic: 16-bit floats and `bool` become `float`.
const Term& as_number(Graph& graph, const Term& x);
const Term& as_float(Graph& graph, const Term& x);
const Term& as_bytes(Graph& graph, const Term& x);
/// `x`, which is `float`, times a `Parameter`.
const Term& scaled(Graph& graph, const Term& x, float factor);
const Term& permuted(Graph& graph, const Term& x, const Axes& order);
const Term& selected(Graph& graph, const Term& x, int axis, Index index);
const Term& padded(Graph& graph, const Term& x, int axis, Index before, Index after, Border border);
/// `x`, ready to be assigned to memory of `type`. Only `float` changes type.
Operand stored_as(Type type, const Term& x);

/// Calls `visit` with a value of the one of `Types` that is `type`. False if there is none.
template <class... Types, class Visit>
bool with_type(Type type, Visit visit) {
  return ((type == detail::type_of<Types> && (visit(Types{}), true)) || ...);
}

}  // namespace sinter::property
