// oneDNN 2, with post-ops wherever a primitive takes them, and later primitives working in place.
#include <dnnl.hpp>
#include <unordered_map>

#include "peers/cpu.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

using dnnl::algorithm;
using dnnl::memory;
using dnnl::normalization_flags;
using Arguments = std::unordered_map<int, memory>;
using Format = memory::format_tag;
constexpr auto inference = dnnl::prop_kind::forward_inference;
constexpr int first_post_op_operand = DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1;

/// Primitives to run one after another.
class Chain {
 public:
  memory tensor(const float* data, const memory::dims& shape, Format format) const {
    return {{shape, memory::data_type::f32, format}, engine_, const_cast<float*>(data)};
  }

  template <class Primitive>
  void add(const typename Primitive::desc& description, const Arguments& arguments, const dnnl::post_ops& after = {}) {
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(after);
    steps_.emplace_back(Primitive({description, attributes, engine_}), arguments);
  }

  void binary(algorithm kind, const memory& a, const memory& b, const memory& y, const dnnl::post_ops& after = {},
              Arguments arguments = {}) {
    arguments.insert({{DNNL_ARG_SRC_0, a}, {DNNL_ARG_SRC_1, b}, {DNNL_ARG_DST, y}});
    add<dnnl::binary>({kind, a.get_desc(), b.get_desc(), y.get_desc()}, arguments, after);
  }

  void eltwise(algorithm kind, const memory& x, const memory& y, float alpha = 0) {
    add<dnnl::eltwise_forward>({inference, kind, x.get_desc(), alpha, 0}, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  }

  void reorder(const memory& x, const memory& y) {
    steps_.emplace_back(dnnl::reorder(x, y), Arguments{{DNNL_ARG_FROM, x}, {DNNL_ARG_TO, y}});
  }

  /// Room for `count` floats that lasts as long as the chain.
  float* scratch(Index count) {
    owned_.emplace_back(memory::desc({count}, memory::data_type::f32, Format::a), engine_);
    return static_cast<float*>(owned_.back().get_data_handle());
  }

  void operator()() {
    for (const auto& [primitive, arguments] : steps_) primitive.execute(stream_, arguments);
    stream_.wait();
  }

 private:
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::vector<std::pair<dnnl::primitive, Arguments>> steps_;
  std::vector<memory> owned_;
};

Run add_relu(const Problem& p) {
  Chain chain;
  const auto flat = [&](const float* data) { return chain.tensor(data, p.shape, Format::a); };
  dnnl::post_ops relu;
  relu.append_eltwise(1, algorithm::eltwise_relu, 0, 0);
  chain.binary(algorithm::binary_add, flat(p.in(0)), flat(p.in(1)), flat(p.out()), relu);
  return {chain};
}

Run gated_gelu(const Problem& p) {
  Chain chain;
  const auto flat = [&](const float* data) { return chain.tensor(data, {1, 1, p.shape[0]}, Format::abc); };
  const memory y = flat(p.out());
  const memory gate = flat(chain.scratch(p.shape[0]));
  chain.eltwise(algorithm::eltwise_logistic, flat(p.in(3)), gate);
  dnnl::post_ops rest;
  rest.append_binary(algorithm::binary_add, y.get_desc());
  rest.append_eltwise(1, algorithm::eltwise_gelu_tanh, 0, 0);
  rest.append_binary(algorithm::binary_mul, y.get_desc());
  chain.binary(algorithm::binary_mul, flat(p.in(0)), flat(p.in(1)), y, rest,
               {{first_post_op_operand, flat(p.in(2))}, {DNNL_ARG_ATTR_MULTIPLE_POST_OP(2) | DNNL_ARG_SRC_1, gate}});
  return {chain};
}

Run batch_norm_relu6(const Problem& p) {
  Chain chain;
  const auto per_channel = [&](const std::vector<float>& values) {
    float* kept = chain.scratch(p.shape[1]);
    std::copy(values.begin(), values.end(), kept);
    return chain.tensor(kept, {1, p.shape[1], 1, 1}, Format::nchw);
  };
  const FoldedBatchNorm folded(p);
  const memory shift = per_channel(folded.shift);
  dnnl::post_ops rest;
  rest.append_binary(algorithm::binary_add, shift.get_desc());
  rest.append_eltwise(1, algorithm::eltwise_clip, 0, 6);
  chain.binary(algorithm::binary_mul, chain.tensor(p.in(0), p.shape, Format::nchw), per_channel(folded.scale),
               chain.tensor(p.out(), p.shape, Format::nchw), rest, {{first_post_op_operand, shift}});
  return {chain};
}

/// Batch normalization of one image at a time, computing its own statistics.
Run instance_norm_by_image(const Problem& p) {
  Chain chain;
  const Extents& s = p.shape;
  const memory::dims shape = p.channels_first() ? Extents{1, s[1], s[2], s[3]} : Extents{1, s[3], s[1], s[2]};
  const Format format = p.channels_first() ? Format::nchw : Format::nhwc;
  for (Index start = 0; start < product(s); start += product(shape)) {
    const memory x = chain.tensor(p.in(0) + start, shape, format);
    chain.add<dnnl::batch_normalization_forward>(
        {inference, x.get_desc(), norm_epsilon, normalization_flags::fuse_norm_relu},
        {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, chain.tensor(p.out() + start, shape, format)}});
  }
  return {chain};
}

memory matrix(const Chain& chain, const Problem& p, const float* data) {
  return chain.tensor(data, {p.rows().outer, p.rows().length}, Format::ab);
}

Run instance_norm_as_layer_norm(const Problem& p) {
  Chain chain;
  const memory y = matrix(chain, p, p.out());
  chain.add<dnnl::layer_normalization_forward>({inference, y.get_desc(), norm_epsilon, normalization_flags::none},
                                               {{DNNL_ARG_SRC, matrix(chain, p, p.in(0))}, {DNNL_ARG_DST, y}});
  chain.eltwise(algorithm::eltwise_relu, y, y);
  return {chain};
}

Run residual_layer_norm(const Problem& p) {
  Chain chain;
  const memory y = matrix(chain, p, p.out());
  chain.binary(algorithm::binary_add, matrix(chain, p, p.in(0)), matrix(chain, p, p.in(1)), y);
  chain.add<dnnl::layer_normalization_forward>(
      {inference, y.get_desc(), norm_epsilon, normalization_flags::use_scale | normalization_flags::use_shift},
      {{DNNL_ARG_SRC, y},
       {DNNL_ARG_DST, y},
       {DNNL_ARG_SCALE, chain.tensor(p.in(2), {p.shape[1]}, Format::a)},
       {DNNL_ARG_SHIFT, chain.tensor(p.in(3), {p.shape[1]}, Format::a)}});
  return {chain};
}

Run softmax(const Problem& p) {
  Chain chain;
  const memory y = matrix(chain, p, p.out());
  chain.eltwise(algorithm::eltwise_linear, matrix(chain, p, p.in(0)), y, softmax_scale);
  chain.add<dnnl::softmax_forward>({inference, y.get_desc(), 1}, {{DNNL_ARG_SRC, y}, {DNNL_ARG_DST, y}});
  return {chain};
}

Run upsample_add(const Problem& p, bool as_post_op) {
  Chain chain;
  const memory x = chain.tensor(p.in(0), p.shape, Format::nchw);
  const memory skip = chain.tensor(p.in(1), p.output.shape(), Format::nchw);
  const memory y = chain.tensor(p.out(), p.output.shape(), Format::nchw);
  Arguments arguments{{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}};
  dnnl::post_ops after;
  if (as_post_op) {
    after.append_binary(algorithm::binary_add, skip.get_desc());
    arguments.emplace(first_post_op_operand, skip);
  }
  chain.add<dnnl::resampling_forward>({inference, algorithm::resampling_linear, x.get_desc(), y.get_desc()}, arguments,
                                      after);
  if (!as_post_op) chain.binary(algorithm::binary_add, y, skip, y);
  return {chain};
}

void add_max_pool(Chain& chain, Index window, const memory& x, const memory& y) {
  const memory::dims padding{pool_padding, pool_padding};
  chain.add<dnnl::pooling_forward>({inference,
                                    algorithm::pooling_max,
                                    x.get_desc(),
                                    y.get_desc(),
                                    {pool_stride, pool_stride},
                                    {window, window},
                                    padding,
                                    padding},
                                   {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

Run max_pool(const Problem& p) {
  Chain chain;
  const auto images = [&](const Array& array) {
    const Extents& s = array.shape();
    if (p.channels_first()) return chain.tensor(array.data<float>(), s, Format::nchw);
    return chain.tensor(array.data<float>(), {s[0], s[3], s[1], s[2]}, Format::nhwc);
  };
  add_max_pool(chain, p.window, images(p.inputs[0]), images(p.output));
  return {chain};
}

/// Takes NCHW through oneDNN's blocked layout, 16 channels at a time so that the copies stay in the cache.
Run max_pool_in_blocks(const Problem& p) {
  constexpr Index block = 16;
  Chain chain;
  const Extents from{1, block, p.shape[2], p.shape[3]};
  const Extents to{1, block, p.output.shape()[2], p.output.shape()[3]};
  const memory x = chain.tensor(chain.scratch(product(from)), from, Format::nChw16c);
  const memory y = chain.tensor(chain.scratch(product(to)), to, Format::nChw16c);
  for (Index i = 0; i < p.shape[0] * p.shape[1] / block; ++i) {
    chain.reorder(chain.tensor(p.in(0) + i * product(from), from, Format::nchw), x);
    add_max_pool(chain, p.window, x, y);
    chain.reorder(y, chain.tensor(p.out() + i * product(to), to, Format::nchw));
  }
  return {chain};
}

}  // namespace

Forms onednn_forms(const Problem& p) {
  if (p.type != Type::f32) return {};
  switch (p.operation) {
    case Operation::add_relu: return {add_relu(p)};
    case Operation::gated_gelu: return {gated_gelu(p)};
    case Operation::batch_norm_relu6: return {batch_norm_relu6(p)};
    case Operation::instance_norm_relu:
      if (!p.channels_first()) return {instance_norm_by_image(p)};
      if (p.rows().length > longest_float_sum) return {instance_norm_as_layer_norm(p)};
      return {instance_norm_by_image(p), instance_norm_as_layer_norm(p)};
    case Operation::residual_layer_norm: return {residual_layer_norm(p)};
    case Operation::softmax: return {softmax(p)};
    case Operation::upsample_add: return {upsample_add(p, true), upsample_add(p, false)};
    case Operation::max_pool:
      return p.channels_first() ? Forms{max_pool(p), max_pool_in_blocks(p)} : Forms{max_pool(p)};
    default: return {};
  }
}

}  // namespace bench
