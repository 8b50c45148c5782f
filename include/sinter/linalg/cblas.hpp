// matmul on the CPU.
#pragma once

// OpenBLAS declares a global `bfloat16`, which would make ours ambiguous after `using namespace sinter`.
#pragma push_macro("bfloat16")
#undef bfloat16
#define bfloat16 openblas_bfloat16
#include <cblas.h>
#pragma pop_macro("bfloat16")

#include <sinter/core/trace.hpp>
#include <sinter/linalg/blas_threads.hpp>
#include <sinter/linalg/products.hpp>
#include <sinter/threads/sharing.hpp>

namespace sinter::inline SINTER_ABI::detail::linalg {

/// The blocks that the result of a product is cut into, for threads to share. They follow from the shapes alone, since
/// a BLAS may round differently at the edge of a block.
struct ResultBlocks {
  ResultBlocks(Index result_rows, Index result_columns) : rows(result_rows), columns(result_columns) {}

  /// Halves the longer side while that leaves it long enough. A BLAS packs its operands again for each block, so the
  /// narrowest blocks are only for results that would otherwise give hardly any.
  void cut() {
    constexpr Index narrowest = 192;
    constexpr Index few = 2;
    constexpr Index most = 64;
    constexpr Index alignment = 16;
    while (down * across < most) {
      Index& side = rows >= columns ? rows : columns;
      if (side < (down * across < few ? 2 : 4) * narrowest) return;
      (rows >= columns ? down : across) *= 2;
      side = ceil_div(side, 2 * alignment) * alignment;
    }
  }

  /// Of one block. Those at the far edges may be smaller.
  Index rows;
  Index columns;
  Index down = 1;
  Index across = 1;
};

template <OneOf<float, double> T>
class CblasMatmul final : public Executable, private threads::Job::Work {
 public:
  explicit CblasMatmul(const CallJob& job)
      : backend_(job.backend), label_(job.label), products_(job), blocks_(products_.a.rows, products_.b.columns) {
    if (SingleThreadedBlas::is_possible()) blocks_.cut();
    block_count_ = products_.count() * blocks_.down * blocks_.across;
    const Index multiplications = job.output.size() * std::min(products_.a.columns, multiplications_per_thread);
    useful_threads_ = std::min({block_count_, multiplications / multiplications_per_thread, most_callers});
    least_time_ = std::chrono::nanoseconds(multiplications / most_multiplications_per_nanosecond);
    if (SingleThreadedBlas::is_possible()) threads::enlist(useful_threads_);
  }

  void run(const Bindings& bindings) override {
    const TraceSpan span("kernel", label_);
    backend_.count_launch();
    for (std::size_t matrix = 0; matrix < elements_.size(); ++matrix)
      elements_[matrix] = reinterpret_cast<T*>(bindings.buffers[products_.buffers[matrix]].host());
    if (!SingleThreadedBlas::is_possible()) return perform(0, 0, block_count_);
    const SingleThreadedBlas single_threaded;
    threads::share(*this, block_count_, threads::enlist(useful_threads_), least_time_);
  }

 private:
  static constexpr Index multiplications_per_thread = 1 << 18;
  static constexpr Index most_multiplications_per_nanosecond = 64;
  /// OpenBLAS has a fixed number of buffers, and each call in progress holds one.
  static constexpr Index most_callers = 32;

  void perform(int /*seat*/, Index first, Index last) override {
    const Matrix& a = products_.a;
    const Matrix& b = products_.b;
    for (Index block = first; block < last; ++block) {
      const Offsets at = products_.offsets(block / blocks_.across / blocks_.down);
      const Index top = block / blocks_.across % blocks_.down * blocks_.rows;
      const Index left = block % blocks_.across * blocks_.columns;
      const Index rows = std::min(blocks_.rows, a.rows - top);
      const Index columns = std::min(blocks_.columns, b.columns - left);
      if (rows <= 0 || columns <= 0) continue;
      const T* a_rows = elements_[0] + at.a + top * a.row_stride;
      const T* b_columns = elements_[1] + at.b + left * b.column_stride;
      T* result = elements_[2] + at.c + top * b.columns + left;
      // GEMM would first repack the matrix, which takes longer than a product with one vector.
      if (b.columns == 1) {
        multiply_vector(a, rows, a_rows, b_columns, b.rows == 1 ? 1 : b.row_stride, result);
      } else if (a.rows == 1) {
        multiply_vector(b.transposed(), columns, b_columns, a_rows, a.columns == 1 ? 1 : a.column_stride, result);
      } else {
        routine(cblas_sgemm, cblas_dgemm)(CblasRowMajor, transposition(a), transposition(b), rows, columns, a.columns,
                                          1, a_rows, a.pitch(), b_columns, b.pitch(), 0, result, b.columns);
      }
    }
  }

  static auto transposition(const Matrix& x) { return x.is_row_major() ? CblasNoTrans : CblasTrans; }

  static auto routine(auto for_float, auto for_double) {
    if constexpr (std::same_as<T, float>) {
      return for_float;
    } else {
      return for_double;
    }
  }

  /// `rows` rows of `matrix`, from `values` on.
  static void multiply_vector(const Matrix& matrix, Index rows, const T* values, const T* vector, Index step,
                              T* result) {
    const auto [stored_rows, stored_columns] =
        matrix.is_row_major() ? std::pair(rows, matrix.columns) : std::pair(matrix.columns, rows);
    // Cleared here and added to, since a BLAS that scales the old result by 0 would keep a NaN in it.
    std::fill_n(result, rows, T{0});
    routine(cblas_sgemv, cblas_dgemv)(CblasRowMajor, transposition(matrix), stored_rows, stored_columns, 1, values,
                                      matrix.pitch(), vector, step, 1, result, 1);
  }

  Backend& backend_;
  const TraceLabel& label_;
  /// Of a, b and c in the present run.
  std::array<T*, 3> elements_{};
  Products products_;
  ResultBlocks blocks_;
  /// Of all the products together.
  Index block_count_ = 0;
  Index useful_threads_ = 1;
  std::chrono::nanoseconds least_time_{};
};

}  // namespace sinter::inline SINTER_ABI::detail::linalg
