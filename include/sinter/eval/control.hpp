// Setting work up ahead of time, and looking at it: Plan, explain and validate.
#pragma once

#include <optional>
#include <sinter/eval/assigner.hpp>
#include <string>
#include <vector>

namespace sinter::inline SINTER_ABI {

class Plan;
class Explanation;

namespace detail {

/// What a `Plan` holds. Copies of the plan share it.
struct Prepared : Counted {
  virtual void run() = 0;
  [[nodiscard]] virtual Ref<Prepared> with_storage_replaced(const Window& old, const Window& fresh,
                                                            bool fresh_is_writable) const = 0;
};

// Defined in eval/run.hpp, eval/prepared.hpp and eval/report.hpp, in that order.
SINTER_ENTRY Ref<Prepared> prepare_assignments(std::span<const Assignment> assignments);
SINTER_ENTRY Ref<Prepared> record_assignments(void (*call)(void*), void* function);
SINTER_ENTRY Explanation explain_sources(const char* op, std::span<const Operand> sources);

}  // namespace detail

/// Assignments that are compiled and have their memory. A plan holds storage, not variables: feed it with `assign`.
class Plan {
 public:
  /// A plan that does nothing yet, and refuses to run.
  Plan() = default;
  explicit Plan(detail::Ref<detail::Prepared> prepared) : prepared_(std::move(prepared)) {}

  /// Runs on the present contents of the operands. Compiles and allocates nothing. Inside the function of another
  /// `prepare`, it adds its assignments to that plan instead.
  void run() const { checked("Plan::run").run(); }

  /// Moves every view of the storage of `old`, input or output, to `fresh`, which must have the same type, shape,
  /// strides and device, and be writable if the plan writes there. A view from another `wrap` moves if all its elements
  /// are among those of `old`. It may compile.
  template <detail::Stored Old, detail::Stored Fresh>
  void replace(const Old& old, const Fresh& fresh) {
    const detail::Prepared& prepared = checked("Plan::replace");
    if constexpr (std::is_const_v<typename Fresh::element_type> && !std::is_const_v<typename Old::element_type>) {
      detail::fail<ArgumentError>("Plan::replace", "the new view is read-only, but the old one can be written");
    }
    prepared_ = prepared.with_storage_replaced(*operand_of(old), *operand_of(fresh),
                                               !std::is_const_v<typename Fresh::element_type>);
  }

 private:
  [[nodiscard]] detail::Prepared& checked(const char* op) const {
    if (!prepared_)
      detail::fail<ArgumentError>(op, "the plan is default-constructed or moved from; make one with prepare()");
    return *prepared_;
  }

  detail::Ref<detail::Prepared> prepared_;
};

/// Compiles and allocates for `destination.assign(source)`, without running it.
template <detail::Stored Destination, detail::ArrayOrNumber X>
Plan prepare(const Destination& destination, const X& source) {
  return Plan(detail::prepare_assignments(std::array{detail::assignment_to(destination, source)}));
}

/// Compiles and allocates for `assign(destinations, sources...)`, without running it.
template <class... Destinations, detail::ArrayOrNumber... Xs>
Plan prepare(const std::tuple<Destinations...>& destinations, const Xs&... sources) {
  return Plan(detail::prepare_assignments(detail::assignments_to(destinations, sources...)));
}

/// Calls `function` once, and records the assignments that it makes on this thread without running any. Each run of
/// the plan makes them in that order.
///
/// A tensor that is made inside is a temporary, which each run computes anew; it may not outlive `function`. Reading
/// values, uploading and `Parameter::set` cannot be recorded. Each of these is an `ArgumentError`.
template <std::invocable Function>
Plan prepare(Function&& function) {
  static_assert(
      std::is_void_v<std::invoke_result_t<Function>>,
      "sinter: prepare() records assignments, and has no use for a result; write y.assign(expression) inside");
  auto call = [&] { std::forward<Function>(function)(); };
  return Plan(detail::record_assignments([](void* erased) { (*static_cast<decltype(call)*>(erased))(); }, &call));
}

/// How an expression would be evaluated.
class Explanation {
 public:
  /// Launches, counting a fused pass on the CPU and a library call as one each.
  [[nodiscard]] int kernel_count() const { return kernel_count_; }
  /// The OpenCL C or GLSL of every kernel; for the CPU, an outline of every pass.
  [[nodiscard]] const std::string& source() const { return source_; }
  /// What all kernels read and write, counting each operand of each once.
  [[nodiscard]] Index bytes_moved() const { return bytes_moved_; }
  /// Why there is more than one kernel: a line for each split.
  [[nodiscard]] const std::vector<std::string>& splits() const { return splits_; }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Explanation& report) {
    out << detail::format(
        "{} {} on {}, moving {} bytes\n",
        {report.kernel_count_, report.kernel_count_ == 1 ? "kernel" : "kernels", report.device_, report.bytes_moved_});
    for (const std::string& split : report.splits_) out << "split: " << split << "\n";
    return out << report.source_;
  }

 private:
  friend Explanation detail::explain_sources(const char* op, std::span<const detail::Operand> sources);

  int kernel_count_ = 0;
  Index bytes_moved_ = 0;
  std::string device_;
  std::string source_;
  std::vector<std::string> splits_;
};

/// Reports on `eval(sources...)` without compiling, allocating or running anything.
template <detail::Array... Xs>
requires(sizeof...(Xs) > 0) Explanation explain(const Xs&... sources) {
  return detail::explain_sources("explain", std::array{detail::Assigner<detail::ElementOf<Xs>>::describe(sources)...});
}

/// A tensor without data, for `validate`.
template <Element T>
struct Spec {
  Shape shape{};
  std::optional<Device> device{};
};

/// The outcome of `validate`.
class Status {
 public:
  [[nodiscard]] bool ok() const { return static_cast<bool>(result_); }
  operator bool() const { return ok(); }
  /// What evaluating would have thrown; empty if `ok()`.
  [[nodiscard]] const std::string& message() const { return message_; }
  /// Of the result; empty unless `ok()`.
  [[nodiscard]] Shape shape() const { return ok() ? result_->shape : Shape{}; }

  /// Whether the result could be assigned to such a destination.
  template <Element T>
  [[nodiscard]] Status fits(const Spec<T>& destination) const {
    using namespace detail;
    if (!ok()) return *this;
    return of([&] {
      Operand place = without_data("fits", destination);
      if (result_->type != place->type && (result_->type < Type::f16 || !Floating<T>)) {
        fail<ArgumentError>("fits", "the result is {}, but the destination is {}; cast it", result_->type, place->type);
      }
      check_assignable("fits", *place, *result_);
      return place;
    });
  }

 private:
  template <class Function, Element... Ts>
  friend Status validate(Function&& function, const Spec<Ts>&... operands);

  template <class Check>
  static Status of(const Check& check) {
    Status status;
    try {
      status.result_ = check();
    } catch (const Error& error) {
      status.message_ = error.what();
    }
    return status;
  }

  template <Element T>
  static detail::Operand without_data(const char* op, const Spec<T>& spec) {
    detail::check_shape(op, spec.shape);
    detail::Backend* backend = spec.device ? &detail::backend_of(*spec.device) : nullptr;
    if (backend != nullptr) detail::check_support(op, *backend, detail::type_of<T>);
    return detail::placeholder(backend, detail::type_of<T>, spec.shape);
  }

  detail::Operand result_;
  std::string message_;
};

/// The name to use where `Status` is a macro, as after <X11/Xlib.h>.
using ValidationStatus = Status;

/// Checks `function` on views that have these shapes and no data. It compiles nothing, and throws none of Sinter's
/// errors.
template <class Function, Element... Ts>
Status validate(Function&& function, const Spec<Ts>&... operands) {
  return Status::of([&] {
    const auto result = std::forward<Function>(function)(View<Ts>(Status::without_data("validate", operands))...);
    const detail::Operand window = detail::Assigner<detail::ElementOf<decltype(result)>>::describe(result);
    if (window->backend() != nullptr) detail::explain_sources("validate", {&window, 1});
    return detail::placeholder(window->backend(), window->type, window->shape);
  });
}

}  // namespace sinter::inline SINTER_ABI
