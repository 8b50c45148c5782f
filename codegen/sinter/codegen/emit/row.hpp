// The row that a work-item of a kernel with reductions works on, and how it walks along it.
//
// A row is all the elements that reduce to one result. The members of a team take its vectors in turn, so that
// neighbours read neighbouring memory, and each takes a batch of them at a time. If the row is split among
// work-groups, a team has one segment of it, and leaves its partial result in scratch memory for the next launch.
#pragma once

#include <sinter/codegen/emit/team.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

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
        schedule_(values.schedule) {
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
    if (schedule_.is_resident() || (in_strips && !schedule_.is_alone())) only_batch_ = batch_from(begin_);
  }

  /// Gives the work-item's vectors, with the loads of `needed` issued. Unless one batch holds them all, this opens a
  /// loop over batches, which `end_walk` closes.
  Batch& begin_walk(std::span<const int> needed) {
    for (const int value : needed) values_.hoist(value, kernel_.reduced, point);
    if (only_batch_.empty())
      batch_in_loop_ = batch_from(begin_range("position", begin_, end_, team.size * schedule_.along.registers));
    Batch& batch = only_batch_.empty() ? batch_in_loop_ : only_batch_;
    for (Point& vector : batch) {
      for (const int value : needed) values_.prefetch(value, vector);
    }
    return batch;
  }

  void end_walk() {
    if (only_batch_.empty()) out_.end();
  }

  /// How many elements the whole row has, and one segment of it.
  [[nodiscard]] Term length(LaneType type) const { return cast(type, index_.size(What::row_length)); }
  [[nodiscard]] Term segment_length(LaneType type, Term which) const {
    const Term full = index_.size(What::segment_length) * (reduces_innermost(kernel_) ? schedule_.width() : 1);
    return cast(type, minimum(full, index_.size(What::row_length) - which * full));
  }

  /// Where in scratch memory the result of a segment is. The merged result comes after the last segment's.
  [[nodiscard]] MemoryAccess scratch_slot(int plane, Term which) const {
    const Term scratch =
        out_.argument({.what = What::scratch, .type = Type::u8, .usage = Argument::Usage::read_and_written});
    // Either way, neighbouring work-items read neighbouring slots.
    const Term slot = reduces_innermost(kernel_) ? number_ * (index_.size(What::segments) + 1) + which
                                                 : which * index_.size(What::outer_steps) + number_;
    const Term start = index_.size(What::plane_bytes) * plane;
    return {.array = scratch, .offset = start, .index = named("slot", slot), .aligned = true};
  }

  Team team;
  /// The row itself, where everything that is constant along it is known.
  Point point;
  /// Which segment or strip of it the team has.
  Term segment;

 private:
  void find_row(Term group) {
    const Term teams = index_.size(What::teams);
    const Term rows = index_.size(What::outer_steps);
    const Term wanted = named("row", group * teams + team.number);
    const Term team_has_row = (wanted < rows) & (team.number < teams);
    team.has_row = named("has_row", team_has_row & (team.rank < team.size));
    // Work-items without a row still take part in barriers, if there are any.
    if (schedule_.is_alone()) out_.return_if(~team.has_row);
    number_ = named("row", minimum(wanted, rows - 1));
    index_.move_to(point, index_.unflatten(number_, kept_axes(kernel_)));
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

  Batch batch_from(Term first) {
    Batch batch;
    for (int k = 0; k < schedule_.along.registers; ++k) {
      Point& vector = batch.emplace_back(point, kernel_.reduced);
      const Term wanted = named("i", first + team.size * k);
      vector.lanes_exist = vector.exists = named("exists", wanted < end_);
      const Term step = named("i", minimum(wanted, index_.size(What::row_steps) - 1));
      index_.move_to(vector, index_.unflatten(step, kernel_.reduced));
      if (kernel_.in_place) vector.readable = vector.exists;
      if (reduces_innermost(kernel_) && schedule_.short_vectors) {
        const Term count = select(vector.exists, vector.count, index_.number(0));
        vector.lanes_exist = index_.lane_numbers() < count;
      }
    }
    return batch;
  }

  Values& values_;
  Builder& out_;
  const Indexing& index_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  /// Which row it is.
  Term number_;
  /// The steps along the row that this work-item takes lie between these.
  Term begin_, end_;
  Batch only_batch_, batch_in_loop_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
