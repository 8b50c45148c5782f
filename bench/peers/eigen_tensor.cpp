// Eigen's Tensor module on whole tensors. Reductions are evaluated before they are broadcast, as its manual advises,
// and axes of extent one are known at compile time, which lets it choose its fast broadcasts.
#include "peers/eigen.hpp"

#include <unsupported/Eigen/CXX11/Tensor>

#include "peers/cpu.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

using One = Eigen::type2index<1>;

template <class T, class... Extent>
auto tensor(T* data, Extent... extents) {
  using Plain = Eigen::Tensor<std::remove_const_t<T>, sizeof...(Extent), Eigen::RowMajor>;
  return Eigen::TensorMap<std::conditional_t<std::is_const_v<T>, const Plain, Plain>, Eigen::Aligned>(data, extents...);
}

constexpr Eigen::IndexList<One> along_rows;

/// Tensors of [outer, length].
struct LastAxis {
  template <class T>
  auto map(T* data) const {
    return tensor(data, rows.outer, rows.length);
  }

  /// Spreads one value per row over that row.
  template <class Expression>
  auto spread(const Expression& values) const {
    Eigen::IndexList<Index, One> column;
    column.set(0, rows.outer);
    Eigen::IndexList<One, Index> copies;
    copies.set(1, rows.length);
    return values.eval().reshape(column).broadcast(copies);
  }

  /// Repeats one row for all.
  auto repeat(const float* values) const {
    Eigen::IndexList<Index, One> copies;
    copies.set(0, rows.outer);
    return tensor(values, Index{1}, rows.length).broadcast(copies);
  }

  Rows rows;
};

/// Tensors of [outer, length, inner].
struct MiddleAxis {
  template <class T>
  auto map(T* data) const {
    return tensor(data, rows.outer, rows.length, rows.inner);
  }

  template <class Expression>
  auto spread(const Expression& values) const {
    Eigen::IndexList<Index, One, Index> kept;
    kept.set(0, rows.outer);
    kept.set(2, rows.inner);
    Eigen::IndexList<One, Index, One> copies;
    copies.set(1, rows.length);
    return values.eval().reshape(kept).broadcast(copies);
  }

  Rows rows;
};

template <class T>
Run add_relu(const Problem& p) {
  return {[a = p.in<T>(0), b = p.in<T>(1), out = p.out<T>(), size = p.output.size()] {
    tensor(out, size) = (tensor(a, size) + tensor(b, size)).cwiseMax(T(0));
  }};
}

Run gated_gelu(const Problem& p) {
  return {[&p, size = p.output.size()] {
    const auto a = tensor(p.in(0), size);
    const auto b = tensor(p.in(1), size);
    const auto c = tensor(p.in(2), size);
    const auto d = tensor(p.in(3), size);
    const auto x = a * b + c;
    tensor(p.out(), size) = x * 0.5F * ((x * (x.square() * gelu_cubic + gelu_linear)).tanh() + 1.0F) * d.sigmoid();
  }};
}

Run batch_norm_relu6(const Problem& p) {
  const Rows rows = p.rows();
  return {[&p, rows, planes = LastAxis{{rows.length, rows.inner, 1}}, folded = FoldedBatchNorm(p)] {
    const Eigen::TensorMap<const Eigen::Tensor<float, 1, Eigen::RowMajor>> scale(folded.scale.data(), rows.length);
    const Eigen::TensorMap<const Eigen::Tensor<float, 1, Eigen::RowMajor>> shift(folded.shift.data(), rows.length);
    for (Index image = 0; image < rows.outer; ++image) {
      const Index start = image * rows.length * rows.inner;
      planes.map(p.out() + start) =
          (planes.map(p.in(0) + start) * planes.spread(scale) + planes.spread(shift)).cwiseMax(0.0F).cwiseMin(6.0F);
    }
  }};
}

template <class Axis>
Run instance_norm_relu(const Problem& p) {
  return {[&p, axis = Axis{p.rows()}] {
    const auto x = axis.map(p.in(0));
    auto y = axis.map(p.out());
    y = x - axis.spread(x.mean(along_rows));
    y = (y * axis.spread((y.square().mean(along_rows) + norm_epsilon).rsqrt())).cwiseMax(0.0F);
  }};
}

template <class Axis>
Run l2_normalize(const Problem& p) {
  return {[&p, axis = Axis{p.rows()}] {
    const auto x = axis.map(p.in(0));
    axis.map(p.out()) = x * axis.spread(x.square().sum(along_rows).cwiseMax(l2_epsilon).rsqrt());
  }};
}

Run residual_layer_norm(const Problem& p) {
  return {[&p, axis = LastAxis{p.rows()}] {
    auto y = axis.map(p.out());
    y = axis.map(p.in(0)) + axis.map(p.in(1));
    y = y - axis.spread(y.mean(along_rows));
    y = y * axis.spread((y.square().mean(along_rows) + norm_epsilon).rsqrt()) * axis.repeat(p.in(2)) +
        axis.repeat(p.in(3));
  }};
}

Run softmax(const Problem& p) {
  return {[&p, axis = LastAxis{p.rows()}] {
    const auto x = axis.map(p.in(0));
    auto y = axis.map(p.out());
    y = ((x - axis.spread(x.maximum(along_rows))) * softmax_scale).exp();
    y = y * axis.spread(y.sum(along_rows).inverse());
  }};
}

}  // namespace

Forms eigen_tensor_forms(const Problem& p) {
  if (omp_get_max_threads() > 1) return {};
  const bool last_axis = p.rows().inner == 1;
  switch (p.operation) {
    case Operation::add_relu: return {p.type == Type::f16 ? add_relu<Eigen::half>(p) : add_relu<float>(p)};
    case Operation::gated_gelu: return {gated_gelu(p)};
    case Operation::batch_norm_relu6: return {batch_norm_relu6(p)};
    case Operation::instance_norm_relu:
      return {last_axis ? instance_norm_relu<LastAxis>(p) : instance_norm_relu<MiddleAxis>(p)};
    case Operation::l2_normalize: return {last_axis ? l2_normalize<LastAxis>(p) : l2_normalize<MiddleAxis>(p)};
    case Operation::residual_layer_norm: return {residual_layer_norm(p)};
    case Operation::softmax: return {softmax(p)};
    default: return {};
  }
}

}  // namespace bench
