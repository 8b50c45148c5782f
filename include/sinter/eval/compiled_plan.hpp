// A statement, planned and compiled. It holds no tensor, and serves every statement that has the same words.
#pragma once

#include <sinter/core/trace.hpp>
#include <sinter/eval/planning.hpp>
#include <sinter/eval/statement_reader.hpp>
#include <sinter/expr/library_code.hpp>
#include <sinter/ir/print.hpp>

namespace sinter::inline SINTER_ABI::detail {

inline void check_distinct(const char* op, const Shape& shape, const Strides& strides) {
  if (element_count(shape) == 0 || !may_overlap_itself(shape, strides)) return;
  fail<ArgumentError>(op,
                      "the destination, of shape {} and strides {}, has elements that overlap each other; write to a "
                      "view whose elements are distinct",
                      shape, strides);
}

/// The operators, shapes and bytes of a stage.
[[gnu::cold]] inline TraceLabel label_of(const Stage& stage, const ir::Attachments& attachments) {
  TraceLabel label{stage.is_call() ? attachments.of_nodes[stage.attachment].name
                                   : ir::operators_of(stage.kernel, attachments)};
  if (label.name.empty()) label.name = ir::Renumber::name;
  for (const Read& read : stage.reads) {
    if (read.elements != 0) label.add_read(read.view.type, read.view.shape, read.elements);
  }
  for (const BufferView& written : stage.writes)
    label.add_write(written.type, written.shape, stage.amends ? stage.kernel.count(~AxisSet{0}) : written.size());
  return label;
}

/// The memory that a plan needs beside its statement's.
struct Workspace {
  List<Ref<Storage>> temporaries;
  Ref<Storage> scratch;
};

/// One thread at a time may use it. Whatever can go wrong on the host does so before anything is written.
class CompiledPlan final : public Counted {
 public:
  [[gnu::noinline, gnu::cold]] explicit CompiledPlan(const Statement& statement) : backend_(statement.backend()) {
    StatementReader read(statement);
    op_ = read.op;
    for (const ir::Output& output : read.graph.outputs)
      check_distinct(read.op, output.destination.shape, output.destination.strides);
    attachments_ = std::move(read.attachments);
    stages_ = plan_stages(read.graph, attachments_, backend_);

    List<bool> used(statement.buffers.size() + stages_.temporary_bytes.size());
    for (Stage& stage : stages_.list) {
      for_each_buffer(stage, [&](int buffer) { used[buffer] = true; });
      for (const BufferView& written : stage.writes) {
        check_support(op_, backend_, written.type);
        if (written.buffer < statement.buffers.size()) written_buffers_.push_back(written.buffer);
      }
      labels_.push_back(tracing() ? label_of(stage, attachments_) : TraceLabel{});
    }
    for (int buffer = 0; buffer < statement.buffers.size(); ++buffer) {
      if (used[buffer]) used_buffers_.push_back(buffer);
    }

    const Workspace workspace = new_workspace();
    const Bindings sample = bind(statement, workspace);
    for (const Stage& stage : stages_.list) {
      const TraceLabel& label = labels_[executables_.size()];
      executables_.push_back(stage.is_call()
                                 ? prepare_call(stage, label)
                                 : backend_.prepare({op_.c_str(), stage.kernel, attachments_, label, sample}));
      scratch_bytes_ = std::max(scratch_bytes_, executables_.back()->scratch_bytes());
    }
  }

  [[nodiscard]] Workspace new_workspace() const {
    Workspace workspace;
    for (const Index bytes : stages_.temporary_bytes) workspace.temporaries.push_back(backend_.allocate(bytes));
    if (scratch_bytes_ > 0) workspace.scratch = backend_.allocate(scratch_bytes_);
    return workspace;
  }

  /// After this, a run allocates nothing.
  void reserve() {
    for (const Ref<Executable>& executable : executables_) executable->reserve();
  }

  void check_mappings(const char* op, const Statement& statement) const {
    for (const int buffer : written_buffers_) check_unmapped(op, *statement.buffers[buffer].storage);
    for (const int buffer : used_buffers_) check_readable(op, *statement.buffers[buffer].storage);
  }

  void run(const char* op, const Statement& statement, const Workspace& workspace) {
    check_mappings(op, statement);
    const Bindings bindings = bind(statement, workspace);
    for (const Ref<Executable>& executable : executables_) executable->run(bindings);
  }

  /// Roughly the memory that it keeps.
  [[nodiscard]] Index held_bytes() const {
    Index bytes = 0;
    for (const Ref<Executable>& executable : executables_) bytes += executable->held_bytes();
    for (const Ref<const ir::Taps>& table : attachments_.tables) bytes += table->bytes();
    for (const Stage& stage : stages_.list) {
      bytes += static_cast<Index>(sizeof stage + stage.kernel.values.capacity() * sizeof(ir::Value) +
                                  stage.reads.capacity() * sizeof(Read));
    }
    return bytes;
  }

 private:
  Bindings bind(const Statement& statement, const Workspace& workspace) {
    if (workspace.temporaries.empty())
      return {statement.buffers.begin(), statement.scalars.begin(), workspace.scratch.get()};
    buffers_.assign(statement.buffers.begin(), statement.buffers.end());
    for (const Ref<Storage>& temporary : workspace.temporaries) buffers_.push_back({temporary.get(), 0});
    return {buffers_.data(), statement.scalars.begin(), workspace.scratch.get()};
  }

  [[nodiscard]] Ref<Executable> prepare_call(const Stage& stage, const TraceLabel& label) const {
    List<BufferView> inputs;
    for (const Read& read : stage.reads) inputs.push_back(read.view);
    const auto* const library = static_cast<const LibraryCode*>(attachments_.of_nodes[stage.attachment].code);
    return library->prepare({backend_, inputs, stage.writes[0], label});
  }

  Backend& backend_;
  // The executables refer to these four.
  std::string op_;
  ir::Attachments attachments_;
  Stages stages_;
  List<TraceLabel> labels_;
  List<Ref<Executable>> executables_;
  Index scratch_bytes_ = 0;
  /// Of the statement's buffers, those that some stage touches, and those that one writes.
  List<int> used_buffers_;
  List<int> written_buffers_;
  List<Binding> buffers_;
};

}  // namespace sinter::inline SINTER_ABI::detail
