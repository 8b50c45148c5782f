// What the steps on images share.
#pragma once

#include "erased.hpp"
#include "reference_images.hpp"

namespace sinter::property {

/// `x` with axes of extent 1 added, if it has fewer than `rank`.
const Term& with_rank(Graph& graph, const Term& x, int rank);

/// Usually the layout in which `x` has few channels, as the fast paths expect.
Layout draw_layout(Graph& graph, const Term& x);

/// A term as the input of an operator on images.
class Image {
 public:
  /// Gives `input` three axes or more, and one of the types `float`, `double` and `uint8_t`.
  Image(Graph& graph, const Term& input);
  Image(Graph& graph, const Term& input, Layout given);

  [[nodiscard]] const Shape& shape() const { return term.shape(); }
  [[nodiscard]] int axis() const { return term.rank() - (layout == Layout::nchw ? 2 : 3); }
  [[nodiscard]] int channel_axis() const { return term.rank() - (layout == Layout::nchw ? 3 : 1); }
  [[nodiscard]] Index height() const { return shape()[axis()]; }
  [[nodiscard]] Index width() const { return shape()[axis() + 1]; }
  [[nodiscard]] Index channels() const { return shape()[channel_axis()]; }
  [[nodiscard]] bool has_pixels() const { return height() != 0 && width() != 0; }

  /// What `apply` passes to an operator, for the interpreter.
  [[nodiscard]] Reference pixels() const;

  /// `operation` of the typed image. Bytes may be cast to `float` first, which the planner looks through.
  template <class Operation>
  [[nodiscard]] Operand apply(const Operation& operation) const {
    if (widened_) return erased(operation(cast<float>(typed<std::uint8_t>(term))));
    Operand window;
    with_type<float, double, std::uint8_t>(term.type(),
                                           [&]<class T>(T /*tag*/) { window = erased(operation(typed<T>(term))); });
    return window;
  }

  friend std::string to_string(const Image& image);

  const Term& term;
  Layout layout;

 private:
  bool widened_;
};

Border draw_border(Dice& dice);
reference::Surround draw_surround(Dice& dice);

std::string name_of(Border border);
std::string name_of(Interpolation interpolation);
std::string name_of(const reference::Surround& surround);

}  // namespace sinter::property
