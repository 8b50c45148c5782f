// The exceptions, and how their messages are made.
#pragma once

#include <concepts>
#include <cstdio>
#include <initializer_list>
#include <sinter/core/config.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sinter::inline SINTER_ABI {

/// The base of everything that Sinter throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes or axes that do not fit the operator.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// Any other argument that the operator cannot take.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A device that is missing, mismatched, out of memory or at fault.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read or written.
class IoError : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// A reference to a value for a message. It becomes text only when the message is made, so a check costs no strings.
/// Takes text, numbers, and anything with a `to_string` that argument-dependent lookup finds.
class Printable {
 public:
  template <class T>
  Printable(const T& value) : value_(&value), print_(print<T>) {}

  [[nodiscard]] std::string text() const { return print_(value_); }

 private:
  template <class T>
  [[gnu::cold]] static std::string print(const void* erased) {
    const T& value = *static_cast<const T*>(erased);
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      return std::string(std::string_view(value));
    } else if constexpr (std::floating_point<T>) {
      // `to_string` would show a small number as 0.000000.
      std::string digits(32, '\0');
      digits.resize(static_cast<std::size_t>(std::snprintf(digits.data(), digits.size(), "%.9g", double{value})));
      return digits;
    } else {
      using std::to_string;
      return to_string(value);
    }
  }

  const void* value_;
  std::string (*print_)(const void*);
};

/// `pattern` with each `{}` replaced by the next value. Braces inside the values stay as they are.
[[gnu::cold, gnu::noinline]] inline std::string format(std::string_view pattern,
                                                       std::initializer_list<Printable> values) {
  std::string text;
  for (const Printable& value : values) {
    const std::size_t gap = pattern.find("{}");
    if (gap == std::string_view::npos) break;
    text.append(pattern.data(), gap).append(value.text());
    pattern.remove_prefix(gap + 2);
  }
  return text.append(pattern);
}

template <std::derived_from<Error> E>
[[noreturn, gnu::cold, gnu::noinline]] void raise(std::string_view op, std::string_view pattern,
                                                  std::initializer_list<Printable> values) {
  throw E(format("{}: {}", {op, format(pattern, values)}));
}

/// Throws an `E` that reads "op: message".
template <std::derived_from<Error> E, class... Values>
[[noreturn]] void fail(std::string_view op, std::string_view pattern, const Values&... values) {
  raise<E>(op, pattern, {values...});
}

}  // namespace detail
}  // namespace sinter::inline SINTER_ABI
