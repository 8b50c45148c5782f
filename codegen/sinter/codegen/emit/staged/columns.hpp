// The first pass of a filter that goes down the columns of its source first, and how the second pass reads that.
//
// A row of the source is taken as one run of elements, with the channels of each pixel side by side. A line of the tile
// keeps the part of that run which its outputs need, from a multiple of the vector width on. Each work-item fills one
// vector of one line, in every plane. Elements that lie outside the image, or in a last vector that is short, are then
// shared out one by one, so the border costs nothing anywhere else.
#pragma once

#include <sinter/codegen/emit/block.hpp>
#include <sinter/codegen/emit/staged/tile.hpp>
#include <sinter/codegen/emit/window_taps.hpp>
#include <sinter/core/callback.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class StagedColumns {
 public:
  /// Gives a term for each plane. `rows` has a point for each row of a line, all at the same columns of the source.
  /// `inside` is as for a `WindowTap`.
  using Filter = Callback<List<Term>(Batch& rows, Term inside)>;
  /// Where a column that may lie outside the image is read.
  using Folding = Callback<WindowTap(Term column)>;

  /// `needed` are the columns of the source under the tile, and `point` is any of this work-item's.
  StagedColumns(Values& values, const StagedTile& tile, int number, const Point& point, Span needed)
      : values_(values),
        out_(values.out),
        index_(values.index),
        staging_(values.schedule.staging),
        tile_(tile),
        point_(point),
        vectors_(tile.vectors_of(number)),
        column_axis_(values.kernel.values[number].source_axes()->first + 1),
        line_lanes_(index_.size(What::line_vectors) * staging_.lanes),
        row_end_(convert(Type::i32, index_.of_value(What::sources, number, 1)) * staging_.channels) {
    Term first = needed.first * staging_.channels;
    // A tile may start in the middle of a pixel, and its lanes must keep their distance from their taps.
    if (staging_.shifts_lanes) {
      const Term first_output = tile.first_column * staging_.lanes;
      first = first + convert(Type::i32, first_output - divided(first_output, staging_.channels) * staging_.channels);
    }
    begin_ = named("begin", rounded_down(first));
    end_ = named("end", minimum((needed.last + 1) * staging_.channels, begin_ + convert(Type::i32, line_lanes_)));
  }

  /// Emits the first pass, and the barrier after it.
  void fill(const Filter& filter, const Folding& fold) const {
    out_.comment("Filter down the columns under the tile.");
    fill_vectors(filter);
    out_.comment("The same, one by one, for the elements at the edges of the image.");
    fill_edges(filter, fold);
    tile_.wait();
    out_.comment("Filter across the rows.");
  }

  /// Where the lanes of `point` find `columns` of the source, for `StagedVectors::load_elements`.
  [[nodiscard]] Term elements_at(Term columns, const Point& point) const {
    Term elements = convert(Type::i32, columns) * staging_.channels;
    if (staging_.channel_axis >= 0)
      elements = elements + convert(Type::i32, point.coordinates[staging_.channel_axis].lanes);
    Term in_line = elements - begin_;
    // The lanes that a short vector lacks find column 0 in a table.
    if (point.count) in_line = maximum(in_line, number_like(in_line, 0));
    return named("i", in_line + convert(Type::i32, tile_.line * line_lanes_));
  }

  /// The slot in which the first tap of this work-item lies, if the filter shifts lanes.
  [[nodiscard]] Term own_slot() const { return tile_.line * index_.size(What::line_vectors) + tile_.column; }

 private:
  using What = Argument::What;

  [[nodiscard]] Term rounded_down(Term element) const { return element & number_like(element, -staging_.lanes); }

  [[nodiscard]] Term has_rows(Term line) const {
    return tile_.first_line + line < index_.size(What::steps, values_.scheduled.unrolled_axis());
  }

  [[nodiscard]] Owned<Point> origin_at(Term line, const Coordinate& column, Term channel) const {
    auto origin = make_owned<Point>();
    origin->coordinates = point_.coordinates;
    origin->coordinates[values_.scheduled.unrolled_axis()] = {tile_.first_line + line};
    origin->coordinates[column_axis_] = column;
    if (staging_.channel_axis >= 0) origin->coordinates[staging_.channel_axis] = {channel};
    return origin;
  }

  void fill_vectors(const Filter& filter) const {
    const auto [line, vector] = index_.divide(tile_.member, What::line_vectors, 0, "vector");
    const Term element = named("element", begin_ + convert(Type::i32, vector) * staging_.lanes);
    const Term is_needed = (line < index_.size(What::tile_height)) & has_rows(line) & (element < end_);
    out_.begin_if(is_needed & (element >= 0) & (row_end_ >= element + staging_.lanes));
    const Term flat = cast(index_.type, element);
    const Term lanes = flat + index_.lane_numbers(staging_.lanes);
    const Term columns = divided(lanes, staging_.channels);
    const auto origin =
        origin_at(line, {columns, staging_.channels == 1 ? flat : Term{}}, lanes - columns * staging_.channels);
    origin->flat = flat;
    origin->flat_axes = axis_bit(column_axis_) | axis_or_none(staging_.channel_axis);
    Batch rows = block_from(values_, *origin);
    for (int plane = 0; const Term filtered : filter(rows, {}))
      vectors_.store(plane++, tile_.member, broadcast(filtered, staging_.lanes));
    out_.end();
  }

  void fill_edges(const Filter& filter, const Folding& fold) const {
    const Term zero = number_like(begin_, 0);
    const Term before = named("before", maximum(minimum(end_, zero) - begin_, zero));
    const Term first_after = named("after", maximum(rounded_down(row_end_), begin_));
    const Term count = cast(index_.type, before + maximum(end_ - first_after, zero)) * index_.size(What::tile_height);
    const Term edge = begin_range("edge", tile_.member, count, index_.number(values_.schedule.group_size), false);
    const auto [quotient, line] = index_.divide(edge, What::tile_height, 0, "line");
    out_.begin_if(has_rows(line));
    const Term number = convert(Type::i32, quotient);
    const Term element = named("element", select(number < before, begin_ + number, first_after + (number - before)));
    // Division rounds towards 0, and an element before the image needs it to round down.
    const Term column =
        named("i", divided(select(element < 0, element - (staging_.channels - 1), element), staging_.channels));
    const WindowTap tap = fold(column);
    const auto origin =
        origin_at(line, {cast(index_.type, tap.place)}, cast(index_.type, element - column * staging_.channels));
    Batch rows = block_from(values_, *origin);
    const Term place = line * line_lanes_ + cast(index_.type, element - begin_);
    for (int plane = 0; const Term filtered : filter(rows, tap.inside))
      vectors_.store_element(plane++, place, filtered);
    out_.end();
    out_.end();
  }

  Values& values_;
  Builder& out_;
  const Indexing& index_;
  const Staging& staging_;
  const StagedTile& tile_;
  const Point& point_;
  StagedVectors vectors_;
  /// The source axis.
  int column_axis_;
  Term line_lanes_;
  /// In elements along a row of the source, as `i32`: where it ends, and the part of it that a line keeps.
  Term row_end_, begin_, end_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
