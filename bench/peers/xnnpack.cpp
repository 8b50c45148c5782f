// XNNPACK's operators, with activations folded into their output range, and later operators working in place.
#include <pthreadpool.h>
#include <xnnpack.h>

#include <limits>
#include <memory>
#include <stdexcept>

#include "harness/resample.hpp"
#include "peers/cpu.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

constexpr float unbounded = std::numeric_limits<float>::infinity();

void require(xnn_status status) {
  if (status != xnn_status_success) throw std::runtime_error("XNNPACK returned status " + std::to_string(status));
}

/// Operators to run one after another.
class Chain {
 public:
  Chain() {
    require(xnn_initialize(nullptr));
    if (omp_get_max_threads() > 1) threads_.reset(pthreadpool_create(omp_get_max_threads()), pthreadpool_destroy);
  }

  template <class Create, class... Parameters>
  void create(Create create_operator, Parameters... parameters) {
    xnn_operator_t created = nullptr;
    require(create_operator(parameters..., 0, &created));
    operators_.emplace_back(created, xnn_delete_operator);
  }

  /// Binds the operator last created to its data.
  template <class SetUp, class... Arguments>
  void set_up(SetUp set_up_operator, Arguments... arguments) {
    require(set_up_operator(operators_.back().get(), arguments..., threads_.get()));
  }

  template <class SetUp, class T>
  void set_up_binary(SetUp set_up_operator, const T* a, const Extents& a_shape, const T* b, const Extents& b_shape,
                     T* y) {
    const std::vector<std::size_t> first(a_shape.begin(), a_shape.end());
    const std::vector<std::size_t> second(b_shape.begin(), b_shape.end());
    set_up(set_up_operator, first.size(), first.data(), second.size(), second.data(), a, b, y);
  }

  void add(const float* a, const Extents& a_shape, const float* b, const Extents& b_shape, float* y,
           float low = -unbounded, float high = unbounded) {
    create(xnn_create_add_nd_f32, low, high);
    set_up_binary(xnn_setup_add_nd_f32, a, a_shape, b, b_shape, y);
  }

  void multiply(const float* a, const Extents& a_shape, const float* b, const Extents& b_shape, float* y) {
    create(xnn_create_multiply_nd_f32, -unbounded, unbounded);
    set_up_binary(xnn_setup_multiply_nd_f32, a, a_shape, b, b_shape, y);
  }

  /// A copy of `values` that lasts as long as the chain, with room for XNNPACK to read past its end.
  const float* constant(std::vector<float> values) {
    values.resize(values.size() + XNN_EXTRA_BYTES / sizeof(float));
    return constants_.emplace_back(std::make_shared<std::vector<float>>(std::move(values)))->data();
  }

  void operator()() const {
    for (const auto& step : operators_) require(xnn_run_operator(step.get(), threads_.get()));
  }

 private:
  std::shared_ptr<pthreadpool> threads_;
  std::vector<std::shared_ptr<xnn_operator>> operators_;
  std::vector<std::shared_ptr<std::vector<float>>> constants_;
};

void add_relu(const Problem& p, Chain& chain) {
  if (p.type == Type::f32) return chain.add(p.in(0), p.shape, p.in(1), p.shape, p.out(), 0);
  chain.create(xnn_create_add_nd_f16, 0.0F, unbounded);
  chain.set_up_binary(xnn_setup_add_nd_f16, p.in<void>(0), p.shape, p.in<void>(1), p.shape, p.out<void>());
}

void batch_norm_relu6(const Problem& p, Chain& chain) {
  const FoldedBatchNorm folded(p);
  const Extents per_channel{p.shape[1], 1, 1};
  chain.multiply(p.in(0), p.shape, chain.constant(folded.scale), per_channel, p.out());
  chain.add(p.out(), p.shape, chain.constant(folded.shift), per_channel, p.out(), 0, 6);
}

void softmax(const Problem& p, Chain& chain) {
  const Rows rows = p.rows();
  chain.multiply(p.in(0), p.shape, chain.constant({softmax_scale}), {1}, p.out());
  chain.create(xnn_create_softmax_nc_f32, rows.length, rows.length, rows.length);
  chain.set_up(xnn_setup_softmax_nc_f32, rows.outer, p.out(), p.out());
}

void upsample_add(const Problem& p, Chain& chain) {
  const Extents& s = p.shape;
  chain.create(xnn_create_resize_bilinear2d_nchw_f32, s[1], s[1], s[1]);
  chain.set_up(xnn_setup_resize_bilinear2d_nchw_f32, s[0], s[2], s[3], p.height, p.width, p.in(0), p.out());
  chain.add(p.out(), p.output.shape(), p.in(1), p.output.shape(), p.out());
}

/// It pools only NHWC, so each plane of NCHW is an image of one channel.
void max_pool(const Problem& p, Chain& chain) {
  const Image image(p.shape, p.channels_first());
  const Index channels = p.channels_first() ? 1 : image.channels;
  chain.create(xnn_create_max_pooling2d_nhwc_f32, pool_padding, pool_padding, pool_padding, pool_padding, p.window,
               p.window, pool_stride, pool_stride, 1, 1, channels, channels, channels, -unbounded, unbounded);
  chain.set_up(xnn_setup_max_pooling2d_nhwc_f32, p.shape[0] * image.channels / channels, image.height, image.width,
               p.in(0), p.out());
}

}  // namespace

Forms xnnpack_forms(const Problem& p) {
  Chain chain;
  switch (p.operation) {
    case Operation::add_relu: add_relu(p, chain); break;
    case Operation::batch_norm_relu6: batch_norm_relu6(p, chain); break;
    case Operation::softmax: softmax(p, chain); break;
    case Operation::upsample_add: upsample_add(p, chain); break;
    case Operation::max_pool: max_pool(p, chain); break;
    default: return {};
  }
  return {{chain}};
}

}  // namespace bench
