// Applies a scatter's updates to its result, in order along each row.
#pragma once

#include <sinter/cpu/rows/reader.hpp>
#include <sinter/simd/primitives.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// `T` is `uint8_t` for `bool`.
template <Element T>
class ScatterWork final : public RowWork {
 public:
  ScatterWork(RowReader& rows, const RowWork* /*first*/)
      : RowWork(rows),
        combine_(rows.operation.find<ir::Scatter>()->combine),
        indices_(rows.input(ir::Scatter::indices)),
        // Where one index serves a run of elements, those are updated a pack at a time.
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
      case Combine::assign: return apply<T>(result, [](auto /*old*/, auto update) { return update; });
      case Combine::max: return apply<T>(result, [](auto old, auto update) { return larger(old, update); });
      case Combine::min: return apply<T>(result, [](auto old, auto update) { return smaller(old, update); });
      case Combine::add: break;
    }
    const auto add = [](auto old, auto update) { return plus(old, update); };
    if constexpr (ShortFloating<T>) {
      // A sum that is rounded to 16 bits at each step soon stalls. Only the sums that are updated are ever touched.
      for_each_run([&](const Run& run) { copy<float, T>(run.in(sums_), run.in(result), run.count); });
      apply<float>(sums_, add);
      for_each_run([&](const Run& run) { copy<T, float>(run.in(result), run.in(sums_), run.count); });
    } else {
      apply<T>(result, add);
    }
  }

 private:
  using Value = Compute<T>;

  /// Updates that have one index, and lie side by side.
  struct Run {
    [[nodiscard]] std::byte* in(const RowResult& result) const {
      return result.data + offset_of(result.strides, place) + column * result.strides[2] + coordinate * result.stride;
    }

    const PerDim& place;
    Index column;
    Index coordinate;
    Index count;
  };

  template <class Visit>
  void for_each_run(const Visit& visit) {
    const Index extent = reader.result_length;
    reader.for_each_piece([&](Index /*first*/, Index /*count*/) {
      const Tile indices = indices_.get();
      updates_.get();
      PerDim lines = reader.frame.count;
      const Index columns = std::exchange(lines[2], 1);
      const Index run = has_runs_ ? columns : 1;
      for_each_place(lines, [&](const PerDim place) {
        const Strided chosen = run_of(indices, place, 2);
        for (Index column = 0; column < columns; column += run) {
          auto index = chosen.get<Index>(column);
          if (index < 0) index += extent;
          if (index >= 0 && index < extent) visit(Run{place, column, index, run});
        }
      });
    });
  }

  /// Calls `step(first, load, store)` for each pack of a run, and for each element that is left over. Its `load` and
  /// `store` take an element type and the start of the run, and move lanes of `Value`.
  template <class Step>
  static void in_lanes(Index count, const Step& step) {
    Index i = 0;
    for (; i + pack_size <= count; i += pack_size) {
      step([i]<class U>(U /*type*/, const std::byte* run) { return load_lanes<U>(run + i * Index{sizeof(U)}); },
           [i]<class U>(U /*type*/, std::byte* run, const Pack<Value>& x) {
             store_lanes<U>(run + i * Index{sizeof(U)}, x);
           });
    }
    for (; i < count; ++i) {
      step(
          [i]<class U>(U /*type*/, const std::byte* run) {
            return pack_of(static_cast<Value>(reinterpret_cast<const U*>(run)[i]));
          },
          [i]<class U>(U /*type*/, std::byte* run, const Pack<Value>& x) {
            reinterpret_cast<U*>(run)[i] = x.parts[0][0];
          });
    }
  }

  template <class To, class From>
  static void copy(std::byte* to, const std::byte* from, Index count) {
    in_lanes(count, [=](auto load, auto store) { store(To{}, to, load(From{}, from)); });
  }

  /// `combine` takes registers. The result's elements are `Stored`.
  template <class Stored, class Function>
  [[gnu::flatten, gnu::noinline]] void apply(const RowResult result, Function combine) {
    for_each_run([&](const Run& run) {
      std::byte* const to = run.in(result);
      const std::byte* const from = run_of(updates_.tile, run.place, 2).at(run.column);
      in_lanes(run.count, [=](auto load, auto store) {
        store(Stored{}, to, each_part<Value>(combine, load(Stored{}, to), load(Value{}, from)));
      });
    });
  }

  Combine combine_;
  Step& indices_;
  bool has_runs_;
  Step& updates_;
  RowResult sums_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
