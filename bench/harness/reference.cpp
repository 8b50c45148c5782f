#include "harness/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "harness/resample.hpp"
#include "harness/selection_reference.hpp"
#include "harness/vision_reference.hpp"
#include "harness/yuv.hpp"

namespace bench {
namespace {

using Row = std::vector<double>;

template <class ValueAt>
void for_each_element(const Array& result, ValueAt value_at) {
  const Index size = result.size();
#pragma omp parallel for
  for (Index i = 0; i < size; ++i) result.data<double>()[i] = value_at(i);
}

/// Gathers each row from `value_at`, lets `transform` change it (or shrink it to one value), and stores it.
template <class ValueAt, class Transform>
void for_each_row(Rows rows, const Array& result, ValueAt value_at, Transform transform) {
#pragma omp parallel
  {
    Row row;
#pragma omp for collapse(2)
    for (Index outer = 0; outer < rows.outer; ++outer) {
      for (Index inner = 0; inner < rows.inner; ++inner) {
        row.resize(rows.length);
        for (Index i = 0; i < rows.length; ++i) row[i] = value_at((outer * rows.length + i) * rows.inner + inner);
        transform(row);
        const Index length = std::ssize(row);
        for (Index i = 0; i < length; ++i) result.data<double>()[(outer * length + i) * rows.inner + inner] = row[i];
      }
    }
  }
}

double sum_of(const Row& row) { return std::accumulate(row.begin(), row.end(), 0.0); }
double sum_of_squares(const Row& row) { return std::inner_product(row.begin(), row.end(), row.begin(), 0.0); }

void divide(Row& row, double divisor) {
  for (double& value : row) value /= divisor;
}

void standardize(Row& row) {
  const auto count = static_cast<double>(row.size());
  const double mean = sum_of(row) / count;
  for (double& value : row) value -= mean;
  divide(row, std::sqrt(sum_of_squares(row) / count + norm_epsilon));
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double gelu_tanh(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

double saturate(double value, Type type) {
  switch (type) {
    case Type::u8: return std::clamp(value, 0.0, 255.0);
    case Type::i8: return std::clamp(value, -128.0, 127.0);
    case Type::i16: return std::clamp(value, -32768.0, 32767.0);
    default: return value;
  }
}

double wrap_to_byte(double value, Type type) {
  const int whole = static_cast<int>(value);
  return type == Type::u8 ? static_cast<std::uint8_t>(whole) : static_cast<std::int8_t>(whole);
}

double quantized_sum(double a, double b) {
  const auto& [first, second, result] = quantizations;
  const double real = (a - first.zero_point) * first.scale + (b - second.zero_point) * second.scale;
  return real / result.scale + result.zero_point;
}

void solve_image(const Problem& p, const Array& result) {
  using enum Operation;
  const bool boxed = p.operation == letterbox || p.operation == nv12_letterbox;
  const Image source(p.shape, p.channels_first());
  const Image target(result.shape(), p.channels_first() || boxed || p.operation == preprocess);
  const Filter filter = p.operation == antialias_bilinear  ? Filter::antialias_bilinear
                        : p.operation == antialias_bicubic ? Filter::antialias_bicubic
                                                           : Filter::bilinear;
  const Resampler resampler = boxed ? Resampler::letterbox(source, target) : Resampler(source, target, filter);

  for_each_element(result, [&](Index i) {
    const Pixel at = target.pixel(i);
    if (!resampler.covers(at)) return letterbox_fill / 255.0;
    const double value = resampler.sample(at, [&](Index row, Index column) {
      if (p.operation == nv12_letterbox) return rgb_from_nv12(p.inputs[0], p.inputs[1], at.channel, row, column);
      return p.inputs[0][source.position({at.image, at.channel, row, column})];
    });
    if (boxed) return value / 255;
    if (p.operation == preprocess) return (value / 255 - p.inputs[1][at.channel]) / p.inputs[2][at.channel];
    return p.operation == upsample_add ? value + p.inputs[1][i] : saturate(value, p.type);
  });
}

/// Integer results are left unrounded, so that either side of a tie is accepted.
void solve(const Problem& p, const Array& result) {
  using enum Operation;
  const auto& in = p.inputs;
  const Rows rows = p.rows();
  const auto first = [&](Index i) { return in[0][i]; };
  const auto added = [&](Index i) { return in[0][i] + in[1][i]; };
  const auto batch_norm = [&](Index i) {
    const Index c = i / rows.inner % rows.length;
    return (in[0][i] - in[1][c]) / std::sqrt(in[2][c] + norm_epsilon) * in[3][c] + in[4][c];
  };

  switch (p.operation) {
    case identity: return for_each_element(result, first);
    case add_relu: return for_each_element(result, [&](Index i) { return std::max(added(i), 0.0); });
    case add: return for_each_element(result, [&](Index i) { return wrap_to_byte(added(i), p.type); });
    case add_sat: return for_each_element(result, [&](Index i) { return saturate(added(i), p.type); });
    case quantized_add:
      return for_each_element(result, [&](Index i) { return saturate(quantized_sum(in[0][i], in[1][i]), p.type); });
    case gated_gelu:
      return for_each_element(result,
                              [&](Index i) { return gelu_tanh(in[0][i] * in[1][i] + in[2][i]) * sigmoid(in[3][i]); });
    case batch_norm_relu: return for_each_element(result, [&](Index i) { return std::max(batch_norm(i), 0.0); });
    case batch_norm_relu6:
      return for_each_element(result, [&](Index i) { return std::clamp(batch_norm(i), 0.0, 6.0); });
    case instance_norm: return for_each_row(rows, result, first, standardize);
    case instance_norm_relu:
      return for_each_row(rows, result, first, [](Row& row) {
        standardize(row);
        for (double& value : row) value = std::max(value, 0.0);
      });
    case l2_normalize:
      return for_each_row(rows, result, first,
                          [](Row& row) { divide(row, std::sqrt(std::max<double>(sum_of_squares(row), l2_epsilon))); });
    case residual_layer_norm:
      return for_each_row(rows, result, added, [&](Row& row) {
        standardize(row);
        for (Index i = 0; i < rows.length; ++i) row[i] = row[i] * in[2][i] + in[3][i];
      });
    case softmax:
      return for_each_row(rows, result, first, [](Row& row) {
        for (double& value : row) value = std::exp(value * softmax_scale);
        divide(row, sum_of(row));
      });
    case sum:
    case total: return for_each_row(rows, result, first, [](Row& row) { row.assign(1, sum_of(row)); });
    default: return solve_image(p, result);
  }
}

double root_mean_square(const Array& values) {
  const Index size = values.size();
  const double* data = values.data<double>();
  double squares = 0;
#pragma omp parallel for reduction(+ : squares)
  for (Index i = 0; i < size; ++i) squares += data[i] * data[i];
  return std::sqrt(squares / static_cast<double>(size));
}

Extents checked_shape(const Problem& p) {
  Extents shape = p.output.shape();
  if (is_vision(p.operation) && p.type == Type::u8) shape[0] = std::min<Index>(shape[0], 2);
  return shape;
}

/// Solves as many frames as `result` holds: the first, and then those at the end.
void solve_frames(const Problem& p, const Array& result) {
  const Index frames = result.shape()[0];
  const Index size = result.size() / frames;
  for (Index i = 0; i < frames; ++i) {
    const Index frame = i == 0 ? 0 : p.shape[0] - frames + i;
    solve_frame(p, frame, {result.data<double>() + i * size, static_cast<std::size_t>(size)});
  }
}

}  // namespace

Reference::Reference(const Problem& problem) : outputs_(problem.outputs()) {
  if (is_selection(problem.operation)) {
    expected_ = solve_selection(problem);
    return;
  }
  Array& expected = expected_.emplace_back(Type::f64, checked_shape(problem));
  expected.allocate();
  if (is_vision(problem.operation)) {
    solve_frames(problem, expected);
  } else if (is_wider(problem.operation)) {
    solve_wider(problem, expected);
    score_ = score_of(problem);
  } else {
    solve(problem, expected);
  }
  const Type type = problem.output.type();
  if (type == Type::f32 || type == Type::f16) {
    relative_tolerance_ = type == Type::f32 ? 1e-4 : 1e-3;
    absolute_tolerance_ = relative_tolerance_ * root_mean_square(expected) + position_tolerance(problem);
  } else if (!score_) {
    // Resized and warped bytes may come from fixed-point weights; all else must round to nearest.
    absolute_tolerance_ = problem.height > 0 ? 1.0 : 0.501;
  }
}

void Reference::check(const Run& run) const {
  for (const Array& output : outputs_) output.poison();
  run.call();
  if (run.fetch) run.fetch();
  for (std::size_t index = 0; index < outputs_.size(); ++index) compare(index, run.slack);
}

bool Reference::is_near_tie(Index position, double chosen, double best) const {
  if (!score_) return false;
  const double best_score = score_(position, static_cast<Index>(best));
  return best_score - score_(position, static_cast<Index>(chosen)) <= 1e-5 * std::max(std::abs(best_score), 1.0);
}

void Reference::compare(std::size_t index, double slack) const {
  const Array& output = outputs_[index];
  const Index size = expected_[index].size();
  const Index skipped = output.size() - size;
  const auto position = [&](Index i) { return i < size / 2 ? i : i + skipped; };
  const double* expected = expected_[index].data<double>();
  Index first_wrong = size;
  Index wrong = 0;
#pragma omp parallel for reduction(min : first_wrong) reduction(+ : wrong)
  for (Index i = 0; i < size; ++i) {
    const double allowed = slack + absolute_tolerance_ + relative_tolerance_ * std::abs(expected[i]);
    if (std::abs(output[position(i)] - expected[i]) <= allowed) continue;
    if (is_near_tie(position(i), output[position(i)], expected[i])) continue;
    first_wrong = std::min(first_wrong, i);
    ++wrong;
  }
  if (wrong == 0) return;

  std::ostringstream message;
  message.precision(9);
  if (outputs_.size() > 1) message << "in output " << index << ", ";
  message << wrong << " of " << size << " elements are wrong; element " << position(first_wrong) << " is "
          << output[position(first_wrong)] << ", but float64 gives " << expected[first_wrong];
  throw std::runtime_error(message.str());
}

}  // namespace bench
