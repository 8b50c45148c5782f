// The run-time half of an expression: computations that have not run, shared by whatever reads them.
#pragma once

#include <atomic>
#include <sinter/core/window.hpp>
#include <sinter/expr/formula.hpp>
#include <sinter/expr/taps.hpp>
#include <span>

namespace sinter::inline SINTER_ABI {

/// How many reductions, resizes, joins and named values may be nested in one expression.
inline constexpr int max_expression_depth = 256;

namespace detail {

/// Each reads one compute type and gives the same, except as said. None is asked to reduce zero elements.
enum class Reducer : std::uint8_t {
  sum,          ///< float, double, int64
  sum_squares,  ///< float, double
  prod,         ///< float, double, int64
  max,          ///< Any but bool. NaN wins.
  min,          ///< As max.
  moments,      ///< float, double. Two components: the mean, and the variance divided by the count.
  argmax,       ///< float, double, int32, int64, over one axis, giving int64. The first NaN, else the first of equals.
  argmin,       ///< As argmax.
};

// A node carries the CPU code for its own kind and types, so a program compiles only what it uses. cpu/ defines these.
namespace cpu {
struct Routines;
struct ReducingLoop;
/// Computes `Tree` and stores it as `Out`, whose compute type is the tree's.
template <class Out, class Tree>
const Routines& map_routines();
template <Reducer R, class T>
const Routines& reduce_routines();
template <Reducer R, class Tree>
const ReducingLoop& reducing_loop();
/// Weighted taps: uint8 to float, float to float, or double to double.
template <class In, class Out>
const Routines& interpolate_routines();
template <class T>
const Routines& nearest_routines();
template <class T>
const Routines& concat_routines();
template <class T>
const Routines& take_routines();
template <class T>
const Routines& iota_routines();
}  // namespace cpu

/// The value of a `Parameter`.
struct ParameterCell final : Source {
  explicit ParameterCell(Scalar initial) : Source(Kind::parameter, nullptr), value(initial) {}
  std::atomic<Scalar> value;
};

/// What `kind` computes:
///  - map: a function of `inputs`, each broadcast to `shape`, and of `constants`.
///  - iota: 0, 1, 2, ... as int64, along its only axis.
///  - reduce: `reducer` of `inputs[0]` over `axes`, which are 1 in `shape`. A second component follows the first.
///  - resample: `inputs[0]` resampled by `taps[0]` along `axis`, and by `taps[1]` along `axis + 1`.
///  - concat: `inputs`, none of them empty, end to end along `axis`.
///  - take: `inputs[0]` with `axis` replaced by the axes of the int64 `inputs[1]`.
///  - call: whatever `prepare_call` does. Nothing fuses into it.
struct Node final : Source {
  /// Gets `inputs` as windows on storage, and a dense `output` that overlaps none of them.
  using PrepareCall = Ref<Executable> (*)(std::span<const Operand> inputs, const Operand& output);

  Node(Kind node_kind, const char* op_name, Type result, const Shape& extents, const cpu::Routines* cpu_code)
      : Source(node_kind, nullptr), op(op_name), type(result), shape(extents), routines(cpu_code) {}

  /// Adds an input, which must be on the same device as the others.
  [[gnu::noinline]] void read(Operand input) {
    const Source& from = *input->source;
    backend = common_backend(op, backend, from.backend);
    has_data = has_data && from.has_data;
    depth = std::max(depth, from.depth + 1);
    if (depth > max_expression_depth) {
      fail<ArgumentError>(op, "the expression is nested more than {} levels deep; eval() a part of it",
                          max_expression_depth);
    }
    inputs.push_back(std::move(input));
  }

  /// The public function that made this node, for messages.
  const char* op;
  Type type;
  Shape shape;
  const cpu::Routines* routines;
  List<Operand> inputs;

  /// Null in a build without OpenCL.
  const Formula& (*formula)() = nullptr;
  /// A map that gives its one input unchanged, and has neither `formula` nor `routines`.
  bool copies = false;
  List<Scalar> constants;

  Reducer reducer = Reducer::sum;
  /// A faster way to compute both a reduction and the map under it, which the CPU may use or not.
  const cpu::ReducingLoop* reducing_loop = nullptr;
  AxisSet axes = 0;
  int axis = 0;
  std::array<Ref<const Taps>, 2> taps;
  PrepareCall prepare_call = nullptr;
};

inline const Node& node_of(const Window& window) { return static_cast<const Node&>(*window.source); }

/// All of a finished node.
inline Operand whole(Ref<Node> node) {
  const Node& described = *node;
  return whole(std::move(node), described.type, described.shape);
}

/// The same elements as `input`, numbered densely. It costs nothing unless something needs it in memory.
[[gnu::noinline]] inline Operand renumbered(const char* op, Operand input) {
  auto node = make_ref<Node>(Source::Kind::map, op, input->type, input->shape, nullptr);
  node->copies = true;
  node->read(std::move(input));
  return whole(std::move(node));
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
