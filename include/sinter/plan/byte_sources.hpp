// Lets an interpolation read bytes directly, which spares it converting the pixels that it skips.
//
// `resize(cast<float>(x))` becomes a resample of `x` itself, and likewise for a warp. The weights of an output add up
// to 1, so scaling and shifting commute with a resample:
// `resize(cast<float>(x) / 255 - mean)` becomes `resize(x) / 255 - mean`.
#pragma once

#include <optional>
#include <sinter/plan/graph_builder.hpp>

namespace sinter::inline SINTER_ABI::detail {

class ByteSources {
 public:
  explicit ByteSources(GraphBuilder& builder) : builder_(builder) {}

  /// Adds a resample or a warp to the graph, and gives the node that has its result.
  int add(ir::Node resample) {
    const ir::Edge source = resample.inputs[0];
    ir::Node map = builder_.graph.nodes[source.node];
    const auto is_bytes = [&](const ir::Edge& edge) { return builder_.graph.nodes[edge.node].type == Type::u8; };
    const auto bytes = std::find_if(map.inputs.begin(), map.inputs.end(), is_bytes);
    const auto* const warp = resample.find<ir::Warp>();
    const bool weighted = warp != nullptr ? warp->taps > 1 : resample.find<ir::Resample>()->taps[0].weighted;
    if (!weighted || resample.type != Type::f32 || map.find<ir::Map>() == nullptr || bytes == map.inputs.end()) {
      return builder_.add(std::move(resample));
    }

    ir::Node direct = resample;
    direct.inputs[0].node = builder_.add({ir::Renumber{}, Type::u8, map.shape, {*bytes}});
    const ir::Formula formula = map.find<ir::Map>()->formula;
    if (formula.only_converts() && bytes == map.inputs.begin()) return builder_.add(std::move(direct));
    // A warp may read the border's value anywhere, and that must not be scaled.
    if (warp != nullptr) return builder_.add(std::move(resample));

    const bool spares_work = !builder_.target().resamples_by_rows || element_count(resample.shape) < source.size();
    const auto position = static_cast<std::size_t>(bytes - map.inputs.begin());
    std::optional<List<ir::Edge>> inputs = inputs_after(resample, map, position);
    const std::optional<List<ir::Instruction>> instructions = formula_after(formula, position);
    if (!spares_work || !inputs || !instructions) return builder_.add(std::move(resample));
    (*inputs)[position] = builder_.graph.whole(builder_.add(std::move(direct)));
    map.shape = resample.shape;
    return builder_.add(builder_.replace_formula(map, *instructions, *inputs) ? std::move(map) : std::move(resample));
  }

 private:
  using Kind = ir::Instruction::Kind;

  /// How an instruction depends on the bytes.
  enum class Dependence : std::uint8_t { none, bytes, affine, other };

  /// The inputs of `map`, if all but the bytes are the same for every pixel, and so fit the resized image as well.
  [[nodiscard]] std::optional<List<ir::Edge>> inputs_after(const ir::Node& resample, const ir::Node& map,
                                                           std::size_t bytes) const {
    const int rows = static_cast<int>(resample.find<ir::Resample>()->axis) - resample.shape.rank();
    const bool reads_it_whole = resample.inputs[0] == builder_.graph.whole(resample.inputs[0].node);
    List<ir::Edge> inputs = map.inputs;
    for (ir::Edge& input : inputs) {
      if (&input == &inputs[bytes] || input.shape.empty()) continue;
      for (const int back : {rows, rows + 1}) {
        if (!reads_it_whole || input.stride_from_end(back) != 0) return std::nullopt;
        if (back >= -input.shape.rank()) input.shape[back] = 1;
      }
    }
    return inputs;
  }

  /// The formula with a `float` input in place of the converted bytes, if it only scales and shifts them.
  static std::optional<List<ir::Instruction>> formula_after(ir::Formula formula, std::size_t bytes) {
    List<ir::Instruction> instructions(formula.instructions().begin(), formula.instructions().end());
    List<Dependence> found;
    for (ir::Instruction& instruction : instructions) {
      std::array<Dependence, 3> operands{};
      for (std::size_t k = 0; k < operands.size() && instruction.operands[k] >= 0; ++k)
        operands[k] = found[instruction.operands[k]];
      if (instruction.kind == Kind::input && instruction.number == bytes) {
        found.push_back(Dependence::bytes);
      } else if (instruction.kind == Kind::cast && instruction.type == Type::f32 && operands[0] == Dependence::bytes) {
        instruction = {.kind = Kind::input, .type = Type::f32, .number = bytes};
        found.push_back(Dependence::affine);
      } else {
        found.push_back(dependence_of(instruction, operands));
      }
    }
    return found.back() == Dependence::affine ? std::optional(std::move(instructions)) : std::nullopt;
  }

  static Dependence dependence_of(const ir::Instruction& instruction, const std::array<Dependence, 3>& operands) {
    using ir::Primitive;
    const auto count = [&](Dependence kind) { return std::count(operands.begin(), operands.end(), kind); };
    if (count(Dependence::none) == std::ssize(operands)) return Dependence::none;
    if (instruction.kind != Kind::primitive || count(Dependence::bytes) + count(Dependence::other) > 0)
      return Dependence::other;
    const Primitive primitive = instruction.primitive;
    const bool adds = primitive == Primitive::add || primitive == Primitive::subtract || primitive == Primitive::negate;
    const bool multiplies = primitive == Primitive::multiply || primitive == Primitive::multiply_add;
    const bool by_constant = operands[1] == Dependence::none || (multiplies && operands[0] == Dependence::none);
    return adds || ((multiplies || primitive == Primitive::divide) && by_constant) ? Dependence::affine
                                                                                   : Dependence::other;
  }

  GraphBuilder& builder_;
};

}  // namespace sinter::inline SINTER_ABI::detail
