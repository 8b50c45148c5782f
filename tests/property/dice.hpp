// Seeded choices that are the same on every platform.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

namespace sinter::property {

/// SplitMix64.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }

  /// From 0 to `count - 1`.
  template <class Count>
  Count below(Count count) {
    return static_cast<Count>(bits() % static_cast<std::uint64_t>(count));
  }

  bool percent(int chance) { return below(100) < chance; }

  /// From 0 to 1.
  double fraction() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  template <class List>
  void shuffle(List& list) {
    for (auto left = list.size(); left > 1; --left) std::swap(list.begin()[left - 1], list.begin()[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace sinter::property
