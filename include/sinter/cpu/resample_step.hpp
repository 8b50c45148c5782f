// The steps of a resample.
#pragma once

#include <sinter/cpu/byte_filter.hpp>
#include <sinter/cpu/column_picks.hpp>
#include <sinter/cpu/row_step.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

class RowResampler : public RowStep {
 protected:
  /// The most source rows that are held at once.
  static constexpr Index most_rows = 32;

  /// `make_picked` makes a `PickedStep`.
  [[gnu::noinline]] RowResampler(Frame& owner, const ir::Value& value, decltype(ColumnPicks::make) make_picked)
      : RowStep(owner, value) {
    const Index span = longest_span();
    const Index picked = std::min(span, most_outputs() * taps(1).taps_read());
    if (ColumnPicker::suits(frame.kernel, value.inputs[0], source_axis_ + 1, picked, span)) {
      column_picker_ = &frame.scratch.make<ColumnPicker>(frame.scratch, source_axis_ + 1, picked, span, make_picked);
      open_source(whole_packs(picked), &column_picker_->picks);
    } else {
      open_source(span);
    }
    ring_size_ = std::min<Index>(most_rows, std::bit_ceil(static_cast<unsigned>(taps(0).count)));
  }

  /// The outputs along a row have changed. Source rows will have `span` pixels.
  virtual void set_row_outputs(const OutputRange& range, Index span) = 0;

  [[nodiscard]] OutputRange range_of(int axis, const Outputs& outputs) const {
    return {&taps(axis), outputs.first, outputs.step, outputs.count};
  }

  /// From the source rows of the first of `outputs` to those of the second, if there is one.
  [[nodiscard]] static Index rows_to_next(const OutputRange& outputs) {
    const Index next = outputs.first + outputs.step;
    return next < 0 || next >= outputs.taps->outputs ? 0 : outputs.source(1, 0) - outputs.source(0, 0);
  }

  /// If columns are picked, has those of the second of `outputs` prefetched while the first is computed.
  void fetch_picks(const OutputRange& outputs) {
    if (prefetches && column_picker_ != nullptr) column_picker_->picks.rows_ahead = rows_to_next(outputs);
  }

  /// The place of a source row among those held.
  [[nodiscard]] Index ring_place(Index index) const { return index & (ring_size_ - 1); }
  [[nodiscard]] const ir::Taps& taps(int axis) const { return *taps_[axis]; }

  Index ring_size_ = 1;
  /// The source row in each place of the ring, or -1.
  std::array<Index, most_rows> held_{};
  std::array<Row, most_rows> ring_{};

 private:
  /// The most source pixels that lie under a tile's row.
  [[nodiscard]] Index longest_span() const {
    const ir::Taps& table = taps(1);
    const Index reach = (most_outputs() - 1) * distance(steps_[1]);
    if (2 * reach >= table.outputs) return table.sources;
    // The taps of an output lie within `below` and `above` of `slope * output`.
    const double slope = static_cast<double>(table.sources) / static_cast<double>(table.outputs);
    const OutputRange all{&table, 0, 1, table.outputs};
    double below = 0;
    double above = 0;
    for (Index output = 0; output < all.count; ++output) {
      const double line = slope * static_cast<double>(output);
      below = std::max(below, line - static_cast<double>(all.source(output, 0)));
      above = std::max(above, static_cast<double>(all.source(output, table.count - 1)) - line);
    }
    return std::min(table.sources, static_cast<Index>(slope * static_cast<double>(reach) + below + above) + 2);
  }

  Columns set_columns(const Outputs& outputs) final {
    OutputRange columns = range_of(1, outputs);
    Index low = taps(1).sources;
    Index high = 0;
    for (Index output = 0; output < columns.count; ++output) {
      low = std::min(low, columns.source(output, 0));
      high = std::max(high, columns.source(output, taps(1).count - 1));
    }
    columns.origin = low;
    Columns read{low, high - low + 1};
    if (column_picker_ != nullptr) {
      read = {0, column_picker_->pick(columns, read.count)};
      source_frame_->note_new_picks();
    }
    set_row_outputs(columns, read.count);
    return read;
  }

  void forget_rows() final { std::fill_n(held_.begin(), ring_size_, -1); }

  /// Null if source rows have all their columns.
  ColumnPicker* column_picker_ = nullptr;
  std::array<const ir::Taps*, 2> taps_ = {&frame.context.attachments.table(value_.find<ir::Resample>()->taps[0]),
                                          &frame.context.attachments.table(value_.find<ir::Resample>()->taps[1])};
};

/// Filtering along a row costs more than mixing rows, so it is done on whichever side has fewer of them.
template <class In, class Real>
class InterpolateStep final : public RowResampler {
 public:
  // The picker's type is made to depend on `In` so that it is compiled only where this step is used.
  InterpolateStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : RowResampler(owner, value, make_picked_step<RowPicker<std::enable_if_t<sizeof(In) != 0, std::uint8_t>>>),
        mixes_first_(taps(0).sources > taps(0).outputs),
        filter_(frame.scratch, taps(1), most_outputs(), channels_) {
    lay_out(mixes_first_ ? nullptr : target);
    const Index filtered_bytes = whole_lines(planes_ * output_plane_ * Index{sizeof(Real)});
    ring_bytes_ = !mixes_first_ ? filtered_bytes : in_memory_ ? 0 : source_row_bytes_;
    ring_data_ = frame.scratch.array((ring_size_ + (taps(0).count == 2 ? 1 : 0)) * ring_bytes_);
    room_ = frame.scratch.array(mixes_first_ ? 0 : source_row_bytes_);
    if constexpr (converts) {
      if (ByteFilter<Real>::suits(taps(1), channels_) && (!mixes_first_ || taps(0).count == 2)) {
        byte_filter_ =
            &frame.scratch.make<ByteFilter<Real>>(frame.scratch, most_outputs(), channels_, mixes_first_ ? 2 : 1);
      }
    }
    const Index line_size = whole_packs(planes_ * source_plane_);
    line_ = frame.scratch.array<Real>(compensates_ ? 3 * line_size : line_size);
    if (!compensates_) return;
    errors_ = line_ + line_size;
    group_ = errors_ + line_size;
    std::fill_n(group_, line_size, Real{});
  }

 private:
  /// If so, the source is bytes.
  static constexpr bool converts = !std::same_as<In, Real>;

  void set_row_outputs(const OutputRange& range, [[maybe_unused]] Index span) override {
    if constexpr (converts) filters_bytes_ = byte_filter_ != nullptr && byte_filter_->set_outputs(range, span);
    if (!filters_bytes_) filter_.set_outputs(range);
  }

  [[gnu::noinline]] Row filtered_row(Index index, std::byte* to) {
    const Row row = passing_row(index, room_, converts ? 0 : Scratch::slack);
    for (Index plane = 0; plane < plane_count_; ++plane) {
      const In* const pixels = row.plane<In>(plane);
      Real* const out = reinterpret_cast<Real*>(to) + plane * output_plane_;
      if constexpr (!converts) {
        filter_(out, pixels);
      } else if (filters_bytes_) {
        (*byte_filter_)(out, &pixels);
      } else {
        constexpr Real one = 1;
        mix_rows(line_, &pixels, &one, 1, span_ * channels_);
        filter_(out, line_);
      }
    }
    return {to, output_plane_ * Index{sizeof(Real)}};
  }

  Row make_row(Index index, std::byte* room) {
    return mixes_first_ ? source_row(index, room, 0) : filtered_row(index, room);
  }

  [[gnu::always_inline]] const Row& held_row(Index index) {
    const Index place = ring_place(index);
    if (held_[place] != index) {
      held_[place] = index;
      ring_[place] = make_row(index, ring_data_ + place * ring_bytes_);
    }
    return ring_[place];
  }

  /// For two taps down the image, where rows can be short enough for the general way's bookkeeping to show.
  /// `combine(out, upper, lower, weights)` makes one plane of a row from two planes of `T`.
  template <class T, class Combine>
  [[gnu::noinline]] void compute_pairs(std::byte* to, Index pitch, OutputRange rows, const Combine combine) {
    const Index second_tap = rows.taps->outputs;
    const std::int32_t* const sources = rows.taps->indices.data();
    const Real* const factors = rows.weights<Real>();
    const Index out_plane = tile_plane_bytes();
    const Index planes = plane_count_;
    const bool lie_in_memory = mixes_first_ && in_memory_;
    const Row top = lie_in_memory ? source_row(0, nullptr, 0) : Row{};
    for (; rows.count > 0; --rows.count, rows.first += rows.step, to += pitch) {
      if (prefetches && fetches_) ahead_ = rows_to_next(rows) * memory_pitch_;
      fetch_picks(rows);
      const Index upper = sources[rows.first];
      const Index lower = sources[second_tap + rows.first];
      Row a = top;
      Row b = top;
      if (lie_in_memory) {
        a.data += upper * memory_pitch_;
        b.data += lower * memory_pitch_;
      } else if (mixes_first_ && has_band()) {
        // The band moves on to the later row, so the earlier one must be copied unless the two are there together.
        const bool descends = rows.step > 0;
        const Index earlier = descends ? upper : lower;
        a = band_has(upper) && band_has(lower) ? row_in_band(earlier) : held_row(earlier);
        b = row_in_band(descends ? lower : upper);
        if (!descends) std::swap(a, b);
      } else {
        a = held_row(upper);
        // Where a border wraps, the two may compete for one place in the ring.
        b = lower - upper > 1 ? row_apart(lower) : held_row(lower);
      }
      const Real weights[] = {factors[rows.first], factors[second_tap + rows.first]};
      combine(reinterpret_cast<Real*>(to), a.plane<T>(0), b.plane<T>(0), weights);
      for (Index plane = 1; plane < planes; ++plane)
        combine(reinterpret_cast<Real*>(to + plane * out_plane), a.plane<T>(plane), b.plane<T>(plane), weights);
    }
  }

  /// As `held_row`, but in the spare place after the ring, so that it evicts no row.
  [[gnu::cold]] Row row_apart(Index index) { return make_row(index, ring_data_ + ring_size_ * ring_bytes_); }

  void compute_pairs(std::byte* to, Index pitch, const OutputRange& rows) {
    if (!mixes_first_) {
      return compute_pairs<Real>(to, pitch, rows, [count = columns_.count * channels_](auto... operands) {
        mix_two<Real, Real>(operands..., count, 0);
      });
    }
    if constexpr (converts) {
      if (filters_bytes_) {
        return compute_pairs<In>(to, pitch, rows, [this](Real* out, const In* a, const In* b, const Real* weights) {
          (*byte_filter_)(out, std::array{a, b}.data(), weights, ahead_);
        });
      }
    }
    const bool needs_no_mixing = !converts && taps(0).exact && !in_memory_;
    compute_pairs<In>(to, pitch, rows, [=, this, count = span_ * channels_](Real* out, const In* a, auto... others) {
      if (!needs_no_mixing) mix_two<In, Real>(line_, a, others..., count, ahead_);
      filter_(out, needs_no_mixing ? reinterpret_cast<const Real*>(a) : line_);
    });
  }

  template <class T>
  void mix(Real* out, Index out_plane, Index count, const Row* const* rows, const Real* weights, int taken, bool adds) {
    for (Index plane = 0; plane < plane_count_; ++plane) {
      const T* planes[most_rows];
      for (int tap = 0; tap < taken; ++tap) planes[tap] = rows[tap]->template plane<T>(plane);
      if (taken == 2 && !adds) {
        mix_two<T, Real>(out + plane * out_plane, planes[0], planes[1], weights, count, ahead_);
      } else {
        Real* const sums = out + plane * out_plane;
        mix_rows(sums, planes, weights, taken, count, adds ? sums : nullptr, ahead_);
      }
    }
  }

  void compute_rows(std::byte* to, Index pitch, Outputs outputs) override {
    OutputRange rows = range_of(0, outputs);
    if (rows.taps->count == 2) return compute_pairs(to, pitch, rows);
    for (; rows.count > 0; --rows.count, rows.first += rows.step, to += pitch) {
      if (fetches_) ahead_ = rows_to_next(rows) * memory_pitch_;
      fetch_picks(rows);
      compute_row(reinterpret_cast<Real*>(to), rows);
    }
  }

  [[gnu::noinline]] void compute_row(Real* out, const OutputRange row) {
    const Index out_plane = tile_plane_bytes() / Index{sizeof(Real)};
    if (compensates_) std::fill(line_, group_, Real{});
    // Taps go in groups that the ring can hold at once.
    for (int first = 0, taken = 0; first < row.taps->count; first += taken) {
      const Row* rows[most_rows];
      Real weights[most_rows];
      const Index limit = row.source(0, first) + ring_size_;
      for (taken = 0; taken < most_rows && first + taken < row.taps->count; ++taken) {
        const Index index = row.source(0, first + taken);
        if (index >= limit) break;
        rows[taken] = &held_row(index);
        weights[taken] = row.weight<Real>(0, first + taken);
      }
      if (compensates_) {
        mix<In>(group_, source_plane_, span_ * channels_, rows, weights, taken, false);
        add_compensated<Real>(line_, errors_, group_, (plane_count_ - 1) * source_plane_ + span_ * channels_);
      } else if (mixes_first_) {
        mix<In>(line_, source_plane_, span_ * channels_, rows, weights, taken, first > 0);
      } else {
        mix<Real>(out, out_plane, columns_.count * channels_, rows, weights, taken, first > 0);
      }
    }
    for (Index plane = 0; mixes_first_ && plane < plane_count_; ++plane)
      filter_(out + plane * out_plane, line_ + plane * source_plane_);
  }

  bool mixes_first_;
  /// Whether there are so many groups of rows that plain additions of them would drift.
  bool compensates_ = mixes_first_ && taps(0).count > 8 * most_rows;
  RowFilter<Real> filter_;
  /// Null unless it suits the source. It takes the place of `filter_` where it can serve the present outputs.
  ByteFilter<float>* byte_filter_ = nullptr;
  bool filters_bytes_ = false;
  /// While source rows are mixed, those of the next output row are fetched.
  bool fetches_ = prefetches && frame.geometry.from_memory && in_memory_ && mixes_first_;
  Index ahead_ = 0;
  Index ring_bytes_;
  std::byte* ring_data_;
  std::byte* room_;
  Real* line_;
  /// What rounding has taken from `line_`, and the sum of one group of rows.
  Real* errors_ = nullptr;
  Real* group_ = nullptr;
};

/// A template only so that it is compiled where it is used.
template <class Picker>
class NearestStep final : public RowResampler {
 public:
  NearestStep(Frame& owner, const ir::Value& value, const PerDim* target)
      : RowResampler(owner, value, make_picked_step<Picker>),
        picker_(frame.scratch, most_outputs(), channels_ * element_size) {
    lay_out(target);
    room_ = frame.scratch.array(source_row_bytes_);
    picked_ = frame.scratch.array(planes_ * output_plane_ * element_size);
  }

 private:
  void set_row_outputs(const OutputRange& range, Index /*span*/) override {
    for (Index output = 0; output < range.count; ++output)
      picker_.places()[output] = range.place(output, 0) * channels_ * element_size;
    picker_.set_count(range.count);
  }

  void compute_rows(std::byte* out, Index pitch, Outputs outputs) override {
    const OutputRange rows = range_of(0, outputs);
    for (Index row = 0; row < rows.count; ++row) compute_row(out + row * pitch, rows.source(row, 0));
  }

  void compute_row(std::byte* out, Index index) {
    const Index plane_bytes = output_plane_ * element_size;
    if (std::exchange(held_[0], index) != index) {
      const Row row = passing_row(index, room_, 16);
      for (Index plane = 0; plane < plane_count_; ++plane)
        picker_(picked_ + plane * plane_bytes, row.plane<std::byte>(plane));
    }
    for (Index plane = 0; plane < plane_count_; ++plane) {
      copy_bytes(out + plane * tile_plane_bytes(), picked_ + plane * plane_bytes,
                 columns_.count * channels_ * element_size);
    }
  }

  Picker picker_;
  std::byte* room_;
  std::byte* picked_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
