// The inner loop of non-maximum suppression.

namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET {

/// Adds a candidate to the `count` boxes that are `kept`, unless one of them suppresses it.
template <class Real>
[[gnu::flatten]] bool keep_box(KeptBoxes<Real>* kept, Index count, const CandidateBox<Real>& candidate,
                               Real most_overlap) {
  using Half = Signed<sizeof(Real)>;
  const auto [left, top, right, bottom] = candidate.edges;
  const std::array label{static_cast<Half>(candidate.label), static_cast<Half>(candidate.label >> 32)};
  ir::Box<Pack<Real>> own{pack_of(left), pack_of(top), pack_of(right), pack_of(bottom), {}};
  own.area = ir::area_of(own.left, own.top, own.right, own.bottom);
  const auto any = [](const auto& mask) {
    return any_lane(fold_parts(mask.bits, [](auto a, auto b) { return a | b; }));
  };
  const auto both = [](const auto& a, const auto& b) { return compute(Do<Primitive::bit_and>{}, a, b); };
  const auto load = [](const auto& lanes) { return load_pack(lanes.data()); };
  for (const auto& [boxes, labels] : std::span(kept, ceil_div(count, pack_size))) {
    const auto same_class = both(compute(Do<Primitive::equal>{}, pack_of(label[0]), load(labels[0])),
                                 compute(Do<Primitive::equal>{}, pack_of(label[1]), load(labels[1])));
    if (!any(same_class)) continue;
    const ir::Box<Pack<Real>> other{load(boxes.left), load(boxes.top), load(boxes.right), load(boxes.bottom),
                                    load(boxes.area)};
    if (any(both(same_class, ir::overlaps_more_than(pack_of(most_overlap), ir::shared_area(own, other), own, other))))
      return false;
  }

  KeptBoxes<Real>& last = kept[count / pack_size];
  const Index lane = count % pack_size;
  if (lane == 0) last = {};
  last.boxes.left[lane] = left;
  last.boxes.top[lane] = top;
  last.boxes.right[lane] = right;
  last.boxes.bottom[lane] = bottom;
  last.boxes.area[lane] = own.area.parts[0][0];
  for (const int half : {0, 1}) last.labels[half][lane] = label[half];
  return true;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu::SINTER_TARGET
