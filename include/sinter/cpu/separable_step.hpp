// The step of a separable stencil: the rows of a window are combined into one line, and then the line along itself.
//
// Without weights, a wide window costs little more than a narrow one, and nothing is ever subtracted, so an infinity or
// a NaN reaches only the windows that hold it.
//   - Down the image it is van Herk's method. Rows are cut into blocks as tall as a window, so each window is the tail
//     of one block and the head of the next. Heads grow by a row at a time, and a block's tails are found in one sweep.
//   - Along a line, neighbours are combined in fours, those in fours again, and so on. A sum of 61 is then three
//     runs of 16, three of 4 and one pixel.
//
// Short lines are made a batch at a time, and then combined along themselves. A load that follows closely on the
// stores that it overlaps has to wait for them, which would take longer than the arithmetic.
#pragma once

#include <sinter/cpu/stencil_step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// `Merge` is what merges two partial results. Unless it adds, `In` is `T`.
template <Primitive Merge, class In, class T>
class SeparableStep final : public StencilStep {
  static constexpr bool adds = Merge == Primitive::add;

 public:
  SeparableStep(Frame& owner, const ir::Value& value, const PerDim* target) : StencilStep(owner, value, target) {
    Scratch& scratch = frame.scratch;
    const bool weighted = stencil_.is_weighted();
    const Index longest = std::max({Index{down_.size}, Index{across_.size}, radix});
    keep_source_rows();
    sources_ = scratch.array<Row>(down_.size);
    source_rows_ = scratch.array<const In*>(down_.size);
    taps_ = scratch.array<const T*>(longest);
    ones_ = scratch.array<T>(longest);
    std::fill_n(ones_, longest, T{1});
    kept_weights_ = scratch.array<T>(down_.size);
    if (weighted) weights_ = {open_weights(0, down_.size, 1), open_weights(1, 1, across_.size)};
    for (Index run = 1; !weighted && across_.size / run > most_direct_taps; run *= radix) ++levels_;
    if (across_.size > most_plain_rows) most_lines_ = 1;
    level_size_ = (most_lines_ > 1 ? planes_ * most_lines_ : 1) * line_size_;
    lines_ = scratch.array<T>(levels_ * level_size_);
    // What lies between the lines of a batch is combined too, and then dropped.
    if (most_lines_ > 1) std::fill_n(lines_, levels_ * level_size_, T{});
    tap_weights_ = scratch.array<T>(across_.size);
    if (adds) constant_row_ = scratch.array<T>(stencil_.border == Border::constant ? line_size_ : 0);
    if (adds) spare_ = scratch.array<T>(longest > most_plain_rows ? 3 * line_size_ : 0);

    const Index row_step = steps_[0] * down_.stride;
    if (frame.geometry.from_memory && memory_pitch_ != 0)
      ahead_ = row_step * memory_pitch_ * ceil_div(fetch_distance, distance(row_step * memory_pitch_));
    if (adds && down_.size > most_fetched_rows) ahead_ = 0;
    slides_ = !weighted && row_step > 0 && down_.size > most_direct_taps + 2 * (row_step - 1);
    if (!slides_) return;
    tail_count_ = std::min<Index>(down_.size, top_of(down_.outputs - 1) - top_of(0) + 1);
    part_size_ = whole_packs(source_plane_);
    // The head comes after the tails, and then what rounding has taken from the two.
    parts_ = scratch.array<T>((tail_count_ + (compensates() ? 3 : 1)) * planes_ * part_size_);
  }

 private:
  static constexpr Index radix = 4;
  /// Up to here it is faster to read every tap.
  static constexpr Index most_direct_taps = 7;
  /// A sum prefetches all its rows. With more than this, that takes longer than waiting for the newest does.
  static constexpr Index most_fetched_rows = 7;

  [[nodiscard]] const T* weights(int k) const {
    return stencil_.is_weighted() ? reinterpret_cast<const T*>(weights_[k].data) : ones_;
  }
  [[nodiscard]] bool compensates() const { return adds && down_.size > most_plain_rows; }

  void forget_rows() override {
    StencilStep::forget_rows();
    block_ = outside;
    if constexpr (adds) {
      for (int k = 0; stencil_.is_weighted() && k < 2; ++k) refresh(weights_[k]);
      if (stencil_.border == Border::constant) {
        std::fill_n(constant_row_, row_size(), border_value<T>());
        double total = 0;
        for (const T weight : std::span(weights(0), down_.size)) total += weight;
        constant_column_ = static_cast<T>(total * border_value<T>());
      }
    }
    list_taps();
  }

  /// Whether nothing in a line can be infinite or NaN.
  [[nodiscard]] bool has_finite_lines() const {
    if constexpr (adds && std::integral<In>) {
      T bound = 0;
      for (const T weight : std::span(weights(0), down_.size)) bound += std::max(weight, -weight);
      const T border = stencil_.border == Border::constant ? border_value<T>() : 0;
      return bound * (std::max(border, -border) + std::numeric_limits<In>::max()) < std::numeric_limits<T>::max() / 2;
    }
    return false;
  }

  [[nodiscard]] T* level(Index number) const { return windows_part(lines_ + number * level_size_); }

  /// Finds the taps along a line. The runs of a sum must not overlap, so shorter ones make up the rest.
  void list_taps() {
    const bool skips_zeros = has_finite_lines();
    tap_count_ = taps_moved_ = 0;
    Index run = 1;
    for (Index number = 1; number < levels_; ++number) run *= radix;
    for (Index number = levels_ - 1, covered = 0; covered < across_.size;) {
      if (adds && covered + run > across_.size) {
        --number;
        run /= radix;
        continue;
      }
      taps_[tap_count_] = level(number) + std::min(covered, across_.size - run) * channels_;
      tap_weights_[tap_count_] = weights(1)[covered];
      if (!skips_zeros || weights(1)[covered] != 0) ++tap_count_;
      covered += run;
    }
    tap_count_ = std::max<Index>(tap_count_, 1);
  }

  template <class Sample>
  void combine(T* out, const Sample* const* rows, const T* factors, Index taps, Index count, Index ahead = 0) const {
    if constexpr (adds) {
      mix_many(out, rows, factors, taps, count, spare_, ahead);
    } else {
      extreme_of_rows<Merge, T>(out, rows, static_cast<int>(taps), count, ahead);
    }
  }

  void compute_rows(std::byte* out, Index pitch, Outputs rows) override {
    const bool is_line = across_.size == 1 && across_.before == 0 && column_step_ == 1 && weights(1)[0] == 1;
    const bool batches = most_lines_ > 1 && !is_line;
    while (rows.count > 0) {
      const Index taken = std::min(most_lines_, rows.count);
      const auto result = [&](Index row, Index plane) {
        return reinterpret_cast<T*>(out + row * pitch + plane * tile_plane_bytes());
      };
      for (Index row = 0; row < taken; ++row, rows.first += rows.step) {
        const Index top = top_of(rows.first);
        if (slides_) slide_to(top);
        if (!slides_) find_rows(sources_, top);
        for (Index plane = 0; plane < plane_count_; ++plane) {
          T* const line = lines_ + (batches ? (plane * taken + row) * line_pitch_ : 0);
          T* const to = is_line ? result(row, plane) : image_part(line);
          slides_ ? join_tail_and_head(to, top, plane) : combine_sources(to, plane);
          if (is_line) continue;
          add_border(line, constant_column_);
          if (!batches) combine_along_lines(result(row, plane), pitch, 0, 1);
        }
      }
      for (Index plane = 0; batches && plane < plane_count_; ++plane)
        combine_along_lines(result(0, plane), pitch, plane * taken * line_pitch_, taken);
      rows.count -= taken;
      out += taken * pitch;
    }
  }

  void combine_sources(T* line, Index plane) {
    if constexpr (!adds) {
      // No row lies in a constant border, and none has a weight.
      for (Index row = 0, rows = down_.size; row < rows; ++row)
        source_rows_[row] = sources_[row].template plane<In>(plane);
      return combine(line, source_rows_, ones_, down_.size, row_size(), ahead_);
    }
    const T* const factors = weights(0);
    Index kept = 0;
    T weight_outside = 0;
    bool is_near_edge = false;
    for (Index row = 0; row < down_.size; ++row) {
      if (sources_[row].data == nullptr) {
        weight_outside += factors[row];
        is_near_edge = true;
      } else if (!std::integral<In> || factors[row] != 0 || kept == 0) {
        // A weight of 0 adds nothing, unless its pixel may be infinite or NaN.
        source_rows_[kept] = sources_[row].template plane<In>(plane);
        kept_weights_[kept++] = factors[row];
      }
    }
    combine(line, source_rows_, kept_weights_, kept, row_size(), ahead_);
    if constexpr (adds) {
      if (is_near_edge) mix_rows<T, T>(line, &constant_row_, &weight_outside, 1, row_size(), line);
    }
  }

  /// Makes `rows` rows from as many lines, the first of which is `start` elements into its level.
  [[gnu::noinline]] void combine_along_lines(T* out, Index pitch, Index start, Index rows) {
    const Index size = (rows - 1) * line_pitch_ + windows_size();
    for (Index number = 1, run = 1; number < levels_; ++number, run *= radix) {
      const T* shorter[radix];
      for (Index tap = 0; tap < radix; ++tap) shorter[tap] = level(number - 1) + start + tap * run * channels_;
      combine(level(number) + start, shorter, ones_, radix, size - (radix * run - 1) * channels_);
    }
    write_rows(out, pitch, rows, [&](T* to, Index first, Index count) {
      const Index move = start + first - std::exchange(taps_moved_, start + first);
      for (const T*& tap : std::span(taps_, move != 0 ? tap_count_ : 0)) tap += move;
      combine(to, taps_, tap_weights_, tap_count_, count);
    });
  }

  [[nodiscard]] T* part(Index number, Index plane) const { return parts_ + (number * planes_ + plane) * part_size_; }

  /// Makes part `to` the combination of `row` and part `from`, or that row alone if `from` is `outside`.
  void extend(Index to, Index from, Index row) {
    const Row source = row_at(row);
    for (Index plane = 0; plane < plane_count_; ++plane) {
      T* const out = part(to, plane);
      const T* const base = from != outside ? part(from, plane) : nullptr;
      if constexpr (adds) {
        T* const sums = compensates() ? spare_ : out;
        const T* const plain_base = compensates() ? nullptr : base;
        if (source.data == nullptr) {
          mix_rows<T, T>(sums, &constant_row_, ones_, 1, row_size(), plain_base);
        } else {
          mix_rows(sums, std::array{source.plane<In>(plane)}.data(), ones_, 1, row_size(), plain_base);
        }
        if (compensates()) add_without_drift(out, base, part(tail_count_ + (to == tail_count_ ? 2 : 1), plane));
      } else {
        extreme_of_rows<Merge, T>(out, std::array{source.plane<T>(plane), base}.data(), base != nullptr ? 2 : 1,
                                  row_size(), 0);
      }
    }
  }

  /// Makes `out` the sum of the row in `spare_` and `base`, which may be null.
  void add_without_drift(T* out, const T* base, T* errors) const {
    std::fill(spare_ + row_size(), spare_ + whole_packs(row_size()), T{});
    if (base == nullptr) {
      for (T* const row : {out, errors}) std::fill_n(row, part_size_, T{});
    } else if (base != out) {
      std::copy_n(base, part_size_, out);
    }
    add_compensated<T>(out, errors, spare_, row_size());
  }

  /// Blocks start at the first window of the whole image, so a sum does not depend on where a tile or a thread starts.
  void slide_to(Index top) {
    const Index block = (top - top_of(0)) / down_.size;
    const Index start = top_of(0) + block * down_.size;
    if (block != block_) {
      // The tails that no window starts at share the last place.
      for (Index row = down_.size - 1, from = outside; row >= 0; from = std::min(row--, tail_count_ - 1))
        extend(std::min(row, tail_count_ - 1), from, start + row);
    }
    if (std::exchange(block_, block) != block || head_rows_ > top - start) head_rows_ = 0;
    for (; head_rows_ < top - start; ++head_rows_)
      extend(tail_count_, head_rows_ > 0 ? tail_count_ : outside, start + down_.size + head_rows_);
  }

  void join_tail_and_head(T* line, Index top, Index plane) {
    const Index tail = (top - top_of(0)) % down_.size;
    const std::array<const T*, 2> both{part(tail, plane), part(tail_count_, plane)};
    combine(line, both.data(), ones_, tail > 0 ? 2 : 1, row_size());
  }

  /// The rows of the present window, and one plane of those that are inside the image, with their weights.
  Row* sources_;
  const In** source_rows_;
  T* kept_weights_;
  std::array<Weights, 2> weights_{};
  T* ones_;
  /// The lines of a batch, and then a level of as many for each longer run along them.
  T* lines_;
  Index levels_ = 1;
  Index level_size_;
  /// The taps along a line that are not skipped, for the window `taps_moved_` elements after the leftmost.
  const T** taps_;
  T* tap_weights_;
  Index tap_count_ = 0;
  Index taps_moved_ = 0;
  /// Of a constant border: one of its rows, and what a window makes of one of its columns.
  T* constant_row_ = nullptr;
  T constant_column_ = 0;
  T* spare_ = nullptr;

  /// How far ahead of a window the rows of a source in memory are prefetched.
  Index ahead_ = 0;

  bool slides_;
  /// The tails of block `block_`, and the head of the next, which has `head_rows_` so far.
  T* parts_ = nullptr;
  Index part_size_ = 0;
  Index tail_count_ = 0;
  Index block_ = outside;
  Index head_rows_ = 0;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
