// The step of a warp. It turns the tile's positions into taps, and reads the image at those.
//
// An image in memory is read where it lies. Any other is computed a patch at a time: the rectangle around the taps of
// a block of outputs. A block is cut up wherever smaller patches would cost less, so a box that shrinks computes only
// the rows that it reads, and a turned image computes little of the corners between its blocks.
#pragma once

#include <sinter/cpu/sink.hpp>
#include <sinter/simd/warps.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// `Real` is the type of the weights.
template <class Real>
class WarpStep final : public Step {
 public:
  WarpStep(Frame& owner, const ir::Value& value, const WarpLoops<Real>& loops)
      : Step(owner, value),
        warp_(*value.find<ir::Warp>()),
        image_(frame.kernel.values[value.inputs[0]]),
        source_axis_(value.source_axes()->first),
        border_value_(frame.shared(value.inputs[ir::Warp::border_input])),
        positions_{&frame.shared(value.inputs[ir::Warp::first_position]),
                   &frame.shared(value.inputs[ir::Warp::first_position + 1])},
        find_(loops.find) {
    choose_dims();
    const bool interleaves = choose_source(value.inputs[0]);
    read_ = interleaves ? loops.read_pixels : loops.read_planes;
    lay_out(interleaves);
    for (int k = 0; k < 2; ++k) {
      Step*& position = positions_[k];
      const Index step = position->tile.strides[run_dim_];
      if (step != 0 && step != sizeof(float))
        position = &frame.staged(*position, position->extents, strides_by_runs(position->extents));
      // Taps are kept for a whole tile only to find its patches.
      const bool keeps_rows = !in_memory_ && position->extents.uses(row_dim_);
      const Index run =
          whole_packs(in_memory_ ? std::min(longest_run, extents.capacity[run_dim_]) : extents.capacity[run_dim_]) +
          pack_size;
      tap_row_pitch_[k] = keeps_rows ? run : 0;
      const Index pitch = run * (keeps_rows ? extents.capacity[row_dim_] : 1);
      taps_[k] = {frame.scratch.array<std::int32_t>(warp_.taps * pitch),
                  frame.scratch.array<Real>((warp_.taps + 1) * pitch), pitch};
      std::fill_n(taps_[k].weights, (warp_.taps + 1) * pitch, Real{});
    }
  }

  void compute() override {
    PerDim images = counts();
    const Block all{0, images[row_dim_], 0, images[run_dim_]};
    pixels_.channels = images[channel_dim_];
    images[row_dim_] = images[run_dim_] = images[channel_dim_] = 1;
    border_ = border_value_.get().data;
    for_each_place(images, [&](const PerDim& place) {
      out_ = tile.data + offset_of(tile.strides, place);
      for (int k = 0; k < 2; ++k) {
        const Tile& position = positions_[k]->get();
        first_positions_[k] = position.data + offset_of(position.strides, place);
      }
      source_frame_->follow(frame, axes, place);
      source_frame_->resize(source_dims_.channel, pixels_.channels);
      in_memory_ ? read_memory(all) : read_patches(all);
    });
  }

 private:
  /// The outputs whose taps are found before they are read, which keeps those in the first cache.
  static constexpr Index longest_run = 256;
  /// The most elements in a patch, and its longest row.
  static constexpr Index most_patch_elements = 3 << 16;
  static constexpr Index widest_patch = 1040;
  /// What it costs to start on a patch, and on each of its rows, in elements that could be computed instead.
  static constexpr Index cost_of_patch = 2048;
  static constexpr Index cost_of_patch_row = 64;

  /// Some rows and columns, of the tile or of the image.
  struct Block {
    Index top;
    Index rows;
    Index left;
    Index columns;
  };

  /// Outputs along the run and the row dim have positions of their own in one image. Channels share theirs.
  void choose_dims() {
    for (int dim = tile_rank - 1; dim >= 0; --dim) {
      const bool moves_position = positions_[0]->extents.uses(dim) || positions_[1]->extents.uses(dim);
      if (!extents.uses(dim) || (moves_position && (frame.geometry.axes[dim] & image_.axes) != 0)) continue;
      int& role = !moves_position ? channel_dim_ : run_dim_ == no_dim ? run_dim_ : row_dim_;
      if (role == no_dim) role = dim;
    }
  }

  /// Makes the frame of the image, and says whether the channels of a pixel fill the lanes.
  bool choose_source(int image) {
    const Index size = size_of(image_.type);
    const Index channels = extents.capacity[channel_dim_];
    bool interleaves = channels >= pack_size && channel_dim_ == tile_rank - 1;
    if (image_.is<ir::Load>()) {
      const ir::Affine& at = image_.address()->at;
      const auto reach = [&](int k) { return std::abs(at.strides[source_axis_ + k]) * size * warp_.sources[k]; };
      const Index channel = frame.geometry.strides_of(at, size)[channel_dim_];
      in_memory_ = reach(0) + reach(1) < std::numeric_limits<std::int32_t>::max();
      if (in_memory_) {
        interleaves = channels >= pack_size && channel == size;
        pixels_.row = static_cast<std::int32_t>(at.strides[source_axis_] * size);
        pixels_.column = static_cast<std::int32_t>(at.strides[source_axis_ + 1] * size);
        pixels_.channel = channel;
      }
    }

    Geometry inner;
    inner.steps = frame.geometry.steps;
    inner.steps[source_axis_] = inner.steps[source_axis_ + 1] = 1;
    source_dims_ = interleaves ? SourceDims{0, 1, 2} : SourceDims{1, 2, 0};
    inner.axes[source_dims_.row] = axis_bit(source_axis_);
    inner.axes[source_dims_.column] = axis_bit(source_axis_ + 1);
    inner.axes[source_dims_.channel] = frame.geometry.axes[channel_dim_];
    const Index room = std::max<Index>(most_patch_elements / channels, warp_.taps * warp_.taps);
    // A patch has room for the taps of one output, even if the image is smaller.
    const auto side = [&](int k, Index most) {
      return std::max<Index>(std::min<Index>(warp_.sources[k], most), warp_.taps);
    };
    patch_columns_ = side(1, std::min(widest_patch, room / (interleaves ? pack_size : warp_.taps)));
    patch_rows_ = side(0, room / patch_columns_);
    inner.extents.set(source_dims_.row, patch_rows_, false);
    inner.extents.set(source_dims_.column, patch_columns_, false);
    inner.extents.set(source_dims_.channel, channels, extents.whole[channel_dim_]);
    source_frame_ = &frame.nested(inner);

    const PerDim strides = inner.extents.dense_strides(size);
    sink_ = Sink(*source_frame_, image, inner.axes[0] | inner.axes[1] | inner.axes[2], strides);
    if (in_memory_) return interleaves;
    patch_ = frame.scratch.array(inner.extents.size() * size);
    pixels_ = {.data = patch_,
               .origin = 0,
               .row = static_cast<std::int32_t>(strides[source_dims_.row]),
               .column = static_cast<std::int32_t>(strides[source_dims_.column]),
               .channel = strides[source_dims_.channel],
               .channels = 0,
               .end = patch_ + inner.extents.size() * size + Scratch::slack};
    return interleaves;
  }

  /// Dense strides, in bytes of `float`, with the run dim innermost.
  [[nodiscard]] PerDim strides_by_runs(Extents used) const {
    const Index run = std::exchange(used.capacity[run_dim_], 1);
    PerDim strides = used.dense_strides(run * Index{sizeof(float)});
    strides[run_dim_] = sizeof(float);
    return strides;
  }

  void lay_out(bool interleaves) {
    PerDim strides{};
    Index bytes = element_size;
    const auto place = [&](int dim, Index extent) {
      if (strides[dim] != 0 || (dim != no_dim && !extents.uses(dim))) return;
      if (dim != no_dim) strides[dim] = bytes;
      bytes *= extent;
    };
    if (interleaves) place(channel_dim_, extents.capacity[channel_dim_]);
    // Whole registers are written, and a block of a patch may start at any column.
    const Index run = extents.capacity[run_dim_];
    place(run_dim_, interleaves ? run : whole_packs(run) + (in_memory_ ? 0 : pack_size));
    for (const int dim : {row_dim_, 2, 1, 0}) place(dim, extents.capacity[dim]);
    own_tile(strides, bytes);
  }

  bool find_taps(int k, Index row, Index left, Index count, const TapRows<Real>& to) const {
    const PerDim& strides = positions_[k]->tile.strides;
    const std::byte* const first = first_positions_[k] + row * strides[row_dim_] + left * strides[run_dim_];
    return find_(to, reinterpret_cast<const float*>(first), strides[run_dim_] != 0 ? 1 : 0, count, warp_.sources[k],
                 warp_.border);
  }

  [[nodiscard]] WarpedRun run_at(Index row, Index left, Index count) const {
    return {out_ + row * tile.strides[row_dim_] + left * tile.strides[run_dim_], count, tile.strides[run_dim_],
            tile.strides[channel_dim_], border_};
  }

  void read_memory(const Block& all) {
    source_frame_->settle();
    pixels_.data = sink_.source().get().data;
    const Storage& storage = *frame.buffer(image_.find<ir::Load>()->buffer).storage;
    pixels_.end = storage.host() + storage.bytes;
    for (Index left = 0; left < all.columns; left += longest_run) {
      const Index count = std::min(longest_run, all.columns - left);
      std::array<bool, 2> reads_border{};
      for (Index row = 0; row < all.rows; ++row) {
        for (int k = 0; k < 2; ++k) {
          if (row == 0 || positions_[k]->extents.uses(row_dim_))
            reads_border[k] = find_taps(k, row, left, count, taps_[k]);
        }
        read_(run_at(row, left, count), pixels_, taps_[0], taps_[1], reads_border[0] || reads_border[1]);
      }
    }
  }

  [[nodiscard]] TapRows<Real> taps_at(int k, Index row, Index left) const {
    return taps_[k].from(row * tap_row_pitch_[k] + left);
  }

  void read_patches(const Block& all) {
    reads_border_ = false;
    for (int k = 0; k < 2; ++k) {
      for (Index row = 0; row < (tap_row_pitch_[k] != 0 ? all.rows : 1); ++row)
        reads_border_ |= find_taps(k, row, 0, all.columns, taps_at(k, row, 0));
    }
    read_block(all, patch_for(all));
  }

  /// The part of the image that the taps of `outputs` lie in.
  [[nodiscard]] Block patch_for(const Block& outputs) const {
    const auto bounds = [&](int k) {
      std::array ends{pack_of(warp_.sources[k]), pack_of(0)};
      const Index columns =
          positions_[k]->extents.uses(run_dim_) ? outputs.columns : std::min(outputs.columns, pack_size);
      for (Index row = 0; row < (tap_row_pitch_[k] != 0 ? outputs.rows : 1); ++row)
        widen_bounds(ends, taps_at(k, outputs.top + row, outputs.left).places, taps_[k].pitch, warp_.taps, columns);
      const Index low = fold_pack(ends[0], [](auto a, auto b) { return smaller(a, b); });
      return std::pair{low, fold_pack(ends[1], [](auto a, auto b) { return larger(a, b); }) - low + 1};
    };
    const auto [top, rows] = bounds(0);
    const auto [left, columns] = bounds(1);
    return {top, rows, left, columns};
  }

  [[nodiscard]] Index cost_of(const Block& patch) const {
    return cost_of_patch + patch.rows * (cost_of_patch_row + patch.columns) * pixels_.channels;
  }

  /// Blocks are done from left to right, since one may write past its last column. Each cut about halves a side, so
  /// the recursion is shallow.
  void read_block(const Block& outputs, const Block& patch) {
    const bool fits = patch.rows <= patch_rows_ && patch.columns <= patch_columns_;
    if (fits && cost_of(patch) < 3 * cost_of_patch) return read_patch(outputs, patch);
    if (outputs.rows == 1 && outputs.columns == 1) return read_tap_by_tap(outputs);

    const auto one_row = [&](Index row) { return Block{outputs.top + row, 1, outputs.left, outputs.columns}; };
    const Block first_patch = outputs.rows > 1 ? patch_for(one_row(0)) : patch;
    if (outputs.rows * cost_of(first_patch) < cost_of(patch)) {
      for (Index row = 0; row < outputs.rows; ++row) read_block(one_row(row), patch_for(one_row(row)));
      return;
    }

    Block first = outputs;
    Block second = outputs;
    const bool rows_make_it_tall = 2 * first_patch.rows <= patch.rows && patch.columns <= patch_columns_;
    if (outputs.columns == 1 || rows_make_it_tall || (outputs.columns <= pack_size && outputs.rows > outputs.columns)) {
      first.rows /= 2;
      second.top += first.rows;
      second.rows -= first.rows;
    } else {
      first.columns = outputs.columns > pack_size ? whole_packs(outputs.columns / 2) : outputs.columns / 2;
      second.left += first.columns;
      second.columns -= first.columns;
    }
    const std::array patches{patch_for(first), patch_for(second)};
    if (fits && cost_of(patch) <= cost_of(patches[0]) + cost_of(patches[1])) return read_patch(outputs, patch);
    read_block(first, patches[0]);
    read_block(second, patches[1]);
  }

  void compute_patch(const Block& patch, std::byte* to) {
    Frame& source = *source_frame_;
    source.move(source_axis_, patch.top);
    source.move(source_axis_ + 1, patch.left);
    source.resize(source_dims_.row, patch.rows);
    source.resize(source_dims_.column, patch.columns);
    source.settle();
    sink_.write(to);
  }

  /// `patch_` holds the image from `top` and `left` on.
  void read_outputs(const Block& outputs, Index top, Index left) {
    pixels_.origin = static_cast<std::int32_t>(-top * pixels_.row - left * pixels_.column);
    for (Index row = outputs.top; row < outputs.top + outputs.rows; ++row) {
      read_(run_at(row, outputs.left, outputs.columns), pixels_, taps_at(0, row, outputs.left),
            taps_at(1, row, outputs.left), reads_border_);
    }
  }

  void read_patch(const Block& outputs, const Block& patch) {
    compute_patch(patch, patch_);
    read_outputs(outputs, patch.top, patch.left);
  }

  /// Where a border wraps, the taps of one output lie at both ends of the image. They are put side by side.
  [[gnu::cold]] void read_tap_by_tap(const Block& output) {
    const auto place = [&](int k, int tap) -> std::int32_t& {
      return taps_at(k, output.top, output.left).places[tap * taps_[k].pitch];
    };
    std::array<std::array<std::int32_t, 4>, 2> places{};
    for (int k = 0; k < 2; ++k) {
      for (int tap = 0; tap < warp_.taps; ++tap) places[k][tap] = std::exchange(place(k, tap), tap);
    }
    for (int row = 0; row < warp_.taps; ++row) {
      for (int column = 0; column < warp_.taps; ++column)
        compute_patch({places[0][row], 1, places[1][column], 1}, patch_ + row * pixels_.row + column * pixels_.column);
    }
    read_outputs(output, 0, 0);
    // Other rows may share these.
    for (int k = 0; k < 2; ++k) {
      for (int tap = 0; tap < warp_.taps; ++tap) place(k, tap) = places[k][tap];
    }
  }

  struct SourceDims {
    int row;
    int column;
    int channel;
  };

  const ir::Warp& warp_;
  const ir::Value& image_;
  /// That of rows. Columns have the next.
  int source_axis_;
  Step& border_value_;
  /// Along the rows and the columns of the image, as are the other pairs.
  std::array<Step*, 2> positions_;
  typename WarpLoops<Real>::Find find_;
  typename WarpLoops<Real>::Read read_;
  int run_dim_ = no_dim;
  int row_dim_ = no_dim;
  int channel_dim_ = no_dim;
  std::array<TapRows<Real>, 2> taps_;
  /// From the taps of one row of the tile to the next. It is 0 where one set is kept.
  std::array<Index, 2> tap_row_pitch_;

  Frame* source_frame_;
  SourceDims source_dims_;
  Sink sink_;
  bool in_memory_ = false;
  std::byte* patch_ = nullptr;
  Index patch_rows_;
  Index patch_columns_;

  /// Of the present image of the tile.
  Pixels pixels_{};
  std::array<const std::byte*, 2> first_positions_{};
  std::byte* out_ = nullptr;
  const std::byte* border_ = nullptr;
  bool reads_border_ = false;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
