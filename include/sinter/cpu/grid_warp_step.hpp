// The step of a warp that reads a computed image on a grid, as a box does: each position varies along a dim of its own.
//
// A **line** is a row of the memory under the image, which is a column of an image that is turned. Only the lines that
// taps read are computed, and each only at its taps: the first tap of every output, then the second, and so on. So the
// interpolation reads side by side, with no gather. Outputs along a line are side by side in the tile too, and whoever
// reads that of a turned image transposes it.
#pragma once

#include <sinter/cpu/loops/warps.hpp>
#include <sinter/cpu/picked_step.hpp>
#include <sinter/cpu/sink.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// How the axes of a warp's image and the dims of its tile go together.
struct WarpGrid {
  /// Nothing if the warp has no grid in the tiles of `frame`, or if its lines would be too short to pay.
  [[gnu::cold]] static std::optional<WarpGrid> of(const Frame& frame, const ir::Value& warp) {
    const std::optional<int> along = picked_axis_of_warp(frame.kernel, warp);
    if (!along) return std::nullopt;
    const Extents extents = frame.geometry.extents_along(warp.axes);
    const auto varies = [&](int input, int dim) {
      return (frame.kernel.values[warp.inputs[input]].axes & frame.geometry.axes[dim]) != 0;
    };
    WarpGrid grid{.along = *along};
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      const bool moves_along = varies(ir::Warp::first_position + *along, dim);
      const bool moves_across = varies(ir::Warp::first_position + 1 - *along, dim);
      if (!extents.uses(dim)) continue;
      if ((moves_along && moves_across) || ((moves_along || moves_across) && varies(0, dim))) return std::nullopt;
      int& role = moves_along ? grid.along_dim : moves_across ? grid.across_dim : grid.channel_dim;
      if (std::exchange(role, dim) != no_dim) return std::nullopt;
    }
    const bool pays = extents.capacity[grid.along_dim] >= pack_size && extents.capacity[grid.channel_dim] < pack_size;
    return pays ? std::optional(grid) : std::nullopt;
  }

  /// The axis of the image that lines run along: 0 or 1.
  int along;
  int along_dim = no_dim;
  int across_dim = no_dim;
  int channel_dim = no_dim;
};

/// `Real` is the type of the image and of the weights.
template <class Real>
class GridWarpStep final : public Step {
 public:
  GridWarpStep(Frame& owner, const ir::Value& value, const WarpGrid& grid, const WarpLoops<Real>& loops)
      : Step(owner, value),
        warp_(*value.find<ir::Warp>()),
        grid_(grid),
        find_(loops.find),
        mix_(loops.mix_lines),
        border_value_(frame.shared(value.inputs[ir::Warp::border_input])),
        along_(side_for(value, grid.along, grid.along_dim)),
        across_(side_for(value, 1 - grid.along, grid.across_dim)),
        places_(frame.scratch.array<std::int32_t>(line_length())),
        picks_{.axis = along_.source_axis,
               .columns = places_,
               .changes = 0,
               .make = make_picked_step<Picker>,
               .row_axis = across_.source_axis} {
    std::fill_n(places_, line_length(), -1);
    PerDim strides{};
    strides[grid.along_dim] = element_size;
    Index bytes = along_.taps.pitch * element_size;
    for (const int dim : {grid.across_dim, grid.channel_dim}) {
      if (dim != no_dim) strides[dim] = std::exchange(bytes, bytes * extents.capacity[dim]);
    }
    own_tile(strides, bytes);
    open_image(value.inputs[0]);
  }

  void compute() override {
    const PerDim count = counts();
    const bool is_along_edge = find_taps(along_, count[grid_.along_dim]);
    const bool is_near_edge = find_taps(across_, count[grid_.across_dim]) || is_along_edge;
    image_frame_->follow(frame, axes, {});
    image_frame_->resize(channel_dim, count[grid_.channel_dim]);
    pick_taps(count[grid_.along_dim]);
    held_.fill(-1);

    WarpedRun run{.data = tile.data,
                  .count = count[grid_.along_dim],
                  .pixel = element_size,
                  .channel = tile.strides[grid_.channel_dim],
                  .border_value = border_value_.get().data,
                  .is_near_edge = is_near_edge,
                  .fetches = false};
    TapLines<Real> lines{.channel = line_length(), .channels = count[grid_.channel_dim]};
    for (Index output = 0; output < count[grid_.across_dim]; ++output, run.data += tile.strides[grid_.across_dim]) {
      const TapRows<Real> taps = across_.taps.from(output);
      if (output + 1 < count[grid_.across_dim] && taps.places[1] != taps.places[0])
        picks_.rows_ahead = taps.places[1] - taps.places[0];
      for (int tap = 0; tap < warp_.taps; ++tap) lines.of_tap[tap] = line_for(taps, tap);
      mix_(run, lines, along_.taps, taps);
    }
  }

 private:
  /// Of the frame of the image.
  static constexpr int channel_dim = 1;
  static constexpr int pixel_dim = 2;

  /// One of the two axes of the image.
  struct Side {
    Step& positions;
    int source_axis;
    int extent;
    TapRows<Real> taps;
  };

  /// Made to depend on `Real`, so that it is compiled only where this step is used.
  using Picker = RowPicker<std::enable_if_t<sizeof(Real) != 0, std::uint8_t>>;

  Side side_for(const ir::Value& value, int k, int dim) {
    Step* positions = &frame.shared(value.inputs[ir::Warp::first_position + k]);
    if (dim != no_dim && positions->tile.strides[dim] != sizeof(float))
      positions = &frame.staged(*positions, positions->extents, positions->extents.dense_strides(sizeof(float)));
    const Index pitch = whole_packs(extents.capacity[dim]);
    return {*positions,
            value.source_axes()->first + k,
            warp_.sources[k],
            {frame.scratch.array<std::int32_t>(warp_.taps * pitch), frame.scratch.array<Real>((warp_.taps + 1) * pitch),
             pitch}};
  }

  [[nodiscard]] Index line_length() const { return warp_.taps * along_.taps.pitch; }

  void open_image(int image) {
    Geometry inner;
    inner.steps = frame.geometry.steps;
    inner.steps[along_.source_axis] = inner.steps[across_.source_axis] = 1;
    inner.axes[pixel_dim] = axis_bit(along_.source_axis);
    inner.extents.set(pixel_dim, line_length());
    if (grid_.channel_dim != no_dim) {
      inner.axes[channel_dim] = frame.geometry.axes[grid_.channel_dim];
      inner.extents.set(channel_dim, extents.capacity[grid_.channel_dim], extents.whole[grid_.channel_dim]);
    }
    image_frame_ = &frame.nested(inner);
    image_frame_->picks = &picks_;
    sink_ = Sink(*image_frame_, image, inner.axes[channel_dim] | inner.axes[pixel_dim],
                 inner.extents.dense_strides(element_size));
    for (int slot = 0; slot < warp_.taps; ++slot) lines_[slot] = frame.scratch.array<Real>(inner.extents.size());
  }

  /// Says whether any of them is near an edge.
  bool find_taps(const Side& side, Index count) const {
    return find_(side.taps, reinterpret_cast<const float*>(side.positions.get().data), 1, count, side.extent,
                 warp_.border);
  }

  /// Has the lines computed at the taps of `count` outputs. Spare places repeat those of the last output.
  void pick_taps(Index count) {
    const TapRows<Real>& taps = along_.taps;
    for (std::int32_t* first = taps.places; first != taps.places + line_length(); first += taps.pitch)
      std::fill(first + count, first + taps.pitch, first[count - 1]);
    if (std::equal(places_, places_ + line_length(), taps.places)) return;
    std::copy_n(taps.places, line_length(), places_);
    ++picks_.changes;
    image_frame_->note_new_picks();
  }

  /// The line of one of an output's `taps`. If it is not held, it takes the place of one that the output does not read.
  const Real* line_for(const TapRows<Real>& taps, int tap) {
    const auto line_of = [&](int number) { return taps.places[number * taps.pitch]; };
    int spare = 0;
    for (int slot = 0; slot < warp_.taps; ++slot) {
      if (held_[slot] == line_of(tap)) return lines_[slot];
      bool is_read = false;
      for (int other = 0; other < warp_.taps; ++other) is_read = is_read || held_[slot] == line_of(other);
      if (!is_read) spare = slot;
    }
    held_[spare] = line_of(tap);
    image_frame_->move(across_.source_axis, line_of(tap));
    image_frame_->settle();
    sink_.write(reinterpret_cast<std::byte*>(lines_[spare]));
    return lines_[spare];
  }

  const ir::Warp& warp_;
  WarpGrid grid_;
  typename WarpLoops<Real>::Find find_;
  typename WarpLoops<Real>::MixLines mix_;
  Step& border_value_;
  Side along_;
  Side across_;
  /// The pixels that a line has.
  std::int32_t* places_;
  ColumnPicks picks_;
  Frame* image_frame_ = nullptr;
  Sink sink_;
  /// There is a slot for each tap, and each holds the line that `held_` says, or none for -1.
  std::array<Real*, most_warp_taps> lines_{};
  std::array<std::int32_t, most_warp_taps> held_{};
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
