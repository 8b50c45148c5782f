// xtensor with xsimd, at fixed rank and with reductions evaluated at once. Its broadcasts are not vectorized, so it
// also gets a loop over rows, where it only ever meets scalars.
#define XTENSOR_USE_XSIMD
#include <xtensor/xadapt.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>

#include "peers/cpu.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

template <class T>
auto row(T* data, Index index, Index length) {
  const auto size = static_cast<std::size_t>(length);
  return xt::adapt(data + index * length, size, xt::no_ownership(), std::array{size});
}

template <class Expression>
float total_of(const Expression& values) {
  return xt::sum<float>(values, xt::evaluation_strategy::immediate)();
}

Run add_relu(const Problem& p) {
  const Index size = p.output.size();
  return {[a = row(p.in(0), 0, size), b = row(p.in(1), 0, size), y = row(p.out(), 0, size)]() mutable {
    xt::noalias(y) = xt::maximum(a + b, 0.0F);
  }};
}

Run gated_gelu(const Problem& p) {
  return {[&p, size = p.output.size()] {
    const auto a = row(p.in(0), 0, size);
    const auto b = row(p.in(1), 0, size);
    const auto c = row(p.in(2), 0, size);
    const auto d = row(p.in(3), 0, size);
    auto y = row(p.out(), 0, size);
    const auto x = a * b + c;
    xt::noalias(y) = 0.5F * x * (1.0F + xt::tanh(x * (gelu_linear + gelu_cubic * x * x))) / (1.0F + xt::exp(-d));
  }};
}

Run batch_norm_relu6(const Problem& p) {
  return {[&p, rows = p.rows(), folded = FoldedBatchNorm(p)] {
    for (Index plane = 0; plane < rows.outer * rows.length; ++plane) {
      const Index c = plane % rows.length;
      const auto x = row(p.in(0), plane, rows.inner);
      auto y = row(p.out(), plane, rows.inner);
      xt::noalias(y) = xt::minimum(xt::maximum(x * folded.scale[c] + folded.shift[c], 0.0F), 6.0F);
    }
  }};
}

Run l2_rows(const Problem& p) {
  return {[&p, rows = p.rows()] {
    for (Index i = 0; i < rows.outer; ++i) {
      const auto x = row(p.in(0), i, rows.length);
      auto y = row(p.out(), i, rows.length);
      xt::noalias(y) = x * x;
      xt::noalias(y) = x * (1 / std::sqrt(std::max(total_of(y), l2_epsilon)));
    }
  }};
}

Run instance_norm_planes(const Problem& p) {
  return {[&p, rows = p.rows()] {
    const auto count = static_cast<float>(rows.length);
    for (Index plane = 0; plane < rows.outer; ++plane) {
      const auto x = row(p.in(0), plane, rows.length);
      auto y = row(p.out(), plane, rows.length);
      const float mean = total_of(x) / count;
      xt::noalias(y) = (x - mean) * (x - mean);
      xt::noalias(y) = xt::maximum((x - mean) * (1 / std::sqrt(total_of(y) / count + norm_epsilon)), 0.0F);
    }
  }};
}

}  // namespace

Forms xtensor_forms(const Problem& p) {
  if (omp_get_max_threads() > 1 || p.type != Type::f32) return {};
  const bool short_rows = p.rows().inner == 1 && p.rows().length <= longest_float_sum;
  switch (p.operation) {
    case Operation::add_relu: return {add_relu(p)};
    case Operation::gated_gelu: return {gated_gelu(p)};
    case Operation::batch_norm_relu6: return {batch_norm_relu6(p)};
    case Operation::instance_norm_relu: return short_rows ? Forms{instance_norm_planes(p)} : Forms{};
    case Operation::l2_normalize: return short_rows ? Forms{l2_rows(p)} : Forms{};
    default: return {};
  }
}

}  // namespace bench
