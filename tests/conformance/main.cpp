// sinter-conformance [--device=NUMBER] FOLDER...: runs each folder's cases.jsonl on the default device, or on that one
// of `devices()`. README.md has the format.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sinter/io/npy_elements.hpp>
#include <sstream>

#include "case.hpp"
#include "support/values.hpp"

namespace sinter::conformance {
namespace {

using nlohmann::json;
using std::filesystem::path;

template <std::size_t alternative = 0>
AnyTensor load_as(const std::string& type_code, const path& file, const Device& device) {
  if constexpr (alternative == std::variant_size_v<AnyTensor>) {
    throw std::runtime_error(file.string() + " holds " + detail::npy_type_name(type_code) + ", which no case may use");
  } else {
    using T = typename std::variant_alternative_t<alternative, AnyTensor>::value_type;
    if (type_code == detail::npy_type_code(detail::type_of<T>)) return load_npy<T>(file, device);
    return load_as<alternative + 1>(type_code, file, device);
  }
}

AnyTensor load(const path& file, const Device& device) {
  detail::InputFile input("load_npy", file);
  return load_as(detail::read_npy_header(input).type_code, file, device);
}

Attributes attributes_from(const json& object) {
  const auto is_whole = [](const json& value) { return value.is_number_integer(); };
  Attributes attributes;
  for (const auto& [key, value] : object.items()) {
    if (value.is_string()) attributes.texts[key] = value.get<std::string>();
    if (value.is_number()) attributes.numbers[key] = value.get<double>();
    if (value.is_boolean()) attributes.numbers[key] = value.get<bool>() ? 1 : 0;
    if (value.is_array() && std::all_of(value.begin(), value.end(), is_whole)) {
      attributes.lists[key] = value.get<std::vector<Index>>();
    }
  }
  return attributes;
}

Quantization quantization_from(const json& pair) { return {pair.at(0).get<double>(), pair.at(1).get<int>()}; }

Case case_from(const json& line, const path& folder, const Device& device) {
  const json& attributes = line.at("attrs");
  const auto optional = [&](const char* key) { return attributes.value(key, json()); };
  Case test;
  test.op = line.at("op").get<std::string>();
  test.attributes = attributes_from(attributes);
  for (const json& file : line.at("inputs")) test.inputs.push_back(load(folder / file.get<std::string>(), device));
  if (test.inputs.empty()) throw std::runtime_error("the case has no inputs");
  for (const json& pair : optional("input_quant")) test.input_quantizations.push_back(quantization_from(pair));
  if (const json pair = optional("output_quant"); !pair.is_null()) test.output_quantization = quantization_from(pair);
  if (const json object = optional("activation"); !object.is_null()) test.activation = attributes_from(object);
  return test;
}

std::string type_and_shape(const AnyTensor& any) {
  std::ostringstream text;
  const auto describe = [&]<class T>(const Tensor<T>& tensor) {
    text << detail::npy_type_name(detail::npy_type_code(detail::type_of<T>)) << " " << tensor.shape();
  };
  std::visit(describe, any);
  return text.str();
}

test::Values values_of(const AnyTensor& any) {
  return std::visit([](const auto& tensor) { return test::to_values(tensor); }, any);
}

test::Verdict compare(const AnyTensor& actual, const AnyTensor& expected, test::Tolerance tolerance) {
  if (type_and_shape(actual) != type_and_shape(expected)) {
    return {"got " + type_and_shape(actual) + ", expected " + type_and_shape(expected)};
  }
  return test::close(values_of(actual), values_of(expected), tolerance);
}

/// Throws what is wrong with the case, if anything is.
void check(const json& line, const path& folder, const Device& device) {
  Outputs expected;
  for (const json& file : line.at("outputs")) expected.push_back(load(folder / file.get<std::string>(), Device::cpu()));
  if (expected.empty()) throw std::runtime_error("the case has no outputs");
  const Outputs actual = run(case_from(line, folder, device), expected.front());
  if (actual.size() != expected.size()) {
    throw std::runtime_error(detail::format("got {} outputs, expected {}", {actual.size(), expected.size()}));
  }
  const test::Tolerance tolerance{.relative = line.at("rtol").get<double>(), .absolute = line.at("atol").get<double>()};
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const test::Verdict verdict = compare(actual[i], expected[i], tolerance);
    if (verdict) continue;
    throw std::runtime_error(actual.size() == 1 ? verdict.fault : detail::format("output {}: {}", {i, verdict.fault}));
  }
}

struct Tally {
  int passed = 0;
  int failed = 0;

  void fail(const std::string& name, const std::string& reason) {
    ++failed;
    std::cout << "FAILED " << name << ": " << reason << std::endl;
  }
};

void run_folder(const path& folder, const Device& device, Tally& tally) {
  const path list = folder / "cases.jsonl";
  std::ifstream lines(list);
  int cases = 0;
  std::string text;
  for (int number = 1; std::getline(lines, text); ++number) {
    if (text.find_first_not_of(" \t\r") == std::string::npos) continue;
    ++cases;
    std::string name = list.string() + ":" + std::to_string(number);
    try {
      const json line = json::parse(text);
      name = line.at("name").get<std::string>().append(" (").append(name).append(")");
      check(line, folder, device);
      ++tally.passed;
    } catch (const std::exception& error) {
      tally.fail(name, error.what());
    }
  }
  if (cases == 0) tally.fail(list.string(), lines.is_open() ? "holds no cases" : "cannot be opened");
}

}  // namespace
}  // namespace sinter::conformance

int main(int argc, char** argv) {
  constexpr std::string_view option = "--device=";
  const bool names_device = argc > 1 && std::string_view(argv[1]).starts_with(option);
  const int first_folder = names_device ? 2 : 1;
  if (argc <= first_folder) {
    std::cerr << "usage: sinter-conformance [--device=NUMBER] FOLDER...\nEach folder holds a cases.jsonl. The CPU is "
                 "device 0; with no number, SINTER_DEVICE picks one.\n";
    return 2;
  }
  try {
    const sinter::Device device =
        names_device ? sinter::test::numbered_device(argv[1] + option.size()) : sinter::default_device();
    std::cout << "Device: " << device.name() << std::endl;
    sinter::conformance::Tally tally;
    for (int i = first_folder; i < argc; ++i) sinter::conformance::run_folder(argv[i], device, tally);
    std::cout << tally.passed << " passed, " << tally.failed << " failed\n";
    return tally.failed == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
