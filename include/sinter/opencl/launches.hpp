// A compiled kernel with its arguments, ready to enqueue any number of times on any bindings.
#pragma once

#include <sinter/ir/attachments.hpp>
#include <sinter/opencl/compiler.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// All that follows from the kernel is worked out once. A run only fills in the arguments that come from its slots.
class Launches final : public Executable {
 public:
  /// Of `job`, only the label is used later.
  Launches(Compiler& compiler, const KernelJob& job, const CompiledKernel& compiled)
      : runtime_(compiler.runtime),
        label_(job.label),
        group_size_(static_cast<std::size_t>(compiled.scheduled.schedule.group_size)),
        scratch_bytes_(compiled.scheduled.scratch_bytes()) {
    for (int launch = 0; launch < compiled.scheduled.launch_count(); ++launch) {
      const auto& [source, program] = compiled.programs[compiled.scheduled.program_of(launch)];
      const auto groups = static_cast<std::size_t>(compiled.scheduled.group_count(launch));
      launches_.push_back({program, arguments_.size(), source.arguments.size(), groups * group_size_});
      for (const codegen::Argument& argument : source.arguments)
        arguments_.push_back(bind(compiler.tables, job.attachments, compiled.scheduled, argument, launch));
    }
  }

  [[nodiscard]] Index scratch_bytes() const override { return scratch_bytes_; }

  [[nodiscard]] Index held_bytes() const override {
    auto bytes = static_cast<Index>(sizeof(Launches) + arguments_.capacity() * sizeof(ArgumentBits));
    for (const Ref<Storage>& table : tables_) bytes += table->bytes;
    return bytes;
  }

  void run(const Bindings& bindings) override {
    ArgumentBits* const arguments = arguments_.data();
    for (const FromSlot& buffer : buffers_)
      arguments[buffer.position].bits = bits_of(*bindings.buffers[buffer.slot].storage);
    for (const Offset& offset : offsets_) {
      // A buffer that a `Parameter` moves may be bound before its start.
      const Index bound_at = bindings.buffers[offset.slot].offset >> offset.element_size_log2;
      arguments[offset.position].bits = offset.from_binding + static_cast<std::uint64_t>(bound_at);
    }
    for (const FromSlot& scalar : scalars_)
      arguments[scalar.position].bits = std::bit_cast<std::uint64_t>(bindings.scalars[scalar.slot]);
    for (const std::size_t position : scratch_positions_) arguments[position].bits = bits_of(*bindings.scratch);

    for (const Launch& launch : launches_) {
      runtime_.launch(*launch.program, {arguments + launch.first_argument, launch.argument_count}, launch.items,
                      group_size_, label_);
    }
  }

 private:
  struct Launch {
    DeviceProgram* program;
    std::size_t first_argument, argument_count, items;
  };

  /// An argument that each run fills in, by its position in `arguments_`.
  struct FromSlot {
    std::size_t position;
    int slot;
  };
  struct Offset {
    std::size_t position;
    int slot;
    int element_size_log2;
    /// In elements.
    std::uint64_t from_binding;
  };

  static std::uint64_t bits_of(const Storage& storage) { return reinterpret_cast<std::uintptr_t>(buffer_of(storage)); }

  /// Gives the next argument, or notes which slot it will come from.
  ArgumentBits bind(TapTables& tables, const ir::Attachments& attachments, const codegen::ScheduledKernel& scheduled,
                    const codegen::Argument& argument, int launch) {
    using What = codegen::Argument::What;
    const ir::Kernel& kernel = scheduled.kernel;
    const std::size_t position = arguments_.size();
    ArgumentBits bound{size_in_bytes(argument), 0};
    if (argument.what == What::buffer) {
      buffers_.push_back({position, codegen::buffer_slot_for(kernel, argument)});
    } else if (argument.what == What::scratch) {
      scratch_positions_.push_back(position);
    } else if (argument.what == What::scalar) {
      scalars_.push_back({position, codegen::scalar_slot_for(kernel, argument)});
    } else if (argument.what == What::tap_indices || argument.what == What::tap_weights) {
      const ir::TapsOutline& outline = codegen::table_for(kernel, argument);
      bound.bits = bits_of(*tables_.emplace_back(tables.get(attachments.table(outline), argument.type.element)));
    } else {
      bound.bits = codegen::number_for(scheduled, argument, launch);
    }

    if (const int slot = argument.what == What::offset ? codegen::buffer_slot_for(kernel, argument) : -1; slot >= 0) {
      const auto element_size = static_cast<unsigned>(size_of(codegen::element_type_of(kernel, argument.owner)));
      offsets_.push_back({position, slot, std::countr_zero(element_size), bound.bits});
    }
    return bound;
  }

  Runtime& runtime_;
  const TraceLabel& label_;
  std::size_t group_size_;
  Index scratch_bytes_;
  List<Launch> launches_;
  /// Those of every launch, end to end.
  List<ArgumentBits> arguments_;
  List<FromSlot> buffers_, scalars_;
  List<Offset> offsets_;
  List<std::size_t> scratch_positions_;
  List<Ref<Storage>> tables_;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
