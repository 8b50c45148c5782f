// sinter-statements: what a plain statement costs beside a Plan, a spelled-out normalization beside the built-in one,
// and a chain of Lazy beside its written-out form.
#include <cstdio>

#include "harness/device.hpp"
#include "harness/report.hpp"
#include "statements/chains.hpp"

namespace bench {
namespace {

using namespace sinter;
using Call = std::function<void()>;
using Floats = Tensor<float>;

Floats wave(const Shape& shape, float phase) {
  return reshape(sin(arange<float>(detail::element_count(shape)) * 0.37F + phase), shape);
}

class Overheads {
 public:
  Overheads(Device device, const Options& options) : method_(method_for(device, options)) {
    // A device's queue must not fill up, or the time would be that of its kernels.
    if (!device.is_cpu()) method_.calls_per_batch = 100;
    method_.batches *= 30;
  }

  /// Each call of the statement gets other tensors and another scalar than the one before.
  template <class Expression>
  void measure(const std::string& name, const Expression& expression) {
    struct Operands {
      Floats x, bias, y;
    };
    const auto make = [&](float phase) {
      Operands made{wave({4, 32}, phase), wave({32}, phase), {}};
      made.y = expression(made.x, made.bias, 1.0F);
      return made;
    };
    const std::array operands{make(0), make(1)};
    const Plan plan = prepare(operands[0].y, expression(operands[0].x, operands[0].bias, 2.0F));
    unsigned calls = 0;
    const Call statement = [&] {
      const auto& [x, bias, y] = operands[++calls % 2];
      y.assign(expression(x, bias, static_cast<float>(2 + calls % 1000)));
    };
    const std::vector<double> times = median_microseconds({statement, [&] { plan.run(); }}, method_);
    table_.push_back({name, figure(times[0]), figure(times[1]), figure(times[0] - times[1])});
    results.push_back({name, "small", "statement", times[0], 0, {{"plan_microseconds", times[1]}}});
  }

  void print() const { print_table(table_); }

  std::vector<Result> results;

 private:
  Method method_;
  std::vector<TableRow> table_{{"statement", "us", "as a Plan", "difference"}};
};

std::vector<Result> measure_overheads(Device device, const Options& options) {
  Overheads overheads(device, options);
  using X = const Floats&;
  overheads.measure("relu(x * s + x)", [](X x, X /*bias*/, float s) { return relu(x * s + x); });
  overheads.measure("relu(x * s + bias)", [](X x, X bias, float s) { return relu(x * s + bias); });
  overheads.measure("transpose(x) * s", [](X x, X /*bias*/, float s) { return transpose(x) * s; });
  overheads.measure("sum(x * s, -1)", [](X x, X /*bias*/, float s) { return sum(x * s, {-1}); });
  overheads.measure("softmax(x * s)", [](X x, X /*bias*/, float s) { return softmax(x * s); });
  overheads.measure("layer_norm(x * s, bias, bias)",
                    [](X x, X bias, float s) { return layer_norm(x * s, bias, bias); });
  overheads.print();
  return overheads.results;
}

/// Two ways to write one normalization of `x` into `y`.
struct Spelling {
  const char* name;
  void (*built_in)(const Floats& y, const Floats& x, const Floats& gamma);
  void (*spelled_out)(const Floats& y, const Floats& x, const Floats& gamma);
};

std::vector<Spelling> spellings() {
  using X = const Floats&;
  const auto layer = [](X y, X x, X gamma) { y.assign(layer_norm(x, gamma, gamma)); };
  return {{"layer_norm, by variance", layer,
           [](X y, X x, X gamma) {
             y.assign((x - mean(x, {-1}, keep_dims)) / sqrt(variance(x, {-1}, keep_dims) + 1e-5F) * gamma + gamma);
           }},
          {"layer_norm, by two means", layer,
           [](X y, X x, X gamma) {
             const auto centred = x - mean(x, {-1}, keep_dims);
             y.assign(centred * rsqrt(mean(centred * centred, {-1}, keep_dims) + 1e-5F) * gamma + gamma);
           }},
          {"rms_norm", [](X y, X x, X gamma) { y.assign(rms_norm(x, gamma)); },
           [](X y, X x, X gamma) { y.assign(x * rsqrt(mean(x * x, {-1}, keep_dims) + 1e-5F) * gamma); }},
          {"l2_normalize", [](X y, X x, X /*gamma*/) { y.assign(l2_normalize(x)); },
           [](X y, X x, X /*gamma*/) { y.assign(x / sqrt(maximum(sum(x * x, {-1}, keep_dims), 1e-12F))); }},
          {"softmax", [](X y, X x, X /*gamma*/) { y.assign(softmax(x)); },
           [](X y, X x, X /*gamma*/) {
             const auto weights = exp(x - max(x, {-1}, keep_dims));
             y.assign(weights / sum(weights, {-1}, keep_dims));
           }}};
}

std::vector<Result> measure_spellings(Device device, const Options& options) {
  const std::array<Index, 8> lengths{3, 17, 64, 100, 768, 1000, 4099, 50257};
  const bool fits_cache = contains(options.sizes, "l2");
  const Index elements = is_gpu(device) ? 1 << 26 : fits_cache ? 1 << 16 : 1 << 23;
  std::vector<Result> results;
  std::vector<TableRow> table{{"spelled out / built in, for rows of"}};
  for (const Index length : lengths) table[0].push_back(std::to_string(length));
  for (const Spelling& spelling : spellings()) {
    TableRow& row = table.emplace_back(TableRow{spelling.name});
    for (const Index length : lengths) {
      const Floats x = wave({elements / length, length}, 0);
      const Floats gamma = wave({length}, 1);
      const Floats y = zeros<float>(x.shape());
      spelling.built_in(y, x, gamma);
      const Floats expected = y * 1;
      spelling.spelled_out(y, x, gamma);
      if (!eval(all(abs(y - expected) < 1e-3F)).item())
        throw std::runtime_error(std::string(spelling.name) + ": the two spellings give different results");
      const std::vector<double> times =
          median_microseconds({[&] { spelling.built_in(y, x, gamma); }, [&] { spelling.spelled_out(y, x, gamma); }},
                              method_for(device, options));
      row.push_back(figure(times[1] / times[0]));
      results.push_back({spelling.name,
                         std::to_string(length),
                         "spelled out",
                         times[1],
                         8 * x.size(),
                         {{"built_in_microseconds", times[0]}}});
    }
  }
  print_table(table);
  return results;
}

bool benchmark_statements(const Options& options) {
  const Device device = open_device(options.device);
  set_thread_count(options.threads);
  std::printf("%s\n\n", device.name().c_str());
  std::vector<Result> results;
  const std::vector<std::string> parts = options.filtered({"overhead", "spelling", "lazy"});
  if (contains(parts, "overhead")) results = measure_overheads(device, options);
  if (contains(parts, "spelling")) std::ranges::copy(measure_spellings(device, options), std::back_inserter(results));
  if (contains(parts, "lazy")) std::ranges::copy(measure_chains(device, options), std::back_inserter(results));
  write_json(options.json, device.name(), results);
  return true;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_program(argc, argv, bench::benchmark_statements); }
