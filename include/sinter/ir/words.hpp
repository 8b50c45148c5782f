// Operations as runs of integers, which is how they are hashed and put in keys.
#pragma once

#include <cstring>
#include <sinter/ir/operations.hpp>

namespace sinter::inline SINTER_ABI::detail::ir {

using Word = std::uint64_t;

template <class Kind>
inline constexpr std::size_t words_in = std::is_empty_v<Kind> ? 0 : (sizeof(Kind) + sizeof(Word) - 1) / sizeof(Word);

/// The most words that `write_operation` writes.
inline constexpr std::size_t most_operation_words = 1 + words_in<Operation>;

/// Gives the end of what it wrote.
inline Word* write_operation(const Operation& operation, Word* to) {
  *to++ = operation.index();
  const auto write = [to]<class Kind>(const Kind& kind) {
    if constexpr (!std::is_empty_v<Kind>) {
      static_assert(std::has_unique_object_representations_v<Kind>, "a kind of node must have no padding");
      to[words_in<Kind> - 1] = 0;
      std::memcpy(to, &kind, sizeof kind);
    }
    return to + words_in<Kind>;
  };
  return visit(write, operation);
}

template <class Kind>
Operation read_kind(const Word*& from) {
  Kind kind{};
  if constexpr (!std::is_empty_v<Kind>) std::memcpy(static_cast<void*>(&kind), from, sizeof kind);
  from += words_in<Kind>;
  return kind;
}

template <class AnyVariant>
inline constexpr auto kind_readers = nullptr;
template <class... Kinds>
inline constexpr auto kind_readers<Variant<Kinds...>> = std::array{&read_kind<Kinds>...};

/// Moves `from` past what it reads.
inline Operation read_operation(const Word*& from) {
  const Word kind = *from++;
  return kind_readers<Operation>[kind](from);
}

constexpr Word mixed(Word hash, Word word) {
  const Word product = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return product ^ (product >> 32U);
}

inline Word hash_of(const Operation& operation) {
  std::array<Word, most_operation_words> words;
  Word hash = 0;
  for (const Word *word = words.data(), *end = write_operation(operation, words.data()); word != end; ++word)
    hash = mixed(hash, *word);
  return hash;
}

}  // namespace sinter::inline SINTER_ABI::detail::ir
