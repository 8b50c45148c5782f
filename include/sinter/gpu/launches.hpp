// A compiled kernel with its arguments, ready to enqueue any number of times on any bindings.
#pragma once

#include <sinter/gpu/compiler.hpp>
#include <sinter/ir/attachments.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// All that follows from the kernel is worked out once. A run only fills in the arguments that come from its slots.
class Launches {
 public:
  /// The label must outlive this.
  Launches(Compiler& compiler, const ir::Attachments& attachments, const TraceLabel& label,
           const CompiledKernel& compiled)
      : runtime_(compiler.runtime),
        label_(label),
        group_size_(compiled.scheduled.schedule.group_size),
        scratch_bytes_(compiled.scheduled.scratch_bytes()) {
    const codegen::ScheduledKernel& scheduled = compiled.scheduled;
    for (int launch = 0; launch < scheduled.launch_count(); ++launch) {
      const auto& [source, program] = compiled.variant.programs[scheduled.program_of(launch)];
      Launch added{program, arguments_.size(), source.arguments.size(), source.paired_arguments,
                   scheduled.group_count(launch)};
      Index scratch_end = scheduled.scratch_bytes();
      for (const codegen::Argument& argument : source.arguments) {
        if (argument.part == codegen::Argument::Part::gathered_at)
          added.gathered.push_back(gather(compiler.tables, attachments, scheduled.kernel, argument, scratch_end));
        arguments_.push_back(bind(compiler.tables, attachments, scheduled, argument, launch));
        added.overwrites_input |= scheduled.kernel.in_place && argument.usage == codegen::Argument::Usage::written;
      }
      scratch_bytes_ = std::max(scratch_bytes_, scratch_end);
      if (source.paired_arguments > 0) paired_.reserve(source.arguments.size());
      launches_.push_back(std::move(added));
    }
  }

  [[nodiscard]] Index scratch_bytes() const { return scratch_bytes_; }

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
      for (const Gathered& part : launch.gathered) copy_to_scratch(part, bindings);
      std::span<const ArgumentBits> own{arguments + launch.first_argument, launch.argument_count};
      if (launch.paired_arguments > 0) own = in_pairs(own, launch.paired_arguments);
      runtime_.launch(*launch.program, own, launch.groups, group_size_, label_);
      has_overwritten_input_ |= launch.overwrites_input;
    }
  }

 private:
  /// An input that a launch reads from a copy in scratch memory: see codegen/passes/few_buffers.hpp.
  struct Gathered {
    /// Of the argument that says where the copy is.
    std::size_t position;
    /// Null for a buffer, which is in `slot`.
    const Storage* table;
    int slot;
    /// What is read, in bytes from where the buffer is bound; and where the room for that starts.
    Index first, bytes, room;
  };

  struct Launch {
    Program* program;
    std::size_t first_argument, argument_count, paired_arguments;
    Index groups;
    bool overwrites_input = false;
    List<Gathered> gathered{};
  };

  /// A copy keeps the place that its bytes have within this many, and so their alignment.
  static constexpr Index copy_alignment = 64;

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

  static std::uint64_t bits_of(const Storage& storage) { return reinterpret_cast<std::uintptr_t>(handle_of(storage)); }

  /// See `RenderedKernel::paired_arguments`.
  std::span<const ArgumentBits> in_pairs(std::span<const ArgumentBits> arguments, std::size_t count) {
    paired_.clear();
    paired_.append(arguments.data(), arguments.data() + arguments.size() - count);
    for (std::size_t k = arguments.size() - count; k < arguments.size(); k += 2) {
      const std::uint64_t second = k + 1 < arguments.size() ? arguments[k + 1].bits : 0;
      paired_.push_back({sizeof(std::uint64_t), false, static_cast<std::uint32_t>(arguments[k].bits) | second << 32U});
    }
    return paired_;
  }

  const Storage& table_of(TapTables& tables, const ir::Attachments& attachments, const ir::Kernel& kernel,
                          const codegen::Argument& argument) {
    const ir::Taps& taps = attachments.table(codegen::table_for(kernel, argument));
    return *tables_.emplace_back(tables.get(taps, argument.type.element));
  }

  /// Sets aside scratch memory, from `scratch_end` on, for the input that the next argument belongs to.
  Gathered gather(TapTables& tables, const ir::Attachments& attachments, const ir::Kernel& kernel,
                  const codegen::Argument& argument, Index& scratch_end) {
    Gathered part{arguments_.size(), nullptr, -1, 0, 0, ceil_div(scratch_end, copy_alignment) * copy_alignment};
    if (argument.what == codegen::Argument::What::buffer) {
      part.slot = codegen::buffer_slot_for(kernel, argument);
      const codegen::ElementsRead read = codegen::elements_read(kernel, part.slot);
      part.first = read.first * size_of(argument.type.element);
      part.bytes = (read.end - read.first) * size_of(argument.type.element);
    } else {
      part.table = &table_of(tables, attachments, kernel, argument);
      part.bytes = part.table->bytes;
    }
    scratch_end = part.room + part.bytes + 2 * copy_alignment;
    return part;
  }

  void copy_to_scratch(const Gathered& part, const Bindings& bindings) {
    const Binding source = part.table != nullptr ? Binding{part.table, 0} : bindings.buffers[part.slot];
    const Index from = source.offset + part.first;
    const Index to = part.room + from % copy_alignment;
    runtime_.copy(*source.storage, from, *bindings.scratch, to, part.bytes);
    arguments_[part.position].bits = static_cast<std::uint32_t>(to - from);
  }

  /// Gives the next argument, or notes which slot it will come from.
  ArgumentBits bind(TapTables& tables, const ir::Attachments& attachments, const codegen::ScheduledKernel& scheduled,
                    const codegen::Argument& argument, int launch) {
    using What = codegen::Argument::What;
    const ir::Kernel& kernel = scheduled.kernel;
    const std::size_t position = arguments_.size();
    ArgumentBits bound{static_cast<std::uint32_t>(size_in_bytes(argument)), argument.is_buffer(), 0};
    if (argument.part == codegen::Argument::Part::gathered_at) return bound;
    if (argument.what == What::buffer) {
      buffers_.push_back({position, codegen::buffer_slot_for(kernel, argument)});
    } else if (argument.what == What::scratch) {
      scratch_positions_.push_back(position);
    } else if (argument.what == What::scalar) {
      scalars_.push_back({position, codegen::scalar_slot_for(kernel, argument)});
    } else if (argument.what == What::tap_indices || argument.what == What::tap_weights) {
      bound.bits = bits_of(table_of(tables, attachments, kernel, argument));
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
  int group_size_;
  Index scratch_bytes_;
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

}  // namespace sinter::inline SINTER_ABI::detail::gpu
