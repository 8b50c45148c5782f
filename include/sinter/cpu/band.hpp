// Some neighbouring rows of a computed image, which a resample or a stencil then takes one at a time.
//
// Starting the steps of an image takes as long as a thousand of its elements do, so short rows are computed together.
#pragma once

#include <algorithm>
#include <sinter/core/shape.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

struct Band {
  /// Says which rows the present tile reads, so that no others are computed.
  void expect(Index first, Index last) {
    first_expected = first;
    last_expected = last;
  }

  /// The rows from now on are those of another image.
  void forget() {
    rows = 0;
    lowest_done = highest_done = no_row;
  }

  [[nodiscard]] bool has(Index row) const { return row >= top && row < top + rows; }

  /// Makes the band one that has `row`, which it lacks. From there it reaches over expected rows, away from those that
  /// are done. Any other row, such as one that a border reads again, comes by itself.
  void move_to(Index row) {
    Index low = row;
    Index high = row;
    if (row >= first_expected && row <= last_expected) {
      if (lowest_done == no_row) {
        // A tile is gone through from one end or the other, but its first window may be read in any order.
        const bool climbs = row - first_expected > last_expected - row;
        low = climbs ? std::min(row, last_expected - most_rows + 1) : std::max(first_expected, row - most_rows + 1);
        high = low + most_rows - 1;
      } else if (row > highest_done) {
        high = row + most_rows - 1;
      } else if (row < lowest_done) {
        low = row - most_rows + 1;
      }
      low = std::max(low, first_expected);
      high = std::min(high, last_expected);
      lowest_done = lowest_done == no_row ? low : std::min(lowest_done, low);
      highest_done = std::max(highest_done, high);
    }
    top = low;
    rows = high - low + 1;
  }

  static constexpr Index no_row = -1;

  /// Null if rows are computed one by one.
  std::byte* data = nullptr;
  Index most_rows = 1;
  /// The rows that it holds.
  Index top = 0;
  Index rows = 0;
  Index first_expected = 0;
  Index last_expected = 0;
  /// The span of all the bands of the present image.
  Index lowest_done = no_row;
  Index highest_done = no_row;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
