// Sorting, selecting, scanning, gathering, scattering and counting.
#include "case.hpp"

namespace sinter::conformance {
namespace {

template <class First, class Second>
Outputs together(const First& first, const Second& second) {
  const auto [first_result, second_result] = eval(first, second);
  return {first_result, second_result};
}

/// Indices or classes. Widening them first is exact, and spares an instantiation for each pair of types.
Tensor<Index> whole_numbers(const AnyTensor& any) {
  if (const auto* tensor = std::get_if<Tensor<Index>>(&any)) return *tensor;
  return std::get<Tensor<Index>>(with_image_type(any, []<class T>(const Tensor<T>& tensor) -> AnyTensor {
    if constexpr (is_real<T>) {
      throw std::runtime_error("indices and classes must be integers");
    } else {
      return eval(cast<Index>(tensor));
    }
  }));
}

Index axis_of(const Attributes& attributes) {
  Index axis = -1;
  attributes.read("axis", axis);
  return axis;
}

Order order_of(const Attributes& attributes, Order order) {
  attributes.read("order", order, {{"ascending", Order::ascending}, {"descending", Order::descending}});
  return order;
}

Combine combine_of(const Attributes& attributes) {
  Combine combine = Combine::assign;
  attributes.read("combine", combine,
                  {{"assign", Combine::assign}, {"add", Combine::add}, {"max", Combine::max}, {"min", Combine::min}});
  return combine;
}

template <class T>
Outputs select_from(const Case& test, const Tensor<T>& x) {
  const std::string& op = test.op;
  const Attributes& attributes = test.attributes;
  const Index axis = axis_of(attributes);
  if (op == "sort") {
    const Order order = order_of(attributes, Order::ascending);
    return together(sort(x, axis, order), argsort(x, axis, order));
  }
  if (op == "top_k") {
    const auto [values, indices] = top_k(x, attributes.integer("k"), axis, order_of(attributes, Order::descending));
    return together(values, indices);
  }
  if (op == "nonzero") {
    const auto [indices, count] = nonzero(x, attributes.integer("capacity"));
    return together(indices, count);
  }
  if (op == "cumsum") return {eval(cumsum(x, axis))};
  if (op == "histogram") {
    return {eval(histogram(x, attributes.integer("bins"), attributes.number("low"), attributes.number("high")))};
  }
  const Tensor<Index> indices = whole_numbers(test.input(1));
  if (op == "take_along_axis") return {eval(take_along_axis(x, indices, axis))};
  const auto* values = std::get_if<Tensor<T>>(&test.input(2));
  if (values == nullptr) throw std::runtime_error("the values are not of the type of x");
  return {eval(scatter(x, indices, *values, axis, combine_of(attributes)))};
}

template <class Corner, class Score>
Outputs suppress(const Case& test, const Tensor<Corner>& boxes, const Tensor<Score>& scores) {
  NmsOptions options;
  test.attributes.read("iou_threshold", options.iou_threshold);
  test.attributes.read("score_threshold", options.score_threshold);
  test.attributes.read("max_output", options.max_output);
  if (test.inputs.size() < 3) {
    const auto [indices, count] = nms(boxes, scores, options);
    return together(indices, count);
  }
  const auto [indices, count] = nms(boxes, scores, whole_numbers(test.input(2)), options);
  return together(indices, count);
}

Tensor<float> as_float(const AnyTensor& any) {
  return std::visit([](const auto& tensor) { return eval(cast<float>(tensor)); }, any);
}

Outputs run_nms(const Case& test) {
  const auto* boxes = std::get_if<Tensor<float16>>(&test.input(0));
  const auto* scores = std::get_if<Tensor<float16>>(&test.input(1));
  if (boxes != nullptr && scores != nullptr) return suppress(test, *boxes, *scores);
  // These are the scores whose order a float would lose.
  if (std::holds_alternative<Tensor<std::int32_t>>(test.input(1)) ||
      std::holds_alternative<Tensor<Index>>(test.input(1))) {
    return suppress(test, as_float(test.input(0)), whole_numbers(test.input(1)));
  }
  return suppress(test, as_float(test.input(0)), as_float(test.input(1)));
}

}  // namespace

Outputs run_selection(const Case& test) {
  if (test.op == "nms") return run_nms(test);
  return std::visit([&](const auto& x) { return select_from(test, x); }, test.input(0));
}

}  // namespace sinter::conformance
