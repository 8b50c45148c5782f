// Estimates how long the source of each value is, so that no kernel takes minutes to compile.
//
// A gather writes its input out once for each tap, and a schedule writes the whole out once for each step. Those
// multiply: 16 rows of a 5 by 5 blur of a padded image would be 400 copies of the branches of the padding.
#pragma once

#include <sinter/codegen/survey.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// Sizes are in statements, before equal ones are merged.
class TextSizes {
 public:
  /// The size of a load with its address, and also that of placing one tap and accumulating it.
  static constexpr Index access = 3;

  explicit TextSizes(const ir::Kernel& kernel) : kernel_(kernel) {
    constexpr Index far_too_long = Index{1} << 24;
    for (const ir::Value& value : kernel.values) {
      const auto is_tapped = [&](int input) { return has_taps_[input]; };
      has_taps_.push_back(value.is<ir::Stencil>() || value.is<ir::Resample>() ||
                          std::ranges::any_of(value.inputs, is_tapped));
      sizes_.push_back(std::min(size_of(value), far_too_long));
    }
  }

  [[nodiscard]] Index of(int value) const { return sizes_[value]; }

  [[nodiscard]] Index of_inputs(const ir::Value& value) const {
    Index total = 0;
    for (const int input : value.inputs) total += sizes_[input];
    return total;
  }

  /// The size of what the stores need apart from `values` and nested reductions themselves, with each map counted once.
  [[nodiscard]] Index apart_from(std::span<const int> values) const {
    Index total = 0;
    for (const int number : outer_values(kernel_)) {
      if (const auto* map = kernel_.values[number].find<ir::Map>()) {
        total += std::ssize(map->formula.instructions());
      } else if (std::ranges::count(values, number) == 0 && !kernel_.values[number].is<ir::NestedReduce>()) {
        total += sizes_[number];
      }
    }
    return total;
  }

  /// How many elements of a nested reduction's row are written out: all of a short one, or else a number that divides
  /// its length and fills a load. A filter under it is written out once, since it may be staged.
  [[nodiscard]] int nested_steps(const ir::Value& value) const {
    constexpr Index usual_steps = 4;
    constexpr Index longest_steps = 512;
    const int input = value.inputs[0];
    const Index length = value.source_axes()->input_extents[0];
    if (has_taps_[input] || sizes_[input] * usual_steps > longest_steps) return 1;
    if (length <= usual_steps) return static_cast<int>(length);
    Index steps = usual_steps;
    for (const ir::Value& load : kernel_.values) {
      if (load.is<ir::Load>() && load.address()->at.strides[value.source_axes()->first] == 1)
        steps = std::max<Index>(steps, full_load_bytes / bytes_of(load.type));
    }
    while (length % steps != 0 || steps * sizes_[input] > longest_steps) steps /= 2;
    return static_cast<int>(steps);
  }

  /// Whether the taps along the rows (0) or the columns (1) of a stencil are written out, and not gone over in a loop.
  [[nodiscard]] bool unrolls_taps(const ir::Value& value, int k) const {
    constexpr int longest_side = 32;
    constexpr Index most_taps = 64;
    const ir::Stencil& stencil = *value.find<ir::Stencil>();
    const Index taps = k == 1 ? stencil.along[1].size : stencil.tap_count();
    const bool is_few = stencil.along[k].size <= longest_side && taps <= most_taps;
    return taps == 1 || (is_few && taps * one_tap(value) <= longest_window && (k == 1 || unrolls_taps(value, 1)));
  }

  /// How many steps or lanes a work-item can afford: a power of two.
  [[nodiscard]] Index most_copies() const {
    Index total = 1;
    for (const ir::Store& store : kernel_.stores) total += sizes_[store.value];
    return power_at_most(longest_kernel / total);
  }

 private:
  static constexpr Index longest_window = 2048;
  static constexpr Index longest_kernel = 8192;
  /// A branch or a loop is never merged with another, and costs a compiler far more than its length.
  static constexpr Index block = 64;
  static constexpr Index taps_of_warp = 60;

  [[nodiscard]] Index one_tap(const ir::Value& gather) const { return of_inputs(gather) + access; }

  [[nodiscard]] Index size_of(const ir::Value& value) const {
    const auto along_both_axes = [&](auto unrolled_taps) {
      Index size = one_tap(value);
      for (const int k : {1, 0}) size = unrolled_taps(k) > 0 ? size * unrolled_taps(k) : size + block;
      return size;
    };
    if (const auto* stencil = value.find<ir::Stencil>())
      return along_both_axes([&](int k) { return unrolls_taps(value, k) ? stencil->along[k].size : 0; });
    if (const auto* resample = value.find<ir::Resample>())
      return along_both_axes(
          [&](int k) { return resample->taps[k].fixed_count ? Index{resample->taps[k].taps_read()} : 0; });
    if (const auto* warp = value.find<ir::Warp>())
      return taps_of_warp + of_inputs(value) + (warp->reads().taps - 1) * (sizes_[value.inputs[0]] + access);
    if (const auto* nested = value.find<ir::NestedReduce>())
      return one_tap(value) * nested_steps(value) * (nested->reducer == ir::Reducer::moments ? 2 : 1);
    if (const auto* map = value.find<ir::Map>()) return of_inputs(value) + std::ssize(map->formula.instructions());
    return of_inputs(value) + (value.is<ir::Concat>() ? block * std::ssize(value.inputs) : access);
  }

  const ir::Kernel& kernel_;
  List<Index> sizes_;
  List<bool> has_taps_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
