// The standard library's sorts on the selection rows, a row at a time. They take no care over NaN, as the data has
// none.
#include <algorithm>
#include <numeric>
#include <vector>

#include "peers/cpu.hpp"

namespace bench {
namespace {

/// Sorting these is faster than sorting positions alone, which looks up each value at every comparison.
struct Item {
  float value;
  std::int32_t position;
};

using Items = std::vector<Item>;

/// A partial sort is not stable, so the position settles ties.
constexpr auto larger_first = [](const Item& a, const Item& b) {
  return a.value > b.value || (a.value == b.value && a.position < b.position);
};

void fill_items(const float* row, Items& items) {
  const auto length = static_cast<std::int32_t>(items.size());
  for (std::int32_t i = 0; i < length; ++i) items[i] = {row[i], i};
}

/// `arrange(row, items)` puts the row's result at the start of `items`, which is as long as the row.
template <class Arrange>
Run by_items(const Problem& p, Arrange arrange) {
  return {[&p, arrange, items = Items(p.shape[1])]() mutable {
    const Index kept = p.output.shape()[1];
    for (Index row = 0; row < p.shape[0]; ++row) {
      arrange(p.in(0) + row * p.shape[1], items);
      float* values = p.out() + row * kept;
      Index* indices = p.further_outputs[0].data<Index>() + row * kept;
      for (Index i = 0; i < kept; ++i) {
        values[i] = items[i].value;
        indices[i] = items[i].position;
      }
    }
  }};
}

Forms top_k_forms(const Problem& p) {
  const Index k = p.kept;
  const auto partial_sort_of_items = [k](const float* row, Items& items) {
    fill_items(row, items);
    std::partial_sort(items.begin(), items.begin() + k, items.end(), larger_first);
  };
  const auto partial_sort_of_positions = [k, positions = std::vector<std::int32_t>(p.shape[1])](const float* row,
                                                                                                Items& items) mutable {
    std::iota(positions.begin(), positions.end(), 0);
    std::partial_sort(positions.begin(), positions.begin() + k, positions.end(), [row](std::int32_t a, std::int32_t b) {
      return larger_first({row[a], a}, {row[b], b});
    });
    for (Index i = 0; i < k; ++i) items[i] = {row[positions[i]], positions[i]};
  };
  const auto partition_then_sort = [k](const float* row, Items& items) {
    fill_items(row, items);
    std::nth_element(items.begin(), items.begin() + k, items.end(), larger_first);
    std::sort(items.begin(), items.begin() + k, larger_first);
  };
  return {by_items(p, partial_sort_of_items), by_items(p, partial_sort_of_positions), by_items(p, partition_then_sort)};
}

Run sort_values(const Problem& p) {
  return {[&p] {
    const Index length = p.shape[1];
    for (Index row = 0; row < p.shape[0]; ++row) {
      float* values = p.out() + row * length;
      std::copy_n(p.in(0) + row * length, length, values);
      std::stable_sort(values, values + length);
    }
  }};
}

Run sort_items(const Problem& p) {
  return by_items(p, [](const float* row, Items& items) {
    fill_items(row, items);
    std::stable_sort(items.begin(), items.end(), [](const Item& a, const Item& b) { return a.value < b.value; });
  });
}

}  // namespace

Forms standard_library_forms(const Problem& p) {
  if (omp_get_max_threads() > 1) return {};
  switch (p.operation) {
    case Operation::top_k: return top_k_forms(p);
    case Operation::sort: return {sort_values(p)};
    case Operation::sort_with_indices: return {sort_items(p)};
    default: return {};
  }
}

}  // namespace bench
