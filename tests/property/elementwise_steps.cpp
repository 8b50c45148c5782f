// Steps that compute element by element.
#include <cmath>

#include "erased.hpp"

namespace sinter::property {
namespace {

template <class To, class From>
const Term& converted(Graph& graph, const Term& x) {
  const Reference expected = reference::cast(x.expected, detail::type_of<To>);
  return graph.add(defer("step", cast<To>(typed<From>(x))),
                   reference::cast(expected, detail::type_of<detail::Compute<To>>), "cast<{}>({})", detail::type_of<To>,
                   x);
}

template <class To>
const Term& quantized(Graph& graph, const Term& x) {
  const Reference scaled = reference::multiply(x.expected, reference::scalar(Type::f32, 48));
  return graph.add(erased(saturate_cast<To>(typed<float>(x) * 48)),
                   reference::saturate_cast(scaled, detail::type_of<To>), "saturate_cast<{}>({} * 48)",
                   detail::type_of<To>, x);
}

const Term& from_float(Graph& graph, const Term& x) {
  switch (graph.structure.below(7)) {
    case 0: return graph.supports(Type::f64) ? converted<double, float>(graph, x) : x;
    case 1: return converted<float16, float>(graph, x);
    case 2: return converted<std::int32_t, float>(graph, x);
    case 3: return quantized<std::int8_t>(graph, x);
    case 4: return quantized<std::uint8_t>(graph, x);
    default: {
      const Term& y = graph.partner(x, Type::f32);
      return graph.add(erased(typed<float>(x) < typed<float>(y)), reference::less(x.expected, y.expected), "{} < {}", x,
                       y);
    }
  }
}

/// One of the maths functions, with `x` moved into its domain first where it has one.
const Term& maths_step(Graph& graph, const Term& x) {
  const auto value = typed<float>(x);
  const auto named = [&](const char* text, const auto& result, const Reference& expected) -> const Term& {
    return graph.add(erased(result), expected, text, x);
  };
  const auto shifted = [&](double by) {
    return reference::add(reference::abs(x.expected), reference::scalar(Type::f32, by));
  };
  const auto within_one = [&] { return reference::multiply(x.expected, reference::reciprocal(shifted(1))); };
  using reference::monotonic;
  switch (graph.structure.below(11)) {
    case 0: return named("tan({})", tan(value), reference::tan(x.expected));
    case 1:
      return named("asin(softsign({}))", asin(value / (abs(value) + 1)),
                   monotonic(
                       within_one(), [](double v) { return std::asin(v); }, 6));
    case 2:
      return named("acos(softsign({}))", acos(value / (abs(value) + 1)),
                   monotonic(
                       within_one(), [](double v) { return std::acos(v); }, 6));
    case 3:
      return named("atan({})", atan(value),
                   monotonic(
                       x.expected, [](double v) { return std::atan(v); }, 6));
    case 4: return named("sinh({})", sinh(value), monotonic(x.expected, [](double v) { return std::sinh(v); }));
    case 5:
      return named("cosh({})", cosh(value),
                   monotonic(reference::abs(x.expected), [](double v) { return std::cosh(std::max(v, 0.0)); }));
    case 6:
      return named("log2(abs({}) + 0.25)", log2(abs(value) + 0.25),
                   monotonic(shifted(0.25), [](double v) { return std::log2(v); }));
    case 7:
      return named("log10(abs({}) + 0.25)", log10(abs(value) + 0.25),
                   monotonic(shifted(0.25), [](double v) { return std::log10(v); }));
    case 8: return named("exp2({})", exp2(value), monotonic(x.expected, [](double v) { return std::exp2(v); }));
    case 9: return named("trunc({})", trunc(value), reference::trunc(x.expected));
    default:
      return named("cast<float>(is_finite({}))", cast<float>(is_finite(value)),
                   reference::cast(reference::is_finite(x.expected), Type::f32));
  }
}

}  // namespace

const Term& as_float(Graph& graph, const Term& x) {
  const Term* result = &x;
  with_type<bool, std::int8_t, std::uint8_t, std::int32_t, Index, float16, bfloat16, double>(
      x.type(), [&]<class T>(T /*tag*/) { result = &converted<float, T>(graph, x); });
  return *result;
}

const Term& as_number(Graph& graph, const Term& x) {
  return with_number_type(x.type(), [](auto /*tag*/) {}) ? x : as_float(graph, x);
}

const Term& as_bytes(Graph& graph, const Term& x) {
  return x.type() == Type::u8 ? x : quantized<std::uint8_t>(graph, as_float(graph, x));
}

const Term& scaled(Graph& graph, const Term& x, float factor) {
  return graph.add(erased(typed<float>(x) * Parameter<float>(factor)),
                   reference::multiply(x.expected, reference::scalar(Type::f32, factor)), "{} * Parameter({})", x,
                   factor);
}

Operand stored_as(Type type, const Term& x) {
  if (type == x.type()) return x.window;
  return type == Type::f16 ? detail::Assigner<float16>::describe(typed<float>(x))
                           : detail::Assigner<bfloat16>::describe(typed<float>(x));
}

const Term& cast_step(Graph& graph, const Term& x) {
  if (x.type() == Type::f32) return from_float(graph, x);
  if (graph.structure.percent(60)) return as_float(graph, x);
  switch (x.type()) {
    case Type::u8: return converted<std::int32_t, std::uint8_t>(graph, x);
    case Type::i8: return converted<Index, std::int8_t>(graph, x);
    case Type::i32: return converted<std::uint8_t, std::int32_t>(graph, x);
    case Type::i64: return converted<std::int32_t, Index>(graph, x);
    default: return as_float(graph, x);
  }
}

const Term& unary_step(Graph& graph, const Term& input) {
  using namespace reference;
  const Term& x = as_float(graph, input);
  if (graph.structure.percent(40)) return maths_step(graph, x);
  const auto value = typed<float>(x);
  const float number = static_cast<float>(graph.sizes.between(-8, 8)) / 4;
  const Reference constant = scalar(Type::f32, number);
  switch (graph.structure.below(5)) {
    case 0: return graph.add(erased(relu(value)), maximum(x.expected, scalar(Type::f32, 0)), "relu({})", x);
    case 1:
      return graph.add(erased(tanh(value)), monotonic(x.expected, [](double v) { return std::tanh(v); }), "tanh({})",
                       x);
    case 2: return scaled(graph, x, number);
    case 3: return graph.add(erased(value + number), add(x.expected, constant), "{} + {}", x, number);
    default:
      return graph.add(erased(value / (abs(value) + 1)),
                       multiply(x.expected, reciprocal(add(abs(x.expected), scalar(Type::f32, 1)))),
                       "{} / (abs({}) + 1)", x, x);
  }
}

const Term& binary_step(Graph& graph, const Term& input) {
  const Term* a = &as_number(graph, input);
  const Term* b = &graph.partner(*a, a->type());
  if (graph.structure.percent(30)) std::swap(a, b);
  const int choice = graph.structure.below(6);
  const Term* result = nullptr;
  with_number_type(a->type(), [&]<class T>(T /*tag*/) {
    const auto x = typed<T>(*a);
    const auto y = typed<T>(*b);
    if constexpr (detail::OneOf<T, float, std::int32_t, std::uint8_t>) {
      if (choice == 0)
        result =
            &graph.add(erased(maximum(x, y)), reference::maximum(a->expected, b->expected), "maximum({}, {})", *a, *b);
      if (choice == 1)
        result = &graph.add(erased(x * y), reference::multiply(a->expected, b->expected), "{} * {}", *a, *b);
    }
    if constexpr (std::same_as<T, float>) {
      if (choice == 2) result = &graph.add(erased(x + y), reference::add(a->expected, b->expected), "{} + {}", *a, *b);
      if (choice == 3) {
        result =
            graph.structure.percent(50)
                ? &graph.add(erased(hypot(x, y)), reference::hypot(a->expected, b->expected), "hypot({}, {})", *a, *b)
                : &graph.add(erased(copysign(x, y)), reference::copysign(a->expected, b->expected), "copysign({}, {})",
                             *a, *b);
      }
    }
    if (result == nullptr)
      result = &graph.add(erased(x - y), reference::subtract(a->expected, b->expected), "{} - {}", *a, *b);
  });
  return *result;
}

const Term& where_step(Graph& graph, const Term& x) {
  const bool is_condition = x.type() == Type::boolean;
  const Term& a = is_condition ? graph.partner(x, Type::f32) : x.type() == Type::u8 ? x : as_float(graph, x);
  const Term& condition = is_condition ? x : graph.partner(a, Type::boolean);
  const Term& b = graph.partner(broadcasts_to(a.shape(), condition.shape()) ? condition : a, a.type());
  if (!broadcasts_to(b.shape(), condition.shape()) && !broadcasts_to(condition.shape(), b.shape())) return b;
  if (!broadcasts_to(b.shape(), a.shape()) && !broadcasts_to(a.shape(), b.shape())) return b;
  Operand window;
  with_type<float, std::uint8_t>(
      a.type(), [&]<class T>(T /*tag*/) { window = erased(where(typed<bool>(condition), typed<T>(a), typed<T>(b))); });
  return graph.add(window, reference::where(condition.expected, a.expected, b.expected), "where({}, {}, {})", condition,
                   a, b);
}

}  // namespace sinter::property
