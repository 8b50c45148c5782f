// Generated source and its arguments, with no device.
#include <regex>
#include <set>
#include <sinter/codegen/argument_values.hpp>
#include <sinter/codegen/emitter.hpp>
#include <unordered_set>

#include "kernels.hpp"

namespace sinter::inline SINTER_ABI::detail::codegen {
namespace {

Index declared_local_bytes(const std::string& source) {
  const std::size_t declaration = source.find("  __local ");
  REQUIRE((declaration == std::string::npos) == (source.find("barrier(") == std::string::npos));
  if (declaration == std::string::npos) return 0;
  REQUIRE(source.compare(declaration, 16, "  __local uchar ") == 0);
  return std::stoll(source.substr(source.find('[', declaration) + 1));
}

/// With each argument at a multiple of its size.
std::size_t padded_bytes(const List<Argument>& arguments) {
  Index bytes = 0;
  for (const Argument& argument : arguments) {
    const Index size = argument.is_buffer() ? 8 : bytes_of(argument.type);
    bytes = (ceil_div(bytes, size) + 1) * size;
  }
  return static_cast<std::size_t>(bytes);
}

std::string text_of(const ir::Kernel& kernel, const DeviceLimits& device = large_gpu) {
  const ScheduledKernel scheduled(kernel, default_schedule(kernel, device));
  std::string text;
  for (int launch = 0; launch < scheduled.launch_count(); ++launch) text += emit(Outline(scheduled), launch).text;
  return text;
}

TEST_CASE("a multiplier and a shift divide every number below 2^31 exactly", "[codegen]") {
  constexpr std::uint64_t limit = std::uint64_t{1} << 31U;
  std::vector<std::uint64_t> divisors{limit - 1};
  for (std::uint64_t divisor = 1; divisor < 5000; ++divisor) divisors.push_back(divisor);
  for (std::uint64_t power = 4096; power < limit; power *= 2)
    divisors.insert(divisors.end(), {power - 1, power, power + 1, power / 3, power + power / 2});

  ir::Kernel kernel = kernel_of({.extents = {1}});
  const ScheduledKernel scheduled(kernel, {});
  for (const std::uint64_t divisor : divisors) {
    kernel.extents[0] = static_cast<Index>(divisor);
    const std::uint64_t multiplier =
        number_for(scheduled, {.what = Argument::What::extent, .part = Argument::Part::multiplier}, 0);
    const std::uint64_t shift =
        number_for(scheduled, {.what = Argument::What::extent, .part = Argument::Part::shift}, 0);
    CAPTURE(divisor, multiplier, shift);
    REQUIRE((multiplier < 2 * limit && shift < 32));
    // The error of the product grows with the number, and shows first on either side of a multiple.
    const std::uint64_t last_multiple = (limit - 1) / divisor * divisor;
    for (const std::uint64_t n :
         {std::uint64_t{0}, divisor - 1, divisor, last_multiple - 1, last_multiple, limit - 1}) {
      REQUIRE(static_cast<std::uint32_t>((n * multiplier >> 32U) + n) >> shift == n / divisor);
    }
  }
}

TEST_CASE("source fits local memory and the bound on its arguments", "[codegen]") {
  for_each_scheduled(600, [&](const ScheduledKernel& scheduled, const DeviceLimits& device) {
    bool uses_double = false;
    for (int launch = 0; launch < scheduled.launch_count(); ++launch) {
      const RenderedKernel source = emit(Outline(scheduled), launch);
      REQUIRE(declared_local_bytes(source.text) <= device.local_bytes);
      REQUIRE(padded_bytes(source.arguments) <= argument_bytes(scheduled.kernel));
      uses_double = uses_double || source.uses_double;
    }
    // Not of each launch: the one that only writes the positions of an argmax meets no double.
    REQUIRE(uses_double == (scheduled.kernel.values[0].type == Type::f64));
  });
}

TEST_CASE("memory is accessed as another type only through a union that has its own type too", "[codegen]") {
  // The type that is cast to, and the array.
  const std::regex cast(R"((\w+)\*\)\(?(\w+))");
  int casts = 0;
  for (const Type type : {Type::f32, Type::u8, Type::f16}) {
    const std::string text =
        text_of(kernel_of({.extents = {64, 4096}, .reduced = 2, .type = type, .reducer = ir::Reducer::max}));
    for (std::sregex_iterator found(text.begin(), text.end(), cast), end; found != end; ++found, ++casts) {
      CAPTURE(found->str(), text);
      // OpenCL C has no variables of type half, so those are kept in the bytes of a union.
      if (found->str(1) == "half") {
        CHECK(found->suffix().str().starts_with(".parts"));
        continue;
      }
      std::smatch declared;
      REQUIRE(std::regex_search(text, declared, std::regex(R"((\w+)(\* restrict)? )" + found->str(2) + R"([,)\[])")));
      CHECK(std::regex_search(text,
                              std::regex(R"(union \{ )" + declared.str(1) + R"( parts.*\} )" + found->str(1) + ";")));
    }
  }
  CHECK(casts >= 10);
}

TEST_CASE("hundreds of sizes of one kernel need at most a dozen sources, and few more outlines", "[codegen]") {
  const DeviceLimits device = GENERATE(from_range(device_kinds));
  const AxisSet reduced = GENERATE(0U, 1U, 2U);
  const Index scale = GENERATE(1, 97);
  CAPTURE(device.max_group, reduced, scale);
  std::set<std::string> sources;
  std::unordered_set<Outline, decltype([](const Outline& outline) { return outline.hash(); })> outlines;
  for (Index size = 2; size < 1002; size += size < 64 ? 1 : 7) {
    const Sketch sketch{{24, size * scale}, reduced, Type::f32, ir::Reducer::moments, /*writes_rows=*/true};
    const ir::Kernel kernel = kernel_of(sketch);
    sources.insert(text_of(kernel, device));
    outlines.emplace(ScheduledKernel(kernel, default_schedule(kernel, device)));
  }
  CHECK(sources.size() <= 12);
  CHECK(outlines.size() <= 24);
}

TEST_CASE("the sizes that an outline erases make no difference to the source", "[codegen]") {
  for_each_scheduled(200, [](const ScheduledKernel& scheduled, const DeviceLimits& /*device*/) {
    Outline with_sizes(scheduled);
    with_sizes.kernel = scheduled.kernel;
    with_sizes.schedule = scheduled.schedule;
    for (int launch = 0; launch < scheduled.launch_count(); ++launch)
      REQUIRE(emit(Outline(scheduled), launch).text == emit(with_sizes, launch).text);
  });
}

TEST_CASE("source does not depend on slots, and on offsets only through their alignment", "[codegen]") {
  const ir::Kernel kernel = kernel_of({.extents = {4096}});
  ir::Kernel moved = kernel_of({.extents = {4096}, .offset = 48});
  moved.values[0].operation = ir::Load{7};
  moved.stores[0].buffer = 3;
  CHECK(text_of(moved) == text_of(kernel));
  CHECK_THAT(text_of(kernel), !test::contains("vload4"));
  CHECK_THAT(text_of(kernel_of({.extents = {4096}, .offset = 1})), test::contains("vload4"));
}

TEST_CASE("each argument says which slot or number fills it", "[codegen]") {
  using Kind = ir::Instruction::Kind;
  const std::array<ir::Instruction, 3> lines = {{{.kind = Kind::input},
                                                 {.kind = Kind::constant, .number = 1},
                                                 {.kind = Kind::primitive, .operands = {0, 1, -1}}}};
  ir::Kernel kernel = empty_kernel({64});
  const int input = add_load(kernel, Type::f32, dense_address(kernel, 1, false, 20));
  add_value(kernel, {.operation = ir::Map{ir::Formula::intern(lines, 2), 5}, .inputs = {input}, .axes = 1});
  add_store(kernel, 1);

  const ScheduledKernel scheduled(kernel, default_schedule(kernel));
  std::vector<Index> filled_by;
  for (const Argument& argument : emit(Outline(scheduled), 0).arguments) {
    filled_by.push_back(argument.is_buffer()                      ? buffer_slot_for(kernel, argument)
                        : argument.what == Argument::What::scalar ? scalar_slot_for(kernel, argument)
                                                                  : quantity_for(scheduled, argument, 0));
  }
  // The steps; the input's slot and offset; the constant's slot; the output's slot and offset.
  CHECK(filled_by == std::vector<Index>{16, 1, 20, 6, 0, 0});
}

TEST_CASE("a take reads a row as aligned vectors, and an empty table not at all", "[codegen]") {
  CHECK_THAT(text_of(take_kernel(Type::f32, 100, 10, 64)), test::contains("(__global const float4_in_float*)(in0 + "));
  CHECK_THAT(text_of(take_kernel(Type::f32, 100, 0, 64)), !test::contains("in0"));
}

}  // namespace
}  // namespace sinter::inline SINTER_ABI::detail::codegen
