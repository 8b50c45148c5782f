// The row that a work-item of a kernel with reductions works on, and how it walks along it.
//
// A row is all the elements that reduce to one result. The members of a team take its vectors in turn, so that
// neighbours read neighbouring memory, and each takes a batch of them at a time. If the row is split among
// work-groups, a team has one segment of it, and leaves its partial result in scratch memory for the next launch.
//
// A team may take a block of rows side by side. Whatever those have in common is then loaded once for them all.
#pragma once

#include <sinter/codegen/emit/block.hpp>
#include <sinter/codegen/emit/team.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The part of a row whose partial result has a slot in scratch memory.
struct Segment {
  /// The merged result comes after the last segment's.
  Term number;
  /// Absent, or which of the row's pooled columns is meant. If absent, each lane means its own.
  Term column{};
};

class Row {
 public:
  using What = Argument::What;

  /// Emits the start of a launch.
  Row(Values& values, int launch)
      : team(values),
        values_(values),
        out_(values.out),
        index_(values.index),
        kernel_(values.kernel),
        schedule_(values.schedule),
        walked_(values.scheduled.walked_axes()),
        along_lanes_(values.scheduled.walks_innermost()) {
    const int levels = values.scheduled.level_count();
    // The launch that only writes cuts a row into strips, which may be shorter than its segments.
    const bool in_strips = schedule_.is_split() && launch > levels;
    const bool in_segments = schedule_.is_split() && launch < levels;

    Term group = index_.grid("group", GridIndex::group);
    // Each pass over memory starts where the one before ended, while that memory is still in the cache.
    if ((in_strips ? levels : launch) % 2 == 1)
      group = named("group", index_.grid(nullptr, GridIndex::group_count) - 1 - group);
    segment = index_.number(0);
    if (in_segments || in_strips) {
      const Quotient place = index_.divide(group, in_strips ? What::strips : What::segments, 0, "segment");
      group = place.quotient;
      segment = place.remainder;
    }
    find_row(group);
    find_bounds(in_strips ? What::strip_length : What::segment_length);
    if (schedule_.is_resident() || (in_strips && !schedule_.loops_over_strips)) only_batch_ = batch_from(begin_, false);
  }

  /// Gives the work-item's vectors, row after row, with the loads of `needed` issued. Unless one batch holds them all,
  /// this opens a loop over batches, which `end_walk` closes. Every other such loop goes backwards, and
  /// so starts with what is still in the cache.
  Batch& begin_walk(std::span<const int> needed) {
    for (Point& point : points) {
      for (const int value : needed) values_.hoist(value, walked_, point);
    }
    if (only_batch_.empty()) {
      backwards_ = !schedule_.is_split() && !backwards_;
      const Term step = team.size * schedule_.along.registers;
      batch_in_loop_ = batch_from(begin_range("position", begin_, end_, step, points.size() == 1), backwards_);
    }
    Batch& batch = only_batch_.empty() ? batch_in_loop_ : only_batch_;
    for (Point& vector : batch) {
      for (const int value : needed) values_.prefetch(value, vector);
    }
    for (const int value : needed) values_.lower_together(value, batch);
    return batch;
  }

  /// The vectors that a batch has of one row of the block.
  [[nodiscard]] std::span<Point> of_row(Batch& batch, int row) const {
    const auto count = static_cast<std::size_t>(schedule_.along.registers);
    return std::span(batch).subspan(static_cast<std::size_t>(row) * count, count);
  }

  [[nodiscard]] bool goes_backwards() const { return only_batch_.empty() && backwards_; }

  void end_walk() {
    if (only_batch_.empty()) out_.end();
  }

  /// How many elements the whole row has, and one segment of it.
  [[nodiscard]] Term length(LaneType type) const { return cast(type, index_.size(What::row_length)); }
  [[nodiscard]] Term segment_length(LaneType type, Term which) const {
    const Term first = which * index_.size(What::segment_length);
    const Term end = minimum(first + index_.size(What::segment_length), index_.size(What::row_steps));
    return cast(type, elements_before(end) - elements_before(first));
  }

  /// Opens a loop in which the team shares out the segments of the row.
  [[nodiscard]] Segment begin_segments() const {
    const Term segments = index_.size(What::segments);
    if (!schedule_.pools_columns) return {begin_range("other", team.rank, segments, team.size)};
    const int innermost = kernel_.rank - 1;
    const Term other = begin_range("other", team.rank, segments * index_.size(What::extent, innermost), team.size);
    const Quotient place = index_.divide(other, What::extent, innermost, "column");
    return {place.quotient, place.remainder};
  }

  /// Which of the row's pooled columns each lane is, or no term if there are none.
  [[nodiscard]] Term own_columns() const {
    return schedule_.pools_columns ? origin_.coordinates[kernel_.rank - 1].lanes : Term{};
  }

  [[nodiscard]] Term load_partial(int plane, Segment which, LaneType type) const {
    MemoryAccess slot = scratch_slot(plane, which.number);
    const int width = schedule_.across.lanes;
    if (!which.column) return named("x", out_.load(slot, type, width));
    const Term lanes = width == 1 ? index_.number(0) : index_.flat_lanes(origin_) - origin_.flat;
    const Term elements = named("slot", (lanes - own_columns()) + (slot.index * width + which.column));
    List<Term> loaded;
    for (int lane = 0; lane < width; ++lane) {
      slot.index = lane_of(elements, lane);
      loaded.push_back(out_.load(slot, type, 1));
    }
    return named("x", assemble(loaded));
  }

  /// Where in scratch memory the result of a segment is.
  [[nodiscard]] MemoryAccess scratch_slot(int plane, Term which) const {
    const Term scratch = out_.argument(scratch_memory);
    // Either way, neighbouring work-items read neighbouring slots.
    const Term slot = along_lanes_ ? number_ * (index_.size(What::segments) + 1) + which
                                   : which * index_.size(What::outer_steps) + number_;
    const Term start = index_.size(What::plane_bytes) * plane;
    return {.array = scratch, .offset = start, .index = named("slot", slot), .aligned = true};
  }

  Team team;
  /// The rows of the block, where everything that is constant along each is known.
  Batch points;
  /// Which segment or strip of them the team has.
  Term segment;

 private:
  [[nodiscard]] Term elements_before(Term step) const {
    if (!along_lanes_) return step;
    if (!schedule_.short_vectors) return step * schedule_.width();
    const Quotient place = index_.divide(step, What::tiles, kernel_.rank - 1, "i");
    return place.quotient * index_.size(What::vector_extent) + place.remainder * schedule_.width();
  }

  void find_row(Term group) {
    const Term teams = index_.size(What::teams);
    const Term rows = index_.size(What::outer_steps);
    const Term wanted = named("row", group * teams + team.number);
    const Term team_has_row = (wanted < rows) & (team.number < teams);
    team.has_row = named("has_row", team_has_row & (team.rank < team.size));
    // Work-items without a row still take part in barriers, if there are any.
    if (schedule_.is_alone()) out_.return_if(~team.has_row);
    number_ = named("row", minimum(wanted, rows - 1));
    index_.move_to(origin_, index_.unflatten(number_, first_axes(kernel_.rank) & ~walked_));
    if (schedule_.block_axis >= 0) {
      points = block_from(values_, origin_);
    } else {
      points.emplace_back(origin_, 0);
    }
  }

  void find_bounds(What piece_length) {
    begin_ = team.rank;
    Term end = index_.size(What::row_steps);
    if (schedule_.is_split()) {
      const Term length = index_.size(piece_length);
      begin_ = named("begin", segment * length + team.rank);
      end = named("end", minimum((segment + 1) * length, end));
    }
    end_ = named("end", select(team.has_row, end, index_.number(0)));
  }

  Batch batch_from(Term first, bool backwards) {
    Batch batch;
    const Term last = index_.size(What::row_steps) - 1;
    for (int k = 0; k < schedule_.along.registers; ++k) {
      Point& vector = batch.emplace_back(points[0], walked_);
      const Term wanted = named("i", first + team.size * k);
      vector.lanes_exist = vector.exists = named("exists", wanted < end_);
      const Term step = minimum(wanted, last);
      index_.move_to(vector, index_.unflatten(named("i", backwards ? last - step : step), walked_));
      if (kernel_.in_place) vector.readable = vector.exists;
      if (along_lanes_ && schedule_.short_vectors) {
        const Term count = select(vector.exists, vector.count, index_.number(0));
        vector.lanes_exist = index_.lane_numbers(schedule_.width()) < count;
      }
    }
    for (const Point& row : std::span(points).subspan(1)) {
      for (int k = 0; k < schedule_.along.registers; ++k) {
        Point& vector = batch.emplace_back(row, walked_);
        static_cast<Location&>(vector) = batch[k];
        vector.coordinates[schedule_.block_axis] = row.coordinates[schedule_.block_axis];
      }
    }
    return batch;
  }

  Values& values_;
  Builder& out_;
  const Indexing& index_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  const AxisSet walked_;
  /// Whether the lanes of a vector lie in one row.
  const bool along_lanes_;
  /// The direction of the last loop.
  bool backwards_ = true;
  Point origin_;
  /// Which row, or block of rows, it is.
  Term number_;
  /// The steps along the row that this work-item takes lie between these.
  Term begin_, end_;
  Batch only_batch_, batch_in_loop_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
