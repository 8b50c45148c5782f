// Chooses the shape of a kernel's tiles. It depends on the kernel alone, never on the number of threads.
//
// Each operand and each reduction or gather says how many elements a tile should have (the budget), and the least
// extent that it needs along some axis. The tile's dims go to the innermost axis and to those that have a need, and are
// then grown from the innermost out until the budget is spent. So `transpose(x) + y` over a cached [200, 300] gets
// tiles of 32 by 256: the transpose needs 32 rows, and the budget is 8192.
#pragma once

#include <sinter/cpu/loops/elements.hpp>
#include <sinter/cpu/pickable.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

namespace tuning {
/// Elements in a tile whose steps pass their results on through buffers. Smaller tiles fit the first cache better, but
/// lose more than that gains to the overhead of each tile.
inline constexpr Index buffered_tile = SINTER_X86 ? 8192 : 6144;
/// The same where rows are under three packs long.
inline constexpr Index narrow_tile = 3072;
/// Elements in a tile that needs no buffer, which only has to be worth its own overhead.
inline constexpr Index streamed_tile = 1 << 16;
/// The longest row that is held in the second cache between passes, and the pieces of a longer one.
inline constexpr Index cached_row = 1 << 15;
inline constexpr Index row_piece = 1 << 14;
/// The least extent along an axis that is transposed, or reduced across rows.
inline constexpr Index crosswise = 32;
/// The contiguous bytes that a transpose reads and writes at a time, if the kernel moves more than `cached_bytes`.
inline constexpr Index transposed_run = 256;
/// The bytes past which a kernel's operands cannot all be in a core's own caches.
inline constexpr Index cached_bytes = 1 << 20;
/// A reduction across uncached rows of at least `long_run` elements reads `runs_at_once` of them side by side.
inline constexpr Index long_run = 1024;
inline constexpr Index runs_at_once = 8;
/// Cache blocking, as in a matrix product: a tile has this many results, which all read the same `shared_part` elements
/// of an operand.
inline constexpr Index block_of_results = 16;
inline constexpr Index shared_part = 4096;
/// The longest rows that are transposed, to have one in each lane, where each is paired with many others.
inline constexpr Index longest_paired_row = 128;
/// The least rows in a tile of an image, where it does not hold whole ones.
inline constexpr Index image_block = 16;
/// The least rows in a tile of a warp that computes its image a column at a time.
inline constexpr Index turned_line = 128;
/// The most planes of an image that a resample or a stencil carries along in each row.
inline constexpr Index most_planes = 4;
/// The elements in a band of short rows, which are computed together for a resample or a stencil.
inline constexpr Index band = 4096;
/// The least elements that repay waking a thread.
inline constexpr Index per_thread = 1 << 16;
/// The speed of a fast core at best, which gives a lower bound on the time of a kernel.
inline constexpr Index most_elements_per_nanosecond = 8;
}  // namespace tuning

class Tiling {
 public:
  [[gnu::cold]] explicit Tiling(const ir::Kernel& kernel) : kernel_(kernel), last_(kernel.rank - 1) {
    if (kernel.rank == 0) return;
    int computed = 0;
    for (const ir::Value& value : kernel.values) {
      if (value.is<ir::Load>()) {
        note_memory(value.address()->at, value.type);
      } else if (contains(value.axes, last_)) {
        streams_ = streams_ && value.is<ir::Map>() && ++computed == 1;
      }
    }
    for (const ir::Store& store : kernel.stores) note_memory(store.address.at, kernel.values[store.value].type);
    // Along narrow rows, each broadcast operand is expanded into a buffer of its own.
    const bool narrow = kernel.extents[last_] < 3 * pack_size;
    streams_ = streams_ && kernel.stores.size() == 1 && !narrow;
    budget_ = streams_ ? tuning::streamed_tile : narrow ? tuning::narrow_tile : tuning::buffered_tile;
    geometry.from_memory = prefetches && bytes_ > tuning::cached_bytes;
    if (geometry.from_memory && transposed_ >= 0) note_large_transpose();
    if (kernel.reduced != 0) note_reduction();
    note_colours();
    for (const ir::Value& value : kernel.values) {
      if (value.is<ir::Resample>()) note_rows(value, {1, 1});
      if (const auto* stencil = value.find<ir::Stencil>())
        note_rows(value, {stencil->along[0].size, stencil->along[1].size});
      if (value.is<ir::Warp>()) note_warp(value);
    }
    const bool small_planes = has_small_planes();
    if (small_planes) note_small_planes();
    fill_dims();
    // Short rows and small planes are worked on side by side, one in each lane, which transposes them only on the way
    // in and out.
    if (small_planes) {
      geometry.swap_dims(0, 1);
      geometry.swap_dims(1, 2);
    } else if (has_short_rows() || spreads_pixels_over_channels()) {
      geometry.swap_dims(1, 2);
    }
  }

  Geometry geometry;

 private:
  /// Of a pixel, in a colour conversion.
  static constexpr Index most_channels = 4;

  /// Memory that is contiguous along another axis than the last needs whole cache lines along that one too.
  [[gnu::noinline]] void note_memory(const ir::Affine& at, Type type) {
    streams_ = streams_ && (at.strides[last_] == 0 || at.strides[last_] == 1);
    // Only what lies under a gather varies along a source axis.
    const bool is_image = at.axes() >> max_rank != 0;
    bytes_ += kernel_.count(is_image ? ~AxisSet{0} : at.axes()) * size_of(type);
    int closest = last_;
    for (int axis = 0; axis < last_; ++axis) {
      const Index stride = distance(at.strides[axis]);
      if (stride != 0 && (at.strides[closest] == 0 || stride < distance(at.strides[closest]))) closest = axis;
    }
    const bool crosses = at.strides[last_] != 0 || is_image;
    if (closest != last_ && crosses && distance(at.strides[closest]) * size_of(type) < cache_line) {
      least_[closest] = std::max(tuning::crosswise, cache_line / size_of(type));
      transposed_ = closest;
    }
    reads_interleaved_image_ |= is_image && closest != last_ && distance(at.strides[closest]) == 1;
    // Pixels that stay whole are moved one by one, which gains less from tall tiles than a concat loses by them.
    if (kernel_.extents[closest] <= tuning::most_planes)
      note_turned_pixels(closest == last_ ? at : through_concats(at), type, closest);
  }

  /// `at`, moving along the axes that concats join as it does along their source axes.
  [[nodiscard]] ir::Affine through_concats(ir::Affine at) const {
    for (const ir::Value& value : kernel_.values) {
      const ir::SourceAxes* const source = value.is<ir::Concat>() ? value.source_axes() : nullptr;
      if (source != nullptr && source->positions[0].axis >= 0)
        at.strides[source->positions[0].axis] += std::exchange(at.strides[source->first], 0);
    }
    return at;
  }

  /// In a transposed image of a few channels, a pixel shares its cache line with those of the next rows of the result.
  void note_turned_pixels(const ir::Affine& at, Type type, int channels) {
    const int columns = channels == last_ ? last_ - 1 : last_;
    for (int rows = 0; rows < columns; ++rows) {
      const Index stride = distance(at.strides[rows]);
      if (rows != channels && stride != 0 && stride < distance(at.strides[columns]) &&
          stride * size_of(type) < cache_line)
        least_[rows] = std::max(least_[rows], tuning::crosswise);
    }
  }

  /// The first cache line of a run comes slowly from memory, so both sides of the transpose get runs of several.
  void note_large_transpose() {
    const Index size = size_of(kernel_.values[kernel_.stores[0].value].type);
    least_[transposed_] = std::min(tuning::transposed_run / size, kernel_.extents[transposed_]);
    budget_ = std::max(budget_, least_[transposed_] * tuning::transposed_run / size);
  }

  [[nodiscard]] bool has_short_rows() const {
    const PerDim& capacity = geometry.extents.capacity;
    return geometry.axes[2] == kernel_.reduced && (capacity[2] < tuning::crosswise || pairs_rows_) &&
           capacity[1] >= 4 * pack_size;
  }

  /// Whether all that is reduced lies in many planes of a few short rows, as when each point is multiplied by a matrix.
  [[nodiscard]] bool has_small_planes() const {
    if (last_ < 2 || kernel_.reduced == 0 || (kernel_.reduced & first_axes(last_ - 1)) != 0) return false;
    const auto gathers = [](const ir::Value& value) { return value.source_axes() != nullptr; };
    return kernel_.extents[last_] < pack_size && kernel_.extents[last_ - 1] < 4 * pack_size &&
           kernel_.extents[last_ - 2] >= tuning::crosswise &&
           kernel_.count(~first_axes(last_ - 1)) * tuning::crosswise <= tuning::row_piece &&
           std::none_of(kernel_.values.begin(), kernel_.values.end(), gathers);
  }

  void note_small_planes() {
    least_ = {};
    budget_ = std::max(tuning::narrow_tile, kernel_.count(~first_axes(last_ - 1)) * tuning::crosswise);
  }

  /// Whether the innermost axis has a few channels that are made from several values of each pixel, as in a colour
  /// conversion. Each of those would have to be repeated for every channel.
  [[nodiscard]] bool spreads_pixels_over_channels() const {
    if (kernel_.reduced != 0 || kernel_.extents[last_] > most_channels || geometry.extents.capacity[1] < 4 * pack_size)
      return false;
    // What has a value for each channel of each pixel would have to be transposed instead, and so would the result.
    int saved = -1;
    for (const ir::Value& value : kernel_.values) {
      const bool is_full = contains(value.axes, last_) && (value.axes & geometry.axes[1]) != 0;
      if (is_full && !value.is<ir::Map>()) --saved;
      for (const int input : value.inputs) {
        const AxisSet axes = kernel_.values[input].axes;
        if (is_full && value.is<ir::Map>() && !contains(axes, last_) && (axes & geometry.axes[1]) != 0) ++saved;
      }
    }
    return saved > 0;
  }

  void note_reduction() {
    const int outermost = std::countr_zero(kernel_.reduced);
    const Index row = kernel_.count(~first_axes(outermost));
    budget_ = row <= tuning::cached_row ? std::max(row, std::min(budget_, tuning::buffered_tile)) : tuning::row_piece;
    const AxisSet across = kernel_.reduced & first_axes(last_);
    if (across != 0 && (!contains(kernel_.reduced, last_) || kernel_.extents[last_] < 512)) {
      least_[std::bit_width(across) - 1] = std::max(least_[std::bit_width(across) - 1], tuning::crosswise);
    }
    // From memory, a few long runs at once come faster than many short ones.
    if (geometry.from_memory && across != 0 && across == kernel_.reduced &&
        kernel_.extents[last_] >= tuning::long_run && transposed_ < 0) {
      least_[std::bit_width(across) - 1] = tuning::runs_at_once;
      budget_ = tuning::cached_row;
    }
    if (is_one_fold()) note_fold();
  }

  /// Whether all that the kernel computes along its reduced axes is a map of floats that one reduction folds as it
  /// goes.
  [[nodiscard]] bool is_one_fold() const {
    // A reduction that can fold its map counts 1. Any other reduction counts 2, as does a map of the whole domain. So 3
    // is one such reduction and one such map.
    int folds = 0;
    for (int number = 0; number < std::ssize(kernel_.values); ++number) {
      const ir::Value& value = kernel_.values[number];
      if (const auto* const reduce = value.find<ir::Reduce>()) {
        const bool is_plain = reduce->reducer != ir::Reducer::moments && value.type == Type::f32;
        folds += is_plain && kernel_.values[value.inputs[0]].is<ir::Map>() ? 1 : 2;
      } else if ((value.axes & kernel_.reduced) != 0 && !value.is<ir::Load>()) {
        if (!value.is<ir::Map>() || readers_of(kernel_, number) != 1) return false;
        folds += value.axes == first_axes(kernel_.rank) ? 2 : 0;
      }
    }
    return folds == 3 && transposed_ < 0;
  }

  /// A fold has no buffer to keep small. Where an operand is too large to stay in the first cache until the results
  /// along some axis have all read it, a tile takes a block of those results and a part of it that does stay.
  void note_fold() {
    const Index row = kernel_.extents[last_];
    const auto has_every_axis = [&](const ir::Value& value) {
      return value.is<ir::Load>() && (~value.axes & first_axes(kernel_.rank) & ~first_axes(last_ - 2)) == 0;
    };
    pairs_rows_ = kernel_.reduced == axis_bit(last_) && last_ >= 2 && row <= tuning::longest_paired_row &&
                  std::none_of(kernel_.values.begin(), kernel_.values.end(), has_every_axis);
    // Short rows are transposed into a buffer, so they keep the smaller budget unless they are paired.
    if (row >= tuning::crosswise || pairs_rows_) budget_ = std::max(budget_, tuning::cached_row);
    for (int axis = last_ - 1; axis >= std::max(last_ - 2, 0); --axis) {
      const auto is_reread = [&](const ir::Value& value) {
        return value.is<ir::Load>() && !contains(value.axes, axis) &&
               kernel_.count(value.axes & ~first_axes(axis)) > tuning::shared_part;
      };
      if (contains(kernel_.reduced, axis) || std::none_of(kernel_.values.begin(), kernel_.values.end(), is_reread))
        continue;
      least_[axis] = std::min(tuning::block_of_results, kernel_.extents[axis]);
      budget_ = std::max(tuning::shared_part, pairs_rows_ ? 4 * pack_size * row : 0) * least_[axis];
      return;
    }
  }

  /// Where a map makes a few channels from values that vary only from pixel to pixel, a tile should have them all. Each
  /// channel would otherwise compute those values again.
  void note_colours() {
    for (const ir::Value& value : kernel_.values) {
      for (const int input : value.inputs) {
        const ir::Value& shared = kernel_.values[input];
        const AxisSet spread = value.axes & ~shared.axes & first_axes(kernel_.rank);
        const bool is_of_image = shared.axes >> max_rank != 0 || shared.is<ir::Resample>() || shared.is<ir::Stencil>();
        if (!value.is<ir::Map>() || !is_of_image) continue;
        const int axis = std::countr_zero(spread);
        if (std::has_single_bit(spread) && kernel_.extents[axis] <= most_channels)
          least_[axis] = std::max(least_[axis], kernel_.extents[axis]);
      }
    }
  }

  /// Source rows are reused only from one whole output row to the next. Where a tile cannot hold whole rows, it starts
  /// afresh with a whole `window` of the source, and should be larger than that both ways.
  void note_rows(const ir::Value& filter, const std::array<Index, 2>& window) {
    int axis = filter.source_axes()->positions[0].axis;
    for (const ir::Value& value : kernel_.values) {
      const ir::SourceAxes* const gather = value.source_axes();
      if (gather != nullptr && axis >= max_rank && gather->first == axis) axis = gather->positions[0].axis;
    }
    if (axis < 0 || axis > last_) return;
    Index images = 1;
    for (int outer = 0; outer < axis; ++outer) images *= std::clamp<Index>(least_[outer], 1, kernel_.extents[outer]);
    // The same goes for a tile of more planes than a row carries, such as a reduction over them needs.
    const bool starts_afresh = images > tuning::most_planes && !reads_interleaved_image_;
    const Index row = kernel_.count(~first_axes(axis + 1)) * images;
    const Index wanted = starts_afresh ? row * tuning::image_block : row;
    budget_ = std::clamp(wanted, std::min(budget_, tuning::streamed_tile), tuning::streamed_tile);
    if (row <= budget_ && !starts_afresh) return;
    least_[axis] = std::max({least_[axis], tuning::image_block / (starts_afresh ? 2 : 1), 2 * window[0]});
    const int columns = filter.source_axes()->positions[1].axis;
    if (window[1] > 1 && columns >= 0 && columns <= last_) least_[columns] = std::max(least_[columns], 4 * window[1]);
  }

  /// A block of outputs reads pixels that lie together however the image is turned, and its channels share their taps.
  void note_warp(const ir::Value& warp) {
    const auto axes_of = [&](int input) { return kernel_.values[warp.inputs[input]].axes & first_axes(kernel_.rank); };
    const auto need = [&](AxisSet axes, Index extent) {
      if (axes != 0) least_[std::bit_width(axes) - 1] = std::max(least_[std::bit_width(axes) - 1], extent);
      return axes & ~std::bit_floor(axes);
    };
    const AxisSet pixels = axes_of(ir::Warp::first_position) | axes_of(ir::Warp::first_position + 1);
    need(need(pixels & ~axes_of(0), 2 * tuning::image_block), tuning::image_block);
    need(axes_of(0) & ~pixels, tuning::image_block);
    // On a grid, an image that is turned is computed a column at a time, so those should be long.
    const AxisSet down = axes_of(ir::Warp::first_position) & ~axes_of(ir::Warp::first_position + 1);
    if (down != 0 && picked_axis_of_warp(kernel_, warp) == 0) need(down, tuning::turned_line);
  }

  void fill_dims() {
    AxisSet chosen = axis_bit(last_);
    for (const bool needed : {true, false}) {
      for (int axis = last_; axis >= 0 && std::popcount(chosen) < tile_rank; --axis) {
        if (!needed || least_[axis] != 0) chosen |= axis_bit(axis);
      }
    }
    Extents& extents = geometry.extents;
    for (int axis = last_, dim = tile_rank; axis >= 0; --axis) {
      if (!contains(chosen, axis)) continue;
      geometry.axes[--dim] = axis_bit(axis);
      geometry.steps[axis] = 1;
      extents.capacity[dim] = std::clamp<Index>(least_[axis], 1, kernel_.extents[axis]);
    }
    for (int dim = tile_rank - 1; dim >= 0 && geometry.axes[dim] != 0; --dim) {
      const Index extent = kernel_.extents[std::countr_zero(geometry.axes[dim])];
      Index room = std::max(extents.capacity[dim], budget_ * extents.capacity[dim] / extents.size());
      const bool fits = extent <= room;
      if (room > pack_size) room &= -pack_size;
      // A sliver left over would cost as much as a tile.
      const bool whole = fits || extent <= room + room / 4;
      extents.set(dim, whole ? extent : room, whole || extent % room == 0);
    }
  }

  const ir::Kernel& kernel_;
  /// The innermost axis.
  int last_;
  /// Whether the kernel is one loop over contiguous memory, which needs no buffer.
  bool streams_ = true;
  /// An axis other than the innermost along which some operand is contiguous, or -1.
  int transposed_ = -1;
  /// Whether an image under a gather has its channels side by side, although the kernel has them outside.
  bool reads_interleaved_image_ = false;
  /// Whether each short row of one operand meets many of another, as in all the distances between two sets of points.
  bool pairs_rows_ = false;
  Index budget_ = 0;
  /// What the kernel reads and writes.
  Index bytes_ = 0;
  /// By axis, the least extent that a tile needs, or 0.
  std::array<Index, max_rank> least_{};
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
