#include "harness/wider_reference.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "harness/resample.hpp"

namespace bench {
namespace {

/// Fills `result` with `value_at(row, column)`, where a column is a position on its last axis.
template <class ValueAt>
void fill_rows(const Array& result, ValueAt value_at) {
  const Index columns = result.shape().back();
  const Index rows = result.size() / columns;
  auto* values = result.data<double>();
#pragma omp parallel for collapse(2)
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) values[row * columns + column] = value_at(row, column);
  }
}

template <class ValueAt>
void fill_vector(const Array& result, ValueAt value_at) {
  fill_rows(result, [&](Index /*row*/, Index position) { return value_at(position); });
}

template <class Term>
double sum_over(Index count, Term term) {
  double total = 0;
  for (Index i = 0; i < count; ++i) total += term(i);
  return total;
}

double overlap_of_boxes(const float* a, const float* b) {
  const auto area = [](const float* box) { return (double{box[2]} - box[0]) * (double{box[3]} - box[1]); };
  const auto side = [&](int axis) {
    return std::max(double{std::min(a[axis + 2], b[axis + 2])} - std::max(a[axis], b[axis]), 0.0);
  };
  const double intersection = side(0) * side(1);
  return intersection / (area(a) + area(b) - intersection);
}

/// The sum of `measure` of the differences between a row of the first input and a row of the second.
template <class Measure>
double distance_of_rows(const Problem& p, Index row, Index other, Measure measure) {
  const Index length = p.shape[1];
  const float* a = p.in(0) + row * length;
  const float* b = p.in(1) + other * length;
  return sum_over(length, [&](Index i) { return measure(double{a[i]} - b[i]); });
}

/// The first input, whose elements are of type T, resized.
template <class T>
class ResizedInput {
 public:
  ResizedInput(const Problem& p, Filter filter)
      : input_(p.inputs[0]),
        source_(p.shape, p.channels_first()),
        resampler_(source_, Image({1, 1, p.height, p.width}, true), filter) {}

  double operator()(Pixel at) const {
    const T* pixels = input_.data<T>();
    return resampler_.sample(at, [&](Index row, Index column) {
      return pixels[source_.position({at.image, at.channel, row, column})];
    });
  }

 private:
  Array input_;
  Image source_;
  Resampler resampler_;
};

/// The result is NCHW.
template <class T>
void solve_resize(const Problem& p, const Array& result, Filter filter, double divisor) {
  const ResizedInput<T> resized(p, filter);
  const Index channels = result.shape()[1];
  fill_rows(result, [&](Index row, Index column) {
    const Index plane = row / p.height;
    return resized({plane / channels, plane % channels, row % p.height, column}) / divisor;
  });
}

Index candidates_of(const Problem& p) { return p.operation == Operation::nearest_centroid ? p.others : p.shape[1]; }

void solve_choice(const Problem& p, const Array& result) {
  const Score score = score_of(p);
  const Index candidates = candidates_of(p);
  fill_rows(result, [&](Index row, Index column) {
    Index best = 0;
    double best_score = -HUGE_VAL;
    for (Index candidate = 0; candidate < candidates; ++candidate) {
      const double value = score(row * result.shape().back() + column, candidate);
      if (value > best_score) best = candidate;
      best_score = std::max(best_score, value);
    }
    return static_cast<double>(best);
  });
}

void solve_group_norm(const Problem& p, const Array& result) {
  const Array& x = p.inputs[0];
  const Index pixels = p.shape[1] * p.shape[2];
  const Index channels = p.shape[3];
  const Index width = channels / norm_groups;
#pragma omp parallel for collapse(2)
  for (Index image = 0; image < p.shape[0]; ++image) {
    for (Index group = 0; group < norm_groups; ++group) {
      std::vector<double> values(pixels * width);
      const auto channel = [&](Index i) { return group * width + i % width; };
      const auto position = [&](Index i) { return (image * pixels + i / width) * channels + channel(i); };
      const Index count = std::ssize(values);
      for (Index i = 0; i < count; ++i) values[i] = x[position(i)];
      const double mean = sum_over(count, [&](Index i) { return values[i]; }) / static_cast<double>(count);
      const double squares = sum_over(count, [&](Index i) { return (values[i] - mean) * (values[i] - mean); });
      const double deviation = std::sqrt(squares / static_cast<double>(count) + norm_epsilon);
      for (Index i = 0; i < count; ++i) {
        const double y = (values[i] - mean) / deviation * p.inputs[1][channel(i)] + p.inputs[2][channel(i)];
        result.data<double>()[position(i)] = y / (1 + std::exp(-y));
      }
    }
  }
}

double entropy_of_logits(const float* logits, Index count) {
  const double log_total = std::log(sum_over(count, [&](Index i) { return std::exp(double{logits[i]}); }));
  return -sum_over(count, [&](Index i) { return std::exp(logits[i] - log_total) * (logits[i] - log_total); });
}

}  // namespace

Score score_of(const Problem& problem) {
  Score score;
  if (problem.operation == Operation::nearest_centroid) {
    score = [problem](Index row, Index other) {
      return -distance_of_rows(problem, row, other, [](double difference) { return difference * difference; });
    };
  } else if (problem.operation == Operation::upsample_argmax) {
    score = [resized = ResizedInput<float>(problem, Filter::bilinear), height = problem.height, width = problem.width](
                Index position, Index channel) {
      return resized({position / width / height, channel, position / width % height, position % width});
    };
  } else {
    return {};
  }
  return [score, candidates = candidates_of(problem)](Index position, Index candidate) {
    return candidate >= 0 && candidate < candidates ? score(position, candidate) : -HUGE_VAL;
  };
}

void solve_wider(const Problem& p, const Array& result) {
  using enum Operation;
  const float* x = p.in(0);
  const Index length = p.shape.back();
  switch (p.operation) {
    case pairwise_iou:
      return fill_rows(
          result, [&](Index a, Index b) { return overlap_of_boxes(x + a * box_fields, p.in(1) + b * box_fields); });
    case nearest_centroid:
    case upsample_argmax: return solve_choice(p, result);
    case chamfer:
      return fill_vector(result, [&](Index row) {
        double least = HUGE_VAL;
        for (Index other = 0; other < p.others; ++other)
          least = std::min(least, distance_of_rows(p, row, other, [](double side) { return std::abs(side); }));
        return least;
      });
    case int8_matvec:
      return fill_vector(result, [&](Index row) {
        return sum_over(length, [&](Index i) { return p.in<std::int8_t>(0)[row * length + i] * double{p.in(1)[i]}; });
      });
    case antialias_to_tensor: return solve_resize<std::uint8_t>(p, result, Filter::antialias_bilinear, 255);
    case bicubic_resize: return solve_resize<float>(p, result, Filter::bicubic, 1);
    case laplacian:
      return fill_rows(result, [&, rows = result.shape()[1]](Index row, Index column) {
        const float* centre = x + (row / rows * p.shape[1] + row % rows + 1) * length + column + 1;
        return double{centre[-length]} + centre[length] + centre[-1] + centre[1] - 4.0 * centre[0];
      });
    case group_norm_silu: return solve_group_norm(p, result);
    case entropy: return fill_vector(result, [&](Index row) { return entropy_of_logits(x + row * length, length); });
    case column_sum:
      return fill_vector(result, [&](Index column) {
        return sum_over(p.shape[0], [&](Index row) { return x[row * length + column]; });
      });
    case rope:
      return fill_rows(result, [&, half = length / 2](Index row, Index column) {
        const Index at = row * length + column;
        const Index angle = row / p.shape[2] % p.shape[1] * length + column;
        const double turned = column < half ? -p.inputs[0][at + half] : p.inputs[0][at - half];
        return p.inputs[0][at] * p.inputs[1][angle] + turned * p.inputs[2][angle];
      });
    default: throw std::logic_error(p.name + ": its operation is not in the wider suite");
  }
}

}  // namespace bench
