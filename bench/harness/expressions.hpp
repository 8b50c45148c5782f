// Every operation in Sinter's public API. A program lists the ones it needs, and compiles only those.
#pragma once

#include <sinter/sinter.hpp>
#include <stdexcept>

#include "harness/operands.hpp"

namespace bench {

/// Passes an operator's result on as an expression.
inline constexpr auto fused = [](auto expression) { return expression; };
/// Evaluates an operator's result before the next one sees it, as an eager framework does.
inline constexpr auto unfused = [](auto expression) { return eval(expression); };

template <class T>
constexpr Type type_of() {
  if (std::is_same_v<T, float>) return Type::f32;
  if (std::is_same_v<T, sinter::float16>) return Type::f16;
  if (std::is_same_v<T, std::uint8_t>) return Type::u8;
  return std::is_same_v<T, std::int8_t> ? Type::i8 : Type::i16;
}

/// One operation on inputs of type `T`. `step` is `fused` or `unfused`.
template <Operation operation, class T = float>
struct Entry {
  static bool solves(const Problem& p) { return p.operation == operation && p.type == type_of<T>(); }

  template <class Step>
  static Run run(const Problem& p, sinter::Device device, [[maybe_unused]] Step step) {
    using namespace sinter;
    using Op = Operation;
    using Sum = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;
    [[maybe_unused]] const Layout layout = p.channels_first() ? Layout::nchw : Layout::nhwc;
    [[maybe_unused]] const int axis = p.axis;
    [[maybe_unused]] const Index height = p.height;
    [[maybe_unused]] const Index width = p.width;

    if constexpr (operation == Op::identity) {
      return assigning<T, T>(p, device, [](const auto& x) { return x; });
    } else if constexpr (operation == Op::add_relu) {
      return assigning<T, T, T>(p, device, [=](const auto& a, const auto& b) { return relu(step(a + b)); });
    } else if constexpr (operation == Op::add) {
      return assigning<T, T, T>(p, device, [](const auto& a, const auto& b) { return a + b; });
    } else if constexpr (operation == Op::add_sat) {
      return assigning<T, T, T>(p, device, [](const auto& a, const auto& b) { return add_sat(a, b); });
    } else if constexpr (operation == Op::quantized_add) {
      return assigning<T, T, T>(p, device, [](const auto& a, const auto& b) {
        const auto q = [](std::size_t i) { return Quantization{quantizations[i].scale, quantizations[i].zero_point}; };
        return quantize<T>(dequantize(a, q(0)) + dequantize(b, q(1)), q(2));
      });
    } else if constexpr (operation == Op::gated_gelu) {
      return assigning<T, T, T, T, T>(p, device, [=](const auto& a, const auto& b, const auto& c, const auto& d) {
        return step(gelu_tanh(step(step(a * b) + c))) * step(sigmoid(d));
      });
    } else if constexpr (operation == Op::batch_norm_relu) {
      return assigning<T, T, T, T, T, T>(
          p, device, [=](const auto&... inputs) { return relu(step(batch_norm(inputs..., {.layout = layout}))); });
    } else if constexpr (operation == Op::batch_norm_relu6) {
      return assigning<T, T, T, T, T, T>(
          p, device, [=](const auto&... inputs) { return relu6(step(batch_norm(inputs..., {.layout = layout}))); });
    } else if constexpr (operation == Op::instance_norm) {
      return assigning<T, T>(p, device, [=](const auto& x) { return instance_norm(x, {.layout = layout}); });
    } else if constexpr (operation == Op::instance_norm_relu) {
      return assigning<T, T>(p, device,
                             [=](const auto& x) { return relu(step(instance_norm(x, {.layout = layout}))); });
    } else if constexpr (operation == Op::l2_normalize) {
      return assigning<T, T>(p, device, [=](const auto& x) { return l2_normalize(x, {.axis = axis}); });
    } else if constexpr (operation == Op::residual_layer_norm) {
      return assigning<T, T, T, T, T>(p, device, [=](const auto& x, const auto& r, const auto& g, const auto& b) {
        return layer_norm(step(x + r), g, b);
      });
    } else if constexpr (operation == Op::softmax) {
      return assigning<T, T>(p, device, [=](const auto& x) { return softmax(step(x * softmax_scale)); });
    } else if constexpr (operation == Op::sum) {
      return assigning<Sum, T>(p, device, [=](const auto& x) { return sum(x, axis); });
    } else if constexpr (operation == Op::total) {
      return assigning<Sum, T>(p, device, [](const auto& x) { return sum(x); });
    } else if constexpr (operation == Op::resize) {
      return assigning<T, T>(p, device,
                             [=](const auto& x) { return resize(x, layout, {.height = height, .width = width}); });
    } else if constexpr (operation == Op::antialias_bilinear || operation == Op::antialias_bicubic) {
      const auto kind = operation == Op::antialias_bicubic ? Interpolation::bicubic : Interpolation::bilinear;
      return assigning<T, T>(p, device, [=](const auto& x) {
        return resize(x, layout, {.height = height, .width = width, .interpolation = kind, .antialias = true});
      });
    } else if constexpr (operation == Op::upsample_add) {
      return assigning<T, T, T>(p, device, [=](const auto& x, const auto& y) {
        return step(resize(x, layout, {.height = height, .width = width})) + y;
      });
    } else if constexpr (operation == Op::preprocess) {
      return assigning<float, T, float, float>(
          p, device, [=](const auto& frames, const auto& mean, const auto& spread) {
            const auto small = step(resize(step(cast<float>(frames)), layout, {.height = height, .width = width}));
            return to_nchw(step(step(step(small / 255) - mean) / spread));
          });
    } else if constexpr (operation == Op::letterbox) {
      return assigning<float, T>(p, device, [=](const auto& frames) {
        return to_nchw(letterbox(cast<float>(frames), layout, {.height = height, .width = width}) / 255);
      });
    } else {
      static_assert(operation == Op::nv12_letterbox);
      return assigning<float, T, T>(p, device, [=](const auto& luma, const auto& chroma) {
        return to_nchw(letterbox(nv12_to_rgb(luma, chroma), layout, {.height = height, .width = width}) / 255);
      });
    }
  }
};

template <class... Entries>
struct Repertoire {
  template <class Step = decltype(fused)>
  static Run run(const Problem& problem, sinter::Device device, Step step = {}) {
    Run result;
    if (((Entries::solves(problem) && (result = Entries::run(problem, device, step), true)) || ...)) return result;
    throw std::logic_error(problem.name + ": this program's Repertoire lacks its operation or type");
  }
};

}  // namespace bench
