// Applies a scatter's updates to its result, in order along each row.
#pragma once

#include <sinter/cpu/loops/updates.hpp>
#include <sinter/cpu/rows/reader.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// What an element becomes under an update. Integers wrap.
template <Combine How, class X>
inline X combined_with(X old, X update) {
  if constexpr (How == Combine::assign) {
    return update;
  } else if constexpr (How == Combine::add && std::integral<X>) {
    return static_cast<X>(static_cast<std::make_unsigned_t<X>>(old) + static_cast<std::make_unsigned_t<X>>(update));
  } else if constexpr (How == Combine::add) {
    return old + update;
  } else {
    return (How == Combine::max ? update > old : update < old) || update != update ? update : old;
  }
}

/// `T` is `uint8_t` for `bool`.
template <Element T>
class ScatterWork final : public RowWork {
 public:
  ScatterWork(RowReader& rows, const RowWork* /*first*/)
      : RowWork(rows),
        combine_(rows.operation.find<ir::Scatter>()->combine),
        indices_(rows.input(ir::Scatter::indices)),
        has_runs_(rows.row_dim != 2 && indices_.tile.strides[2] == 0 && rows.result(0).strides[2] == sizeof(T)),
        updates_(has_runs_ ? rows.input_along(ir::Scatter::updates, 2) : rows.input(ir::Scatter::updates)) {
    if (!ShortFloating<T> || combine_ != Combine::add) return;
    Extents batch = rows.frame.geometry.extents;
    batch.set(rows.row_dim, 1);
    const bool is_along = rows.row_dim == 2;
    sums_ = {rows.frame.scratch.array(rows.most_rows() * rows.result_length * Index{sizeof(float)}),
             batch.dense_strides((is_along ? rows.result_length : 1) * Index{sizeof(float)}),
             (is_along ? 1 : rows.most_rows()) * Index{sizeof(float)}};
  }

  void compute() override {
    const RowResult& result = reader.result(0);
    switch (combine_) {
      case Combine::assign: return apply<Combine::assign, T, Value>(result);
      case Combine::max: return apply<Combine::max, T, Value>(result);
      case Combine::min: return apply<Combine::min, T, Value>(result);
      case Combine::add: break;
    }
    if constexpr (ShortFloating<T>) {
      // A sum that is rounded to 16 bits at each step soon stalls. Only the sums that are updated are ever touched.
      apply<Combine::assign, float, T>(sums_, &result);
      apply<Combine::add, float, float>(sums_);
      apply<Combine::assign, T, float>(result, &sums_);
    } else {
      apply<Combine::add, T, T>(result);
    }
  }

 private:
  using Value = Compute<T>;

  /// The updates along dim 2 of a tile.
  struct Line {
    template <class To, class From, class Visit>
    void for_each(Index count, const Visit& visit) const {
      for (Line next = *this; count > 0; --count) {
        prefetch(next.indices.data, fetch_distance);
        auto index = next.indices.template get<Index>(0);
        index += index < 0 ? next.extent : 0;
        if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(next.extent))
          visit(reinterpret_cast<To*>(next.to.at(index)), reinterpret_cast<const From*>(next.from.at(index)));
        next.indices.data += next.indices.stride;
        next.to.data += next.to_step;
        next.from.data += next.from_step;
      }
    }

    Strided indices;
    /// By index, for the first update; and the bytes from one update's row to the next's.
    Strided to, from;
    Index to_step, from_step;
    Index extent;
  };

  /// At each index, combines an update into `target`; or else the element of `source` that is at the same place.
  template <Combine How, class To, class From>
  [[gnu::flatten, gnu::noinline]] void apply(const RowResult target, const RowResult* source = nullptr) {
    const Index extent = reader.result_length;
    const bool has_runs = has_runs_;
    reader.for_each_piece([&](Index /*first*/, Index /*count*/) {
      const Tile indices = indices_.get();
      const Tile updates = updates_.get();
      const RowResult origin = source != nullptr ? *source : RowResult{updates.data, updates.strides};
      const PerDim count = reader.frame.count;
      for_each_place({count[0], count[1], 1}, [=](const PerDim& place) {
        const Line line{run_of(indices, place, 2), target.row(place), origin.row(place),
                        target.strides[2],         origin.strides[2], extent};
        if (!has_runs)
          return line.template for_each<To, From>(count[2],
                                                  [](To* old, const From* update) { combine_one<How>(old, update); });
        line.template for_each<To, From>(
            1, [&](To* old, const From* updates) { combine_run<How>(old, updates, count[2]); });
      });
    });
  }

  template <Combine How, class To, class From>
  static void combine_one(To* old, const From* update) {
    *old = static_cast<To>(combined_with<How>(static_cast<Value>(*old), static_cast<Value>(*update)));
  }

  template <Combine How, class To, class From>
  static void combine_run(To* old, const From* updates, Index count) {
    Index i = count & -pack_size;
    update_packs<How, To, From>(old, updates, i);
    for (; i < count; ++i) combine_one<How>(old + i, updates + i);
  }

  Combine combine_;
  Step& indices_;
  /// Whether one index serves all the elements along dim 2, and those lie side by side.
  bool has_runs_;
  Step& updates_;
  RowResult sums_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
