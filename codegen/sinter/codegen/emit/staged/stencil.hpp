// Lowers a stencil as two passes over a tile. If it is not separable, the first only brings the image and its halo into
// local memory.
#pragma once

#include <sinter/codegen/emit/staged/columns.hpp>
#include <sinter/core/callback.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// For each of `count` windows, `op` of `size` samples. Each window starts `pitch` samples after the one before.
///
/// Windows that start one apart take three merges each, whatever their size (van Herk's method). The samples are cut
/// into blocks of `size`, so that every window is the end of one block and the start of the next.
inline List<Term> merge_windows(Primitive op, int count, int size, int pitch, const Callback<Term(int)>& sample) {
  const auto merged = [op](Term total, Term more) { return total ? apply(op, total, more) : more; };
  List<Term> windows(count);
  for (int block = 0; block < count;) {
    const int starting_here = pitch == 1 ? std::min(size, count - block) : 1;
    Term end;
    for (int k = size - 1; k >= 0; --k) {
      end = merged(end, sample(block * pitch + k));
      if (k < starting_here) windows[block + k] = end;
    }
    Term start;
    for (int k = 1; k < starting_here; ++k) {
      start = merged(start, sample(block + size + k - 1));
      windows[block + k] = apply(op, windows[block + k], start);
    }
    block += starting_here;
  }
  return windows;
}

class StagedStencil {
 public:
  /// `point` is any of this work-item's.
  StagedStencil(Values& values, const StagedTile& tile, int number, const Point& point)
      : values_(values),
        staging_(values.schedule.staging),
        stencil_(*values.kernel.values[number].find<ir::Stencil>()),
        taps_(values, number, point),
        point_(point),
        vectors_(tile.vectors_of(number)),
        columns_(values, tile, number, point, taps_.columns_under(tile.outputs(number, 1))),
        number_(number),
        height_(values.fits[number].windows[0].unrolled_taps),
        width_(values.fits[number].windows[1].unrolled_taps),
        pitch_(row_pitch(values.kernel.values[number], height_, values.fits[number].windows[0].stride)),
        type_(computed(values.kernel.values[number].type)),
        working_type_(bytes_of(type_) < 4 ? Type::i32 : type_) {}

  void emit_first_pass() const {
    columns_.fill([&](Batch& rows, Term inside) { return first_pass(rows, inside); },
                  [&](Term column) { return taps_.folded(1, column); });
  }

  /// The value of a separable window at one of this work-item's rows, which only the running kernel knows.
  Term emit_second_pass(Term row) {
    row_ = row;
    return convert(type_, across(0));
  }

  /// Its value at each of those rows.
  List<Term> emit_second_pass() {
    List<Term> results(rows());
    if (stencil_.is_separable()) {
      for (int row = 0; row < rows(); ++row) results[row] = across(row);
    } else {
      for (int plane = 0; plane < source_rows(); ++plane)
        for_each_window_at(plane, [&](int row, int tap) { results[row] = weighted(plane, 0, tap, results[row]); });
    }
    for (Term& result : results) result = convert(type_, result);
    return results;
  }

 private:
  [[nodiscard]] int rows() const { return values_.schedule.along.registers; }
  [[nodiscard]] int source_rows() const { return (rows() - 1) * pitch_ + height_; }

  /// Calls `visit(row, tap)` for each row of the output that reads a row of the source.
  template <class Visit>
  void for_each_window_at(int source_row, const Visit& visit) const {
    for (int row = 0; row < rows(); ++row) {
      if (const int tap = source_row - row * pitch_; tap >= 0 && tap < height_) visit(row, tap);
    }
  }

  List<Term> first_pass(Batch& line, Term column_inside) const {
    List<Term> samples(source_rows());
    const auto sample = [&](int source_row) {
      if (samples[source_row]) return samples[source_row];
      const int row = std::min(source_row / pitch_, rows() - 1);
      const WindowTaps taps(values_, number_, line[row]);
      const WindowTap tap = taps.tap_at(0, taps.whole(source_row - row * pitch_));
      const Term read = values_.gathered_input(number_, 0, line[row], {cast(values_.index.type, tap.place)});
      const Term inside = taps.or_border(cast(vectors_.type, read), tap.inside, column_inside);
      return samples[source_row] = stencil_.is_separable() ? convert(working_type_, inside) : inside;
    };
    List<Term> planes;
    if (!stencil_.is_separable()) {
      for (int source_row = 0; source_row < source_rows(); ++source_row) planes.push_back(sample(source_row));
    } else if (stencil_.is_weighted()) {
      // Each sample is used up at once, so that only the sums stay in registers.
      planes.resize(rows());
      const WindowTaps taps(values_, number_, line[0]);
      for (int source_row = 0; source_row < source_rows(); ++source_row) {
        for_each_window_at(source_row, [&](int row, int tap) {
          planes[row] =
              taps.merged(planes[row], {sample(source_row), taps.weight_at(0, taps.whole(tap), taps.whole(0))});
        });
      }
    } else {
      planes = merge_windows(stencil_.merges(), rows(), height_, pitch_, sample);
    }
    for (Term& plane : planes) plane = convert(vectors_.type, plane);
    return planes;
  }

  /// The second pass of a separable window.
  Term across(int plane) {
    if (stencil_.is_weighted()) return weighted(plane, 1, 0, {});
    if (!staging_.shifts_lanes)
      return merge_windows(stencil_.merges(), 1, width_, 1, [&](int tap) { return tap_of(plane, tap); })[0];
    // The lanes of one channel are windows that start one apart.
    List<Term> lanes(staging_.lanes);
    const int channels = staging_.channels;
    for (int first = 0; first < std::min(channels, staging_.lanes); ++first) {
      const auto count = static_cast<int>(ceil_div(staging_.lanes - first, channels));
      const auto sample = [&](int column) { return shifted_lane(plane, first + column * channels); };
      for (int lane = first; const Term window : merge_windows(stencil_.merges(), count, width_, 1, sample))
        lanes[std::exchange(lane, lane + channels)] = window;
    }
    return assemble(lanes);
  }

  /// Adds to `total`, which may be absent, the taps of a plane times row `row` of the stencil's weight input `which`.
  Term weighted(int plane, int which, int row, Term total) {
    for (int tap = 0; tap < width_; ++tap)
      total = taps_.merged(total, {tap_of(plane, tap), taps_.weight_at(which, taps_.whole(row), taps_.whole(tap))});
    return total;
  }

  Term tap_of(int plane, int tap) {
    const int further = tap * staging_.channels;
    if (staging_.shifts_lanes) {
      List<Term> lanes;
      for (int lane = 0; lane < staging_.lanes; ++lane) lanes.push_back(shifted_lane(plane, lane + further));
      return assemble(lanes);
    }
    Term& loaded = loaded_[{plane, tap}];
    if (loaded) return loaded;
    const Term first_taps = columns_.elements_at(taps_.unbounded_place(1, taps_.whole(0)), point_);
    return loaded = cast(working_type_, vectors_.load_elements(
                                            plane, row_ ? vectors_.element_in(row_, first_taps) : first_taps, further));
  }

  /// The element that is `distance` after the first tap of lane 0.
  Term shifted_lane(int plane, int distance) {
    const int element = values_.fits[number_].first_tap_lane + distance;
    Term& piece = loaded_[{plane, element / vectors_.piece_lanes}];
    if (!piece) {
      const Term slot = row_ ? vectors_.slot_in(row_, columns_.own_slot()) : columns_.own_slot();
      piece = cast(working_type_, vectors_.load_piece(plane, slot, element / staging_.lanes,
                                                      element % staging_.lanes / vectors_.piece_lanes));
    }
    return lane_of(piece, element % vectors_.piece_lanes);
  }

  Values& values_;
  const Staging& staging_;
  const ir::Stencil& stencil_;
  const WindowTaps taps_;
  const Point& point_;
  StagedVectors vectors_;
  const StagedColumns columns_;
  int number_;
  /// The window's size in taps.
  int height_, width_;
  int pitch_;
  LaneType type_;
  /// A GPU has no narrow registers, so narrow integers are widened once and not at every step.
  LaneType working_type_;
  /// If the second pass is a loop over rows: its counter, which is the plane to read. Otherwise absent.
  Term row_;
  /// What has been read from local memory: by plane, and by tap or piece.
  SortedMap<std::pair<int, int>, Term> loaded_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
