// Emits the values of a kernel on demand, each once for a point.
//
// Asking for a value at a point asks for its inputs, at that point or at others that a gather chooses. What is emitted
// first runs first, so `hoist` and `prefetch` set the order of the code by asking early.
#pragma once

#include <sinter/codegen/emit/indexing.hpp>
#include <sinter/core/owned.hpp>
#include <utility>

namespace sinter::inline SINTER_ABI::detail::codegen {

class StagedTile;

class Values {
 public:
  /// Both emit value `number` itself, and call `at` for the inputs.
  struct Lowering {
    Term (*at_one)(Values& values, int number, Point& point);
    /// Makes a nested reduction or a staged filter known at several points.
    void (*at_several)(Values& values, int number, std::span<Point* const> points);
  };

  Values(const Outline& outline, Lowering lowering)
      : kernel(outline.kernel),
        schedule(outline.schedule),
        fits(outline.fits),
        scheduled(kernel, schedule),
        index(out, outline),
        lowering_(lowering) {}

  Term at(int number, Point& point) {
    if (const Term found = known(number, point)) return found;
    const Term lowered = lowering_.at_one(*this, number, point);
    return point.known[number] = lowered;
  }

  /// The second component of a reduction.
  Term second_at(int number, Point& point) {
    at(number, point);
    return known(~number, point);
  }

  /// Emits the parts of a value that the points of `batch` compute together: its nested reductions, which then share a
  /// loop, and its staged filters. Where there are any of the latter, all the work-items of a group must come here.
  void lower_together(int number, Batch& batch) {
    for_each_part(number, [&](int part, const ir::Value& value) {
      if (value.is<ir::NestedReduce>() || fits[part].staged_bytes > 0) lower_for_all(part, batch);
      return passes_points_on(value);
    });
  }

  Term input(int number, int k, Point& point) { return at(kernel.values[number].inputs[k], point); }

  /// Input `k` of a gather, at `coordinate` along its first source axis.
  Term gathered_input(int number, int k, const Point& point, const Coordinate& coordinate) {
    return input(number, k, *point_along(kernel.values[number].source_axes()->first, coordinate, point));
  }

  /// Input `k` of a gather, at `row` and `column` along its two source axes.
  Term gathered_input(int number, int k, const Point& point, Term row, Term column) {
    const int first = kernel.values[number].source_axes()->first;
    const auto place = make_owned<Point>(point, axis_bit(first) | axis_bit(first + 1));
    place->coordinates[first] = {cast(index.type, row)};
    place->coordinates[first + 1] = {cast(index.type, column)};
    return input(number, k, *place);
  }

  /// Emits the parts of a value that do not vary along `axes`, ahead of a loop over those.
  void hoist(int number, AxisSet axes, Point& point) {
    for_each_part(number, [&](int part, const ir::Value& value) {
      const bool invariant = (value.axes & (axes | source_axis_set)) == 0;
      if (invariant) at(part, point);
      // A concat computes only the input that it needs.
      return !invariant && !value.is<ir::Concat>();
    });
  }

  /// Emits the plain loads of a value, so that those of several points are in flight together.
  void prefetch(int number, Point& point) {
    for_each_part(number, [&](int part, const ir::Value& value) {
      if (value.is<ir::Load>()) at(part, point);
      return value.is<ir::Map>() && point.known.find(part) == nullptr;
    });
  }

  /// `store` is one of the kernel's own. If `columns` is given, only the lanes in which that is 0 are stored.
  void store(const ir::Store& store, Point& point, Term columns = {}) {
    const int owner = value_count(kernel) + static_cast<int>(&store - kernel.stores.data());
    const Type type = kernel.values[store.value].type;
    const Term value = at(store.value, point);
    const Term buffer = out.argument(
        {.what = Argument::What::buffer, .type = type, .usage = Argument::Usage::written, .owner = owner}, "out");
    const Coordinate address = index.address(owner, "out", point);
    const Term bits = to_stored(type, value);
    if (columns) {
      for (int lane = 0; lane < columns.width; ++lane) {
        out.store({.array = buffer, .offset = lane_of(address.lanes, lane), .guard = equal(lane_of(columns, lane), 0)},
                  lane_of(bits, lane));
      }
      return;
    }
    out.store(access_at(buffer, address, fits[owner].vectors.aligned, point),
              address.lanes.width == 1 ? lane_of(bits, 0) : broadcast(bits, address.lanes.width));
  }

  /// The lanes that value `number` has at `location`.
  [[nodiscard]] int width_of(int number, const Location& location) const {
    int width = 1;
    for (int axis = 0; axis < ir::max_kernel_axes; ++axis) {
      if (contains(kernel.values[number].axes, axis))
        width = std::max<int>(width, location.coordinates[axis].lanes.width);
    }
    return width;
  }

  const ir::Kernel& kernel;
  const Schedule& schedule;
  const List<ValueFit>& fits;
  const ScheduledKernel scheduled;
  Builder out;
  const Indexing index;
  /// Null unless the kernel stages filters.
  const StagedTile* tile = nullptr;

 private:
  /// What has been emitted for `key`, as `Point::known` has it: at this point, or at a parent that differs from it only
  /// along axes that the value does not vary along. No term if there is nothing.
  [[nodiscard]] Term known(int key, const Point& point) const {
    const AxisSet axes = kernel.values[key < 0 ? ~key : key].axes;
    for (const Point* place = &point; place != nullptr; place = (place->moved & axes) == 0 ? place->parent : nullptr) {
      if (const Term* found = place->known.find(key)) return *found;
    }
    return {};
  }

  /// Points that agree along the axes of the value share one result.
  void lower_for_all(int number, Batch& batch) {
    List<Point*> distinct;
    List<std::pair<Point*, const Point*>> repeats;
    for (Point& point : batch) {
      if (known(number, point)) continue;
      const auto twin = std::ranges::find_if(distinct, [&](const Point* other) {
        bool agrees = true;
        for (int axis = 0; axis < ir::max_kernel_axes; ++axis) {
          if (contains(kernel.values[number].axes, axis))
            agrees = agrees && other->coordinates[axis].lanes.id == point.coordinates[axis].lanes.id;
        }
        return agrees;
      });
      if (twin == distinct.end()) {
        distinct.push_back(&point);
      } else {
        repeats.emplace_back(&point, *twin);
      }
    }
    if (!distinct.empty()) lowering_.at_several(*this, number, distinct);
    for (const auto& [point, twin] : repeats) {
      for (const int key : {number, ~number}) point->known[key] = known(key, *twin);
    }
  }

  /// Visits a value and, wherever `visit` says so, its inputs; each once, the latest first.
  template <class Visit>
  void for_each_part(int number, const Visit& visit) {
    List<int> heap{number};
    for (int previous = -1; !heap.empty();) {
      std::pop_heap(heap.begin(), heap.end());
      const int part = heap.back();
      heap.pop_back();
      const ir::Value& value = kernel.values[part];
      if (std::exchange(previous, part) == part || !visit(part, value)) continue;
      for (const int input : value.inputs) {
        heap.push_back(input);
        std::push_heap(heap.begin(), heap.end());
      }
    }
  }

  Lowering lowering_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
