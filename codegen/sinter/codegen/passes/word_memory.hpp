// Makes every buffer and local array one of 32-bit words, for a language that has no other memory and no pointers.
//
// An array has one type of element: 1, 2 or 4 words, the most that all its accesses are aligned to. Narrow lanes are
// cut out of words, and joined into them. A word that is only partly written may hold another work-item's elements, so
// its bits are changed atomically. Storing 4 bytes at byte 5, for example, changes three bytes of word 1 and one of
// word 2.
#pragma once

#include <sinter/codegen/passes/rewrite.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// One load or store, whose lanes lie side by side and are all moved.
class WordAccess {
 public:
  /// The array has been replaced already, and had elements of `element_bytes`.
  WordAccess(const MemoryAccess& at, int element_bytes, LaneType type, int width)
      : out_(*at.array.builder),
        at_(at),
        element_bytes_(element_bytes),
        type_(type),
        width_(width),
        bytes_(width * bytes_of(type)),
        alignment_(alignment_of(at.aligned, type, width)),
        word_count_(static_cast<int>(ceil_div(bytes_, word))) {}

  /// In bytes.
  static int alignment_of(bool aligned, LaneType type, int width) { return bytes_of(type) * (aligned ? width : 1); }

  [[nodiscard]] Term load() const {
    const List<Term> words = alignment_ >= word ? load_aligned() : load_shifted();
    List<Term> lanes;
    for (int byte = 0; byte < bytes_; byte += bytes_of(type_)) {
      const Term first = words[byte / word];
      if (bytes_of(type_) < word) {
        lanes.push_back(convert(type_, byte % word == 0 ? first : native(P::shift_right, first, byte % word * 8)));
      } else {
        lanes.push_back(
            reinterpret(type_, assemble({&words[byte / word], static_cast<std::size_t>(bytes_of(type_) / word)})));
      }
    }
    return assemble(lanes);
  }

  void store(Term value) const {
    const List<Term> words = words_of(value);
    if (alignment_ < word) return store_shifted(words);
    const auto each = static_cast<std::size_t>(at_.array.width);
    const Term first = place_in(at_.array.width * word);
    for (std::size_t k = 0; k < words.size(); k += each)
      out_.store(element(plus(first, static_cast<Index>(k / each))), assemble({&words[k], each}));
  }

  void add_atomically(Term value) const { out_.add_atomically(element(place_in(word)), value); }

 private:
  using P = Primitive;
  static constexpr int word = word_bytes;

  static Term plus(Term x, Index more) { return more == 0 ? x : native(P::add, x, more); }

  /// A number of things of `from` bytes, as one of things of `to` bytes, rounded down.
  static Term rescaled(Term count, int from, int to) {
    count = convert(u32, count);
    if (from == to) return count;
    return from > to ? native(P::multiply, count, from / to)
                     : native(P::shift_right, count, std::countr_zero(static_cast<unsigned>(to / from)));
  }

  /// Where the access starts, in units that divide its alignment.
  [[nodiscard]] Term place_in(int unit) const {
    const Term start = rescaled(at_.offset, element_bytes_, unit);
    if (!at_.index) return start;
    const Term further = rescaled(at_.index, bytes_, unit);
    return is_integer_literal(at_.offset, 0) ? further : native(P::add, start, further);
  }

  [[nodiscard]] MemoryAccess element(Term place) const {
    return {.array = at_.array, .offset = place, .guard = at_.guard, .aligned = true};
  }

  [[nodiscard]] List<Term> load_aligned() const {
    const int each = at_.array.width;
    const Term first = place_in(each * word);
    List<Term> words;
    for (int k = 0; k < word_count_ / each; ++k) {
      const Term loaded = named("words", out_.load(element(plus(first, k)), u32, each));
      for (int lane = 0; lane < each; ++lane) words.push_back(lane_of(loaded, lane));
    }
    return words;
  }

  /// Whether the bytes may run on into one more word than they would fill.
  [[nodiscard]] bool may_straddle() const { return word - alignment_ + bytes_ > word_count_ * word; }
  [[nodiscard]] static Term bits_into_word(Term byte) {
    return named("shift", native(P::multiply, native(P::bit_and, byte, word - 1), 8));
  }

  /// `x` shifted by 32 - `count`. That takes two steps, since a shift by all 32 bits is undefined.
  static Term shifted_by_rest(Primitive shift, Term x, Term count) {
    return native(shift, native(shift, x, 1), native(P::subtract, number_like(count, 31), count));
  }

  [[nodiscard]] List<Term> load_shifted() const {
    const Term byte = place_in(1);
    const Term first = rescaled(byte, 1, word);
    const Term shift = bits_into_word(byte);
    const auto load_word = [&](int k) {
      // The one more may not exist. The last that is needed then stands in for it.
      const Term place = k < word_count_ ? plus(first, k) : rescaled(plus(byte, bytes_ - 1), 1, word);
      return named("word", out_.load(element(place), u32, 1));
    };
    List<Term> words;
    Term low = load_word(0);
    for (int k = 0; k < word_count_; ++k) {
      words.push_back(native(P::shift_right, low, shift));
      if (k + 1 == word_count_ && !may_straddle()) break;
      low = load_word(k + 1);
      words.back() = native(P::bit_or, words.back(), shifted_by_rest(P::shift_left, low, shift));
    }
    return words;
  }

  [[nodiscard]] List<Term> words_of(Term value) const {
    List<Term> words;
    for (int lane = 0; lane < width_; ++lane) {
      const int byte = lane * bytes_of(type_);
      if (bytes_of(type_) >= word) {
        const Term bits = reinterpret(u32, lane_of(value, lane));
        for (int part = 0; part < bits.width; ++part) words.push_back(lane_of(bits, part));
        continue;
      }
      const Term bits = convert(u32, reinterpret(unsigned_of(bytes_of(type_)), lane_of(value, lane)));
      if (byte % word == 0) {
        words.push_back(bits);
      } else {
        words.back() = native(P::bit_or, words.back(), native(P::shift_left, bits, byte % word * 8));
      }
    }
    return words;
  }

  void store_shifted(const List<Term>& words) const {
    const Term byte = place_in(1);
    const Term first = rescaled(byte, 1, word);
    const Term shift = bits_into_word(byte);
    // Word k of what moving some words up by `shift` gives.
    const auto moved = [&](Terms given, int k) {
      const Term own = k < word_count_ ? native(P::shift_left, given[k], shift) : Term{};
      const Term carried = k > 0 ? shifted_by_rest(P::shift_right, given[k - 1], shift) : Term{};
      return own && carried ? native(P::bit_or, own, carried) : own ? own : carried;
    };
    List<Term> masks;
    for (int left = bytes_; left > 0; left -= word)
      masks.push_back(out_.number(u32, (Index{1} << 8 * std::min(left, word)) - 1));

    for (int k = 0; k < word_count_ + (may_straddle() ? 1 : 0); ++k) {
      if (k > 0 && k < bytes_ / word) {
        out_.store(element(plus(first, k)), moved(words, k));
      } else {
        out_.store_bits(element(plus(first, k)), moved(words, k), moved(masks, k));
      }
    }
  }

  Builder& out_;
  const MemoryAccess at_;
  const int element_bytes_;
  const LaneType type_;
  const int width_, bytes_, alignment_, word_count_;
};

inline bool is_memory_access(const Instruction& instruction) {
  return instruction.is<LoadLanes>() || instruction.is<StoreLanes>() || instruction.is<AtomicAdd>();
}

inline bool is_aligned_access(const Instruction& instruction) {
  const auto* const load = instruction.as<LoadLanes>();
  const auto* const store = instruction.as<StoreLanes>();
  return load != nullptr ? load->aligned : store != nullptr && store->aligned;
}

/// For each instruction that is an array, the words in one of its elements.
inline List<int> element_words(const Code& code) {
  constexpr int most_words = 4;
  List<int> words(code.instructions.size(), most_words);
  for (const Instruction& instruction : code.instructions) {
    if (!is_memory_access(instruction)) continue;
    const std::span<const Id> operands = code.operands_of(instruction);
    const Instruction& moved = instruction.is<LoadLanes>() ? instruction : code[operands[MemoryAccess::operand_count]];
    const int alignment = WordAccess::alignment_of(is_aligned_access(instruction), moved.type, moved.width);
    words[operands[0]] = std::clamp(alignment / word_bytes, 1, words[operands[0]]);
  }

  // A buffer is named anew in each block that uses it.
  List<Id> firsts;
  List<Id> first_of(code.instructions.size(), absent);
  for (Id id = 0; id < code.size(); ++id) {
    const auto* const buffer = code[id].as<Argument>();
    if (buffer == nullptr || !buffer->is_buffer()) continue;
    const Id* const first =
        std::ranges::find_if(firsts, [&](Id other) { return *code[other].as<Argument>() == *buffer; });
    first_of[id] = first != firsts.end() ? *first : firsts.emplace_back(id);
    words[first_of[id]] = std::min(words[first_of[id]], words[id]);
  }
  for (Id id = 0; id < code.size(); ++id) {
    if (first_of[id] != absent) words[id] = words[first_of[id]];
  }
  return words;
}

/// Afterwards an array has the type and width of its elements, and each access is to one of those, by its offset alone.
inline Code use_word_memory(const Code& code) {
  const List<int> words = element_words(code);
  return rewrite(code, [&](Builder& out, const Instruction& instruction, Terms operands) {
    const auto* const argument = instruction.as<Argument>();
    if (instruction.is<LocalArray>() || (argument != nullptr && argument->is_buffer()))
      return out.append(instruction.action, u32, words[&instruction - &code[0]], {}, instruction.hint);

    if (!is_memory_access(instruction)) return Term{};
    const int element_bytes = bytes_of(code[code.operands_of(instruction)[0]].type);
    const MemoryAccess at = MemoryAccess::from(operands, is_aligned_access(instruction));
    if (instruction.is<LoadLanes>()) return WordAccess(at, element_bytes, instruction.type, instruction.width).load();
    const Term value = operands[MemoryAccess::operand_count];
    const WordAccess access(at, element_bytes, value.type, value.width);
    instruction.is<StoreLanes>() ? access.store(value) : access.add_atomically(value);
    // Nothing uses a statement, so any term may stand for it.
    return value;
  });
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
