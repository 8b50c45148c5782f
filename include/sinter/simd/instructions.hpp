// Each instruction that the interpreter can run, as a loop over a strip.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

struct Instructions {
  using Truths = Mask<sizeof(float)>;

  template <class T>
  static auto load(const std::byte* from) {
    if constexpr (std::same_as<T, bool>) {
      return Truths{{}, load_lanes<std::int32_t>(from)};
    } else {
      return load_lanes<T>(from);
    }
  }
  static void store(std::byte* to, const Pack<float>& x) { store_lanes<float>(to, x); }
  static void store(std::byte* to, const Truths& x) { store_lanes<std::int32_t>(to, x.bits); }

  template <class Tag, class... Ts>
  [[gnu::flatten]] static void apply(const StripOperands& line, PacksAndRows size) {
    [&]<std::size_t... K>(std::index_sequence<K...> /*operands*/) {
      const Strip operands[] = {*line.operands[K]...};
      const Strip result = line.result;
      for (Index row = 0; row < size.rows; ++row) {
        for (Index pack = 0; pack < size.packs; ++pack)
          store(result.at(pack, row), compute(Tag{}, load<Ts>(operands[K].at(pack, row))...));
      }
    }
    (std::index_sequence_for<Ts...>{});
  }

  template <class To, class From>
  [[gnu::flatten]] static void move(const StripOperands& line, PacksAndRows size) {
    const Strip from = *line.operands[0];
    const Strip to = line.result;
    for (Index row = 0; row < size.rows; ++row) {
      for (Index pack = 0; pack < size.packs; ++pack)
        store_lanes<To>(to.at(pack, row), load_lanes<From>(from.at(pack, row)));
    }
  }

  static StripFunction widening(Type type) {
    return type == Type::f16 ? move<float, float16> : type == Type::bf16 ? move<float, bfloat16> : nullptr;
  }
  static StripFunction narrowing(Type type) {
    return type == Type::f16 ? move<float16, float> : type == Type::bf16 ? move<bfloat16, float> : move<float, float>;
  }

  template <class T, Primitive P>
  static constexpr StripFunction function_of() {
    constexpr int operands = ir::info_of(P).operands;
    if constexpr (P == Primitive::select) return apply<Do<P>, bool, T, T>;
    if constexpr (P != Primitive::select && operands == 3) return apply<Do<P>, T, T, T>;
    if constexpr (operands == 2) return apply<Do<P>, T, T>;
    if constexpr (operands == 1) return apply<Do<P>, T>;
  }

  template <class T, Primitive... Ps>
  static StripFunction find_among(Primitive wanted) {
    StripFunction found = nullptr;
    static_cast<void>(((wanted == Ps && (found = function_of<T, Ps>(), true)) || ...));
    return found;
  }

  static StripFunction function_for(const ir::Instruction& instruction, std::span<const ir::Instruction> all) {
    using enum Primitive;
    const bool chooses = instruction.kind == ir::Instruction::Kind::primitive && instruction.primitive == select;
    const Type from = all[instruction.operands[chooses ? 1 : 0]].type;
    if (instruction.kind != ir::Instruction::Kind::primitive)
      return from == Type::boolean && instruction.type == Type::f32 ? apply<Cast<float>, bool> : nullptr;
    if (from == Type::boolean)
      return find_among<bool, bit_and, bit_or, bit_xor, bit_not, select>(instruction.primitive);
    if (from != Type::f32) return nullptr;
    return find_among<float, add, subtract, multiply, divide, multiply_add, negate, abs, maximum, minimum, less,
                      less_equal, equal, select, sqrt, rsqrt, exp, expm1, log, log1p, tanh, erf, floor, ceil, round>(
        instruction.primitive);
  }
};

inline constexpr InstructionLoops strip_loops{Instructions::function_for, Instructions::widening,
                                              Instructions::narrowing};

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
