// Strided buffers as the matrices and batches that a BLAS takes.
#pragma once

#include <limits>
#include <sinter/core/window.hpp>
#include <sinter/expr/library_code.hpp>

namespace sinter::inline SINTER_ABI::detail::linalg {

/// Both libraries hold sizes in an `int`.
inline constexpr Index largest_size = std::numeric_limits<int>::max();

struct Matrix {
  Index rows;
  Index columns;
  Index row_stride;
  Index column_stride;

  /// The last two axes.
  template <OneOf<Window, BufferView> Strided>
  static Matrix of(const Strided& x) {
    return {x.shape[-2], x.shape[-1], x.strides[-2], x.strides[-1]};
  }

  [[nodiscard]] Matrix transposed() const { return {columns, rows, column_stride, row_stride}; }

  [[nodiscard]] bool is_row_major() const {
    return (columns == 1 || column_stride == 1) && (rows == 1 || (row_stride >= columns && row_stride <= largest_size));
  }
  [[nodiscard]] bool suits_blas() const { return is_row_major() || transposed().is_row_major(); }

  /// The step between rows as they are stored: BLAS's leading dimension.
  [[nodiscard]] Index pitch() const {
    const Matrix stored = is_row_major() ? *this : transposed();
    return stored.rows == 1 ? stored.columns : stored.row_stride;
  }
};

/// An amount in elements for each of the matrices in c = a b.
struct Offsets {
  Index a = 0;
  Index b = 0;
  Index c = 0;
};

struct BatchAxis {
  Index extent = 1;
  Offsets step{1, 1, 1};
};

/// The products that make up one `matmul`, in as few and as large pieces as the strides allow.
class Products {
 public:
  /// The two inputs have two axes or more and suit a BLAS, and nothing is empty.
  explicit Products(const CallJob& job)
      : a(Matrix::of(job.inputs[0])),
        b(Matrix::of(job.inputs[1])),
        buffers{job.inputs[0].buffer, job.inputs[1].buffer, job.output.buffer},
        first_{job.inputs[0].offset, job.inputs[1].offset, job.output.offset} {
    for (int back = -job.output.shape.rank(); back < -2; ++back) {
      const auto step = [back](const BufferView& x) {
        return back >= -x.shape.rank() && x.shape[back] != 1 ? x.strides[back] : 0;
      };
      add({job.output.shape[back], {step(job.inputs[0]), step(job.inputs[1]), job.output.strides[back]}});
    }
    if (!batch_.empty() && stack_rows(batch_.back())) batch_.pop_back();
  }

  /// Leaves the longest axis that runs forwards to the caller, for a library that takes a batch in one call.
  BatchAxis take_longest_axis() {
    auto longest = batch_.end();
    for (auto axis = batch_.begin(); axis != batch_.end(); ++axis) {
      if (axis->step.a < 0 || axis->step.b < 0) continue;
      if (longest == batch_.end() || axis->extent > longest->extent) longest = axis;
    }
    if (longest == batch_.end()) return {};
    const BatchAxis taken = *longest;
    batch_.erase(longest);
    return taken;
  }

  [[nodiscard]] Index count() const {
    Index count = 1;
    for (const BatchAxis& axis : batch_) count *= axis.extent;
    return count;
  }

  /// Where the matrices of a product start, counting from where their buffers are bound.
  [[nodiscard]] Offsets offsets(Index product) const {
    Offsets at = first_;
    for (auto axis = batch_.rbegin(); axis != batch_.rend(); ++axis) {
      at = advanced(at, axis->step, product % axis->extent);
      product /= axis->extent;
    }
    return at;
  }

  static Offsets advanced(const Offsets& from, const Offsets& step, Index times) {
    return {from.a + step.a * times, from.b + step.b * times, from.c + step.c * times};
  }

  /// The result of each product is dense: `a.rows` by `b.columns`.
  Matrix a;
  Matrix b;
  /// The slots of a, b and c.
  std::array<int, 3> buffers;

 private:
  void add(const BatchAxis& axis) {
    if (axis.extent == 1) return;
    if (!batch_.empty() && batch_.back().step.a == axis.step.a * axis.extent &&
        batch_.back().step.b == axis.step.b * axis.extent) {
      batch_.back() = {batch_.back().extent * axis.extent, axis.step};
    } else {
      batch_.push_back(axis);
    }
  }

  /// Many matrices times one are a single taller product, if their rows are evenly spaced.
  bool stack_rows(const BatchAxis& axis) {
    const Matrix stacked{a.rows * axis.extent, a.columns, a.rows == 1 ? axis.step.a : a.row_stride, a.column_stride};
    if (axis.step.b != 0 || axis.step.a != a.rows * stacked.row_stride) return false;
    if (stacked.rows > largest_size || !stacked.suits_blas()) return false;
    a = stacked;
    return true;
  }

  Offsets first_;
  List<BatchAxis> batch_;
};

}  // namespace sinter::inline SINTER_ABI::detail::linalg
