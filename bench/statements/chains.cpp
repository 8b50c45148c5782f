#include "statements/chains.hpp"

#include <algorithm>

#include "harness/device.hpp"

namespace bench {
namespace {

using namespace sinter;
using Floats = Tensor<float>;

struct Operands {
  Operands(Index rows, Index columns)
      : x(random_normal<float>({rows, columns}, 1)),
        a(random_normal<float>({rows, columns}, 2)),
        b(random_normal<float>({rows, columns}, 3)),
        scale(random_normal<float>({columns}, 4)),
        bias(random_normal<float>({columns}, 5)),
        gain(random_normal<float>({rows, 1}, 6)),
        bytes(saturate_cast<std::uint8_t>(x * 50 + 128)),
        y(zeros<float>({rows, columns})) {}

  Floats x, a, b, scale, bias, gain;
  Tensor<std::uint8_t> bytes;
  Floats y;
};

/// One computation in both forms: each as a plain statement, and then each as a `Plan`.
struct Forms {
  std::vector<std::function<void()>> calls;
  int lazy_kernels;
};

auto written_out(const auto& value) { return value; }
auto written_out(const auto& value, const auto& step, const auto&... later) {
  return written_out(step(value), later...);
}

/// `first` is the first operator's result, and each of `steps` applies one more.
template <class... Steps>
Forms forms_of(const Floats& y, const auto& first, const Steps&... steps) {
  static_assert(sizeof...(Steps) == 7);
  const auto written = written_out(first, steps...);
  Lazy<float> chained = first;
  ((chained = steps(chained)), ...);
  const Floats expected = written;
  if (!eval(all(abs(Floats(chained) - expected) <= 1e-4F * (1 + abs(expected)))).item())
    throw std::runtime_error("a chain gives other results than its written-out form");
  return {{[=] { y.assign(written); }, [=] { y.assign(chained); }, [plan = prepare(y, written)] { plan.run(); },
           [plan = prepare(y, chained)] { plan.run(); }},
          explain(chained).kernel_count()};
}

struct Chain {
  const char* name;
  Forms (*make)(const Operands& in);
};

auto plus(const auto& operand) {
  return [=](const auto& e) { return e + operand; };
}
auto minus(const auto& operand) {
  return [=](const auto& e) { return e - operand; };
}
auto times(const auto& operand) {
  return [=](const auto& e) { return e * operand; };
}
auto at_most(const auto& operand) {
  return [=](const auto& e) { return minimum(e, operand); };
}

std::vector<Chain> chains() {
  using In = const Operands&;
  static constexpr auto rectified = [](const auto& e) { return relu(e); };
  static constexpr auto size_of = [](const auto& e) { return abs(e); };
  return {{"scalars",
           [](In in) {
             return forms_of(in.y, in.x * 1.5F, plus(0.25F), rectified, minus(0.5F), size_of, times(3), at_most(4),
                             plus(1));
           }},
          {"scalars, multiply and add",
           [](In in) {
             return forms_of(in.y, in.x * 1.5F, plus(1), times(0.5F), plus(2), times(3), plus(4), times(0.25F),
                             plus(5));
           }},
          {"tensors",
           [](In in) {
             return forms_of(in.y, in.x + in.a, times(in.b), minus(in.x), rectified, times(in.a), plus(in.b), times(2),
                             at_most(in.x));
           }},
          {"broadcast",
           [](In in) {
             return forms_of(in.y, in.x * in.scale, plus(in.bias), rectified, times(in.gain), minus(1), size_of,
                             times(in.scale), plus(in.a));
           }},
          {"activations",
           [](In in) {
             return forms_of(
                 in.y, in.x * 2, plus(in.bias), [](const auto& e) { return gelu(e); }, times(in.a),
                 [](const auto& e) { return tanh(e); }, plus(1), [](const auto& e) { return hard_swish(e); },
                 [](const auto& e) { return sigmoid(e); });
           }},
          {"from bytes", [](In in) {
             return forms_of(
                 in.y, cast<float>(in.bytes), times(1.F / 255), minus(0.45F), [](const auto& e) { return e / 0.22F; },
                 [](const auto& e) { return clamp(e, -2, 2); }, times(0.5F), plus(0.5F), rectified);
           }}};
}

/// The least over several rounds, which other programs disturb less than they do a median.
std::vector<double> least_microseconds(const Forms& forms, Method method) {
  const int rounds = 3 * std::exchange(method.batches, 1);
  std::vector<double> least = median_microseconds(forms.calls, method);
  for (int round = 1; round < rounds; ++round) {
    std::ranges::transform(least, median_microseconds(forms.calls, method), least.begin(),
                           [](double a, double b) { return std::min(a, b); });
  }
  return least;
}

}  // namespace

std::vector<Result> measure_chains(Device device, const Options& options) {
  const std::array<Shape, 5> shapes{{{8, 256}, {128, 256}, {327, 100}, {1024, 256}, {8192, 1000}}};
  std::vector<Result> results;
  std::vector<TableRow> table{{"Lazy / written out: as a Plan (as a statement)"}};
  for (const Chain& chain : chains()) table.push_back({chain.name});
  for (const Shape& shape : shapes) {
    const Operands operands(shape[0], shape[1]);
    const std::string size = std::to_string(shape[0]) + "x" + std::to_string(shape[1]);
    table[0].push_back(size);
    for (auto row = table.begin() + 1; const Chain& chain : chains()) {
      const Forms forms = chain.make(operands);
      if (forms.lazy_kernels != 1) throw std::runtime_error(std::string(chain.name) + ": the chain is not one kernel");
      const std::vector<double> times = least_microseconds(forms, method_for(device, options));
      (row++)->push_back(figure(times[3] / times[2]) + " (" + figure(times[1] / times[0]) + ")");
      results.push_back({chain.name,
                         size,
                         "Lazy",
                         times[1],
                         0,
                         {{"written_out_microseconds", times[0]},
                          {"written_out_plan_microseconds", times[2]},
                          {"plan_microseconds", times[3]}}});
    }
  }
  print_table(table);
  return results;
}

}  // namespace bench
