// The step of a warp. It turns the tile's positions into taps, and reads the image at those.
//
// An image in memory is read where it lies. Any other is computed a patch at a time: the rectangle around the taps of
// a block of outputs. A block is cut up wherever smaller patches would cost less, so a box that shrinks computes only
// the rows that it reads, and a turned image computes little of the corners between its blocks.
#pragma once

#include <sinter/cpu/warped_image.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// `Real` is the type of the weights.
template <class Real>
class WarpStep final : public Step {
 public:
  WarpStep(Frame& owner, const ir::Value& value, const WarpLoops<Real>& loops)
      : Step(owner, value),
        warp_(*value.find<ir::Warp>()),
        border_value_(frame.shared(value.inputs[ir::Warp::border_input])),
        positions_{&frame.shared(value.inputs[ir::Warp::first_position]),
                   &frame.shared(value.inputs[ir::Warp::first_position + 1])},
        dims_(choose_dims(frame.kernel.values[value.inputs[0]].axes)),
        image_(*this, value, dims_.channel, dims_.run),
        joins_rows_(image_.in_memory && extents.capacity[dims_.run] < 2 * pack_size && extents.whole[dims_.run] &&
                    dims_.row != no_dim),
        find_(loops.find),
        bounds_(loops.bounds),
        read_(image_.interleaves ? loops.read_pixels : loops.read_planes) {
    lay_out();
    for (int k = 0; k < 2; ++k) {
      Step*& position = positions_[k];
      const Index step = position->tile.strides[dims_.run];
      if (joins_rows_ || (step != 0 && step != sizeof(float))) position = &in_runs(*position);
      // Taps are kept for a whole tile only to find its patches.
      const bool keeps_rows = !image_.in_memory && position->extents.uses(dims_.row);
      const Index outputs = most_in_a_run();
      const Index run = whole_packs(image_.in_memory ? std::min(longest_run, outputs) : outputs) + pack_size;
      tap_row_pitch_[k] = keeps_rows ? run : 0;
      const Index pitch = run * (keeps_rows ? extents.capacity[dims_.row] : 1);
      taps_[k] = {frame.scratch.array<std::int32_t>(warp_.taps * pitch),
                  frame.scratch.array<Real>((warp_.taps + 1) * pitch), pitch};
      std::fill_n(taps_[k].weights, (warp_.taps + 1) * pitch, Real{});
    }
  }

  void compute() override {
    PerDim images = counts();
    all_ = {0, images[dims_.row], 0, images[dims_.run]};
    if (joins_rows_) all_ = {0, 1, 0, all_.rows * all_.columns};
    const Index channels = images[dims_.channel];
    images[dims_.row] = images[dims_.run] = images[dims_.channel] = 1;
    border_ = border_value_.get().data;
    for_each_place(images, [&](const PerDim& place) {
      out_ = tile.data + offset_of(tile.strides, place);
      for (int k = 0; k < 2; ++k) {
        const Tile& position = positions_[k]->get();
        first_positions_[k] = position.data + offset_of(position.strides, place);
      }
      image_.move_to(*this, place, channels);
      image_.whole() != nullptr ? read_whole_image() : read_patches();
    });
  }

 private:
  /// The outputs whose taps are found before they are read, which keeps those in the first cache.
  static constexpr Index longest_run = 256;

  /// Outputs along the run and the row dim have positions of their own in one image. Channels share theirs.
  struct Dims {
    int run = no_dim;
    int row = no_dim;
    int channel = no_dim;
  };

  [[nodiscard]] Dims choose_dims(AxisSet image_axes) const {
    Dims dims;
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      const bool moves_position = positions_[0]->extents.uses(dim) || positions_[1]->extents.uses(dim);
      if (!extents.uses(dim) || (moves_position && (frame.geometry.axes[dim] & image_axes) != 0)) continue;
      int& role = !moves_position ? dims.channel : dims.run == no_dim ? dims.run : dims.row;
      if (role == no_dim) role = dim;
    }
    return dims;
  }

  [[nodiscard]] Index most_in_a_run() const {
    return extents.capacity[dims_.run] * (joins_rows_ ? extents.capacity[dims_.row] : 1);
  }

  /// A copy of some positions, in which those of a run lie side by side.
  Step& in_runs(Step& positions) const {
    Extents copied = positions.extents;
    PerDim strides{};
    Index bytes = sizeof(float);
    for (const int dim : {dims_.run, dims_.row, 2, 1, 0}) {
      if (joins_rows_ && !copied.uses(dim) && (dim == dims_.run || dim == dims_.row))
        copied.set(dim, extents.capacity[dim]);
      if (strides[dim] == 0 && copied.uses(dim)) strides[dim] = std::exchange(bytes, bytes * copied.capacity[dim]);
    }
    return frame.staged(positions, copied, strides);
  }

  void lay_out() {
    PerDim strides{};
    Index bytes = element_size;
    const auto place = [&](int dim, Index extent) {
      if (strides[dim] != 0 || (dim != no_dim && !extents.uses(dim))) return;
      if (dim != no_dim) strides[dim] = bytes;
      bytes *= extent;
    };
    const Index run = most_in_a_run();
    if (image_.interleaves) place(dims_.channel, extents.capacity[dims_.channel]);
    // Whole registers are written, and a block of a patch may start at any column.
    place(dims_.run, image_.interleaves ? run : whole_packs(run) + (image_.in_memory ? 0 : pack_size));
    if (joins_rows_) strides[dims_.row] = strides[dims_.run] * extents.capacity[dims_.run];
    for (const int dim : {dims_.row, 2, 1, 0}) place(dim, extents.capacity[dim]);
    own_tile(strides, bytes);
  }

  /// Says whether any of the taps is near an edge.
  bool find_taps(int k, Index row, Index left, Index count, const TapRows<Real>& to) const {
    const PerDim& strides = positions_[k]->tile.strides;
    const std::byte* const first = first_positions_[k] + row * strides[dims_.row] + left * strides[dims_.run];
    return find_(to, reinterpret_cast<const float*>(first), strides[dims_.run] != 0 ? 1 : 0, count, warp_.sources[k],
                 warp_.border);
  }

  [[nodiscard]] WarpedRun run_at(Index row, Index left, Index count, bool is_near_edge) const {
    return {.data = out_ + row * tile.strides[dims_.row] + left * tile.strides[dims_.run],
            .count = count,
            .pixel = tile.strides[dims_.run],
            .channel = tile.strides[dims_.channel],
            .border_value = border_,
            .is_near_edge = is_near_edge,
            .fetches = image_.in_memory && frame.geometry.from_memory};
  }

  void read_whole_image() {
    for (Index left = 0; left < all_.columns; left += longest_run) {
      const Index count = std::min(longest_run, all_.columns - left);
      std::array<bool, 2> is_near_edge{};
      for (Index row = 0; row < all_.rows; ++row) {
        for (int k = 0; k < 2; ++k) {
          if (row == 0 || positions_[k]->extents.uses(dims_.row))
            is_near_edge[k] = find_taps(k, row, left, count, taps_[k]);
        }
        read_(run_at(row, left, count, is_near_edge[0] || is_near_edge[1]), *image_.whole(), taps_[0], taps_[1]);
      }
    }
  }

  [[nodiscard]] TapRows<Real> taps_at(int k, Index row, Index left) const {
    return taps_[k].from(row * tap_row_pitch_[k] + left);
  }

  void read_patches() {
    is_near_edge_ = false;
    for (int k = 0; k < 2; ++k) {
      for (Index row = 0; row < (tap_row_pitch_[k] != 0 ? all_.rows : 1); ++row)
        is_near_edge_ |= find_taps(k, row, 0, all_.columns, taps_at(k, row, 0));
    }
    read_block(all_, patch_for(all_));
  }

  /// The part of the image that the taps of `outputs` lie in.
  [[nodiscard]] Region patch_for(const Region& outputs) const {
    const auto bounds = [&](int k) {
      return bounds_(taps_at(k, outputs.top, outputs.left), warp_.taps, is_near_edge_,
                     tap_row_pitch_[k] != 0 ? outputs.rows : 1, tap_row_pitch_[k],
                     positions_[k]->extents.uses(dims_.run) ? outputs.columns : std::min(outputs.columns, pack_size));
    };
    const auto [top, bottom] = bounds(0);
    const auto [left, right] = bounds(1);
    return {top, bottom - top + 1, left, right - left + 1};
  }

  /// Blocks are done from left to right, since one may write past its last column. Each cut about halves a side, so
  /// the recursion is shallow.
  void read_block(const Region& outputs, const Region& patch) {
    if (outputs.columns < std::min(all_.columns, pack_size)) image_.note_scattered();
    if (image_.whole() != nullptr) return read_outputs(outputs, *image_.whole());
    const bool fits = image_.fits(patch);
    const Index cost = image_.cost_of(patch);
    const bool is_smallest = std::max(patch.rows, patch.columns) <= warp_.taps;
    if (is_smallest || (fits && cost < 3 * WarpedImage::cost_of_patch))
      return read_outputs(outputs, image_.compute(patch));
    if (outputs.rows == 1 && outputs.columns == 1) return read_tap_by_tap(outputs);

    const auto one_row = [&](Index row) { return Region{outputs.top + row, 1, outputs.left, outputs.columns}; };
    const Region first_patch = outputs.rows > 1 ? patch_for(one_row(0)) : patch;
    if (outputs.rows * image_.cost_of(first_patch) < cost) {
      for (Index row = 0; row < outputs.rows; ++row) read_block(one_row(row), patch_for(one_row(row)));
      return;
    }
    const bool rows_make_it_tall = 2 * first_patch.rows <= patch.rows && image_.fits({0, 1, 0, patch.columns});
    const auto [first, second] = halves(outputs, rows_make_it_tall);
    const std::array patches{patch_for(first), patch_for(second)};
    if (fits && cost <= image_.cost_of(patches[0]) + image_.cost_of(patches[1]))
      return read_outputs(outputs, image_.compute(patch));
    read_block(first, patches[0]);
    read_block(second, patches[1]);
  }

  static std::pair<Region, Region> halves(const Region& all, bool prefers_rows) {
    if (prefers_rows || (all.columns <= pack_size && all.rows > all.columns)) {
      const Index rows = all.rows / 2;
      return {{all.top, rows, all.left, all.columns}, {all.top + rows, all.rows - rows, all.left, all.columns}};
    }
    const Index columns = all.columns > pack_size ? whole_packs(all.columns / 2) : all.columns / 2;
    return {{all.top, all.rows, all.left, columns}, {all.top, all.rows, all.left + columns, all.columns - columns}};
  }

  void read_outputs(const Region& outputs, const Pixels& pixels) const {
    for (Index row = outputs.top; row < outputs.top + outputs.rows; ++row) {
      read_(run_at(row, outputs.left, outputs.columns, is_near_edge_), pixels, taps_at(0, row, outputs.left),
            taps_at(1, row, outputs.left));
    }
  }

  /// Where a border wraps, the taps of one output lie at both ends of the image. They are put side by side.
  [[gnu::cold]] void read_tap_by_tap(const Region& output) {
    std::array<std::array<std::int32_t, 4>, 2> places{{{0, 1, 2, 3}, {0, 1, 2, 3}}};
    const auto swap_places = [&] {
      for (int k = 0; k < 2; ++k) {
        for (int tap = 0; tap < warp_.taps; ++tap)
          std::swap(places[k][tap], taps_at(k, output.top, output.left).places[tap * taps_[k].pitch]);
      }
    };
    swap_places();
    const auto taps = static_cast<std::size_t>(warp_.taps);
    read_outputs(output, image_.compute({places[0].data(), taps}, {places[1].data(), taps}));
    // Other rows may share them.
    swap_places();
  }

  const ir::Warp& warp_;
  Step& border_value_;
  /// Along the rows and the columns of the image, as are the other pairs.
  std::array<Step*, 2> positions_;
  Dims dims_;
  WarpedImage image_;
  /// Whether the rows of a tile are so short that they are taken as one run.
  bool joins_rows_;
  typename WarpLoops<Real>::Find find_;
  typename WarpLoops<Real>::Bounds bounds_;
  typename WarpLoops<Real>::Read read_;
  std::array<TapRows<Real>, 2> taps_;
  /// From the taps of one row of the tile to the next. It is 0 where one set is kept.
  std::array<Index, 2> tap_row_pitch_;

  /// Of the present image of the tile.
  Region all_{};
  std::array<const std::byte*, 2> first_positions_{};
  std::byte* out_ = nullptr;
  const std::byte* border_ = nullptr;
  bool is_near_edge_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
