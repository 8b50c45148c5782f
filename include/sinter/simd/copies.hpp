// Copies between layouts: what lets the loops see only contiguous operands.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// Calls `function` with the start of each block of `size` in `count`, which is no less. The last may overlap.
template <class F>
inline void overlapping_blocks(Index count, Index size, F function) {
  const Index last = count - size;
  for (Index first = 0;; first = std::min(first + size, last)) {
    function(first);
    if (first == last) return;
  }
}

/// Transposes the units of each group, among `Group / Unit` registers that are `Unit` apart.
template <int Unit, int Group, class V>
inline void transpose_units(V* lines) {
  constexpr int count = Group / Unit;
  constexpr auto lanes = std::make_index_sequence<lane_count<V>>{};
#pragma GCC unroll 2
  for (int round = 1; round < count; round *= 2) {
    V zipped[count];
#pragma GCC unroll 8
    for (int i = 0; i < count / 2; ++i) {
      zipped[2 * i] = zip<0, Unit, Group>(lines[i * Unit], lines[(i + count / 2) * Unit], lanes);
      zipped[2 * i + 1] = zip<1, Unit, Group>(lines[i * Unit], lines[(i + count / 2) * Unit], lanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i) lines[i * Unit] = zipped[i];
  }
}

/// The same memory, with rows for columns.
inline Copy::Side across(Copy::Side side) {
  std::swap(side.row, side.column);
  return side;
}

/// Whether each row is a pixel that `shuffle_pixels` can move: a few elements that lie together, in either order.
inline bool is_pixel(const Copy& copy, Index columns) {
  return has_byte_shuffle && columns * copy.size <= 16 && distance(copy.from.column) == copy.size &&
         distance(copy.from.row) >= columns * copy.size;
}

/// Dense pixels, from ones that may be mirrored, strided or turned, or have their channels reversed. One shuffle moves
/// as many as lie in 16 bytes of the source. It gives how many it has copied, which leaves out the last few.
template <class Bytes = Vector<std::uint8_t, 16>>
Index shuffle_pixels(const Copy& copy, std::byte* to, const std::byte* from, Index pixels, Index channels) {
  constexpr Index fewest_pixels = 32;
  if (pixels < fewest_pixels) return 0;
  const Index bytes = channels * copy.size;
  const Index step = copy.from.row;
  const Index together = 1 + (16 - bytes) / distance(step);
  // From a pixel's first channel to the start of the 16 bytes, which lie towards the pixels that come after it.
  const Index window = std::min<Index>((channels - 1) * copy.from.column, 0) + (step < 0 ? bytes - 16 : 0);
  std::uint8_t places[16] = {};
  for (Index pixel = 0, n = 0; pixel < together; ++pixel) {
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index byte = 0; byte < copy.size; ++byte)
        places[n++] = static_cast<std::uint8_t>(pixel * step + channel * copy.from.column + byte - window);
    }
  }
  const auto order = load_vector<Bytes>(places);
  // Each load and store reaches this many pixels at most.
  const Index last = pixels - ceil_div(16, bytes);
  Index done = 0;
  if constexpr (has_byte_shuffle) {
    const bool fetches = prefetches && copy.from.fetched && distance(step) < cache_line;
    for (from += window; done <= last; done += together, from += together * step, to += together * bytes) {
      if (fetches) prefetch(from, step < 0 ? -fetch_distance : fetch_distance);
      store_vector(to, shuffled_bytes(load_vector<Bytes>(from), order));
    }
  }
  return done;
}

/// `T` is an unsigned integer that stands for every type of its size.
template <class T>
struct Copies {
  static constexpr Index size = sizeof(T);
  /// The compilers' shuffles, which every instruction set has at this width.
  using Line = Vector<T, 16 / size>;
  static constexpr Index line_size = lane_count<Line>;

  static constexpr Copy::Plane elements = copy_elements<size>;

  /// Each row is whole packs that repeat one element.
  static void splat(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
    const Copy plan = copy;
    for (; rows > 0; --rows, to += plan.to.row, from += plan.from.row) {
      const Pack<T> value = pack_of(load_vector<T>(from));
      for (Index i = 0; i < columns; i += pack_size) store_pack(reinterpret_cast<T*>(to) + i, value);
    }
  }

  /// Each row repeats one element.
  static void fill(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
    const Copy plan = copy;
    // A short row's pack may spill into the rows that are still to come.
    const Index spill = columns >= pack_size ? 0 : plan.to.row == columns * size ? (pack_size - 1) / columns : rows;
    for (; rows > spill; --rows, to += plan.to.row, from += plan.from.row) {
      const Pack<T> value = pack_of(load_vector<T>(from));
      T* const row = reinterpret_cast<T*>(to);
      overlapping_blocks(std::max(columns, pack_size), pack_size, [&](Index i) { store_pack(row + i, value); });
    }
    if (rows > 0) elements(copy, to, from, rows, columns);
  }

  template <class V, std::size_t... Lane>
  static V reversed(V x, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(x, x, (lane_count<V> - 1 - Lane)...);
  }

  template <class V>
  static void reverse(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
    constexpr Index lanes = lane_count<V>;
    if (columns < lanes) return (lanes == line_size ? elements : &reverse<Line>)(copy, to, from, rows, columns);
    for (; rows > 0; --rows, to += copy.to.row, from += copy.from.row) {
      overlapping_blocks(columns, lanes, [&](Index i) {
        const V line = load_vector<V>(from - (i + lanes - 1) * size);
        store_vector(to + i * size, reversed(line, std::make_index_sequence<lanes>{}));
      });
    }
  }

  /// The columns of a square whose rows are `pitch` apart.
  template <class V, int Side>
  static void load_transposed(V (&lines)[Side], const std::byte* first, Index pitch) {
#pragma GCC unroll 16
    for (int i = 0; i < Side; ++i) lines[i] = load_vector<V>(first + i * pitch);
#pragma GCC unroll 4
    for (int i = 0; i < Side; i += line_size) transpose_units<1, line_size>(lines + i);
    if constexpr (Side > line_size) {
#pragma GCC unroll 4
      for (int i = 0; i < line_size; ++i) transpose_units<line_size, Side>(lines + i);
    }
  }

  /// The source is contiguous from one row to the next, and the destination along each row. Squares have `V` as a side.
  template <class V>
  [[gnu::flatten, gnu::noinline]] static void transpose(const Copy& copy, std::byte* to, const std::byte* from,
                                                        Index rows, Index columns) {
    constexpr int side = lane_count<V>;
    if (std::min(rows, columns) < side)
      return (side == line_size ? elements : &transpose<Line>)(copy, to, from, rows, columns);
    const Index from_pitch = copy.from.column;
    const Index to_pitch = copy.to.row;
    // Prefetches are for the squares of the next columns. Runs under two cache lines apart count as one stream.
    const Index from_ahead = !copy.from.fetched                      ? 0
                             : distance(from_pitch) < 2 * cache_line ? fetch_distance
                                                                     : side * from_pitch;
    const Index to_ahead = !copy.to.fetched ? 0 : distance(to_pitch) < 2 * cache_line ? fetch_distance : cache_line;
    overlapping_blocks(columns, side, [&](Index column) {
      overlapping_blocks(rows, side, [&](Index row) {
        const std::byte* const source = from + column * from_pitch + row * size;
        std::byte* const destination = to + row * to_pitch + column * size;
        if (prefetches && from_ahead != 0 && row * size % cache_line == 0) {
          for (int i = 0; i < side; ++i) prefetch(source, i * from_pitch + from_ahead);
        }
        if (prefetches && to_ahead != 0 && column * size % cache_line == 0) {
          for (int i = 0; i < side; ++i) prefetch(destination, i * to_pitch + to_ahead);
        }
        V lines[side];
        load_transposed(lines, source, from_pitch);
#pragma GCC unroll 16
        for (int i = 0; i < side; ++i) store_vector(destination + i * to_pitch, lines[i]);
      });
    });
  }

  /// The same from a source that runs backwards from one row to the next, as that of a quarter turn does.
  template <class V>
  static void turn(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
    Copy upwards = copy;
    upwards.from.row = size;
    upwards.to.row = -copy.to.row;
    transpose<V>(upwards, to + (rows - 1) * copy.to.row, from - (rows - 1) * size, rows, columns);
  }

  using Part = typename Pack<T>::Part;
  static constexpr Index part_size = Pack<T>::part_size;
  /// The widest register whose lanes every instruction set can shuffle at will.
  using Widest = std::conditional_t<size == 4, Part, Line>;

  /// Lane n is lane `place(n)` of the registers `x` laid end to end.
  template <int Count, auto place, std::size_t... Lane>
  static Part gathered(const Part (&x)[Count], std::index_sequence<Lane...> /*lanes*/) {
    constexpr std::size_t two = 2 * part_size;
    const Part low = __builtin_shufflevector(x[0], x[1], (place(Lane) % two)...);
    if constexpr (Count == 2) {
      return low;
    } else if constexpr (Count == 3) {
      return __builtin_shufflevector(low, x[2], (place(Lane) < two ? Lane : place(Lane) - part_size)...);
    } else {
      const Part high = __builtin_shufflevector(x[2], x[3], (place(Lane) % two)...);
      return __builtin_shufflevector(low, high, (place(Lane) < two ? Lane : Lane + part_size)...);
    }
  }

  template <int Count, std::size_t Output>
  static constexpr std::size_t place_in_pixels(std::size_t lane) {
    return lane * Count + Output;
  }

  template <int Count, std::size_t Output>
  static constexpr std::size_t place_in_planes(std::size_t lane) {
    return (Output * part_size + lane) % Count * part_size + (Output * part_size + lane) / Count;
  }

  template <int Count, std::size_t... Channel>
  static void store_pixels(std::byte* to, const Part (&planes)[Count], std::index_sequence<Channel...> /*channels*/) {
#if SINTER_NEON
    store_interleaved(reinterpret_cast<T*>(to), planes[Channel]...);
#else
    constexpr auto lanes = std::make_index_sequence<part_size>{};
    (store_vector(to + Channel * sizeof(Part), gathered<Count, place_in_planes<Count, Channel>>(planes, lanes)), ...);
#endif
  }

  template <int Count, std::size_t... Channel>
  static std::array<Part, Count> load_planes(const std::byte* from, std::index_sequence<Channel...> /*channels*/) {
#if SINTER_NEON
    const auto planes = load_interleaved<Count>(reinterpret_cast<const T*>(from));
    return {planes.val[Channel]...};
#else
    const Part pixels[] = {load_vector<Part>(from + Channel * sizeof(Part))...};
    return {gathered<Count, place_in_pixels<Count, Channel>>(pixels, std::make_index_sequence<part_size>{})...};
#endif
  }

  /// Dense rows of `Count` columns, from a contiguous run for each column.
  template <int Count>
  [[gnu::flatten]] static void interleave(const Copy& copy, std::byte* to, const std::byte* from, Index rows,
                                          Index columns) {
    if (rows < part_size || columns != Count) return elements(copy, to, from, rows, columns);
    const Index pitch = copy.from.column;
    overlapping_blocks(rows, part_size, [&](Index row) {
      Part planes[Count];
#pragma GCC unroll 4
      for (int i = 0; i < Count; ++i) planes[i] = load_vector<Part>(from + i * pitch + row * size);
      store_pixels(to + row * Count * size, planes, std::make_index_sequence<Count>{});
    });
  }

  /// The same for two to four runs that go backwards, as the planes of a mirrored image do.
  static void interleave_backwards(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
    constexpr Index batch = 256;
    // A tile that is not full has gaps between its rows.
    if (columns < 2 || columns * size != copy.to.row) return elements(copy, to, from, rows, columns);
    std::byte runs[batch * 4 * size];
    const Copy::Side forwards{.row = batch * size, .column = size};
    const Copy::Plane join = columns == 2 ? &interleave<2> : columns == 3 ? &interleave<3> : &interleave<4>;
    for (Index done = 0; done < rows; done += batch) {
      const Index count = std::min(batch, rows - done);
      reverse<Widest>({nullptr, size, forwards, across(copy.from)}, runs, from - done * size, columns, count);
      join({nullptr, size, copy.to, across(forwards)}, to + done * copy.to.row, runs, count, columns);
    }
  }

  /// Contiguous rows, from every `Count`th element: all the channels of some pixels, or one slice in each row.
  template <int Count>
  [[gnu::flatten]] static void deinterleave(const Copy& copy, std::byte* to, const std::byte* from, Index rows,
                                            Index columns) {
    if (columns <= part_size) return elements(copy, to, from, rows, columns);
    const bool channels = rows == Count && distance(copy.from.row) == size;
    Index pitch = copy.to.row;
    if (channels && copy.from.row < 0) {
      from -= (Count - 1) * size;
      to += (Count - 1) * std::exchange(pitch, -pitch);
    }
    const bool fetches = prefetches && copy.from.fetched;
    // The elements after a slice's last may not be there to read.
    if (!channels) elements(copy, to + (columns - 1) * size, from + (columns - 1) * Count * size, rows, 1);
    for (Index row = 0; row < (channels ? 1 : rows); ++row, to += pitch, from += copy.from.row) {
      overlapping_blocks(channels ? columns : columns - 1, part_size, [&](Index column) {
        if (fetches) prefetch(from + column * Count * size, fetch_distance);
        const auto planes = load_planes<Count>(from + column * Count * size, std::make_index_sequence<Count>{});
        store_vector(to + column * size, planes[0]);
        if (!channels) return;
#pragma GCC unroll 4
        for (int i = 1; i < Count; ++i) store_vector(to + i * pitch + column * size, planes[i]);
      });
    }
  }

  /// Each row is a pixel, for which `is_pixel` holds.
  static void pixels(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
    const Index done = copy.to.row == columns * size ? shuffle_pixels(copy, to, from, rows, columns) : 0;
    if (done < rows) elements(copy, to + done * copy.to.row, from + done * copy.from.row, rows - done, columns);
  }

  /// Each column is a pixel, as each row is for `pixels`. If it has two to four channels, the pixels are put side by
  /// side, and then split.
  static void split_pixels(const Copy& copy, std::byte* to, const std::byte* from, Index rows, Index columns) {
    constexpr Index batch = 256;
    if (rows < 2 || rows > 4) return elements(copy, to, from, rows, columns);
    std::byte dense[batch * 4 * size];
    const Copy::Side side_by_side{.row = rows * size, .column = size};
    const Copy gather{nullptr, size, side_by_side, across(copy.from)};
    const Copy split{nullptr, size, copy.to, {.row = size, .column = rows * size}};
    const Copy::Plane split_loop = rows == 2 ? &deinterleave<2> : rows == 3 ? &deinterleave<3> : &deinterleave<4>;
    for (Index done = 0; done < columns; done += batch) {
      const Index count = std::min(batch, columns - done);
      if (size == 4 && copy.from.column == -rows * size) {
        // Wide pixels that are only mirrored are split where they lie, and each plane is then reversed.
        const Copy::Side planes{.row = batch * size, .column = size};
        const Copy::Side backwards{.row = batch * size, .column = -size};
        const Copy::Side forwards{.row = copy.from.row, .column = rows * size};
        split_loop({nullptr, size, planes, forwards}, dense, from + (done + count - 1) * copy.from.column, rows, count);
        reverse<Widest>({nullptr, size, copy.to, backwards}, to + done * size, dense + (count - 1) * size, rows, count);
        continue;
      }
      pixels(gather, dense, from + done * copy.from.column, count, rows);
      split_loop(split, to + done * size, dense, rows, count);
    }
  }

  static constexpr Index longest_turned_run = 64;

  /// Splits a turned image into its channels: each row is a channel, and each plane a pixel of a row of the source,
  /// forwards or backwards. Those rows are transposed as plain runs of elements, and each line goes where it belongs.
  template <class V = Widest>
  [[gnu::flatten]] static bool turn_pixels(const Copy& copy, std::byte* to, const std::byte* from,
                                           const Copy::Counts& counts) {
    constexpr int side = lane_count<V>;
    const Index columns = counts[0];
    const Index channels = counts[1];
    const Index pixels = counts[2];
    if (std::min(columns, pixels) < side || channels * size != distance(copy.from.plane)) return false;
    const bool is_backwards = copy.from.plane < 0;
    const Index pitch = copy.from.column;
    const bool fetches = prefetches && copy.from.fetched;
    const Index run = std::min(pixels, longest_turned_run);
    std::byte* destinations[longest_turned_run * 4];
    overlapping_blocks(pixels, run, [&](Index first) {
      for (Index pixel = 0, n = 0; pixel < run; ++pixel) {
        for (Index channel = 0; channel < channels; ++channel)
          destinations[n++] =
              to + (first + (is_backwards ? run - 1 - pixel : pixel)) * copy.to.plane + channel * copy.to.row;
      }
      const std::byte* const lowest = from + (first + (is_backwards ? run - 1 : 0)) * copy.from.plane;
      overlapping_blocks(columns, side, [&](Index column) {
        overlapping_blocks(run * channels, side, [&](Index element) {
          const std::byte* const source = lowest + column * pitch + element * size;
          if (fetches && element * size % cache_line == 0) {
            for (int i = 0; i < side; ++i) prefetch(source, (side + i) * pitch);
          }
          V lines[side];
          load_transposed(lines, source, pitch);
#pragma GCC unroll 16
          for (int i = 0; i < side; ++i) store_vector(destinations[element + i] + column * size, lines[i]);
        });
      });
    });
    return true;
  }

  static Copy::Plane choose(const Copy& copy, Index columns, Index rows, bool whole) {
    if (copy.to.column != size) return elements;
    if (columns > 1 && copy.to.row == columns * size && is_pixel(copy, columns)) return pixels;
    if (copy.from.column == size) return copy_rows;
    if constexpr (size < 8) {
      if (copy.from.row == size && copy.to.row == columns * size) {
        if (columns == 2) return interleave<2>;
        if (columns == 3) return interleave<3>;
        if (columns == 4) return interleave<4>;
      }
      if (copy.from.row == -size && copy.to.row == columns * size && columns <= 4) return interleave_backwards;
      if (copy.from.column == 2 * size) return deinterleave<2>;
      if (copy.from.column == 3 * size) return deinterleave<3>;
      if (copy.from.column == 4 * size) return deinterleave<4>;
      const Copy gather{nullptr, size, {}, across(copy.from)};
      if (rows > 1 && rows <= 4 && is_pixel(gather, rows)) return split_pixels;
    }
    if (copy.from.column == 0) return whole && columns % pack_size == 0 ? splat : fill;
    if (copy.from.column == -size) return &reverse<Widest>;
    return copy.from.row == size ? &transpose<Widest> : copy.from.row == -size ? &turn<Widest> : elements;
  }
};

inline Copy::Plane choose_loop_by_size(const Copy& copy, Index columns, Index rows, bool whole) {
  return copy.size == 1   ? Copies<std::uint8_t>::choose(copy, columns, rows, whole)
         : copy.size == 2 ? Copies<std::uint16_t>::choose(copy, columns, rows, whole)
         : copy.size == 4 ? Copies<std::uint32_t>::choose(copy, columns, rows, whole)
                          : Copies<std::uint64_t>::choose(copy, columns, rows, whole);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
