// The image that a warp reads: where it lies in memory, or else computed a patch at a time.
#pragma once

#include <sinter/cpu/loops/warps.hpp>
#include <sinter/cpu/sink.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Some rows and columns, of a tile or of an image.
struct Region {
  Index top;
  Index rows;
  Index left;
  Index columns;
};

class WarpedImage {
 public:
  /// What it costs to start on a patch, in elements that could be computed instead.
  static constexpr Index cost_of_patch = 2048;

  /// `channel_dim` is the dim of `warp`'s tile along which outputs share their positions, and `run_dim` one along which
  /// they do not.
  [[gnu::noinline]] WarpedImage(const Step& warp, const ir::Value& value, int channel_dim, int run_dim)
      : warp_(*value.find<ir::Warp>()),
        image_(warp.frame.kernel.values[value.inputs[0]]),
        source_axis_(value.source_axes()->first),
        size_(size_of(image_.type)),
        most_channels_(warp.extents.capacity[channel_dim]) {
    const Geometry& outer = warp.frame.geometry;
    interleaves = has_many_channels() && channel_dim == tile_rank - 1;
    if (image_.is<ir::Load>()) find_in_memory(outer.strides_of(image_.address()->at, size_)[channel_dim]);

    Geometry inner;
    inner.steps = outer.steps;
    inner.steps[source_axis_] = inner.steps[source_axis_ + 1] = 1;
    dims_ = interleaves ? Dims{0, 1, 2} : Dims{1, 2, 0};
    inner.axes[dims_.row] = axis_bit(source_axis_);
    inner.axes[dims_.column] = axis_bit(source_axis_ + 1);
    inner.axes[dims_.channel] = outer.axes[channel_dim];
    // A patch has room for the taps of one output, even if the image is smaller.
    const auto side = [&](int k, Index most) {
      return std::max<Index>(std::min<Index>(warp_.sources[k], most), warp_.taps);
    };
    const Index room = most_patch_elements / most_channels_;
    inner.extents.set(dims_.column, side(1, std::min(widest_patch, room / pack_size)), false);
    inner.extents.set(dims_.row, side(0, room / inner.extents.capacity[dims_.column]), false);
    inner.extents.set(dims_.channel, most_channels_, warp.extents.whole[channel_dim]);
    frame_ = &warp.frame.nested(inner);
    sink_ = Sink(*frame_, value.inputs[0], inner.axes[0] | inner.axes[1] | inner.axes[2],
                 inner.extents.dense_strides(size_));
    if (in_memory) return;
    patch_ = allocate(inner.extents);
    // Its pages are not touched unless positions do prove scattered.
    inner.extents.set(dims_.row, warp_.sources[0]);
    inner.extents.set(dims_.column, warp_.sources[1]);
    if (follows_maps(warp.frame.kernel, value, outer.axes[run_dim]) && inner.extents.size() <= most_whole_bytes / size_)
      whole_ = allocate(inner.extents);
  }

  /// Moves to the image of the element of `warp`'s tile at `place`, of which `channels` are wanted.
  void move_to(const Step& warp, const PerDim& place, Index channels) {
    frame_->follow(warp.frame, warp.axes, place);
    frame_->resize(dims_.channel, channels);
    patch_.channels = whole_.channels = channels;
    if ((frame_->moved & (image_.axes | axis_bit(run_axis))) != 0) {
      is_whole_ = in_memory;
      wasted_ = 0;
    }
    frame_->settle();
    if (!in_memory) return;
    const Storage& storage = *frame_->buffer(image_.find<ir::Load>()->buffer).storage;
    whole_.data = sink_.source().get().data;
    whole_.end = storage.host() + storage.bytes;
  }

  /// Null unless all of the image is at hand.
  [[nodiscard]] const Pixels* whole() const { return is_whole_ ? &whole_ : nullptr; }

  [[nodiscard]] bool fits(const Region& patch) const {
    return patch.rows <= most(dims_.row) && patch.columns <= most(dims_.column);
  }

  [[nodiscard]] Index cost_of(const Region& patch) const {
    constexpr Index cost_of_row = 64;
    return cost_of_patch + patch.rows * (cost_of_row + patch.columns) * patch_.channels;
  }

  /// Computes a patch that `fits`. It lasts until the next is computed.
  const Pixels& compute(const Region& patch) {
    compute_at(patch, 0);
    patch_.origin = static_cast<std::int32_t>(-patch.top * patch_.row - patch.left * patch_.column);
    return patch_;
  }

  /// Computes the pixels at each of `rows` and `columns`, as an image that has only those.
  const Pixels& compute(std::span<const std::int32_t> rows, std::span<const std::int32_t> columns) {
    for (Index row = 0; row < std::ssize(rows); ++row) {
      for (Index column = 0; column < std::ssize(columns); ++column)
        compute_at({rows[row], 1, columns[column], 1}, row * patch_.row + column * patch_.column);
    }
    patch_.origin = 0;
    return patch_;
  }

  /// Notes a patch that served only a few outputs, because their positions lie far apart. Once those have cost as much
  /// as the whole image would, it is computed. So no positions cost much more than that.
  void note_scattered() {
    const Region all{0, warp_.sources[0], 0, warp_.sources[1]};
    wasted_ += cost_of_patch;
    if (is_whole_ || wasted_ < cost_of(all) || whole_.data == nullptr) return;
    for (Index top = 0; top < all.rows; top += most(dims_.row)) {
      for (Index left = 0; left < all.columns; left += most(dims_.column)) {
        add_to_whole(
            {top, std::min(most(dims_.row), all.rows - top), left, std::min(most(dims_.column), all.columns - left)});
      }
    }
    is_whole_ = true;
  }

  bool in_memory = false;
  /// Whether the channels of a pixel are side by side, and enough to be worked on together.
  bool interleaves;

 private:
  static constexpr Index most_patch_elements = 3 << 16;
  /// Not a multiple of a page, or the rows of a patch would compete for the same lines of the cache.
  static constexpr Index widest_patch = 1040;
  /// Loops find pixels by offsets of 32 bits.
  static constexpr Index most_bytes = std::numeric_limits<std::int32_t>::max();

  static constexpr Index most_whole_bytes = Index{1} << 28;

  struct Dims {
    int row;
    int column;
    int channel;
  };

  [[nodiscard]] Index most(int dim) const { return frame_->geometry.extents.capacity[dim]; }

  /// Whether the positions of `warp` depend on memory that varies along `axes`. Then neighbouring outputs may read
  /// anywhere, which those of a matrix or a box do not.
  static bool follows_maps(const ir::Kernel& kernel, const ir::Value& warp, AxisSet axes) {
    List<bool> feeds_positions(kernel.values.size());
    for (const int k : {0, 1}) feeds_positions[warp.inputs[ir::Warp::first_position + k]] = true;
    for (auto number = std::ssize(kernel.values) - 1; number >= 0; --number) {
      const ir::Value& value = kernel.values[number];
      if (!feeds_positions[number] || (value.axes & axes) == 0) continue;
      if (!value.is<ir::Map>() && !value.is<ir::Iota>()) return true;
      for (const int input : value.inputs) feeds_positions[input] = true;
    }
    return false;
  }

  /// With one tap, pixels are copied one by one anyway, so even two channels gain from being moved together.
  [[nodiscard]] bool has_many_channels() const { return most_channels_ >= (warp_.taps == 1 ? 2 : pack_size); }

  void find_in_memory(Index channel) {
    const auto stride = [&](int k) { return image_.address()->at.strides[source_axis_ + k] * size_; };
    if (std::abs(stride(0)) * warp_.sources[0] + std::abs(stride(1)) * warp_.sources[1] > most_bytes) return;
    in_memory = true;
    interleaves = has_many_channels() && channel == size_;
    whole_ = {.row = static_cast<std::int32_t>(stride(0)),
              .column = static_cast<std::int32_t>(stride(1)),
              .channel = channel};
  }

  Pixels allocate(const Extents& extents) {
    const PerDim strides = extents.dense_strides(size_);
    const std::byte* const data = frame_->scratch.array(extents.size() * size_);
    return {.data = data,
            .row = static_cast<std::int32_t>(strides[dims_.row]),
            .column = static_cast<std::int32_t>(strides[dims_.column]),
            .channel = strides[dims_.channel],
            .end = data + extents.size() * size_ + Scratch::slack};
  }

  void compute_at(const Region& patch, Index offset) {
    frame_->move(source_axis_, patch.top);
    frame_->move(source_axis_ + 1, patch.left);
    frame_->resize(dims_.row, patch.rows);
    frame_->resize(dims_.column, patch.columns);
    frame_->settle();
    sink_.write(const_cast<std::byte*>(patch_.data) + offset);
  }

  void add_to_whole(const Region& part) {
    compute_at(part, 0);
    const Index run = part.columns * size_ * (interleaves ? most_channels_ : 1);
    for (Index plane = 0; plane < (interleaves ? 1 : patch_.channels); ++plane) {
      auto* const to = const_cast<std::byte*>(whole_.data) + plane * whole_.channel + part.left * whole_.column;
      for (Index row = 0; row < part.rows; ++row)
        copy_bytes(to + (part.top + row) * whole_.row, patch_.data + plane * patch_.channel + row * patch_.row, run);
    }
  }

  const ir::Warp& warp_;
  const ir::Value& image_;
  /// That of rows. Columns have the next.
  int source_axis_;
  Index size_;
  Index most_channels_;
  Frame* frame_;
  Dims dims_;
  Sink sink_;
  Pixels patch_;
  Pixels whole_;
  bool is_whole_ = false;
  /// What scattered patches of the present image have cost.
  Index wasted_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
