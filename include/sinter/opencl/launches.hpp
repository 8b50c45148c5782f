// A compiled kernel with its arguments, ready to enqueue any number of times.
#pragma once

#include <sinter/opencl/compiler.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

class Launches final : public Executable {
 public:
  /// `graph` is `kernel` as it was scheduled for `compiled`.
  Launches(Compiler& compiler, const Kernel& kernel, const codegen::Graph& graph, const Compiled& compiled,
           const char* op)
      : backend_(compiler.backend), op_(op), group_(static_cast<std::size_t>(graph.schedule.group)) {
    if (graph.schedule.split) held_.push_back(backend_.allocate(codegen::scratch_bytes(graph)));
    for (const Compiled::Pass& pass : compiled.passes) {
      const auto groups = static_cast<std::size_t>(codegen::group_count(graph, static_cast<int>(launches_.size())));
      launches_.push_back({pass.program.get(), arguments_.size(), pass.arguments.size(), groups * group_});
      arguments_.reserve(arguments_.size() + pass.arguments.size());
      for (const codegen::Argument& argument : pass.arguments)
        arguments_.push_back(bind(compiler, kernel, graph, argument));
    }
  }

  void run() override {
    for (const auto& [position, cell] : parameters_)
      arguments_[position].bits = std::bit_cast<std::uint64_t>(cell->value.load(std::memory_order_relaxed));
    for (const Launch& launch : launches_) {
      backend_.launch(*launch.program, std::span(arguments_).subspan(launch.first_argument, launch.argument_count),
                      launch.items, group_, op_);
    }
  }

 private:
  struct Launch {
    Program* program;
    std::size_t first_argument, argument_count, items;
  };

  static Argument buffer_argument(const Storage& storage) {
    return {sizeof(cl_mem), reinterpret_cast<std::uintptr_t>(buffer_of(storage))};
  }

  Argument bind(Compiler& compiler, const Kernel& kernel, const codegen::Graph& graph,
                const codegen::Argument& argument) {
    using What = codegen::Argument::What;
    const auto size = static_cast<std::size_t>(size_of(argument.type));
    const auto number = static_cast<std::size_t>(argument.value);
    switch (argument.what) {
      case What::buffer:
        return buffer_argument(*(number < kernel.values.size() ? kernel.values[number].storage
                                                               : kernel.stores[number - kernel.values.size()].storage));
      case What::scratch: return buffer_argument(*held_.front());
      case What::tap_indices:
      case What::tap_weights: {
        const Value& value = kernel.values[number];
        held_.push_back(compiler.table(*value.node->taps[argument.index],
                                       argument.what == What::tap_indices ? Type::i32 : value.type));
        return buffer_argument(*held_.back());
      }
      case What::parameter:
        parameters_.emplace_back(arguments_.size(), kernel.values[number].parameter);
        return {size, 0};
      case What::constant:
        return {size, std::bit_cast<std::uint64_t>(kernel.values[number].node->constants[argument.index])};
      default: return {size, codegen::number_for(graph, argument)};
    }
  }

  Backend& backend_;
  const char* op_;
  std::size_t group_;
  List<Launch> launches_;
  List<Argument> arguments_;
  List<std::pair<std::size_t, const ParameterCell*>> parameters_;
  /// The scratch memory, if any, then resize tables.
  List<Ref<Storage>> held_;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
