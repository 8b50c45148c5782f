// Sharing images with OpenCV, with no copy. A Mat's channels are the last axis of the view.
#pragma once

#include <sinter/core/hide_macros.hpp>

#include <limits>
#include <memory>
#include <opencv2/core.hpp>
#include <sinter/interop/host_memory.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail::opencv {

template <class T>
constexpr int depth_of() {
  static_assert(!OneOf<T, bool, std::int64_t, bfloat16>,
                "sinter: a cv::Mat has no bool, int64 or bfloat16 elements; cast to uint8_t, int32_t or float");
  if constexpr (ShortFloating<T>) {
    return CV_16F;
  } else {
    return cv::traits::Depth<T>::value;
  }
}

/// Makes a Mat's reference count hold a window, as it would hold memory of its own.
class WindowKeeper final : public cv::MatAllocator {
 public:
  static void attach(cv::Mat& mat, const Operand& window) {
    // Never destroyed, since a global Mat may be released after any other static object.
    static const auto* const keeper = new WindowKeeper;
    auto held = std::make_unique<Operand>(window);
    mat.u = new cv::UMatData(keeper);
    mat.u->data = mat.u->origdata = mat.data;
    mat.u->size = static_cast<std::size_t>(mat.dataend - mat.datastart);
    mat.u->userdata = held.release();
    mat.u->refcount = 1;
  }

  void deallocate(cv::UMatData* data) const override {
    delete static_cast<Operand*>(data->userdata);
    delete data;
  }

  cv::UMatData* allocate(int rank, const int* sizes, int type, void* data, std::size_t* steps, cv::AccessFlag access,
                         cv::UMatUsageFlags usage) const override {
    return cv::Mat::getDefaultAllocator()->allocate(rank, sizes, type, data, steps, access, usage);
  }

  bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getDefaultAllocator()->allocate(data, access, usage);
  }
};

inline Operand window_on(const cv::Mat& mat, Type type, int depth) {
  constexpr std::string_view op = "opencv::wrap";
  if (mat.dims == 0) fail<ArgumentError>(op, "the Mat has no size or type, as after a failed cv::imread");
  if (mat.depth() != depth) {
    fail<ArgumentError>(op, "the Mat holds {}, but {} ({}) was asked for; wrap it as it is, then cast",
                        cv::depthToString(mat.depth()), type, cv::depthToString(depth));
  }
  Shape shape;
  Strides strides;
  for (int axis = 0; axis < mat.dims; ++axis) {
    shape.push_back(mat.size[axis]);
    strides.push_back(static_cast<Index>(mat.step1(axis)));
  }
  shape.push_back(mat.channels());
  strides.push_back(1);
  return borrow(op, mat.data, type, shape, strides, mat);
}

inline cv::Mat mat_on(const Operand& window, int depth) {
  constexpr std::string_view op = "opencv::mat";
  void* data = host_memory(op, *window);
  const Shape& shape = window->shape;
  if (shape.rank() < 2) fail<ShapeError>(op, "shape {} is no image; [H, W] or [..., H, W, C] is needed", shape);
  const int rank = std::max(shape.rank() - 1, 2);
  const Index channels = shape.rank() > rank ? shape[-1] : 1;
  if (channels < 1 || channels > CV_CN_MAX) {
    fail<ShapeError>(op, "shape {} has {} channels on its last axis, but a Mat takes 1 to {}", shape, channels,
                     CV_CN_MAX);
  }

  std::array<int, max_rank> sizes{};
  std::array<std::size_t, max_rank> steps{};
  bool is_mat_layout = channels == 1 || window->strides[-1] == 1;
  Index packed = channels;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (shape[axis] > std::numeric_limits<int>::max()) {
      fail<ShapeError>(op, "shape {} has an extent past the `int` that a Mat holds", shape);
    }
    // The stride of an axis with one position is arbitrary.
    const Index stride = shape[axis] > 1 && window->size != 0 ? window->strides[axis] : packed;
    is_mat_layout = is_mat_layout && (axis == rank - 1 ? stride == packed : stride >= packed);
    sizes[axis] = static_cast<int>(shape[axis]);
    steps[axis] = static_cast<std::size_t>(stride * size_of(window->type));
    packed = stride * shape[axis];
  }
  const int type = CV_MAKETYPE(depth, static_cast<int>(channels));
  if (window->size == 0) return {rank, sizes.data(), type};
  if (!is_mat_layout) {
    fail<ArgumentError>(op,
                        "shape {} has strides {}, but a Mat needs packed pixels and rows in rising order; clone() it",
                        shape, window->strides);
  }
  cv::Mat mat(rank, sizes.data(), type, data, steps.data());
  WindowKeeper::attach(mat, window);
  return mat;
}

}  // namespace detail::opencv

namespace opencv {

/// A CPU view of shape [rows, columns, channels], with one more axis for each further dimension of the Mat. Like a
/// copy of the Mat, it keeps the pixels alive if the Mat owns them.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(const cv::Mat& mat) {
  using Value = std::remove_const_t<T>;
  return View<T>(detail::opencv::window_on(mat, detail::type_of<Value>, detail::opencv::depth_of<Value>()));
}

/// A Mat on a CPU tensor or view of shape [H, W] or [..., H, W, C], whose storage it keeps alive. Rows may be padded.
/// A Mat has no read-only form, so it is up to the caller not to write to one made from a `View<const T>`.
template <detail::Stored X>
cv::Mat mat(const X& x) {
  return detail::opencv::mat_on(operand_of(x), detail::opencv::depth_of<detail::ElementOf<X>>());
}

}  // namespace opencv
}  // namespace sinter::inline SINTER_ABI

#include <sinter/core/restore_macros.hpp>
