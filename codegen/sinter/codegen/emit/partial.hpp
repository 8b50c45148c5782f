// The partial results of reductions.
#pragma once

#include <sinter/codegen/emit/point.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// The numbers that a partial result consists of, such as the best element so far and its position.
using Partial = List<Term>;
using Merge = Partial (*)(const Partial& a, const Partial& b);

inline Partial add_each(const Partial& a, const Partial& b) {
  Partial sums;
  for (std::size_t k = 0; k < a.size(); ++k) sums.push_back(a[k] + b[k]);
  return sums;
}

/// Pairwise, which is both the most accurate order and the one with the shortest chain.
inline Partial merge_pairwise(Merge merge, std::span<const Partial> partials) {
  if (partials.size() == 1) return partials[0];
  const Partial first = merge_pairwise(merge, partials.first(partials.size() / 2));
  return merge(first, merge_pairwise(merge, partials.subspan(partials.size() / 2)));
}

/// Records the one or two components of reduction `number` at a point.
inline void make_known(int number, const Partial& components, Point& point) {
  point.known[number] = components[0];
  point.known[~number] = components.back();
}

/// A partial result that changes in a loop.
class PartialVariables {
 public:
  PartialVariables(const Partial& first, int width) {
    for (const Term& part : first) variables_.push_back(part.builder->variable("partial", broadcast(part, width)));
  }

  [[nodiscard]] Partial read() const {
    Partial now;
    for (const Term& variable : variables_) now.push_back(variable.builder->read(variable));
    return now;
  }

  void assign(const Partial& next) const {
    for (std::size_t k = 0; k < next.size(); ++k)
      variables_[k].builder->assign(variables_[k], broadcast(next[k], variables_[k].width));
  }
  void merge_in(Merge merge, const Partial& more) const { assign(merge(read(), more)); }

 private:
  Partial variables_;
};

}  // namespace sinter::inline SINTER_ABI::detail::codegen
