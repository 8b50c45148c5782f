// matmul on OpenCL.
#pragma once

// First, since it chooses the OpenCL version.
#include <sinter/opencl/native.hpp>

#include <clblast.h>

#include <algorithm>
#include <mutex>
#include <sinter/core/trace.hpp>
#include <sinter/linalg/products.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail::linalg {

/// CLBlast fills its tables and caches at first use with too few locks, so first uses hold this one.
struct ClblastSetup {
  struct Routine {
    Backend* backend;
    Type type;
    bool direct;
    friend bool operator==(const Routine&, const Routine&) = default;
  };

  static ClblastSetup& get() {
    static auto* const setup = new ClblastSetup;
    return *setup;
  }

  std::mutex mutex;
  std::vector<Routine> compiled;
};

/// CLBlast multiplies small matrices directly, and large ones by way of padded copies. For those, its batched routine
/// allocates buffers of its own and ignores offsets. So small products use the batched routine, and large ones plain
/// GEMM.
template <OneOf<float, double> T>
class ClblastMatmul final : public Executable, private opencl::ForeignWork {
 public:
  explicit ClblastMatmul(const CallJob& job)
      : backend_(job.backend), label_(job.label), result_size_(job.output.size()), products_(job) {
    for (const BufferView& x : {job.inputs[0], job.inputs[1], job.output}) check_reach(x);
    ClblastSetup& setup = ClblastSetup::get();
    const std::lock_guard lock(setup.mutex);

    scratch_size_ = needed_scratch();
    check_reach({.shape = {scratch_size_}, .strides = {1}});
    if (is_direct()) batch_ = products_.take_longest_axis();

    const ClblastSetup::Routine routine{&backend_, type_of<T>, is_direct()};
    if (std::find(setup.compiled.begin(), setup.compiled.end(), routine) == setup.compiled.end()) {
      compile();
      setup.compiled.push_back(routine);
    }
  }

  [[nodiscard]] Index scratch_bytes() const override { return scratch_size_ * size_of(type_of<T>); }

  void run(const Bindings& bindings) override {
    bindings_ = bindings;
    opencl::submit(backend_, label_, static_cast<std::size_t>(result_size_), *this);
  }

 private:
  static constexpr clblast::Layout row_major = clblast::Layout::kRowMajor;
  /// A batch is the third dimension of a launch, which NVIDIA's hardware limits.
  static constexpr Index longest_batch = 65535;

  [[nodiscard]] bool is_direct() const { return scratch_size_ == 0; }
  /// Of a, b or c, in the present run.
  [[nodiscard]] const Binding& binding(int matrix) const { return bindings_.buffers[products_.buffers[matrix]]; }
  [[nodiscard]] cl_mem buffer(int matrix) const { return opencl::buffer_of(*binding(matrix).storage); }

  static clblast::Transpose transposition(const Matrix& x) {
    return x.is_row_major() ? clblast::Transpose::kNo : clblast::Transpose::kYes;
  }

  static void check(clblast::StatusCode status) {
    if (status == clblast::StatusCode::kSuccess) return;
    fail<DeviceError>("matmul", "CLBlast failed with status {}", static_cast<int>(status));
  }

  static void check_reach(const BufferView& x) {
    const Index end = reach_of(x);
    if (end <= largest_size) return;
    fail<ShapeError>("matmul",
                     "shape {} ends {} elements into its buffer, but CLBlast's limit is {}; multiply in parts", x.shape,
                     end, largest_size);
  }

  /// In elements; 0 for the direct way. Asking with offsets of 1 gives what suffices for any offsets.
  [[nodiscard]] Index needed_scratch() const {
    const Matrix& a = products_.a;
    const Matrix& b = products_.b;
    cl_command_queue queue = opencl::native_queue("matmul", backend_);
    std::size_t bytes = 0;
    check(clblast::GemmTempBufferSize<T>(row_major, transposition(a), transposition(b), a.rows, b.columns, a.columns, 1,
                                         a.pitch(), 1, b.pitch(), 1, b.columns, &queue, bytes));
    return static_cast<Index>(bytes / sizeof(T));
  }

  /// A routine compiles all its kernels at its first call, so one product of two numbers does it.
  void compile() const {
    const TraceSpan span("compile", "compile CLBlast's GEMM");
    const std::array<T, 3> zeros{};
    const Operand numbers = allocate("matmul", backend_, type_of<T>, {zeros.size()});
    backend_.write(numbers->storage(), 0, zeros.data(), sizeof zeros);
    cl_mem memory = opencl::buffer_of(numbers->storage());
    const Operand scratch = allocate("matmul", backend_, type_of<T>, {is_direct() ? 1 : scratch_size_});
    cl_command_queue queue = opencl::native_queue("matmul", backend_);
    constexpr clblast::Transpose no = clblast::Transpose::kNo;
    check(is_direct() ? clblast::GemmStridedBatched<T>(row_major, no, no, 1, 1, 1, 1, memory, 0, 1, 1, memory, 1, 1, 1,
                                                       0, memory, 2, 1, 1, 1, &queue)
                      : clblast::Gemm<T>(row_major, no, no, 1, 1, 1, 1, memory, 0, 1, memory, 1, 1, 0, memory, 2, 1,
                                         &queue, nullptr, opencl::buffer_of(scratch->storage())));
  }

  cl_int enqueue(cl_command_queue queue, cl_event* done) override {
    constexpr Index size = size_of(type_of<T>);
    const Offsets bound{binding(0).offset / size, binding(1).offset / size, binding(2).offset / size};
    for (Index product = 0, count = products_.count(); product < count; ++product) {
      for (Index first = 0; first < batch_.extent; first += longest_batch) {
        const Index length = std::min(longest_batch, batch_.extent - first);
        const bool is_last = product == count - 1 && first + length == batch_.extent;
        const Offsets at =
            Products::advanced(Products::advanced(bound, products_.offsets(product), 1), batch_.step, first);
        const clblast::StatusCode status = multiply(at, length, queue, is_last ? done : nullptr);
        if (status == clblast::StatusCode::kTempBufferAllocFailure) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        check(status);
      }
    }
    return CL_SUCCESS;
  }

  clblast::StatusCode multiply(const Offsets& at, Index length, cl_command_queue queue, cl_event* done) const {
    const Matrix& a = products_.a;
    const Matrix& b = products_.b;
    if (is_direct()) {
      const Offsets& step = batch_.step;
      return clblast::GemmStridedBatched<T>(row_major, transposition(a), transposition(b), a.rows, b.columns, a.columns,
                                            1, buffer(0), at.a, a.pitch(), step.a, buffer(1), at.b, b.pitch(), step.b,
                                            0, buffer(2), at.c, b.columns, step.c, length, &queue, done);
    }
    return clblast::Gemm<T>(row_major, transposition(a), transposition(b), a.rows, b.columns, a.columns, 1, buffer(0),
                            at.a, a.pitch(), buffer(1), at.b, b.pitch(), 0, buffer(2), at.c, b.columns, &queue, done,
                            opencl::buffer_of(*bindings_.scratch));
  }

  Backend& backend_;
  const TraceLabel& label_;
  Index result_size_;
  Index scratch_size_ = 0;
  Bindings bindings_;
  Products products_;
  /// The axis that each call covers.
  BatchAxis batch_;
};

}  // namespace sinter::inline SINTER_ABI::detail::linalg
