// matmul. Link a CBLAS, and CLBlast unless SINTER_NO_OPENCL is defined.
#pragma once

#include <sinter/core/hide_macros.hpp>

#include <sinter/linalg/cblas.hpp>
#include <sinter/sinter.hpp>

#ifndef SINTER_NO_OPENCL
#include <sinter/linalg/clblast.hpp>
#endif

namespace sinter::inline SINTER_ABI {
namespace detail {

template <class T>
struct CodeFor<ir::Call, linalg::Products, T> {
  static Ref<Executable> prepare(const CallJob& job) {
#ifndef SINTER_NO_OPENCL
    if (job.backend.kind() == Backend::Kind::opencl) return make_ref<linalg::ClblastMatmul<T>>(job);
#endif
    return make_ref<linalg::CblasMatmul<T>>(job);
  }
  static constexpr LibraryCode code{{}, prepare};
};

}  // namespace detail

namespace detail::linalg {

inline Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - std::min(shape.rank(), 2)}; }

/// The shape of the product, with a vector counted as one row on the left and one column on the right.
inline Shape product_shape(const char* op, const Shape& a, const Shape& b) {
  if (a.empty() || b.empty()) {
    fail<ShapeError>(op, "shapes {} and {} must each have at least one axis; scale with * instead", a, b);
  }
  const Index depth = b[b.rank() == 1 ? -1 : -2];
  if (a[-1] != depth) {
    fail<ShapeError>(op, "shapes {} and {} do not multiply: the first has {} columns, but the second has {} rows", a, b,
                     a[-1], depth);
  }
  for (int back = -std::min(a.rank(), b.rank()); back < -2; ++back) {
    if (a[back] == b[back] || a[back] == 1 || b[back] == 1) continue;
    fail<ShapeError>(op,
                     "shapes {} and {} do not broadcast: on axis {} the extents {} and {} must be equal, or one be 1",
                     a, b, back, a[back], b[back]);
  }
  Shape shape = broadcast_shapes(op, batch_of(a), batch_of(b));
  shape.push_back(a.rank() == 1 ? 1 : a[-2]);
  shape.push_back(b.rank() == 1 ? 1 : b[-1]);
  check_shape(op, shape);
  if (std::max({shape[-2], shape[-1], depth}) > largest_size) {
    fail<ShapeError>(op, "shapes {} and {} are past the limit of {} rows or columns", a, b, largest_size);
  }
  return shape;
}

inline Operand with_two_axes(const char* op, const Operand& x, int axis_for_vector) {
  return x->shape.rank() == 1 ? unsqueeze_window(op, *x, axis_for_vector) : x;
}

/// `x` as matrices that a BLAS can read: in place if its strides allow, else as a dense copy.
inline Operand as_matrices(const char* op, Operand x, int axis_for_vector) {
  x = with_two_axes(op, x, axis_for_vector);
  return Matrix::of(*x).suits_blas() ? x : renumbered(op, x);
}

/// Whether each element of `matrix` would be computed, stored, and then read for a single term of the product.
inline bool is_computed_for_one_use(const Window& matrix, const Shape& product, Index depth) {
  const bool is_computed =
      matrix.source->kind == Source::Kind::node && !holds_alternative<ir::Call>(node_of(matrix).operation);
  return is_computed && matrix.size / depth == element_count(product);
}

/// The product of `matrix` and `vector`, which lies along `axis` of it, as a reduction that the matrix fuses into.
template <class T, Array Weights, Array Vector>
Operand sum_of_products(const char* op, const Weights& matrix, const Vector& vector, int axis, const Shape& result) {
  const auto terms =
      map<Takes::floats, Primitively<Primitive::multiply>>(op, convert<T>(op, matrix), convert<T>(op, vector));
  const Operand sums = defer(op, accumulate<Reducer::sum>({op, terms.shape(), Axes{axis}, keep_dims}, terms));
  return reshape_window(op, sums, result);
}

/// Whether `X` is known to be in memory as elements of `T`. Then no loop is compiled for `sum_of_products`.
template <class X, class T>
concept StoredAs = Stored<X> && ArrayOf<X, T>;

template <class T, Array A, Array B>
Operand multiply(const char* op, const A& left, const B& right) {
  const Operand a = defer(op, left);
  const Operand b = defer(op, right);
  const Shape shape = product_shape(op, a->shape, b->shape);
  const AxisSet vector_axes =
      (a->shape.rank() == 1 ? axis_bit(shape.rank() - 2) : 0) | (b->shape.rank() == 1 ? axis_bit(shape.rank() - 1) : 0);
  const Shape result = without(shape, vector_axes);
  // CLBlast refuses an extent of 0 and leaves the result as it was.
  if (a->size == 0 || b->size == 0) return filled<T>(op, T{0}, result, common_backend(op, a->backend(), b->backend()));

  const auto transposed = [op]<class X>(const X& x, int axis_for_vector) {
    return leaf_like<X>(move_axis(op, *with_two_axes(op, hold(op, x), axis_for_vector), -1, -2));
  };
  if constexpr (!StoredAs<A, T>) {
    if (shape[-1] == 1 && is_computed_for_one_use(*a, shape, a->shape[-1]))
      return sum_of_products<T>(op, left, transposed(right, 1), -1, result);
  }
  if constexpr (!StoredAs<B, T>) {
    if (shape[-2] == 1 && b->shape.rank() > 1 && is_computed_for_one_use(*b, shape, a->shape[-1]))
      return sum_of_products<T>(op, right, transposed(left, 0), -2, result);
  }
#ifdef SINTER_GLES
  // There is no BLAS for it.
  if (const Backend* device = common_backend(op, a->backend(), b->backend());
      device != nullptr && device->kind() == Backend::Kind::gles) {
    const Operand rows = unsqueeze_window(op, *with_two_axes(op, a, 0), -1);
    const Operand columns = unsqueeze_window(op, *with_two_axes(op, b, 1), -3);
    return sum_of_products<T>(op, leaf<T>(rows), leaf<T>(columns), -2, result);
  }
#endif
  const auto node = make_ref<LazyNode>(op, ir::Call{}, type_of<T>, shape, native_code<ir::Call, Products, T>());
  node->read(op, as_matrices(op, a, 0));
  node->read(op, as_matrices(op, b, 1));
  return drop_axes(*whole(node), vector_axes);
}

}  // namespace detail::linalg

/// The matrix product over the last two axes, as in NumPy: the axes before them broadcast, and a vector is a row on
/// the left and a column on the right, whose axis the result lacks. 16-bit floats are multiplied and summed in `float`.
/// Sliced, transposed and broadcast views are read in place if their rows or their columns are contiguous. A matrix
/// that is converted or computed, and multiplied by a vector, is never stored: the product is then a fused `sum`.
template <detail::Array A, detail::Array B>
auto matmul(const A& a, const B& b) {
  using T = detail::Common<A, B>;
  if constexpr (detail::check_operands<detail::Takes::floats, T, A, B>()) {
    return detail::leaf<T>(detail::linalg::multiply<detail::Compute<T>>("matmul", a, b));
  } else {
    return detail::after_error(a, b);
  }
}

}  // namespace sinter::inline SINTER_ABI

#include <sinter/core/restore_macros.hpp>
