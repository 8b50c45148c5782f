// max_pool and avg_pool, as PyTorch has them.
#pragma once

#include <sinter/ops/arithmetic.hpp>
#include <sinter/ops/stencils.hpp>
#include <sinter/ops/symbols.hpp>

namespace sinter::inline SINTER_ABI {

struct PoolOptions {
  HeightWidth size{};
  HeightWidth stride = size;
  /// On each side. At most half the size.
  HeightWidth padding{};
  /// Whether a last window may hang over the padding. It never starts past the image.
  bool ceil_mode = false;
  /// Whether `avg_pool` counts the padding as zeros. It never counts what hangs over the padding.
  bool count_padding = true;
};

namespace detail {

inline Sliding pooling_windows(const char* op, const Shape& shape, Layout layout, const PoolOptions& options) {
  Sliding windows(op, shape, layout, options.size);
  check_image_size(op, shape[windows.axis], shape[windows.axis + 1]);
  for (int k = 0; const auto side : {&HeightWidth::height, &HeightWidth::width}) {
    const char* const name = k == 0 ? "height" : "width";
    const Index size = options.size.*side;
    const Index stride = options.stride.*side;
    const Index padding = options.padding.*side;
    const Index extent = shape[windows.axis + k];
    if (stride < 1 || stride > max_resize_extent)
      fail<ArgumentError>(op, "the stride's {} is {}, but must be from 1 to {}", name, stride, max_resize_extent);
    if (padding < 0 || padding > size / 2)
      fail<ArgumentError>(op, "the padding's {} is {}, but must be from 0 to half the size, {}", name, padding, size);
    const Index room = extent + 2 * padding - size + (options.ceil_mode ? stride - 1 : 0);
    if (room < 0) {
      fail<ShapeError>(op, "the window has {} {}, but image {} has only {} with its padding", name, size, shape,
                       extent + 2 * padding);
    }
    const Index starts_past_image = options.ceil_mode && room / stride * stride >= extent + padding ? 1 : 0;
    ir::StencilAxis& along = windows.along[k];
    along.outputs = static_cast<int>(room / stride + 1 - starts_past_image);
    along.stride = static_cast<int>(stride);
    along.before = static_cast<int>(padding);
    windows.result[windows.axis + k++] = along.outputs;
  }
  return windows;
}

/// How much of the window that starts at `output * stride - before` lies from `low` to before `high`.
struct CountInWindow {
  static constexpr const char* name = "avg_pool";
  auto operator()(auto output, auto stride, auto before, auto size, auto low, auto high) const {
    const auto start = cast<std::int32_t>(output) * stride - before;
    return minimum(start + size, high) - maximum(start, low);
  }
};

/// What `avg_pool` counts of each window along the rows (0) or the columns (1).
template <class Real>
auto counted_along(const Sliding& windows, int k, bool counts_padding) {
  const ir::StencilAxis& along = windows.along[k];
  const int margin = counts_padding ? along.before : 0;
  const auto counts = call_as<std::int32_t, CountInWindow>(windows.op, iota(windows.op, along.outputs), along.stride,
                                                           along.before, along.size, -margin, along.sources + margin);
  return leaf<Real>(windows.laid_along(k, defer(windows.op, cast<Real>(counts))));
}

}  // namespace detail

/// The largest of each window. Padding is ignored, and NaN wins.
template <detail::Array X>
auto max_pool(const X& x, Layout layout, const PoolOptions& options) {
  using namespace detail;
  return pooling_windows("max_pool", x.shape(), layout, options).template extreme<ir::Combination::max>(x);
}

/// The mean of each window. Integers round to nearest.
template <detail::Array X>
auto avg_pool(const X& x, Layout layout, const PoolOptions& options) {
  using namespace detail;
  constexpr const char* op = "avg_pool";
  const Sliding windows = pooling_windows(op, x.shape(), layout, options);
  const auto count = [&](int k) { return counted_along<RealFor<X>>(windows, k, options.count_padding); };
  return windows.finished_sums(x, Border::constant, 0, [&](const auto& sums) { return sums / (count(0) * count(1)); });
}

}  // namespace sinter::inline SINTER_ABI
