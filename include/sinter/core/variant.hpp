// The library's own `std::variant`, for kinds that are plain data.
//
// With twenty kinds, a `std::variant` makes the compiler instantiate some thousand functions, and a hundred more for
// each visit. This needs a few for each kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <sinter/core/element.hpp>
#include <type_traits>

namespace sinter::inline SINTER_ABI::detail {

/// One of some kinds, and by default the first. Its friends do what their namesakes in `std` do, but `get` of the
/// wrong kind stops the program.
template <class First, class... Others>
class Variant {
 public:
  template <class Kind>
  static constexpr std::size_t index_of = position_among<Kind, First, Others...>();
  template <class Kind>
  static constexpr bool can_hold = index_of<Kind> <= sizeof...(Others);

  Variant() : Variant(First{}) {}
  template <class Kind>
  requires can_hold<Kind> Variant(const Kind& kind) : index_(index_of<Kind>) {
    static_assert(std::is_trivially_copyable_v<Kind>);
    ::new (static_cast<void*>(bytes_)) Kind(kind);
  }

  [[nodiscard]] std::size_t index() const { return index_; }

  template <class Kind>
  requires can_hold<Kind>
  friend bool holds_alternative(const Variant& variant) { return variant.index_ == index_of<Kind>; }

  template <class Kind>
  requires can_hold<Kind>
  friend const Kind& get(const Variant& variant) {
    if (variant.index_ != index_of<Kind>) __builtin_trap();
    return *__builtin_launder(reinterpret_cast<const Kind*>(variant.bytes_));
  }
  template <class Kind>
  friend Kind& get(Variant& variant) {
    return const_cast<Kind&>(get<Kind>(static_cast<const Variant&>(variant)));
  }

  template <class Kind>
  friend const Kind* get_if(const Variant* variant) {
    return variant != nullptr && variant->index_ == index_of<Kind> ? &get<Kind>(*variant) : nullptr;
  }
  template <class Kind>
  friend Kind* get_if(Variant* variant) {
    return const_cast<Kind*>(get_if<Kind>(static_cast<const Variant*>(variant)));
  }

  template <class Visitor>
  friend decltype(auto) visit(Visitor&& visitor, const Variant& variant) {
    return variant.visit_from<Visitor, First, Others...>(visitor);
  }

  bool operator==(const Variant& other) const {
    return index_ == other.index_ && ((index_ == 0 && get<First>(*this) == get<First>(other)) || ... ||
                                      (index_ == index_of<Others> && get<Others>(*this) == get<Others>(other)));
  }

 private:
  static constexpr std::size_t largest = [] {
    std::size_t bytes = sizeof(First);
    ((bytes = sizeof(Others) > bytes ? sizeof(Others) : bytes), ...);
    return bytes;
  }();

  template <class Visitor, class Kind, class... Later>
  decltype(auto) visit_from(Visitor& visitor) const {
    if constexpr (sizeof...(Later) > 0) {
      if (index_ != index_of<Kind>) return visit_from<Visitor, Later...>(visitor);
    }
    return visitor(get<Kind>(*this));
  }

  alignas(First) alignas(Others...) std::byte bytes_[largest];
  std::uint8_t index_;
};

}  // namespace sinter::inline SINTER_ABI::detail
