// Eigen's Array module under a hand-written loop over rows, so that a row is still in cache when it is read again.
#include "peers/eigen.hpp"

#include <Eigen/Core>

#include "peers/cpu.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

template <class T>
auto segment(T* data, Index start, Index length) {
  using Vector = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Vector, Vector>>(data + start, length);
}

template <class T>
auto row(T* data, Index index, Index length) {
  return segment(data, index * length, length);
}

template <class T>
Run add_relu(const Problem& p) {
  return {[a = p.in<T>(0), b = p.in<T>(1), out = p.out<T>(), size = p.output.size()] {
    parallel_parts(size, [=](Index start, Index length) {
      segment(out, start, length) = (segment(a, start, length) + segment(b, start, length)).max(T(0));
    });
  }};
}

Run gated_gelu(const Problem& p) {
  return {[&p, size = p.output.size()] {
    parallel_parts(size, [&](Index start, Index length) {
      const auto in = [&](int i) { return segment(p.in(i), start, length); };
      const auto x = in(0) * in(1) + in(2);
      segment(p.out(), start, length) =
          0.5F * x * (1.0F + (x * (gelu_linear + gelu_cubic * x.square())).tanh()) * in(3).logistic();
    });
  }};
}

Run batch_norm_relu6(const Problem& p) {
  return {[&p, rows = p.rows(), folded = FoldedBatchNorm(p)] {
    parallel_for(rows.outer * rows.length, [&](Index plane) {
      const Index c = plane % rows.length;
      row(p.out(), plane, rows.inner) =
          (row(p.in(0), plane, rows.inner) * folded.scale[c] + folded.shift[c]).max(0.0F).min(6.0F);
    });
  }};
}

Run instance_norm_planes(const Problem& p) {
  return {[&p, rows = p.rows()] {
    parallel_for(rows.outer, [&](Index plane) {
      const auto x = row(p.in(0), plane, rows.length);
      const float mean = x.mean();
      const float scale = 1 / std::sqrt((x - mean).square().mean() + norm_epsilon);
      row(p.out(), plane, rows.length) = ((x - mean) * scale).max(0.0F);
    });
  }};
}

Run instance_norm_pixels(const Problem& p) {
  return {[&p, rows = p.rows()] {
    parallel_for(rows.outer, [&](Index image) {
      const auto pixel = [&](auto* data, Index i) { return row(data, image * rows.length + i, rows.inner); };
      const auto count = static_cast<float>(rows.length);
      Eigen::ArrayXf mean = Eigen::ArrayXf::Zero(rows.inner);
      Eigen::ArrayXf scale = mean;
      for (Index i = 0; i < rows.length; ++i) mean += pixel(p.in(0), i);
      mean /= count;
      for (Index i = 0; i < rows.length; ++i) scale += (pixel(p.in(0), i) - mean).square();
      scale = (scale / count + norm_epsilon).rsqrt();
      for (Index i = 0; i < rows.length; ++i) pixel(p.out(), i) = ((pixel(p.in(0), i) - mean) * scale).max(0.0F);
    });
  }};
}

Run l2_rows(const Problem& p) {
  return {[&p, rows = p.rows()] {
    parallel_for(rows.outer, [&](Index i) {
      const auto x = row(p.in(0), i, rows.length);
      row(p.out(), i, rows.length) = x * (1 / std::sqrt(std::max(x.square().sum(), l2_epsilon)));
    });
  }};
}

Run l2_channels(const Problem& p) {
  return {[&p, rows = p.rows()] {
    parallel_for(rows.outer, [&](Index image) {
      const auto plane = [&](auto* data, Index c) { return row(data, image * rows.length + c, rows.inner); };
      Eigen::ArrayXf scale = Eigen::ArrayXf::Zero(rows.inner);
      for (Index c = 0; c < rows.length; ++c) scale += plane(p.in(0), c).square();
      scale = scale.max(l2_epsilon).rsqrt();
      for (Index c = 0; c < rows.length; ++c) plane(p.out(), c) = plane(p.in(0), c) * scale;
    });
  }};
}

Run residual_layer_norm(const Problem& p) {
  return {[&p, rows = p.rows()] {
    parallel_for(rows.outer, [&](Index i) {
      auto y = row(p.out(), i, rows.length);
      y = row(p.in(0), i, rows.length) + row(p.in(1), i, rows.length);
      const float mean = y.mean();
      const float scale = 1 / std::sqrt((y - mean).square().mean() + norm_epsilon);
      y = (y - mean) * scale * row(p.in(2), 0, rows.length) + row(p.in(3), 0, rows.length);
    });
  }};
}

Run softmax(const Problem& p) {
  return {[&p, rows = p.rows()] {
    parallel_for(rows.outer, [&](Index i) {
      const auto x = row(p.in(0), i, rows.length);
      auto y = row(p.out(), i, rows.length);
      y = ((x - x.maxCoeff()) * softmax_scale).exp();
      y *= 1 / y.sum();
    });
  }};
}

}  // namespace

Forms eigen_rows_forms(const Problem& p) {
  switch (p.operation) {
    case Operation::add_relu: return {p.type == Type::f16 ? add_relu<Eigen::half>(p) : add_relu<float>(p)};
    case Operation::gated_gelu: return {gated_gelu(p)};
    case Operation::batch_norm_relu6: return {batch_norm_relu6(p)};
    case Operation::instance_norm_relu: return {p.channels_first() ? instance_norm_planes(p) : instance_norm_pixels(p)};
    case Operation::l2_normalize: return {p.channels_first() ? l2_channels(p) : l2_rows(p)};
    case Operation::residual_layer_norm: return {residual_layer_norm(p)};
    case Operation::softmax: return {softmax(p)};
    default: return {};
  }
}

}  // namespace bench
