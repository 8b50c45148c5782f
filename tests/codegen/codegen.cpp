// The scheduler and the emitter, with no device.
#include <map>
#include <random>
#include <set>
#include <sinter/codegen/emitter.hpp>
#include <sinter/codegen/scheduler.hpp>
#include <support/catch.hpp>

namespace sinter::codegen {
namespace {

struct Sketch {
  std::vector<Number> extents;
  AxisSet reduced = 0;
  Type type = Type::f32;
  Reducer reducer = Reducer::sum;
  /// Whether the result of the reduction is stored at every element of its row.
  bool sweeps = false;
  /// Whether the input has its first axis innermost.
  bool transposed = false;
  Number offset = 0;
};

/// A load, a reduction if the sketch has one, and a store.
Graph graph_of(const Sketch& sketch) {
  Graph graph(std::pmr::get_default_resource());
  const int rank = static_cast<int>(sketch.extents.size());
  graph.schedule = {.reduced = sketch.reduced, .rank = static_cast<std::int16_t>(rank)};
  std::copy(sketch.extents.begin(), sketch.extents.end(), graph.extents.begin());
  const auto append = [&](Kind kind, Type type, AxisSet axes) {
    Form form{.axes = axes, .kind = kind, .type = type, .reducer = sketch.reducer};
    Numbers numbers{.offset = kind == Kind::load ? sketch.offset : 0, .capacity = 1};
    for (int k = 0; form.touches_memory() && k < rank; ++k) {
      const int axis = kind == Kind::load && sketch.transposed ? k : rank - 1 - k;
      if (!has(axes, axis)) continue;
      form.moves |= bit(axis);
      form.unit |= numbers.capacity == 1 ? bit(axis) : 0;
      numbers.strides[axis] = std::exchange(numbers.capacity, numbers.capacity * graph.extents[axis]);
    }
    numbers.capacity += numbers.offset;
    if (kind != Kind::load) {
      form.first_input = static_cast<std::uint16_t>(graph.inputs.size());
      form.input_count = 1;
      graph.inputs.push_back(static_cast<int>(graph.values.size()) - 1);
    }
    graph.values.push_back(form);
    graph.numbers.push_back(numbers);
  };
  const AxisSet all = bit(rank) - 1;
  const Type result = sketch.reduced != 0 && sketch.reducer >= Reducer::argmax ? Type::i64 : sketch.type;
  append(Kind::load, sketch.type, all);
  if (sketch.reduced != 0) append(Kind::reduce, result, all & ~sketch.reduced);
  append(Kind::store, result, sketch.sweeps ? all : all & ~sketch.reduced);
  return graph;
}

/// Up to 2^36 elements, with lengths spread evenly over their magnitudes.
Sketch random_sketch(std::mt19937_64& random) {
  Sketch sketch;
  std::uint64_t bits_left = 36;
  for (std::uint64_t rank = 1 + random() % 3; sketch.extents.size() < rank && bits_left > 2;) {
    const std::uint64_t bits = 1 + random() % (bits_left - 1);
    bits_left -= bits + 1;
    const std::uint64_t power = std::uint64_t{1} << bits;
    sketch.extents.push_back(static_cast<Number>(power + (random() % 2 == 0 ? 0 : random() % power)));
  }
  std::rotate(sketch.extents.begin(), sketch.extents.begin() + static_cast<int>(random() % sketch.extents.size()),
              sketch.extents.end());
  sketch.reduced = static_cast<AxisSet>(random() % (1U << sketch.extents.size()));
  sketch.type = std::array{Type::f32, Type::f32, Type::f64, Type::u8}[random() % 4];
  sketch.reducer = std::array{Reducer::sum, Reducer::max, Reducer::moments, Reducer::argmax}[random() % 4];
  if (sketch.type == Type::u8 || (sketch.reducer == Reducer::argmax && !std::has_single_bit(sketch.reduced)))
    sketch.reducer = Reducer::max;
  sketch.sweeps = random() % 2 == 0;
  sketch.transposed = random() % 4 == 0;
  sketch.offset = random() % 4 == 0 ? 1 : 0;
  return sketch;
}

constexpr std::array device_kinds = {
    DeviceLimits{.max_group = 1, .local_bytes = 1024, .compute_units = 1},
    DeviceLimits{.max_group = 64, .local_bytes = 32768, .compute_units = 1},
    DeviceLimits{.max_group = 256, .local_bytes = 4096, .compute_units = 4},
    DeviceLimits{.max_group = 384, .local_bytes = 32768, .compute_units = 8},
    DeviceLimits{.max_group = 1024, .local_bytes = 49152, .compute_units = 132},
    DeviceLimits{.is_cpu = true, .max_group = 4096, .local_bytes = 1 << 20, .compute_units = 2},
};

/// Visits `count` random graphs, each scheduled for some device with one of its candidates.
template <class Visit>
void for_each_scheduled(int count, const Visit& visit) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): the cases are to be the same each time.
  for (int number = 0; number < count; ++number) {
    const Sketch sketch = random_sketch(random);
    const DeviceLimits& device = device_kinds[random() % device_kinds.size()];
    const std::vector<Tuning> candidates = tuning_candidates(device);
    const std::size_t candidate = random() % candidates.size();
    CAPTURE(number, sketch.extents, sketch.reduced, device.max_group, candidate);
    Graph graph = graph_of(sketch);
    schedule(graph, device, candidates[candidate]);
    visit(graph, device);
  }
}

std::string key_of(const Pattern& pattern) {
  std::pmr::string key;
  pattern.append_key(key);
  return {key.begin(), key.end()};
}

Number declared_local_bytes(const std::string& source) {
  const std::size_t declaration = source.find("  __local ");
  REQUIRE((declaration == std::string::npos) == (source.find("barrier(") == std::string::npos));
  if (declaration == std::string::npos) return 0;
  REQUIRE(source.compare(declaration, 16, "  __local uchar ") == 0);
  return std::stoll(source.substr(source.find('[', declaration) + 1));
}

TEST_CASE("a multiplier and a shift divide every number below 2^31 exactly", "[codegen]") {
  constexpr std::uint64_t limit = std::uint64_t{1} << 31U;
  std::vector<std::uint64_t> divisors{limit - 1};
  for (std::uint64_t divisor = 1; divisor < 5000; ++divisor) divisors.push_back(divisor);
  for (std::uint64_t power = 4096; power < limit; power *= 2)
    divisors.insert(divisors.end(), {power - 1, power, power + 1, power / 3, power + power / 2});

  Graph graph = graph_of({.extents = {1}});
  for (const std::uint64_t divisor : divisors) {
    graph.extents[0] = static_cast<Number>(divisor);
    const std::uint64_t multiplier =
        number_for(graph, {.what = Argument::What::extent, .part = Argument::Part::multiplier});
    const std::uint64_t shift = number_for(graph, {.what = Argument::What::extent, .part = Argument::Part::shift});
    CAPTURE(divisor, multiplier, shift);
    REQUIRE((multiplier < 2 * limit && shift < 32));
    // The error of the product grows with the number, and shows first on either side of a multiple.
    const std::uint64_t last_multiple = (limit - 1) / divisor * divisor;
    for (const std::uint64_t n :
         {std::uint64_t{0}, divisor - 1, divisor, last_multiple - 1, last_multiple, limit - 1}) {
      REQUIRE(static_cast<std::uint32_t>((n * multiplier >> 32U) + n) >> shift == n / divisor);
    }
  }
}

TEST_CASE("every schedule covers its domain within the limits of the device", "[codegen]") {
  for_each_scheduled(20000, [](const Graph& graph, const DeviceLimits& device) {
    const Schedule& schedule = graph.schedule;
    const Number elements = graph.count(bit(schedule.rank) - 1);
    const Number items = group_count(graph, 0) * schedule.group;
    REQUIRE((schedule.group >= 1 && schedule.group <= device.max_group));
    REQUIRE((graph.lanes >= 1 && graph.columns >= 1 && graph.lanes * graph.columns <= schedule.group));
    REQUIRE((schedule.wide || elements < Number{1} << 31));
    if (schedule.reduced == 0) {
      REQUIRE(items * schedule.width * schedule.unroll >= elements);
      return;
    }
    const Number steps = steps_over(graph, schedule.reduced);
    REQUIRE(schedule.split == (graph.segments > 1));
    REQUIRE(graph.segments * graph.segment_length >= steps);
    REQUIRE((graph.segments - 1) * graph.segment_length < steps);
    REQUIRE((!schedule.resident || graph.lanes * schedule.unroll >= steps));
    // A work-item counts its elements in a float.
    REQUIRE(graph.segment_length / graph.lanes < Number{1} << 24);
  });
}

TEST_CASE("source fits local memory, and equal keys give equal source", "[codegen]") {
  std::map<std::string, std::string> sources;
  int repeats = 0;
  for_each_scheduled(600, [&](const Graph& graph, const DeviceLimits& device) {
    std::string text;
    bool uses_double = false;
    for (int pass = 0; pass < graph.schedule.passes(); ++pass) {
      const Source source = emit(graph, pass);
      REQUIRE(declared_local_bytes(source.text) <= device.local_bytes);
      uses_double = uses_double || source.uses_double;
      text += source.text;
    }
    // Not of each launch: the one that only writes the positions of an argmax meets no double.
    REQUIRE(uses_double == (graph.values[0].type == Type::f64));
    const auto [entry, is_new] = sources.emplace(key_of(graph), text);
    REQUIRE(entry->second == text);
    repeats += is_new ? 0 : 1;
  });
  CHECK(repeats > 0);
}

TEST_CASE("a thousand sizes of one graph need at most a dozen patterns", "[codegen]") {
  const DeviceLimits device = GENERATE(from_range(device_kinds));
  const AxisSet reduced = GENERATE(0U, 1U, 2U);
  const Number scale = GENERATE(1, 97);
  CAPTURE(device.max_group, reduced, scale);
  std::set<std::string> keys;
  for (Number size = 2; size < 1002; ++size) {
    Graph graph =
        graph_of({.extents = {24, size * scale}, .reduced = reduced, .reducer = Reducer::moments, .sweeps = true});
    schedule(graph, device, default_tuning(device));
    keys.insert(key_of(graph));
  }
  CHECK(keys.size() <= 12);
}

}  // namespace
}  // namespace sinter::codegen
