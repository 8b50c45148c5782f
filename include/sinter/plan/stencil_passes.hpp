// Cuts a wide stencil into several passes through memory, where a back end would read every tap of every output.
//
// A separable window of 61 by 61 has 3721 taps. Going down the columns and then along the rows leaves 122. If it has no
// weights, each of those passes is cut again: 61 taps are 8 blocks of 7 and 5 more, and every block is combined only
// once. That leaves 40.
#pragma once

#include <cmath>
#include <sinter/plan/graph_builder.hpp>
#include <sinter/plan/stage.hpp>
#include <sinter/plan/tiled_filters.hpp>

namespace sinter::inline SINTER_ABI::detail {

class StencilPasses {
 public:
  explicit StencilPasses(GraphBuilder& builder) : builder_(builder), target_(builder.target()) {}

  /// Adds a stencil to the graph, and gives the node that has its result.
  int add(ir::Node node) {
    const ir::Stencil& stencil = stencil_of(node);
    if (target_.resamples_by_rows || !stencil.is_separable() || tiled_filtering(node, target_))
      return builder_.add(std::move(node));
    if (stencil.along[0].size == 1 || stencil.along[1].size == 1) return add_in_blocks(std::move(node));
    if (stencil.tap_count() <= most_taps_in_one_pass) return builder_.add(std::move(node));

    // The first pass also makes the columns of the border, so the second has none.
    ir::Node down = with_axis(node, 1, {.outputs = stencil.along[1].span(), .size = 1});
    ir::Node across = reading_all_of(down, with_axis(node, 0, {.outputs = stencil.along[0].outputs, .size = 1}));
    if (stencil.is_weighted()) {
      // The second pass takes the weights of the columns, and 1 for its only row.
      down.inputs[ir::Stencil::first_weights + 1] = across.inputs[ir::Stencil::first_weights] = one_like(node);
    }
    if (!pays(node, down, cost_of(across))) return builder_.add(std::move(node));
    across.inputs[0] = kept(add_in_blocks(std::move(down)));
    return add_in_blocks(std::move(across));
  }

 private:
  /// A window of 7 by 7, whose taps a back end can keep in registers from one row to the next.
  static constexpr Index most_taps_in_one_pass = 49;
  /// A line of no more taps than this is not cut into blocks, which would save less than their pass costs.
  static constexpr int longest_in_one_pass = 24;
  /// What a tap costs: its place, a load and the combination.
  static constexpr double cost_of_tap = 8;

  static ir::Stencil& stencil_of(ir::Node& node) { return get<ir::Stencil>(node.operation); }

  /// `node` with other outputs, size, stride and spacing along one axis.
  static ir::Node with_axis(ir::Node node, int k, ir::StencilAxis along) {
    ir::Stencil& stencil = stencil_of(node);
    along.sources = stencil.along[k].sources;
    along.before = stencil.along[k].before;
    stencil.along[k] = along;
    node.shape[stencil.axis + k] = along.outputs;
    return node;
  }

  /// `later`, made to read the result of `earlier` from its first row and column on.
  static ir::Node reading_all_of(ir::Node earlier, ir::Node later) {
    ir::Stencil& stencil = stencil_of(later);
    stencil.border = Border::replicate;
    for (const int k : {0, 1}) {
      stencil.along[k].sources = stencil_of(earlier).along[k].outputs;
      stencil.along[k].before = 0;
    }
    return later;
  }

  [[nodiscard]] double cost_of(const ir::Node& node) const {
    const ir::ReadsGathered reading = node.find<ir::Stencil>()->reads();
    return static_cast<double>(element_count(node.shape)) * static_cast<double>(reading.taps) * cost_of_tap;
  }

  /// Whether `node` costs more than writing `first` to memory, reading that again, and `rest`.
  [[nodiscard]] bool pays(const ir::Node& node, const ir::Node& first, double rest) const {
    const auto bytes = static_cast<double>(element_count(first.shape) * size_of(first.type));
    return cost_of(first) + 2 * bytes * target_.cost_of_byte + target_.cost_of_kernel + rest < cost_of(node);
  }

  ir::Edge kept(int node) { return builder_.kept_in_memory(node, split::separable); }

  /// A map that computes `instructions`, in the type and with the name of `like`.
  int add_map(const ir::Node& like, std::span<const ir::Instruction> instructions, const Shape& shape,
              List<ir::Edge> inputs) {
    const ir::Formula formula = ir::Formula::intern(instructions, static_cast<int>(instructions.size()) - 1);
    return builder_.add({ir::Map{formula}, like.type, shape, std::move(inputs), like.attachment});
  }

  /// The weight 1, as an input of a stencil like `node`.
  ir::Edge one_like(const ir::Node& node) {
    const auto bits = std::bit_cast<std::uint64_t>(node.type == Type::f32 ? Scalar(1.0F) : Scalar(1.0));
    ir::Edge one = node.inputs[ir::Stencil::border_input];
    one.node = add_map(node, std::array{ir::Instruction{.type = node.type, .number = bits}}, {}, {});
    return one;
  }

  /// Adds a stencil whose window is one row or one column.
  int add_in_blocks(ir::Node node) {
    const ir::Stencil& stencil = stencil_of(node);
    const int k = stencil.along[0].size > 1 ? 0 : 1;
    const ir::StencilAxis along = stencil.along[k];
    const int block = static_cast<int>(std::sqrt(along.size));
    const int blocks = along.size / block;
    const int left_over = along.size % block;
    if (stencil.is_weighted() || along.size <= longest_in_one_pass) return builder_.add(std::move(node));

    const ir::StencilAxis over_blocks{
        .outputs = along.outputs, .size = blocks, .stride = along.stride, .spacing = block};
    ir::Node first = with_axis(node, k, {.outputs = over_blocks.span(), .size = block});
    const ir::Node other_axis_done = with_axis(node, 1 - k, {.outputs = stencil.along[1 - k].outputs});
    ir::Node second = reading_all_of(first, with_axis(other_axis_done, k, over_blocks));
    ir::Node rest = with_axis(node, k, {.outputs = along.outputs, .size = left_over, .stride = along.stride});
    stencil_of(rest).along[k].before -= blocks * block;
    if (!pays(node, first, cost_of(second) + cost_of(rest))) return builder_.add(std::move(node));

    second.inputs[0] = kept(builder_.add(std::move(first)));
    const int whole_blocks = builder_.add(std::move(second));
    if (left_over == 0) return whole_blocks;
    using Kind = ir::Instruction::Kind;
    const std::array merge{ir::Instruction{.kind = Kind::input, .type = node.type, .number = 0},
                           ir::Instruction{.kind = Kind::input, .type = node.type, .number = 1},
                           ir::Instruction{Kind::primitive, node.type, stencil.merges(), {0, 1, -1}}};
    const ir::Edge tail = builder_.graph.whole(builder_.add(std::move(rest)));
    return add_map(node, merge, node.shape, {builder_.graph.whole(whole_blocks), tail});
  }

  GraphBuilder& builder_;
  const Capabilities& target_;
};

}  // namespace sinter::inline SINTER_ABI::detail
