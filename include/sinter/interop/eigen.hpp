// Sharing matrices with Eigen, with no copy. Element (i, j) is the same on both sides, whatever the storage order.
#pragma once

#include <sinter/core/hide_macros.hpp>

#include <Eigen/Core>
#include <sinter/interop/host_memory.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail::eigen {

/// The two libraries have 16-bit floats of their own, with the same bits.
template <class T>
using FromEigen = std::conditional_t<std::same_as<T, Eigen::half>, float16,
                                     std::conditional_t<std::same_as<T, Eigen::bfloat16>, bfloat16, T>>;

template <class T>
using ToEigen = std::conditional_t<std::same_as<T, float16>, Eigen::half,
                                   std::conditional_t<std::same_as<T, bfloat16>, Eigen::bfloat16, T>>;

template <class T, class Model>
using ConstAs = std::conditional_t<std::is_const_v<Model>, const T, T>;

template <class Derived>
void takes_dense(const Eigen::DenseBase<Derived>&);

template <class M>
concept Dense = requires(const M& matrix) {
  takes_dense(matrix);
};

using AnyStride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;

/// An Eigen::Map that keeps the storage under it alive.
template <class Plain>
class SharedMap : public Eigen::Map<Plain, Eigen::Unaligned, AnyStride> {
  using Map = Eigen::Map<Plain, Eigen::Unaligned, AnyStride>;

 public:
  SharedMap(const Map& map, Operand window) : Map(map), window_(std::move(window)) {}
  SharedMap(const SharedMap&) = default;

  // Assigning to a map writes elements, so it goes on holding its own window.
  using Map::operator=;
  SharedMap& operator=(const SharedMap& other) {
    Map::operator=(other);
    return *this;
  }

 private:
  Operand window_;
};

template <class Plain>
SharedMap<Plain> map_on(const Operand& window) {
  constexpr std::string_view op = "eigen::map";
  auto* data = static_cast<typename Plain::Scalar*>(host_memory(op, *window));
  Shape shape = window->shape;
  Strides strides = window->strides;
  if (shape.rank() == 1) {
    const int unit_axis = Plain::RowsAtCompileTime == 1 ? 0 : 1;
    strides = inserted(strides, unit_axis, shape[0] * strides[0]);
    shape = inserted(shape, unit_axis, 1);
  }
  if (shape.rank() != 2) fail<ShapeError>(op, "shape {} is no matrix; 1 or 2 axes are needed", shape);
  const Shape needed{Plain::RowsAtCompileTime == Eigen::Dynamic ? shape[0] : Index{Plain::RowsAtCompileTime},
                     Plain::ColsAtCompileTime == Eigen::Dynamic ? shape[1] : Index{Plain::ColsAtCompileTime}};
  if (shape != needed) fail<ShapeError>(op, "the shape is {}, but the Eigen type needs {}", window->shape, needed);

  const int inner = Plain::IsRowMajor ? 1 : 0;
  return {{data, static_cast<Eigen::Index>(shape[0]), static_cast<Eigen::Index>(shape[1]),
           AnyStride(strides[1 - inner], strides[inner])},
          window};
}

}  // namespace detail::eigen

namespace eigen {

/// A CPU view of an Eigen matrix, array, map, block or transpose, which must outlive it and keep its size. It has one
/// axis for a type that is a vector at compile time, and otherwise two. It is const if the elements are.
template <detail::eigen::Dense M>
auto wrap(M&& matrix) {
  using Derived = std::remove_cvref_t<decltype(matrix.derived())>;
  static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0,
                "sinter: this Eigen expression has no memory of its own; assign it to a matrix, and wrap that");
  static_assert(std::is_lvalue_reference_v<M> || !std::is_base_of_v<Eigen::PlainObjectBase<Derived>, Derived>,
                "sinter: a view would outlive this temporary Eigen matrix; give the matrix a name");
  auto& m = matrix.derived();
  using Value = detail::eigen::FromEigen<typename Derived::Scalar>;
  using T = detail::eigen::ConstAs<Value, std::remove_pointer_t<decltype(m.data())>>;
  const Shape shape = Derived::IsVectorAtCompileTime ? Shape{m.size()} : Shape{m.rows(), m.cols()};
  const Strides strides =
      Derived::IsVectorAtCompileTime ? Strides{m.innerStride()} : Strides{m.rowStride(), m.colStride()};
  return View<T>(detail::borrow("eigen::wrap", m.data(), detail::type_of<Value>, shape, strides));
}

/// An Eigen::Map of type `Plain`, such as Eigen::MatrixXf or Eigen::Array3f, on a CPU tensor or view with any strides.
/// It keeps the storage alive. One axis makes a column, unless `Plain` is a row.
template <class Plain, detail::Stored X>
auto map(const X& x) {
  static_assert(std::same_as<detail::eigen::FromEigen<typename Plain::Scalar>, detail::ElementOf<X>>,
                "sinter: the Eigen type must have the tensor's element type; map it as it is, then cast");
  return detail::eigen::map_on<detail::eigen::ConstAs<Plain, typename X::element_type>>(operand_of(x));
}

/// A row-major matrix of dynamic size.
template <detail::Stored X>
auto map(const X& x) {
  using Scalar = detail::eigen::ToEigen<detail::ElementOf<X>>;
  return eigen::map<Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>, X>(x);
}

}  // namespace eigen
}  // namespace sinter::inline SINTER_ABI

#include <sinter/core/restore_macros.hpp>
