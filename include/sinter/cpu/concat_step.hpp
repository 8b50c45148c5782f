// The step of a concat. Each input has a frame of its own, which is moved to the part of the tile that falls in that
// input, and writes that part.
#pragma once

#include <sinter/cpu/sink.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class ConcatStep final : public Step {
 public:
  ConcatStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : Step(owner, value),
        source_axis_(value.source_axes()->first),
        position_(value.source_axes()->positions[0]),
        dim_(frame.geometry.dim_of(position_.axis)) {
    if (target != nullptr && !frame.kernel.in_place) {
      write_to(*target);
    } else {
      own_dense_tile();
    }
    if (!extents.uses(dim_)) dim_ = no_dim;
    step_ = dim_ == no_dim ? 1 : position_.step * frame.geometry.steps[position_.axis];

    Geometry inner = frame.geometry;
    if (dim_ != no_dim) inner.axes[dim_] |= axis_bit(source_axis_);
    inner.steps[source_axis_] = step_;
    const bool covers_all = extents.whole[dim_] && extents.capacity[dim_] == value.source_axes()->output_extent;
    parts_ = parts_end_ = frame.scratch.array<Part>(std::ssize(value.inputs));
    for (Index start = 0; const int input : value.inputs) {
      const Index length = value.source_axes()->input_extents[parts_end_ - parts_];
      if (dim_ != no_dim) inner.extents.set(dim_, std::min(extents.capacity[dim_], length), covers_all);
      Frame& part = frame.nested(inner);
      new (parts_end_++) Part{&part, Sink(part, input, value.axes, tile.strides), start, start + length};
      start += length;
    }
  }

  void compute() override {
    const Index count = counts()[dim_];
    const Index first = frame.locate(position_);
    for (Index done = 0; done < count;) {
      const Index coordinate = first + done * step_;
      const Part* part =
          std::partition_point(parts_, parts_end_, [&](const Part& other) { return other.end <= coordinate; });
      const Index room = step_ > 0 ? part->end - coordinate : coordinate - part->start + 1;
      const Index taken = std::min(count - done, step_ == 1 ? room : ceil_div(room, distance(step_)));
      PerDim place{};
      place[dim_] = done;
      Frame& inner = *part->frame;
      inner.follow(frame, axes, place);
      inner.move(source_axis_, coordinate - part->start);
      for (int dim = 0; dim < tile_rank; ++dim) inner.resize(dim, dim == dim_ ? taken : frame.count[dim]);
      inner.settle();
      part->sink.write(tile.data + done * tile.strides[dim_]);
      done += taken;
    }
  }

 private:
  /// An input, and the coordinates of the output that it covers.
  struct Part {
    Frame* frame;
    Sink sink;
    Index start;
    Index end;
  };

  int source_axis_;
  const ir::Position& position_;
  /// The dim that runs along the joined axis, and how far along that axis its elements are apart.
  int dim_;
  Index step_ = 1;
  Part* parts_;
  Part* parts_end_;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
SINTER_ENTRY Step& make_concat_step(Frame& frame, const ir::Value& value, const PerDim* target) {
  return frame.scratch.make<ConcatStep>(frame, value, target);
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
