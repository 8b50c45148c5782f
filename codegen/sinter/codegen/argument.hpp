// What a kernel asks its caller for. Sizes, offsets and scalars are all arguments, so one kernel serves many tensors.
#pragma once

#include <sinter/codegen/types.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

struct Argument {
  enum class What : std::uint8_t {
    // The caller supplies these.
    buffer,       ///< What `owner` loads from or stores to.
    scratch,      ///< Memory for what one launch passes to the next.
    tap_indices,  ///< The tables of `owner`; if that is a resample, along its axis `index`.
    tap_weights,
    scalar,  ///< The scalar that `owner` loads; or, if that is a map, its constant `index`.

    // `number_for` gives the rest. These belong to `owner`:
    offset,  ///< From where its buffer is bound. The caller adds where that is.
    stride,  ///< Along axis `index`.
    start,   ///< Of its position `index`.
    step,
    taps,  ///< Of a resample, a stencil or a warp, along its axis `index`.
    outputs,
    sources,
    pace,  ///< Of a resample, along its axis `index`: see `ir::TapsOutline`.
    nearest_tap,
    farthest_tap,
    window_stride,
    window_before,
    tap_spacing,
    input_end,  ///< Where input `index` of a gather ends, if its inputs are laid end to end.

    // These belong to axis `index`:
    extent,
    steps,  ///< What is left of the extent once vector lanes and registers have had their share.
    tiles,  ///< As `steps`, but in whole tiles if there are any.

    // And these to the whole kernel:
    vector_extent,  ///< The elements along all the vector axes.
    outer_steps,    ///< The steps along all axes that are not reduced.
    row_steps,
    row_length,
    tile_width,  ///< In work-items.
    tile_height,
    line_vectors,
    teams,  ///< In a work-group.
    team_size,
    segments,
    segment_length,
    strips,
    strip_length,
    plane_bytes,

    /// The `RowNumber` that `index` is, of the launch.
    of_launch,
  };
  /// A GPU has no integer divider, so a divisor also comes as a `multiplier` and a `shift`: for n below 2^31, the
  /// quotient is `(mul_hi(n, multiplier) + n) >> shift`. `gathered_at` replaces a buffer or a table that has been
  /// copied to scratch memory: it is the offset there, in bytes.
  enum class Part : std::uint8_t { itself, multiplier, shift, gathered_at };
  enum class Usage : std::uint8_t { scalar, read, written, read_and_written };

  What what;
  Part part = Part::itself;
  /// The type of a scalar, or of the elements of a buffer.
  LaneType type = u32;
  Usage usage = Usage::scalar;
  /// Leaves no padding, so that the bytes of an argument are its identity.
  std::array<std::uint8_t, 3> unused{};
  /// The number of a value of the kernel. Its stores are numbered after its values.
  int owner = 0;
  int index = 0;

  [[nodiscard]] bool is_buffer() const { return usage != Usage::scalar; }

  friend bool operator==(const Argument&, const Argument&) = default;
};

inline constexpr Argument scratch_memory{
    .what = Argument::What::scratch, .type = Type::u8, .usage = Argument::Usage::read_and_written};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
