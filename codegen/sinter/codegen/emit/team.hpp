// The work-items that share a row, and how they merge their partial results: across vectors, then through local memory.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The numbers that a partial result consists of, such as the best element so far and its position.
using Partial = std::vector<Term>;
using Merge = Partial (*)(const Partial& a, const Partial& b);

/// A partial result that changes in a loop.
class PartialVariables {
 public:
  PartialVariables(const Partial& first, int width) {
    for (const Term& part : first) variables_.push_back(part.builder->variable("partial", broadcast(part, width)));
  }

  [[nodiscard]] Partial read() const {
    Partial now;
    for (const Term& variable : variables_) now.push_back(variable.builder->read(variable));
    return now;
  }

  void merge_in(Merge merge, const Partial& more) const {
    const Partial merged = merge(read(), more);
    for (std::size_t k = 0; k < merged.size(); ++k)
      variables_[k].builder->assign(variables_[k], broadcast(merged[k], variables_[k].width));
  }

 private:
  Partial variables_;
};

class Team {
 public:
  /// Finds this work-item's team, and its place there. Neighbours in the group are neighbours in memory: they are in
  /// one team if the innermost axis is reduced, and otherwise in neighbouring teams.
  explicit Team(Values& values)
      : out_(values.out), index_(values.index), kernel_(values.kernel), schedule_(values.schedule) {
    using What = Argument::What;
    number = item_ = index_.grid("member", GridIndex::item_in_group);
    rank = index_.number(0);
    size = spacing_ = index_.number(1);
    if (schedule_.is_alone()) return;

    size = index_.size(What::team_size);
    if (reduces_innermost(kernel_)) {
      const Quotient place = index_.divide(item_, What::team_size, 0, "rank");
      number = place.quotient;
      rank = place.remainder;
    } else {
      const Quotient place = index_.divide(item_, What::teams, 0, "team");
      rank = place.quotient;
      number = place.remainder;
      spacing_ = index_.size(What::teams);
    }
    plane_bytes_ = values.scheduled.partial_bytes() * schedule_.group_size;
    shared_ = out_.expression(LocalArray{values.scheduled.local_planes() * plane_bytes_}, Type::u8, 1);
  }

  /// The result for the whole team, in every member, from the partial result of each.
  Partial merge_all(Merge merge, Partial own) {
    while (own[0].width > schedule_.across.lanes) {
      Partial lower;
      Partial upper;
      for (const Term& part : own) {
        lower.push_back(lower_half(part));
        upper.push_back(upper_half(part));
      }
      own = merge(lower, upper);
    }
    return schedule_.is_alone() ? own : merge_through_local_memory(merge, own);
  }

  /// Which team of its group this is.
  Term number;
  /// Of this work-item in its team, from 0 to `size - 1`.
  Term rank;
  Term size;
  /// False for the work-items left over in a group, whose team is not whole or has no row.
  Term has_row;

 private:
  /// Local memory has a plane for each number of a partial result, with a slot in it for each work-item.
  [[nodiscard]] MemoryAccess slot(std::size_t plane, Term item) const {
    const Term start = index_.number(static_cast<Index>(plane) * plane_bytes_);
    return {.array = shared_, .offset = start, .index = item, .aligned = true};
  }

  void publish(const Partial& partial) {
    for (std::size_t k = 0; k < partial.size(); ++k) out_.store(slot(k, item_), partial[k]);
  }

  Partial fetch(const Partial& like, Term item) {
    Partial fetched;
    for (std::size_t k = 0; k < like.size(); ++k)
      fetched.push_back(named("merged", out_.load(slot(k, item), like[k].type, schedule_.across.lanes)));
    return fetched;
  }

  /// In place, a member must not overwrite what another has yet to read.
  void barrier() { out_.barrier(/*orders_buffers=*/kernel_.in_place); }

  /// A tree that merges four at a time, since barriers cost more than additions. In each round, the first quarter of
  /// the members that are left take in the results of the others.
  Partial merge_through_local_memory(Merge merge, const Partial& own) {
    const auto quarter_of = [](Term count) { return native(Primitive::divide, count + 3, number_like(count, 4)); };
    const PartialVariables partial(own, schedule_.across.lanes);
    if (std::exchange(local_memory_in_use_, true)) barrier();
    publish(partial.read());
    barrier();

    const Term left = out_.begin_loop("left", cast(u32, size));
    out_.begin_body(left > 1, quarter_of(left));
    const Term kept = named("kept", quarter_of(left));
    out_.begin_if(has_row & (rank < cast(index_.type, kept)));
    // Unrolled, this loop doubles the time that a driver takes to build the kernel.
    const Term ahead = out_.begin_loop("ahead", kept, /*may_unroll=*/false);
    out_.begin_body(rank + cast(index_.type, ahead) < cast(index_.type, left), ahead + kept);
    partial.merge_in(merge, fetch(own, item_ + cast(index_.type, ahead) * spacing_));
    out_.end();
    publish(partial.read());
    out_.end();
    barrier();
    out_.end();
    return fetch(own, item_ - rank * spacing_);
  }

  Builder& out_;
  const Indexing& index_;
  const ir::Kernel& kernel_;
  const Schedule& schedule_;
  /// Of this work-item in its group, and how far apart there neighbours in a team are.
  Term item_, spacing_;
  Term shared_;
  int plane_bytes_ = 0;
  bool local_memory_in_use_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
