// What a user of Boost.Compute and CLBlast would chain: transform for each elementwise step, and GEMV with a
// constant vector for sums along rows. Neither has float16 storage, a maximum along rows or resampling.
#include <clblast.h>

#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/functional.hpp>
#include <boost/compute/iterator/counting_iterator.hpp>
#include <boost/compute/iterator/permutation_iterator.hpp>
#include <boost/compute/iterator/transform_iterator.hpp>
#include <deque>
#include <memory>
#include <sstream>

#include "peers/formulas.hpp"
#include "peers/opencl.hpp"

namespace bench {
namespace {

namespace compute = boost::compute;
using Vector = compute::vector<float>;

/// An OpenCL C function of `x`, from the pieces of one expression.
template <class T, class... Pieces>
compute::function<T(T)> function_of_x(const Pieces&... pieces) {
  std::ostringstream source;
  source << std::hexfloat << compute::type_name<T>() << " NAME(" << compute::type_name<T>() << " x) { return ";
  (source << ... << pieces) << "; }";
  // Boost.Compute declares each name once in a kernel, so functions that differ need names that differ.
  std::string text = source.str();
  const std::string name = "f" + std::to_string(std::hash<std::string>{}(text));
  return compute::make_function_from_source<T(T)>(name, text.replace(text.find("NAME"), 4, name));
}

class Steps {
 public:
  Steps(const Problem& problem, cl_command_queue queue)
      : problem_(problem), rows_(problem.rows()), queue_(queue), y_(problem.output.size(), queue_.get_context()) {
    for (const Array& input : problem.inputs) {
      in_.emplace_back(input.data<float>(), input.data<float>() + input.size(), queue_);
    }
    if (problem.operation == Operation::batch_norm_relu6) {
      const FoldedBatchNorm folded(problem);
      compute::copy(folded.scale.begin(), folded.scale.end(), in_[3].begin(), queue_);
      compute::copy(folded.shift.begin(), folded.shift.end(), in_[4].begin(), queue_);
    }
  }

  void add_relu() {
    zip(in_[0], in_[1].begin(), y_, compute::plus<float>());
    map(y_, y_, relu_);
  }

  void gated_gelu() {
    zip(in_[0], in_[1].begin(), y_, compute::multiplies<float>());
    zip(y_, in_[2].begin(), y_, compute::plus<float>());
    map(y_, y_, gelu_);
    map(in_[3], temporary_, sigmoid_);
    zip(y_, temporary_.begin(), y_, compute::multiplies<float>());
  }

  void batch_norm_relu6() {
    zip(in_[0], broadcast(in_[3], channel_), y_, compute::multiplies<float>());
    zip(y_, broadcast(in_[4], channel_), y_, compute::plus<float>());
    map(y_, y_, relu6_);
  }

  void instance_norm_relu() {
    standardize(in_[0]);
    map(y_, y_, relu_);
  }

  void l2_normalize() {
    zip(in_[0], in_[0].begin(), y_, compute::multiplies<float>());
    sum_rows(y_, 1);
    map(per_row_, per_row_, inverse_length_);
    zip(in_[0], broadcast(per_row_, row_), y_, compute::multiplies<float>());
  }

  void residual_layer_norm() {
    zip(in_[0], in_[1].begin(), y_, compute::plus<float>());
    standardize(y_);
    zip(y_, broadcast(in_[2], channel_), y_, compute::multiplies<float>());
    zip(y_, broadcast(in_[3], channel_), y_, compute::plus<float>());
  }

  void fetch() { compute::copy(y_.begin(), y_.end(), problem_.out(), queue_); }

 private:
  using Function = compute::function<float(float)>;
  using Position = compute::function<cl_uint(cl_uint)>;
  using Positions = compute::transform_iterator<compute::counting_iterator<cl_uint>, Position>;

  static compute::permutation_iterator<Vector::iterator, Positions> broadcast(Vector& values,
                                                                              const Position& position) {
    return {values.begin(), Positions(compute::counting_iterator<cl_uint>(0), position)};
  }

  void map(Vector& x, Vector& y, const Function& function) {
    compute::transform(x.begin(), x.end(), y.begin(), function, queue_);
  }

  template <class Iterator, class Operator>
  void zip(Vector& a, Iterator b, Vector& y, Operator function) {
    compute::transform(a.begin(), a.end(), b, y.begin(), function, queue_);
  }

  void sum_rows(const Vector& x, float scale) {
    const auto status = clblast::Gemv(clblast::Layout::kRowMajor, clblast::Transpose::kNo, rows_.outer, rows_.length,
                                      scale, x.get_buffer().get(), 0, rows_.length, ones_.get_buffer().get(), 0, 1,
                                      0.0F, per_row_.get_buffer().get(), 0, 1, &queue_.get());
    if (status != clblast::StatusCode::kSuccess) {
      throw std::runtime_error("CLBlast returned status " + std::to_string(static_cast<int>(status)));
    }
  }

  void standardize(Vector& x) {
    const float share = 1 / static_cast<float>(rows_.length);
    sum_rows(x, share);
    zip(x, broadcast(per_row_, row_), y_, compute::minus<float>());
    zip(y_, y_.begin(), temporary_, compute::multiplies<float>());
    sum_rows(temporary_, share);
    map(per_row_, per_row_, inverse_deviation_);
    zip(y_, broadcast(per_row_, row_), y_, compute::multiplies<float>());
  }

  const Problem& problem_;
  Rows rows_;
  compute::command_queue queue_;
  std::deque<Vector> in_;
  Vector y_;
  Vector temporary_{y_.size(), queue_.get_context()};
  Vector per_row_ = Vector(rows_.outer, 0.0F, queue_);
  Vector ones_ = Vector(rows_.length, 1.0F, queue_);

  Position row_ = function_of_x<cl_uint>("x / ", rows_.length);
  Position channel_ = function_of_x<cl_uint>("x / ", rows_.inner, " % ", rows_.length);
  Function relu_ = function_of_x<float>("fmax(x, 0.0f)");
  Function relu6_ = function_of_x<float>("clamp(x, 0.0f, 6.0f)");
  Function sigmoid_ = function_of_x<float>("1 / (1 + exp(-x))");
  Function gelu_ = function_of_x<float>("x / 2 * (1 + tanh(x * (", gelu_linear, "f + ", gelu_cubic, "f * x * x)))");
  Function inverse_length_ = function_of_x<float>("rsqrt(fmax(x, ", l2_epsilon, "f))");
  Function inverse_deviation_ = function_of_x<float>("rsqrt(x + ", norm_epsilon, "f)");
};

using Chain = void (Steps::*)();

Chain chain_for(const Problem& p) {
  const bool short_rows = p.rows().inner == 1 && p.rows().length <= longest_float_sum;
  if (p.type != Type::f32) return nullptr;
  switch (p.operation) {
    case Operation::add_relu: return &Steps::add_relu;
    case Operation::gated_gelu: return &Steps::gated_gelu;
    case Operation::batch_norm_relu6: return &Steps::batch_norm_relu6;
    case Operation::instance_norm_relu: return short_rows ? &Steps::instance_norm_relu : nullptr;
    case Operation::l2_normalize: return short_rows ? &Steps::l2_normalize : nullptr;
    case Operation::residual_layer_norm: return &Steps::residual_layer_norm;
    default: return nullptr;
  }
}

}  // namespace

Forms compute_clblast_forms(const Problem& problem, cl_command_queue queue) {
  const Chain chain = chain_for(problem);
  if (chain == nullptr) return {};
  const auto steps = std::make_shared<Steps>(problem, queue);
  return {{.call = [=] { (*steps.*chain)(); }, .fetch = [=] { steps->fetch(); }}};
}

}  // namespace bench
