// Which computed images can be computed at a few chosen columns only, from elements that are picked out of memory.
#pragma once

#include <optional>
#include <sinter/cpu/tile.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

/// Picking wider elements takes longer than most maps do.
inline constexpr Index widest_picked_element = 2;

/// The load that `value` is, or that it copies pixels of. Null if there is none.
inline const ir::Value* picked_load(const ir::Kernel& kernel, const ir::Value& value) {
  const auto* const resample = value.find<ir::Resample>();
  const ir::Value& source = resample != nullptr && !resample->taps[0].weighted ? kernel.values[value.inputs[0]] : value;
  return source.is<ir::Load>() ? &source : nullptr;
}

/// What the maps that make `image` read along `axis`. It is empty unless `image` is a map, and all of that has a narrow
/// `picked_load`.
[[gnu::cold]] inline List<const ir::Value*> picked_values(const ir::Kernel& kernel, int image, int axis) {
  if (!kernel.values[image].is<ir::Map>()) return {};
  List<const ir::Value*> picked;
  List<bool> is_read(kernel.values.size());
  is_read[image] = true;
  for (int number = image; number >= 0; --number) {
    const ir::Value& value = kernel.values[number];
    if (!is_read[number] || !contains(value.axes, axis)) continue;
    if (value.is<ir::Map>()) {
      for (const int input : value.inputs) is_read[input] = true;
    } else if (picked_load(kernel, value) == nullptr || size_of(value.type) > widest_picked_element) {
      return {};
    } else {
      picked.push_back(&value);
    }
  }
  return picked;
}

/// Which axis of a warp's image runs along the rows of the memory underneath: 0 for its rows, as after a quarter turn,
/// or 1 for its columns. Nothing unless the warp interpolates, and pixels can be picked along that axis.
[[gnu::cold]] inline std::optional<int> picked_axis_of_warp(const ir::Kernel& kernel, const ir::Value& warp) {
  const int rows = warp.source_axes()->first;
  const auto bytes_apart = [&](int axis) {
    const List<const ir::Value*> picked = picked_values(kernel, warp.inputs[0], axis);
    Index most = picked.empty() ? std::numeric_limits<Index>::max() : 0;
    for (const ir::Value* value : picked) {
      const ir::Affine& at = picked_load(kernel, *value)->address()->at;
      Index stride = distance(at.strides[axis]);
      if (const ir::SourceAxes* const source = value->source_axes()) {
        for (const int k : {0, 1})
          stride += source->positions[k].axis == axis ? distance(at.strides[source->first + k]) : 0;
      }
      most = std::max(most, stride * size_of(value->type));
    }
    return most;
  };
  // Pixels that are farther apart would be picked one by one.
  constexpr Index most_bytes_apart = 8;
  const std::array bytes{bytes_apart(rows), bytes_apart(rows + 1)};
  if (warp.find<ir::Warp>()->taps == 1 || std::min(bytes[0], bytes[1]) > most_bytes_apart) return std::nullopt;
  return bytes[0] < bytes[1] ? 0 : 1;
}

}  // namespace sinter::inline SINTER_ABI::detail::cpu
