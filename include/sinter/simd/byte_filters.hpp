// The inner loops that interpolate bilinearly, straight from bytes. One shuffle both picks a tap and widens it, so only
// the bytes that are read are converted. They give the same bits as `mix_two` followed by a loop of `RowFilters`.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// A register of `Bytes` bytes, made of runs of `Run` bytes that lie at `starts` in `row`.
template <int Bytes, int Run>
inline Vector<std::uint64_t, Bytes / 8> joined_runs(const std::uint8_t* row, const std::uint32_t* starts) {
  using V = Vector<std::uint64_t, Bytes / 8>;
  if constexpr (Bytes == Run) {
    return load_vector<V>(row + starts[0]);
  } else if constexpr (Bytes == 16) {
    return V{load_scalar<std::uint64_t>(row + starts[0]), load_scalar<std::uint64_t>(row + starts[1])};
  } else {
    return every<1>(joined_runs<Bytes / 2, Run>(row, starts),
                    joined_runs<Bytes / 2, Run>(row, starts + Bytes / 2 / Run), std::make_index_sequence<Bytes / 8>{});
  }
}

template <int Rows, int Run>
[[gnu::flatten]] void filter_bytes(const ByteFilterTable& table, float* out, const std::uint8_t* const* rows,
                                   const float* weights, Index ahead) {
  using V = Vector<float>;
  using Bytes = Vector<std::uint8_t>;
  constexpr int runs_in_a_pack = pack_size * sizeof(float) / Run;
  const std::uint8_t* const upper = rows[0];
  const std::uint8_t* const lower = rows[Rows - 1];
  const V upper_weight = filled<V>(Rows == 2 ? weights[0] : 1);
  const V lower_weight = filled<V>(Rows == 2 ? weights[1] : 0);
  const std::uint32_t* starts = table.starts;
  const auto* taps = reinterpret_cast<const std::byte*>(table.taps);
  for (const float* const end = out + table.packs * pack_size; out != end; out += pack_size, starts += runs_in_a_pack) {
    if (prefetches && Rows == 2 && ahead != 0) {
      for (int run = 0; run < runs_in_a_pack; run += 4) {
        prefetch(upper + starts[run], ahead);
        prefetch(lower + starts[run], ahead);
      }
    }
    const auto next_pack = [&]<class T>(T /*type*/) {
      const auto* const from = reinterpret_cast<const T*>(taps);
      taps = address_in_register(taps + sizeof(T) * pack_size);
      return load_next_pack(from);
    };
    const std::array places{next_pack(std::uint32_t{}), next_pack(std::uint32_t{})};
    const std::array factors{next_pack(float{}), next_pack(float{})};
    Pack<float> sums;
#pragma GCC unroll 4
    for (int part = 0; part < Pack<float>::part_count; ++part) {
      const std::uint32_t* const own_starts = starts + part * (vector_bytes / Run);
      const auto sample = [&](const std::uint8_t* row, int tap) {
        const Bytes windows = bits_as<std::uint8_t>(joined_runs<vector_bytes, Run>(row, own_starts));
        const Bytes words = shuffled_bytes(windows, bits_as<std::uint8_t>(places[tap].parts[part]));
        return __builtin_convertvector(bits_as<std::int32_t>(words), V);
      };
      const auto column = [&](int tap) {
        return Rows == 1 ? sample(upper, tap)
                         : times_plus(sample(lower, tap), lower_weight, times(sample(upper, tap), upper_weight));
      };
      const auto weight = [&](int tap) { return factors[tap].parts[part]; };
      sums.parts[part] = times_plus(column(1), weight(1), times(column(0), weight(0)));
    }
    store_sum(out, sums);
  }
}

/// The loop for one or two `rows`, and windows of one or two `runs`. Null if the target cannot shuffle bytes.
template <std::same_as<float> Real>
ByteFilterTable::Loop byte_filter_loop([[maybe_unused]] int rows, [[maybe_unused]] int runs) {
  if constexpr (has_byte_shuffle && sizeof(Real) == 4) {
    constexpr int whole = sizeof(Real) * ByteFilterTable::group_size;
    if (rows == 1) return runs == 1 ? filter_bytes<1, whole> : nullptr;
    return runs == 1 ? filter_bytes<2, whole> : filter_bytes<2, whole / 2>;
  }
  return nullptr;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
