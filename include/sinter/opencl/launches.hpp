// A compiled kernel with its arguments, ready to enqueue any number of times on any bindings.
#pragma once

#include <sinter/ir/attachments.hpp>
#include <sinter/opencl/compiler.hpp>

namespace sinter::inline SINTER_ABI::detail::opencl {

/// All that follows from the kernel is worked out once. A run only fills in the arguments that come from its slots.
class Launches {
 public:
  /// The label must outlive this.
  Launches(Compiler& compiler, const ir::Attachments& attachments, const TraceLabel& label,
           const CompiledKernel& compiled)
      : runtime_(compiler.runtime),
        label_(label),
        group_size_(static_cast<std::size_t>(compiled.scheduled.schedule.group_size)) {
    const codegen::ScheduledKernel& scheduled = compiled.scheduled;
    for (int launch = 0; launch < scheduled.launch_count(); ++launch) {
      const auto& [source, program] = compiled.variant.programs[scheduled.program_of(launch)];
      const auto groups = static_cast<std::size_t>(scheduled.group_count(launch));
      Launch added{program, arguments_.size(), source.arguments.size(), source.paired_arguments, groups * group_size_};
      for (const codegen::Argument& argument : source.arguments) {
        arguments_.push_back(bind(compiler.tables, attachments, scheduled, argument, launch));
        added.overwrites_input |= scheduled.kernel.in_place && argument.usage == codegen::Argument::Usage::written;
      }
      if (source.paired_arguments > 0) paired_.reserve(source.arguments.size());
      launches_.push_back(added);
    }
  }

  /// Whether the last run, if it was cut short, has written what another would have to read.
  [[nodiscard]] bool has_overwritten_input() const { return has_overwritten_input_; }

  [[nodiscard]] Index held_bytes() const {
    auto bytes = static_cast<Index>(sizeof(Launches) + arguments_.capacity() * sizeof(ArgumentBits));
    for (const Ref<Storage>& table : tables_) bytes += table->bytes;
    return bytes;
  }

  void run(const Bindings& bindings) {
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

    has_overwritten_input_ = false;
    for (const Launch& launch : launches_) {
      std::span<const ArgumentBits> own{arguments + launch.first_argument, launch.argument_count};
      if (launch.paired_arguments > 0) own = in_pairs(own, launch.paired_arguments);
      runtime_.launch(*launch.program, own, launch.items, group_size_, label_);
      has_overwritten_input_ |= launch.overwrites_input;
    }
  }

 private:
  struct Launch {
    DeviceProgram* program;
    std::size_t first_argument, argument_count, paired_arguments, items;
    bool overwrites_input = false;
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

  /// See `RenderedKernel::paired_arguments`.
  std::span<const ArgumentBits> in_pairs(std::span<const ArgumentBits> arguments, std::size_t count) {
    paired_.clear();
    paired_.append(arguments.data(), arguments.data() + arguments.size() - count);
    for (std::size_t k = arguments.size() - count; k < arguments.size(); k += 2) {
      const std::uint64_t second = k + 1 < arguments.size() ? arguments[k + 1].bits : 0;
      paired_.push_back({sizeof(cl_uint2), static_cast<std::uint32_t>(arguments[k].bits) | second << 32U});
    }
    return paired_;
  }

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
  bool has_overwritten_input_ = false;
  List<Launch> launches_;
  /// Those of every launch, end to end.
  List<ArgumentBits> arguments_;
  /// Room for those of one launch, as it passes them.
  List<ArgumentBits> paired_;
  List<FromSlot> buffers_, scalars_;
  List<Offset> offsets_;
  List<std::size_t> scratch_positions_;
  List<Ref<Storage>> tables_;
};

}  // namespace sinter::inline SINTER_ABI::detail::opencl
