// The digits, padding and brackets of a printed tensor.
#pragma once

#include <charconv>
#include <cstdlib>
#include <sinter/io/print.hpp>
#include <vector>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail {

/// Calls `visit` with the element at `bytes`, as its own type.
template <class... Ts, class Visit>
void visit_as(Type type, const std::byte* bytes, Visit visit) {
  ((type == type_of<Ts> ? visit(*reinterpret_cast<const Ts*>(bytes)) : void()), ...);
}

/// The number in `digits`, as `to_chars` wrote it. libc++ 19 has no `from_chars` for floats, and `strtod` expects the
/// locale's decimal point. So the point is taken out, and the exponent makes up for its `decimals`.
inline double read_back(std::string_view digits, int decimals) {
  const std::size_t mark = std::min(digits.find('e'), digits.size());
  std::string whole(digits.substr(0, mark));
  std::erase(whole, '.');
  const int exponent = mark < digits.size() ? std::stoi(std::string(digits.substr(mark + 1))) : 0;
  return std::strtod(whole.append("e").append(std::to_string(exponent - decimals)).c_str(), nullptr);
}

/// The fewest digits that give `value` back, and at most `most_decimals` after the point.
template <Floating T>
std::string shortest_digits(T value, std::chars_format style, Index most_decimals) {
  std::array<char, 64> text{};
  for (int precision = 0;; ++precision) {
    char* end = std::to_chars(text.data(), text.data() + text.size(), static_cast<double>(value), style, precision).ptr;
    const std::string_view digits(text.data(), end);
    if (precision == most_decimals || static_cast<T>(read_back(digits, precision)) == value) return std::string(digits);
  }
}

class TensorPrinter {
 public:
  TensorPrinter(const Operand& window, Index precision) : window_(*window), mapping_(window), precision_(precision) {}

  std::string print() {
    collect(0, mapping_.data());
    if (window_.type >= Type::f16) {
      spell_floats();
    } else {
      spell_integers();
    }
    for (const std::string& word : words_) width_ = std::max(width_, word.size());
    if (window_.shape.empty()) return words_[0].ends_with('.') && precision_ > 0 ? words_[0] + "0" : words_[0];
    lay_out(0);
    return text_;
  }

 private:
  static constexpr Index edge = 3;
  static constexpr std::size_t line_width = 75;

  [[nodiscard]] bool is_cut(int axis) const { return window_.size > 1000 && window_.shape[axis] > 2 * edge; }

  void collect(int axis, const std::byte* first) {
    if (axis == window_.shape.rank()) return shown_.push_back(first);
    for (Index i = 0; i < window_.shape[axis]; ++i) {
      if (i == edge && is_cut(axis)) i = window_.shape[axis] - edge;
      collect(axis + 1, first + i * window_.strides[axis] * size_of(window_.type));
    }
  }

  void spell_integers() {
    for (const std::byte* element : shown_) {
      if (window_.type == Type::boolean) words_.emplace_back(*element != std::byte{0} ? "True" : "False");
      visit_as<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::int64_t>(
          window_.type, element, [&](Index value) { words_.push_back(std::to_string(value)); });
    }
    if (window_.type == Type::boolean) width_ = 5;
  }

  template <class Visit>
  void for_each_float(Visit visit) const {
    for (const std::byte* element : shown_) visit_as<float16, bfloat16, float, double>(window_.type, element, visit);
  }

  /// All share one notation, and their points line up.
  void spell_floats() {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    double smallest = infinity;
    double largest = 0;
    for_each_float([&](double value) {
      const double size = std::max(value, -value);
      if (!(size > 0 && size < infinity)) return;
      smallest = std::min(smallest, size);
      largest = std::max(largest, size);
    });
    const bool scientific = largest >= 1e8 || smallest < 0.99999e-4 || largest / smallest > 1000;

    struct Parts {
      std::string digits, exponent;
      std::size_t decimals;
    };
    std::vector<Parts> numbers;
    std::size_t most_decimals = 0;
    for_each_float([&](auto value) {
      const double wide = value;
      if (!(wide > -infinity && wide < infinity))
        return numbers.push_back({wide > 0 ? "inf" : wide < 0 ? "-inf" : "nan", "", std::string::npos});
      std::string digits =
          shortest_digits(value, scientific ? std::chars_format::scientific : std::chars_format::fixed, precision_);
      const std::size_t mark = std::min(digits.find('e'), digits.size());
      const std::string exponent = digits.substr(mark);
      digits.resize(mark);
      if (digits.find('.') == std::string::npos) digits += '.';
      digits.resize(digits.find_last_not_of('0') + 1);
      numbers.push_back({digits, exponent, digits.size() - digits.find('.') - 1});
      most_decimals = std::max(most_decimals, numbers.back().decimals);
    });
    for (const auto& [digits, exponent, decimals] : numbers) {
      const std::size_t padding = decimals == std::string::npos ? 0 : most_decimals - decimals;
      words_.push_back(std::string(digits).append(padding, scientific ? '0' : ' ').append(exponent));
    }
  }

  void lay_out(int axis) {
    const auto indent = static_cast<std::size_t>(axis) + 1;
    const auto inner_axes = static_cast<std::size_t>(window_.shape.rank()) - indent;
    const Index items = is_cut(axis) ? 2 * edge + 1 : window_.shape[axis];
    text_ += '[';
    for (Index item = 0; item < items; ++item) {
      const bool gap = item == edge && is_cut(axis);
      const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
      const bool wraps = column + 1 + (gap ? 3 : width_) + indent > line_width;
      if (item > 0 && (inner_axes > 0 || wraps)) {
        text_.resize(text_.find_last_not_of(' ') + 1);
        text_.append(std::max<std::size_t>(inner_axes, 1), '\n').append(indent, ' ');
      } else if (item > 0) {
        text_ += ' ';
      }
      if (gap) {
        text_ += "...";
      } else if (inner_axes > 0) {
        lay_out(axis + 1);
      } else {
        const std::string& word = words_[next_word_++];
        text_.append(width_ - word.size(), ' ').append(word);
      }
    }
    text_ += ']';
  }

  const Window& window_;
  Mapping<const std::byte> mapping_;
  /// The most digits after the point.
  Index precision_;
  std::vector<const std::byte*> shown_;
  std::vector<std::string> words_;
  std::size_t width_ = 0;
  std::size_t next_word_ = 0;
  std::string text_;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY std::string print_window(const Operand& window, Index most_decimals) {
  check_has_data("print", *window->source);
  return with_host_memory("print", window->shape, [&] {
    return in_default_float_mode([&] { return TensorPrinter(window, most_decimals).print(); });
  });
}

}  // namespace sinter::inline SINTER_ABI::detail

#include <sinter/core/restore_optimization.hpp>
