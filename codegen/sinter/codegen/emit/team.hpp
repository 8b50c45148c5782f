// The work-items that share a row, and how they merge their partial results: across vectors, then through local memory.
#pragma once

#include <sinter/codegen/emit/partial.hpp>
#include <sinter/codegen/emit/values.hpp>
#include <sinter/core/callback.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class Team {
 public:
  /// Takes the result for the whole team, which every member gets.
  using Then = Callback<void(const Partial& merged)>;

  /// Finds this work-item's team, and its place there.
  explicit Team(Values& values)
      : out_(values.out), index_(values.index), kernel_(values.kernel), schedule_(values.schedule) {
    using What = Argument::What;
    number = item_ = index_.grid("member", GridIndex::item_in_group);
    rank = index_.number(0);
    size = spacing_ = index_.number(1);
    if (schedule_.is_alone()) return;

    size = index_.size(What::team_size);
    if (!schedule_.teams_interleave) {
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
    shared_ = out_.expression(LocalArray{schedule_.merged_numbers * plane_bytes_}, Type::u8, 1);
  }

  /// Merges those lanes of a partial result that belong to one row.
  [[nodiscard]] Partial merge_lanes(Merge merge, Partial own) const {
    while (own[0].width > schedule_.across.lanes) {
      Partial lower;
      Partial upper;
      for (const Term& part : own) {
        lower.push_back(lower_half(part));
        upper.push_back(upper_half(part));
      }
      own = merge(lower, upper);
    }
    return own;
  }

  /// Asks for the partial results of all members to be merged. That may wait until `settle`, so that several merges
  /// share their barriers.
  void merge_all(Merge merge, const Partial& own, Then then) {
    Request request{merge, merge_lanes(merge, own), std::move(then)};
    if (schedule_.is_alone()) return request.then(request.own);
    requests_.push_back(std::move(request));
  }

  /// Carries out the merges that have been asked for, and those that they ask for in turn.
  void settle() {
    while (!requests_.empty()) {
      auto end = requests_.begin();
      for (Index room = schedule_.merged_numbers; end != requests_.end() && room >= std::ssize(end->own); ++end)
        room -= std::ssize(end->own);
      const List<Request> round(requests_.begin(), end);
      requests_.erase(requests_.begin(), end);
      const Partial merged = merge_through_local_memory(round);
      for_each_part(round, [&](const Request& request, auto part) { request.then(part(merged)); });
    }
  }

  /// Which team of its group this is.
  Term number;
  /// This work-item's place in its team, from 0 to `size - 1`.
  Term rank;
  Term size;
  /// False for the work-items left over in a group, whose team is not whole or has no row.
  Term has_row;

 private:
  struct Request {
    Merge merge;
    Partial own;
    Then then;
  };

  /// The numbers of a round's requests lie end to end. This gives `visit` each request, and what picks out its own.
  template <class Visit>
  static void for_each_part(std::span<const Request> round, const Visit& visit) {
    Index first = 0;
    for (const Request& request : round) {
      const Index end = first + std::ssize(request.own);
      visit(request, [first, end](const Partial& all) { return Partial(all.begin() + first, all.begin() + end); });
      first = end;
    }
  }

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
  Partial merge_through_local_memory(std::span<const Request> requests) {
    const auto quarter_of = [](Term count) { return divided(count + 3, 4); };
    Partial own;
    for (const Request& request : requests) own.append(request.own.begin(), request.own.end());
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
    const Partial other = fetch(own, item_ + cast(index_.type, ahead) * spacing_);
    const Partial before = partial.read();
    Partial after;
    for_each_part(requests, [&](const Request& request, auto part) {
      for (const Term& merged : request.merge(part(before), part(other))) after.push_back(merged);
    });
    partial.assign(after);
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
  /// This work-item's number in its group, and the distance there between neighbouring members of a team.
  Term item_, spacing_;
  Term shared_;
  int plane_bytes_ = 0;
  bool local_memory_in_use_ = false;
  List<Request> requests_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
