// One line of a cases.jsonl file, with its tensors loaded.
#pragma once

#include <sinter/sinter.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace sinter::conformance {

using AnyTensor = std::variant<Tensor<float>, Tensor<float16>, Tensor<std::uint8_t>, Tensor<std::int8_t>,
                               Tensor<std::uint16_t>, Tensor<std::int16_t>, Tensor<std::int32_t>, Tensor<std::int64_t>>;

/// What an operator gives, in the order of its struct.
using Outputs = std::vector<AnyTensor>;

/// Throws the error for a `what` called `name` that the format does not define.
[[noreturn]] void unknown(const std::string& what, const std::string& name);

/// The plain values of a JSON object. Asking for one that is absent throws.
struct Attributes {
  std::map<std::string, std::string> texts;
  std::map<std::string, double> numbers;            ///< Booleans are 0 and 1.
  std::map<std::string, std::vector<Index>> lists;  ///< Those that hold only whole numbers.

  const std::string& text(const std::string& key) const;
  double number(const std::string& key) const;
  Index integer(const std::string& key) const { return static_cast<Index>(number(key)); }
  bool flag(const std::string& key) const { return numbers.contains(key) && number(key) != 0; }
  Axes axes() const;
  Layout layout() const;

  /// Each of these overwrites an option if `key` is present, and otherwise leaves it at the library's default.
  void read(const std::string& key, bool& option) const;
  void read(const std::string& key, HeightWidth& option) const;
  void read(const std::string& key, Border& option) const;
  void read(const std::string& key, Interpolation& option) const;

  template <class Number>
  requires std::is_arithmetic_v<Number>
  void read(const std::string& key, Number& option) const {
    if (numbers.contains(key)) option = static_cast<Number>(number(key));
  }

  template <class Enum>
  void read(const std::string& key, Enum& option, const std::map<std::string, Enum>& choices) const {
    if (!texts.contains(key)) return;
    if (!choices.contains(text(key))) unknown(key, text(key));
    option = choices.at(text(key));
  }
};

struct Case {
  std::string op;
  Attributes attributes;
  std::optional<Attributes> activation;
  std::vector<AnyTensor> inputs;
  std::vector<Quantization> input_quantizations;
  std::optional<Quantization> output_quantization;

  /// Throws if the case has too few.
  const AnyTensor& input(std::size_t index) const;

  /// An input that must be floating, such as weights or geometry.
  Tensor<float> parameter(std::size_t index) const;

  /// Reads `border` and `border_value`, which a quantized case gives as a raw code.
  void read_border(Border& border, double& value) const;
};

template <class T>
inline constexpr bool is_real = !std::is_integral_v<T>;

/// Calls `body` with the tensor that `any` holds. Most operators never meet int64 or uint16, so those cost no
/// instantiations here.
template <class Body>
AnyTensor with_type(const AnyTensor& any, const Body& body) {
  const auto call = [&]<class T>(const Tensor<T>& tensor) -> AnyTensor {
    if constexpr (std::is_same_v<T, std::int64_t>) {
      throw std::runtime_error("only the selection operators take int64");
    } else if constexpr (std::is_same_v<T, std::uint16_t>) {
      throw std::runtime_error("only the image and selection operators take uint16");
    } else {
      return body(tensor);
    }
  };
  return std::visit(call, any);
}

/// The same, with uint16 too.
template <class Body>
AnyTensor with_image_type(const AnyTensor& any, const Body& body) {
  if (const auto* tensor = std::get_if<Tensor<std::uint16_t>>(&any)) return body(*tensor);
  return with_type(any, body);
}

/// The same, for operators that take only float and float16.
template <class Body>
AnyTensor with_real_type(const AnyTensor& any, const Body& body) {
  if (const auto* tensor = std::get_if<Tensor<float16>>(&any)) return body(*tensor);
  if (const auto* tensor = std::get_if<Tensor<float>>(&any)) return body(*tensor);
  throw std::runtime_error("this operator needs a floating or quantized input");
}

/// Widens float16, which is exact; passes the other types through.
AnyTensor widen(const AnyTensor& any);

AnyTensor run_elementwise(const Case& test);
AnyTensor run_reduction(const Case& test);
AnyTensor run_normalization(const Case& test);
AnyTensor run_resize(const Case& test);
AnyTensor run_window(const Case& test);
AnyTensor run_warp(const Case& test);
AnyTensor run_camera(const Case& test);
AnyTensor run_matmul(const Case& test);
Outputs run_selection(const Case& test);

/// Runs `test`. A quantized result gets the element type of `like`.
Outputs run(Case test, const AnyTensor& like);

}  // namespace sinter::conformance
