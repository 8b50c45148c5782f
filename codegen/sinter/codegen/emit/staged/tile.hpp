// The tile of a work-group that stages filters, a work-item's place in it, and the local memory of each filter.
#pragma once

#include <sinter/codegen/emit/values.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Planes of vectors in local memory. A vector is cut into pieces of one load each, and with `apart` each piece has a
/// plane of its own, so that neighbouring work-items reach it in different banks.
class StagedVectors {
 public:
  StagedVectors(Term array, LaneType element, const Staging& staging, bool apart)
      : type(element),
        piece_lanes(std::min(staging.lanes, full_load_bytes / bytes_of(element))),
        array_(array),
        slots_(staging.slots),
        pieces_(staging.lanes / piece_lanes),
        apart_(apart && pieces_ > 1) {}

  void store(int plane, Term slot, Term vector) const {
    for (int piece = 0; piece < pieces_; ++piece)
      array_.builder->store(piece_at(plane, slot, 0, piece), lanes_of(vector, piece * piece_lanes, piece_lanes));
  }

  /// Loads one piece of the vector that is `further` slots after `slot`.
  [[nodiscard]] Term load_piece(int plane, Term slot, int further, int piece) const {
    return named("x", array_.builder->load(piece_at(plane, slot, further, piece), type, piece_lanes));
  }

  /// `element` counts lanes from the start of the plane.
  void store_element(int plane, Term element, Term value) const {
    Term place = element;
    if (apart_) {
      const Term piece = divided(element, piece_lanes);
      const Term slot = divided(piece, pieces_);
      place = ((piece - slot * pieces_) * slots_ + slot) * piece_lanes + (element - piece * piece_lanes);
    }
    array_.builder->store(element_at(plane, place, 0), value);
  }

  /// For each lane of `elements`, the one that is `further` after it. The pieces must not lie apart.
  [[nodiscard]] Term load_elements(int plane, Term elements, int further) const {
    List<Term> lanes;
    for (int lane = 0; lane < elements.width; ++lane)
      lanes.push_back(array_.builder->load(element_at(plane, lane_of(elements, lane), further), type, 1));
    return named("x", assemble(lanes));
  }

  /// For a plane that is known only at run time: a slot, or an element, of it, counted from the start of plane 0.
  [[nodiscard]] Term slot_in(Term plane, Term slot) const {
    return slot + plane * (Index{slots_} * (apart_ ? pieces_ : 1));
  }
  [[nodiscard]] Term element_in(Term plane, Term element) const {
    return element + cast(element.type, plane) * (Index{slots_} * pieces_ * piece_lanes);
  }

  const LaneType type;
  const int piece_lanes;

 private:
  // The constant part of an address goes in the index, and so becomes an immediate offset of the machine instruction.
  [[nodiscard]] MemoryAccess piece_at(int plane, Term slot, int further, int piece) const {
    const int between_slots = apart_ ? 1 : pieces_;
    const int index = plane * slots_ * pieces_ + further * between_slots + piece * (apart_ ? slots_ : 1);
    const Term offset = named("a", cast(u32, slot) * (Index{between_slots} * piece_lanes * bytes_of(type)));
    return {.array = array_, .offset = offset, .index = number_like(offset, index), .aligned = true};
  }
  [[nodiscard]] MemoryAccess element_at(int plane, Term element, int further) const {
    const Term offset = named("a", cast(u32, element) * bytes_of(type));
    const Index index = Index{plane} * slots_ * pieces_ * piece_lanes + further;
    return {.array = array_, .offset = offset, .index = number_like(offset, index)};
  }

  Term array_;
  int slots_;
  int pieces_;
  bool apart_;
};

class StagedTile {
 public:
  using What = Argument::What;

  /// Emits the start of a launch. A work-item with no place takes one that exists, since it must meet every barrier.
  explicit StagedTile(Values& values)
      : values_(values), index_(values.index), schedule_(values.schedule), staging_(values.schedule.staging) {
    const int rows = values.scheduled.unrolled_axis();
    member = index_.grid("member", GridIndex::item_in_group);
    steps = index_.unflatten(index_.grid("tile", GridIndex::group), first_axes(values.kernel.rank));
    const Quotient across = index_.divide(member, What::tile_width, 0, "column");
    const Quotient down = index_.divide(across.quotient, What::tile_height, 0, "line");
    column = across.remainder;
    line = down.remainder;
    const int spread_axis = values.scheduled.spread_channel_axis();
    const int channels = spread_axis >= 0 ? staging_.channels : 1;
    has_place = down.quotient < channels;
    if (spread_axis >= 0) steps[spread_axis] = named("i", minimum(down.quotient, index_.number(channels - 1)));
    first_column = enter(values.scheduled.tile_width_axis(), What::tile_width, column);
    first_line = enter(rows, What::tile_height, line);
    for (const int filter : staging_.filters)
      arrays_[filter] = values.out.expression(LocalArray{values.fits[filter].staged_bytes}, Type::u8, 1);
  }

  [[nodiscard]] StagedVectors vectors_of(int filter) const {
    const bool reads_vectors = staging_.shifts_lanes || staging_.first_pass == FirstPass::across;
    return {*arrays_.find(filter), staged_type(values_.kernel, filter), staging_, reads_vectors};
  }

  /// The outputs of `filter` that the tile has, along its rows (0) or its columns (1).
  [[nodiscard]] Span outputs(int filter, int k) const {
    const ir::Position& position = values_.kernel.values[filter].source_axes()->positions[k];
    const int step = k == 0 ? schedule_.along.registers : schedule_.width();
    const bool is_flat = k == 1 && schedule_.vector_axes != 0;
    const int channels = is_flat && values_.scheduled.spread_channel_axis() < 0 ? staging_.channels : 1;
    const Term first = (k == 0 ? first_line : first_column) * step;
    const Term end = minimum(first + index_.size(k == 0 ? What::tile_height : What::tile_width) * step,
                             is_flat ? index_.size(What::vector_extent) : index_.size(What::extent, position.axis));
    const auto output_at = [&](Term place) {
      const auto at = make_owned<Location>();
      at->coordinates[position.axis] = {divided(place, channels)};
      return convert(Type::i32, index_.position(filter, k, *at).lanes);
    };
    const Term one_end = output_at(first);
    const Term other_end = output_at(end - 1);
    if (position.step == 1) return {one_end, other_end};
    return {minimum(one_end, other_end), maximum(one_end, other_end)};
  }

  /// Ends the first pass of a filter.
  void wait() const { values_.out.barrier(/*orders_buffers=*/false); }
  /// Ends the second. In a nested reduction, the next step will overwrite what it has read.
  void release(int filter) const {
    if (values_.kernel.values[filter].source_axes()->first > max_rank) wait();
  }

  /// Of this work-item: its number in the group, its steps in the domain, and those within the tile.
  Term member;
  StepsByAxis steps;
  Term column, line;
  Term has_place;
  /// The steps at which the tile starts.
  Term first_column, first_line;

 private:
  Term enter(int axis, What tile_size, Term within) {
    const Term first = named("first", steps[axis] * index_.size(tile_size));
    const Term count = index_.size(What::steps, axis);
    has_place = has_place & (first + within < count);
    steps[axis] = named("i", minimum(first + within, count - 1));
    return first;
  }

  Values& values_;
  const Indexing& index_;
  const Schedule& schedule_;
  const Staging& staging_;
  SortedMap<int, Term> arrays_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
