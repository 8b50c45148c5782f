// The passes over typed statements, on code that is built by hand.
#include <sinter/codegen/passes/legalize.hpp>
#include <sinter/codegen/registers.hpp>
#include <sinter/codegen/render/opencl.hpp>
#include <support/catch.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {
namespace {

/// Code that reads one buffer and writes another.
struct Snippet {
  Term buffer(LaneType type, Argument::Usage usage) {
    const int owner = usage == Argument::Usage::read ? 0 : 1;
    return out.argument({.what = Argument::What::buffer, .type = type, .usage = usage, .owner = owner}, "data");
  }
  Term input(LaneType type) { return buffer(type, Argument::Usage::read); }
  Term size() { return out.argument({.what = Argument::What::row_length}); }
  Term at(Index offset) { return out.number(u32, offset); }

  Term read(LaneType type, int width = 1, Index offset = 0) {
    return out.load({.array = input(type), .offset = at(offset)}, type, width);
  }
  void write(Term value) { out.store({.array = buffer(value.type, Argument::Usage::written), .offset = at(0)}, value); }

  Builder out;
};

template <class Kind, class Holds>
int count(const Code& code, const Holds& holds) {
  return static_cast<int>(std::count_if(code.instructions.begin(), code.instructions.end(),
                                        [&](const auto& found) { return found.template is<Kind>() && holds(found); }));
}

template <class Kind>
int count(const Code& code) {
  return count<Kind>(code, [](const Instruction& /*any*/) { return true; });
}

int count_native(const Code& code, Primitive primitive, LaneType type, int width) {
  return count<Native>(code, [&](const Instruction& call) {
    return call.as<Native>()->op == primitive && call.type == type && call.width == width;
  });
}

RenderedKernel render(const Code& code, const Language& language = opencl_c) {
  return OpenClRenderer({legalize(code, language), "A test."}, language).render();
}

TEST_CASE("what no statement needs is removed, with its arguments", "[passes]") {
  Snippet snippet;
  const Term x = snippet.read(Type::f32);
  cast(Type::f64, x * x) + cast(Type::f64, snippet.size());
  snippet.write(x + x);

  const Code code = remove_dead_code(snippet.out.code);
  CHECK(count<Apply>(code) == 1);
  CHECK(count<Argument>(code) == 2);
  CHECK_FALSE(render(snippet.out.code).uses_double);
}

TEST_CASE("equal loads of an input are merged, and those of memory that is written are not", "[passes]") {
  Snippet snippet;
  snippet.write(snippet.read(Type::f32) + snippet.read(Type::f32) + snippet.read(Type::f32, 1, 1));
  CHECK(count<LoadLanes>(reuse_equal_values(snippet.out.code)) == 2);

  Snippet changing;
  const MemoryAccess slot{changing.buffer(Type::f32, Argument::Usage::read_and_written), changing.at(0)};
  changing.out.store(slot, changing.out.load(slot, Type::f32, 1) + 1);
  changing.write(changing.out.load(slot, Type::f32, 1));
  CHECK(count<LoadLanes>(reuse_equal_values(changing.out.code)) == 2);
}

TEST_CASE("a value is reused inside a later block, but not after its own", "[passes]") {
  const bool starts_inside = GENERATE(false, true);
  Snippet snippet;
  if (!starts_inside) snippet.write(snippet.read(Type::f32));
  snippet.out.begin_if(snippet.size() > 3);
  snippet.write(snippet.read(Type::f32));
  snippet.out.end();
  snippet.write(snippet.read(Type::f32));
  CHECK(count<LoadLanes>(reuse_equal_values(snippet.out.code)) == (starts_inside ? 2 : 1));
}

TEST_CASE("a variable is read again after it changes", "[passes]") {
  Snippet snippet;
  const Term total = snippet.out.variable("total", snippet.read(Type::f32));
  snippet.out.assign(total, snippet.out.read(total) + 1);
  snippet.write(snippet.out.read(total) + 1);
  CHECK(count<Apply>(reuse_equal_values(snippet.out.code)) == 2);
}

TEST_CASE("a scattered vector is loaded lane by lane", "[passes]") {
  Snippet snippet;
  const std::array offsets = {snippet.at(0), snippet.at(5), snippet.at(7), snippet.size()};
  snippet.write(snippet.out.load({.array = snippet.input(Type::f32), .offset = assemble(offsets)}, Type::f32, 4));

  const Code code = rewrite(snippet.out.code, legalize_access, opencl_c);
  CHECK(count<LoadLanes>(code) == 4);
  CHECK(count<LoadLanes>(code, [](const Instruction& load) { return load.width == 1; }) == 4);
}

TEST_CASE("a vector that may be short is moved whole if it can be, or by guarded lanes", "[passes]") {
  Snippet snippet;
  const MemoryAccess part{.array = snippet.input(Type::f32), .offset = snippet.at(0), .count = snippet.size()};
  snippet.write(snippet.out.load(part, Type::f32, 8));

  const Code branching = rewrite(snippet.out.code, legalize_access, {.moves_partial_vectors = true});
  CHECK((count<If>(branching) == 1 && count<LoadLanes>(branching) == 2));

  const Code by_lane = rewrite(snippet.out.code, legalize_access, {.moves_partial_vectors = false});
  const auto is_guarded = [&](const Instruction& load) { return by_lane.operands_of(load).back() != absent; };
  CHECK((count<If>(by_lane) == 1 && count<LoadLanes>(by_lane) == 1 + 8));
  // The first lane always exists.
  CHECK(count<LoadLanes>(by_lane, is_guarded) == 7);
}

TEST_CASE("bytes move as words only if they are aligned", "[passes]") {
  const bool aligned = GENERATE(false, true);
  Snippet snippet;
  const MemoryAccess run{.array = snippet.input(Type::u8), .offset = snippet.at(0), .aligned = aligned};
  snippet.write(snippet.out.load(run, Type::u8, 16));
  const auto is_words = [](const Instruction& load) { return load.type == u32 && load.width == 4; };
  CHECK(count<LoadLanes>(rewrite(snippet.out.code, legalize_access, opencl_c), is_words) == (aligned ? 1 : 0));
}

TEST_CASE("signed integers add as unsigned in a language where they do not wrap", "[passes]") {
  Snippet snippet;
  snippet.write(snippet.read(Type::i32, 4) + snippet.read(Type::i32, 4, 4));
  const auto legal = [&](bool wraps) {
    return rewrite(snippet.out.code, legalize_primitive, {.integers_wrap = wraps});
  };
  CHECK(count_native(legal(true), Primitive::add, Type::i32, 4) == 1);
  CHECK(count_native(legal(false), Primitive::add, Type::i32, 4) == 0);
  CHECK(count_native(legal(false), Primitive::add, u32, 4) == 1);
}

TEST_CASE("a maximum tests for NaN, unless the other operand is a finite literal", "[passes]") {
  const bool is_literal = GENERATE(false, true);
  Snippet snippet;
  const Term x = snippet.read(Type::f32);
  snippet.write(maximum(x, is_literal ? number_like(x, 0) : snippet.read(Type::f32, 1, 1)));
  const Code code = rewrite(snippet.out.code, legalize_primitive, opencl_c);
  CHECK(count_native(code, Primitive::maximum, Type::f32, 1) == 0);
  CHECK(count<Intrinsic>(code) == (is_literal ? 0 : 1));
}

TEST_CASE("a function that is not trusted on vectors is called for each lane", "[passes]") {
  Snippet snippet;
  snippet.write(apply(Primitive::exp, apply(Primitive::sin, snippet.read(Type::f32, 4))));
  const Code code = legalize(snippet.out.code, opencl_c);
  CHECK(count_native(code, Primitive::sin, Type::f32, 1) == 4);
  CHECK(count_native(code, Primitive::exp, Type::f32, 4) == 1);
}

TEST_CASE("a comparison of floats becomes a mask as narrow as the bytes that it selects", "[passes]") {
  Snippet snippet;
  const Term zero = snippet.out.number(Type::u8, 0);
  snippet.write(select(snippet.read(Type::f32, 4) < 0, zero, number_like(zero, 1)));
  const auto is_boolean_vector = [](const Instruction& any) { return any.type == Type::boolean && any.width > 1; };
  CHECK(count<Native>(legalize(snippet.out.code, {}), is_boolean_vector) == 1);

  const Code code = legalize(snippet.out.code, opencl_c);
  CHECK(std::none_of(code.instructions.begin(), code.instructions.end(), is_boolean_vector));
  CHECK(count_native(code, Primitive::less, Type::i32, 4) == 1);
  CHECK(count<Convert>(code, [](const Instruction& mask) { return mask.type == Type::i8; }) == 1);
}

TEST_CASE("every cast is legalized, and needs doubles only if it names them", "[passes]") {
  const int width = GENERATE(1, 4);
  for (int from = 0; from < std::ssize(type_sizes); ++from) {
    for (int to = 0; to < std::ssize(type_sizes); ++to) {
      const auto source = static_cast<Type>(from);
      const auto target = static_cast<Type>(to);
      CAPTURE(width, to_string(source), to_string(target));
      Snippet snippet;
      snippet.write(to_stored(target, cast(target, from_stored(source, snippet.read(stored(source), width)))));
      const Code code = legalize(snippet.out.code, opencl_c);
      REQUIRE(count<Apply>(code) + count<CastLanes>(code) + count<Encode>(code) + count<Decode>(code) == 0);
      REQUIRE(render(snippet.out.code).uses_double == (source == Type::f64 || target == Type::f64));
    }
  }
}

TEST_CASE("the renderer keeps the order of operations, and refuses code that is not legal", "[passes]") {
  Snippet snippet;
  const Term n = snippet.size();
  snippet.write(native(Primitive::shift_right, (n - (n + 1)) * 3, snippet.at(2)));
  CHECK_THAT(render(snippet.out.code).text, test::contains("= ((row_length - (row_length + 1u)) * 3u) >> 2u;"));
  CHECK_THROWS_AS(OpenClRenderer({snippet.out.code, "A test."}, opencl_c).render(), std::logic_error);
}

TEST_CASE("operands of different types are refused as they are built", "[passes]") {
  Snippet snippet;
  CHECK_THROWS_AS(snippet.read(Type::f32) + snippet.size(), std::logic_error);
  const Term total = snippet.out.variable("total", snippet.read(Type::f32));
  CHECK_THROWS_AS(snippet.out.assign(total, snippet.read(Type::f32, 4)), std::logic_error);
}

TEST_CASE("registers count what is held past a statement, and through the whole of a loop", "[passes]") {
  Snippet snippet;
  const Term held = snippet.read(Type::f32, 4);
  const Term bytes = snippet.read(Type::u8, 16, 64);
  // Neither what all work-items share nor what is used up at once takes any.
  const Term shared = snippet.size() + 1;
  const Term turn = begin_range("turn", snippet.at(0), shared, snippet.at(1));
  snippet.write(held * snippet.read(Type::f32, 4, 4));
  const Term wide = snippet.read(Type::f64, 2, 8);
  snippet.out.barrier(/*orders_buffers=*/false);
  snippet.write(wide + cast(Type::f64, turn));
  snippet.out.end();
  snippet.write(bytes);
  // At the barrier: 4 floats, 16 bytes, 2 doubles and the counter.
  CHECK(held_registers(snippet.out.code) == 4 + 4 + 4 + 1);
}

}  // namespace
}  // namespace sinter::inline SINTER_ABI::detail::codegen
