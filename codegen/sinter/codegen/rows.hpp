// Where the work-items of a kernel with reductions are, and how they walk along their row.
#pragma once

#include <deque>
#include <sinter/codegen/reducers.hpp>

namespace sinter::codegen {

/// One of the vectors that a work-item has in hand.
struct Stop : Site {
  using Site::Site;

  /// Whether it is inside the row. If not, it repeats a place that is.
  Term exists;
  /// The same for each lane.
  Term present;
};

class Rows {
 public:
  using What = Argument::What;

  /// Emits the start of launch `pass`.
  Rows(Values& values, int pass)
      : values_(values), out_(values.out), memory_(values.memory), schedule_(values.schedule) {
    Term group = memory_.let("group", "get_group_id(0)", {});
    const bool in_strips = schedule_.split && pass > schedule_.levels;
    const bool in_segments = schedule_.split && pass < schedule_.levels;
    // Each pass over memory starts where the one before ended, while that memory is still in the cache.
    if ((in_strips ? schedule_.levels : pass) % 2 == 1)
      group = memory_.let("group", "get_num_groups(0) - 1 - $", {group});
    segment = memory_.index(0);
    if (in_segments) std::tie(group, segment) = memory_.divide(group, "segments", What::segments, 0, "segment");
    if (in_strips) std::tie(group, segment) = memory_.divide(group, "strips", What::strips, 0, "strip");

    const Term column = join_team();
    const Term columns = memory_.argument("columns", What::columns);
    const Term rows = memory_.argument("rows", What::outer_steps);
    const Term wanted = memory_.let("row", "$ * $ + $", {group, columns, column});
    // Work-items without a row still take part in barriers.
    team.has_row =
        out_.let("has_row", {"", Type::boolean},
                 fill("($ < $) & ($ < $) & ($ < $)", {wanted, rows, column, columns, team.lane, team.lanes}));
    if (schedule_.alone) out_.line("if (!$) return;", {team.has_row});
    row = memory_.let("row", "min($, $ - 1)", {wanted, rows});
    memory_.place(site, memory_.steps_of(row, schedule_.outer()));

    steps_ = memory_.argument("row_steps", What::row_steps);
    Term end = steps_;
    begin_ = team.lane;
    if (schedule_.split) {
      const Term length = in_strips ? memory_.argument("strip_length", What::strip_length)
                                    : memory_.argument("segment_length", What::segment_length);
      begin_ = memory_.let("begin", "$ * $ + $", {segment, length, team.lane});
      end = memory_.let("end", "min(($ + 1) * $, $)", {segment, length, steps_});
    }
    end_ = memory_.let("end", "$ ? $ : 0", {team.has_row, end});
    if (schedule_.resident || (in_strips && !schedule_.alone)) resident_ = stops_from(begin_);
  }

  /// Calls `body` with the stops of the work-item: once if it has only one batch of them, else in a loop.
  template <class Body>
  void sweep(std::span<const int> needed, const Body& body) {
    const auto visit = [&](std::deque<Stop>& stops) {
      for (Stop& stop : stops) {
        for (const int value : needed) values_.prefetch(value, stop);
      }
      body(stops);
    };
    for (const int value : needed) values_.hoist(value, schedule_.reduced, site);
    if (!resident_.empty()) return visit(resident_);
    const Term step{out_.fresh("position"), memory_.index_type};
    out_.block("for ($ $ = $; $ < $; $ += $ * $)",
               {type_name(step), step, begin_, step, end_, step, schedule_.unroll, team.lanes}, [&] {
                 std::deque<Stop> stops = stops_from(step);
                 visit(stops);
               });
  }

  /// The elements of the whole row, or of one segment of it.
  Term length(Type type, const Term& of_segment = {}) {
    Term elements = memory_.argument("row_length", What::row_length);
    if (of_segment) {
      const Term full = memory_.let(
          "i", "$ * $",
          {memory_.argument("segment_length", What::segment_length), schedule_.by_rows() ? schedule_.width : 1});
      elements = memory_.let("i", "min($, $ - $ * $)", {full, elements, of_segment, full});
    }
    return values_.math.convert(type, elements);
  }

  /// The row itself, where everything that is constant along it is known.
  Site site;
  Team team;
  Term row, segment;

 private:
  /// Gives the column of the group that this work-item is in. Neighbours in the group are neighbours in memory.
  Term join_team() {
    team.member = memory_.let("member", "get_local_id(0)", {});
    team.lane = memory_.index(0);
    team.lanes = team.spacing = memory_.index(1);
    if (schedule_.alone) return team.member;
    team.lanes = memory_.argument("lanes", What::lanes);
    Term column;
    if (schedule_.by_rows()) {
      std::tie(column, team.lane) = memory_.divide(team.member, "lanes", What::lanes, 0, "lane");
    } else {
      std::tie(team.lane, column) = memory_.divide(team.member, "columns", What::columns, 0, "column");
      team.spacing = memory_.argument("columns", What::columns);
    }
    return column;
  }

  std::deque<Stop> stops_from(const Term& first) {
    std::deque<Stop> stops;
    for (int k = 0; k < schedule_.unroll; ++k) {
      Stop& stop = stops.emplace_back(site, schedule_.reduced);
      const Term step = k == 0 ? first : memory_.let("i", "$ + $ * $", {first, k, team.lanes});
      stop.present = stop.exists = out_.let("exists", {"", Type::boolean}, fill("$ < $", {step, end_}));
      memory_.place(stop, memory_.steps_of(memory_.let("i", "min($, $ - 1)", {step, steps_}), schedule_.reduced));
      if (schedule_.in_place) stop.readable = stop.exists;
      if (schedule_.by_rows() && schedule_.partial) {
        stop.present = values_.math.compare("<", memory_.lane_numbers(),
                                            values_.math.select(stop.exists, stop.count, memory_.index(0)));
      }
    }
    return stops;
  }

  Values& values_;
  Writer& out_;
  Addressing& memory_;
  const Schedule& schedule_;
  Term steps_, begin_, end_;
  std::deque<Stop> resident_;
};

}  // namespace sinter::codegen
