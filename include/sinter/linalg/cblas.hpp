// matmul on the CPU.
#pragma once

// OpenBLAS declares a global `bfloat16`, which would make ours ambiguous after `using namespace sinter`.
#pragma push_macro("bfloat16")
#undef bfloat16
#define bfloat16 openblas_bfloat16
#include <cblas.h>
#pragma pop_macro("bfloat16")

#include <sinter/linalg/products.hpp>

namespace sinter::inline SINTER_ABI::detail::linalg {

template <OneOf<float, double> T>
class CblasMatmul final : public Executable {
 public:
  CblasMatmul(const Operand& a, const Operand& b, const Operand& c) : a_(a), b_(b), c_(c), products_(*a, *b, *c) {}

  void run() override {
    const Matrix& a = products_.a;
    const Matrix& b = products_.b;
    for (Index product = 0, count = products_.count(); product < count; ++product) {
      const Offsets at = products_.offsets(product);
      const T* left = elements(a_) + at.a;
      const T* right = elements(b_) + at.b;
      T* result = elements(c_) + at.c;
      // GEMM would first repack the matrix, which takes longer than a product with one vector.
      if (b.columns == 1) {
        multiply_vector(a, left, right, b.rows == 1 ? 1 : b.row_stride, result);
      } else if (a.rows == 1) {
        multiply_vector(b.transposed(), right, left, a.columns == 1 ? 1 : a.column_stride, result);
      } else {
        routine(cblas_sgemm, cblas_dgemm)(CblasRowMajor, transposition(a), transposition(b), a.rows, b.columns,
                                          a.columns, 1, left, a.pitch(), right, b.pitch(), 0, result, b.columns);
      }
    }
  }

 private:
  static T* elements(const Operand& x) { return reinterpret_cast<T*>(x->storage().host()); }
  static auto transposition(const Matrix& x) { return x.is_row_major() ? CblasNoTrans : CblasTrans; }

  static auto routine(auto for_float, auto for_double) {
    if constexpr (std::same_as<T, float>) {
      return for_float;
    } else {
      return for_double;
    }
  }

  static void multiply_vector(const Matrix& matrix, const T* values, const T* vector, Index step, T* result) {
    const Matrix stored = matrix.is_row_major() ? matrix : matrix.transposed();
    // Cleared here and added to, since a BLAS that scales the old result by 0 would keep a NaN in it.
    std::fill_n(result, matrix.rows, T{0});
    routine(cblas_sgemv, cblas_dgemv)(CblasRowMajor, transposition(matrix), stored.rows, stored.columns, 1, values,
                                      matrix.pitch(), vector, step, 1, result, 1);
  }

  Operand a_;
  Operand b_;
  Operand c_;
  Products products_;
};

}  // namespace sinter::inline SINTER_ABI::detail::linalg
