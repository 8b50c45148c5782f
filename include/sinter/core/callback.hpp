// A `std::function` that is quicker to compile.
#pragma once

#include <sinter/core/ref.hpp>

namespace sinter::inline SINTER_ABI::detail {

template <class Signature>
class Callback;

/// Copies share the function, which is called as const.
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  template <class Function>
  requires(!__is_same(Function, Callback)) Callback(const Function& function)
      : target_(new Holder<Function>(function)) {}

  Result operator()(Arguments... arguments) const { return target_->call(arguments...); }

 private:
  struct Target : Counted {
    virtual Result call(Arguments... arguments) const = 0;
  };
  template <class Function>
  struct Holder final : Target {
    explicit Holder(const Function& held) : function(held) {}
    Result call(Arguments... arguments) const override { return function(arguments...); }

    Function function;
  };

  Ref<const Target> target_;
};

}  // namespace sinter::inline SINTER_ABI::detail
