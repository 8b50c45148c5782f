// Lowers a resample as two passes over a tile.
#pragma once

#include <sinter/codegen/emit/resample.hpp>
#include <sinter/codegen/emit/staged/columns.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class StagedResample {
 public:
  /// `points` are those of this work-item's rows.
  StagedResample(Values& values, const StagedTile& tile, int number, std::span<Point* const> points)
      : values_(values),
        index_(values.index),
        tile_(tile),
        points_(points),
        vectors_(tile.vectors_of(number)),
        number_(number) {}

  /// Its value at each point.
  List<Term> emit() { return values_.schedule.staging.first_pass == FirstPass::down ? down_first() : across_first(); }

 private:
  using What = Argument::What;

  /// The sources under the tile along axis `k`, as `ir::TapsOutline` bounds them.
  [[nodiscard]] Span sources(int k) const {
    const auto argument = [&](What what) { return index_.of_value(what, number_, k); };
    const auto tap_of = [&](Term output, What from_anchor) {
      const Term scaled = convert(u64, output) * convert(u64, argument(What::pace));
      const Term anchor = native(Primitive::shift_right, scaled, number_like(scaled, ir::TapsOutline::pace_bits));
      return convert(Type::i32, anchor) + convert(Type::i32, argument(from_anchor));
    };
    const Span outputs = tile_.outputs(number_, k);
    const Term first = maximum(tap_of(outputs.first, What::nearest_tap), number_like(outputs.first, 0));
    const Term last =
        minimum(tap_of(outputs.last, What::farthest_tap), convert(Type::i32, argument(What::sources)) - 1);
    return {named("first", first), named("last", last)};
  }

  [[nodiscard]] int source_width(const Point& row) const {
    return row.coordinates[values_.kernel.values[number_].source_axes()->first + 1].lanes.width;
  }

  List<Term> down_first() {
    const StagedColumns columns(values_, tile_, number_, *points_[0], sources(1));
    const auto filter = [&](Batch& rows, Term /*inside*/) {
      List<Term> filtered;
      for (Point& row : rows) filtered.push_back(filter_source(values_, number_, 0, row, source_width(row)));
      return filtered;
    };
    columns.fill(filter, [](Term column) { return WindowTap{column, {}}; });

    List<Term> results;
    for (Point* point : points_) {
      const int plane = static_cast<int>(results.size());
      const auto sample = [&](Term column) {
        return vectors_.load_elements(plane, columns.elements_at(column, *point), 0);
      };
      results.push_back(AxisFilter(values_, number_, 1, *point, values_.schedule.width(), sample).emit());
    }
    return results;
  }

  /// Each work-item filters some rows of the source at its own columns, and later reads others at the same.
  List<Term> across_first() {
    Builder& out = values_.out;
    const int width = values_.schedule.width();
    const Span rows = sources(0);
    const auto slot_of = [&](Term row) {
      return cast(index_.type, convert(Type::i32, row) - rows.first) * index_.size(What::tile_width) + tile_.column;
    };
    out.comment("Filter across the rows under the tile.");
    const int row_axis = values_.kernel.values[number_].source_axes()->first;
    const auto filtered = [&](Term row) {
      return broadcast(
          filter_source(values_, number_, 1, *point_along(row_axis, {cast(index_.type, row)}, *points_[0]), width),
          width);
    };
    const Term own_first = rows.first + convert(Type::i32, tile_.line);
    const Term height = convert(Type::i32, index_.size(What::tile_height));
    if (values_.schedule.staging.loops_over_rows) {
      const Term row = begin_range("row", own_first, rows.last + 1, height);
      const Term vector = filtered(row);
      vectors_.store(0, slot_of(row), vector);
      out.end();
    } else {
      // With no branch, the loads of all the rows are in flight together. Spare slots repeat the last row.
      const int group_size = values_.schedule.group_size;
      List<Term> vectors;
      for (int round = 0; round * group_size < values_.schedule.staging.slots; ++round)
        vectors.push_back(filtered(minimum(own_first + height * round, rows.last)));
      for (Index round = 0; const Term vector : vectors) vectors_.store(0, tile_.member + round++ * group_size, vector);
    }
    tile_.wait();

    out.comment("Filter down the columns.");
    const auto sample = [&](Term place) {
      List<Term> pieces;
      for (int piece = 0; piece * vectors_.piece_lanes < width; ++piece)
        pieces.push_back(vectors_.load_piece(0, slot_of(place), 0, piece));
      return joined(pieces);
    };
    List<Term> results;
    for (Point* point : points_) results.push_back(AxisFilter(values_, number_, 0, *point, width, sample).emit());
    return results;
  }

  Values& values_;
  const Indexing& index_;
  const StagedTile& tile_;
  std::span<Point* const> points_;
  StagedVectors vectors_;
  int number_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
