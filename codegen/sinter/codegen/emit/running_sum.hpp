// A sum in a loop, whose error does not grow with the number of terms (Kahan's).
#pragma once

#include <sinter/codegen/statements/terms.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

class RunningSum {
 public:
  /// Declares its variables, so make it ahead of the loop.
  RunningSum(Builder& out, LaneType type, int width)
      : out_(out),
        total_(out.variable("total", broadcast(out.number(type, 0), width))),
        error_(out.variable("error", broadcast(out.number(type, 0), width))) {}

  void add(Term addend) {
    const Term before = total();
    if (!is_float(addend.type)) return void(out_.assign(total_, before + addend));
    const Term corrected = addend - out_.read(error_);
    const Term after = before + corrected;
    const Term lost = (after - before) - corrected;
    // Once the total is infinite, what was lost is NaN, and would spoil it.
    out_.assign(error_, select(is_finite(lost), lost, number_like(lost, 0)));
    out_.assign(total_, after);
  }

  /// Multiplies all that has been added so far.
  void scale(Term factor) {
    for (const Term& variable : {total_, error_}) out_.assign(variable, out_.read(variable) * factor);
  }

  [[nodiscard]] Term total() const { return out_.read(total_); }

 private:
  Builder& out_;
  Term total_, error_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
