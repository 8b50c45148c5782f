// Planning an assignment costs as much as computing tens of thousands of elements. So each thread keeps the last few
// small kernels that it ran, under a description of the expression, and runs them again on whatever memory it names.
#pragma once

#include <sinter/cpu/executor.hpp>
#include <sinter/plan/assignment.hpp>
#include <span>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Everything about some assignments that their plan can depend on.
class Description {
 public:
  explicit Description(std::span<const Assignment> assignments) {
    for (const Assignment& assignment : assignments) {
      add(*assignment.destination);
      add(*assignment.source);
    }
    for (const Assignment& assignment : assignments) {
      for (const Source* other : sources())
        complete_ = complete_ && !shares_memory(assignment.destination->storage(), *other);
    }
  }

  /// False for what is large or unusual, which is planned every time.
  [[nodiscard]] bool complete() const { return complete_; }
  [[nodiscard]] std::span<const Index> words() const { return {words_, word_count_}; }
  /// Each storage, parameter and node once, in the order that they were met.
  [[nodiscard]] std::span<const Source* const> sources() const { return {sources_, source_count_}; }

  [[nodiscard]] std::size_t number_of(const Source* source) const {
    std::size_t number = 0;
    while (number < source_count_ && sources_[number] != source) ++number;
    return number;
  }

 private:
  static constexpr std::size_t most_words = 1024;
  static constexpr std::size_t most_sources = 64;
  static constexpr Index most_elements = 1 << 18;

  static bool shares_memory(const Storage& written, const Source& other) {
    if (&other == &written || other.kind != Source::Kind::storage) return false;
    const auto& read = static_cast<const Storage&>(other);
    return read.origin < written.origin + written.bytes && written.origin < read.origin + read.bytes;
  }

  void add(Index word) { words_[word_count_++] = word; }

  void add(const Window& window) {
    constexpr std::size_t longest_entry = 3 * max_rank + 16;
    const Source& source = *window.source;
    complete_ = complete_ && word_count_ + longest_entry < most_words && source_count_ < most_sources &&
                window.size <= most_elements && source.has_data && source.kind != Source::Kind::call;
    if (!complete_) return;
    const std::size_t number = number_of(&source);
    Index* word = words_ + word_count_;
    *word++ = static_cast<Index>(number) << 32 | Index{window.dense} << 24 | window.shape.rank() << 16 |
              static_cast<int>(source.kind) << 8 | static_cast<int>(window.type);
    *word++ = window.offset;
    for (const Index extent : window.shape) *word++ = extent;
    if (!window.dense) {
      for (const Index stride : window.strides) *word++ = stride;
    }
    word_count_ = word - words_;
    if (number < source_count_) return;
    sources_[source_count_++] = &source;
    if (window.is_stored()) {
      complete_ = window.storage().mappings.load(std::memory_order_relaxed) == 0;
    } else if (source.kind != Source::Kind::parameter) {
      add(node_of(window));
    }
  }

  void add(const Node& node) {
    Index* word = words_ + word_count_;
    *word++ = reinterpret_cast<std::intptr_t>(node.routines);
    // A plug-in that takes the place of an unloaded one may have its routines at the same address, but not its loop.
    *word++ = node.routines != nullptr ? reinterpret_cast<std::intptr_t>(node.routines->loop) : 0;
    *word++ = reinterpret_cast<std::intptr_t>(node.reducing_loop);
    *word++ =
        static_cast<Index>(node.inputs.size()) << 32 | Index{node.axes} << 16 | node.axis << 8 | node.shape.rank();
    for (const Index extent : node.shape) *word++ = extent;
    for (const Ref<const Taps>& taps : node.taps) {
      if (taps) *word++ = static_cast<Index>(taps->id);
    }
    word_count_ = word - words_;
    complete_ = word_count_ + node.constants.size() < most_words;
    if (!complete_) return;
    for (const Scalar constant : node.constants) add(constant.as<Index>());
    for (const Operand& input : node.inputs) add(*input);
  }

  bool complete_ = true;
  std::size_t word_count_ = 0;
  std::size_t source_count_ = 0;
  Index words_[most_words];
  const Source* sources_[most_sources];
};

/// A kernel that owns no tensor: it reads and writes through stand-ins for the sources of a description.
class KeptKernel final : public Counted {
 public:
  [[gnu::cold]] KeptKernel(const Description& description, const Kernel& planned) : kernel_(planned) {
    words_ = word_memory_.reserve<Index>(scratch(), static_cast<Index>(word_count_ = description.words().size()));
    __builtin_memcpy(words_, description.words().data(), description.words().size_bytes());
    for (const Source* source : description.sources()) stand_ins_.push_back(stand_in_for(*source));
    const auto replace = [&]<class T>(const T*& source) {
      if (source != nullptr) source = static_cast<const T*>(stand_ins_[description.number_of(source)].get());
    };
    for (Store& store : kernel_.stores) replace(store.storage);
    for (Value& value : kernel_.values) {
      replace(value.storage);
      replace(value.parameter);
      replace(value.node);
    }
    executable_ = prepare(kernel_);
  }

  [[gnu::cold]] ~KeptKernel() override {
    // Its steps' destructors may have gone with an unloaded library.
    if (unloads_seen_ != unloads) executable_->retain();
  }

  [[nodiscard]] bool matches(const Description& description) const {
    const auto words = description.words();
    return words.size() == word_count_ && __builtin_memcmp(words.data(), words_, words.size_bytes()) == 0 &&
           unloads_seen_ == unloads;
  }

  void run(const Description& description) {
    const Ref<Source>* stand_in = stand_ins_.data();
    for (const Source* source : description.sources()) {
      Source* const own = stand_in++->get();
      if (source->kind == Source::Kind::storage) {
        static_cast<Storage*>(own)->origin = static_cast<const Storage*>(source)->origin;
        static_cast<Storage*>(own)->bytes = static_cast<const Storage*>(source)->bytes;
      } else if (source->kind == Source::Kind::parameter) {
        static_cast<ParameterCell*>(own)->value = static_cast<const ParameterCell*>(source)->value.load();
      }
    }

    kernel_.backend->count_launch();
    executable_->run();
  }

 private:
  [[gnu::cold]] static Ref<Source> stand_in_for(const Source& source) {
    if (source.kind == Source::Kind::storage) return make_ref<Storage>(nullptr, nullptr, std::uintptr_t{0}, Index{0});
    if (source.kind == Source::Kind::parameter) return make_ref<ParameterCell>(Scalar());
    Ref<Node> node = make_ref<Node>(static_cast<const Node&>(source));
    for (Operand& input : node->inputs) {
      input = source.kind == Source::Kind::concat ? make_window({}, input->type, 0, input->shape, input->strides)
                                                  : Operand();
    }
    return node;
  }

  List<Ref<Source>> stand_ins_;
  Kernel kernel_;
  Ref<Executable> executable_;
  unsigned unloads_seen_ = unloads;
  Index* words_;
  std::size_t word_count_ = 0;
  Buffer word_memory_;
};

class RecentKernels {
 public:
  /// The other functions need this to be true.
  static bool can_keep(const Description& description) { return description.complete() && !unavailable(); }

  /// Runs the kernel that was kept for `description`, if there is one.
  static bool run(const Description& description) {
    for (Ref<KeptKernel>& kept : mine().kept_) {
      if (!kept) return false;
      if (!kept->matches(description)) continue;
      const Running running;
      kept->run(description);
      return true;
    }
    return false;
  }

  /// `kernel` must be the whole plan of what was described.
  [[gnu::cold]] static void keep(const Description& description, const Kernel& kernel) {
    RecentKernels& recent = mine();
    recent.kept_[recent.oldest_ % recent.kept_.size()] = make_ref<KeptKernel>(description, kernel);
    ++recent.oldest_;
  }

  ~RecentKernels() { unavailable() = true; }

 private:
  /// While a lent pool waits for a kernel's tasks it may run others on this thread, and those may evaluate too.
  struct Running {
    Running() { unavailable() = true; }
    ~Running() { unavailable() = false; }
  };

  /// Set while a kept kernel runs, and once the thread's own objects are gone: globals may be evaluated after that.
  static bool& unavailable() {
    thread_local bool is_unavailable = false;
    return is_unavailable;
  }

  static RecentKernels& mine() {
    thread_local RecentKernels recent;
    return recent;
  }

  std::array<Ref<KeptKernel>, 32> kept_;
  std::size_t oldest_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
