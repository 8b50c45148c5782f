#include "reference_selection.hpp"

#include <algorithm>
#include <numeric>

#include "bounded.hpp"

namespace sinter::property::reference {
namespace {

using Line = std::vector<Bounded>;

/// The lines of a tensor along one axis, in the row-major order of the others.
std::vector<Line> lines_of(const Reference& x, int axis) {
  const Index inner = count_after(x.shape, axis);
  const Index length = x.shape[axis];
  std::vector<Line> lines(count_before(x.shape, axis) * inner);
  for (Index number = 0; Line & line : lines) {
    for (Index i = 0; i < length; ++i) line.push_back(x.at((number / inner * length + i) * inner + number % inner));
    ++number;
  }
  return lines;
}

Shape with_length(Shape shape, int axis, Index length) {
  shape[axis] = length;
  return shape;
}

/// The inverse of `lines_of`. Longer lines are cut.
Reference from_lines(Type type, const Shape& shape, int axis, const std::vector<Line>& lines) {
  const Index inner = count_after(shape, axis);
  const Index length = shape[axis];
  Reference result{type, shape, {}};
  for (Index i = 0; i < element_count(shape); ++i) {
    result.elements.push_back(lines[i / inner / length * inner + i % inner][i / inner % length]);
  }
  return result;
}

Bounded whole_number(Index value) { return {static_cast<double>(value), 0}; }

/// Any value of `type` from `low` to `high`.
Bounded any_from(Type type, double low, double high) {
  if (low == high) return {low, 0};
  if (is_floating(type)) return between(low, high);
  return {low + std::floor((high - low) / 2), std::ceil((high - low) / 2)};
}

/// `x` as a key that ascends in `order`, where NaN is an infinity. No input has one of its own.
Bounded key_of(const Bounded& x, Order order) {
  const double value = std::isnan(x.value) ? std::numeric_limits<double>::infinity() : x.value;
  return {order == Order::ascending ? value : -value, std::isnan(x.value) ? 0 : x.error};
}

bool all_known(const Line& line) { return std::ranges::all_of(line, &Bounded::known); }

/// A larger element never makes the i-th smaller, so that lies between the i-th of the lows and the i-th of the highs.
Line sorted_values(Type type, const Line& line, Order order) {
  if (!all_known(line)) return {line.size(), unknown};
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Bounded& element : line) {
    const Bounded key = key_of(element, Order::ascending);
    lows.push_back(key.value - key.error);
    highs.push_back(key.value + key.error);
  }
  std::sort(lows.begin(), lows.end());
  std::sort(highs.begin(), highs.end());
  Line sorted;
  for (std::size_t i = 0; i < line.size(); ++i) {
    sorted.push_back(std::isinf(lows[i]) ? not_a_number : any_from(type, lows[i], highs[i]));
  }
  if (order == Order::descending) std::reverse(sorted.begin(), sorted.end());
  return sorted;
}

/// A position is known if no rounding could swap its element with any other.
Line sorted_positions(const Line& line, Order order) {
  if (!all_known(line)) return {line.size(), unknown};
  Line keys;
  for (const Bounded& element : line) keys.push_back(key_of(element, order));
  std::vector<Index> positions(line.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::stable_sort(positions.begin(), positions.end(), [&](Index a, Index b) { return keys[a].value < keys[b].value; });

  Line sorted;
  for (const Index position : positions) sorted.push_back(whole_number(position));
  for (const double direction : {1, -1}) {
    // How far the elements so far may reach in this direction: any of them, and those that are not exact.
    double reach = -std::numeric_limits<double>::infinity();
    double loose_reach = reach;
    for (std::size_t step = 0; step < line.size(); ++step) {
      const std::size_t i = direction > 0 ? step : line.size() - 1 - step;
      const double value = direction * keys[positions[i]].value;
      const double error = keys[positions[i]].error;
      if (std::isfinite(value) && value - error <= (error == 0 ? loose_reach : reach)) sorted[i] = unknown;
      reach = std::max(reach, value + error);
      if (error != 0) loose_reach = std::max(loose_reach, value + error);
    }
  }
  return sorted;
}

/// What was found in a row. If the search met a doubt, it stopped there.
struct Found {
  Line indices;
  bool doubtful = false;
};

TwoParts in_rows(const Shape& shape, Index capacity, const std::function<Found(Index row)>& search) {
  const Shape batch(shape.begin(), shape.end() - 1);
  TwoParts result{{Type::i64, with_length(shape, shape.rank() - 1, capacity), {}}, {Type::i64, batch, {}}};
  for (Index row = 0; row < element_count(batch); ++row) {
    auto [indices, doubtful] = search(row);
    result.second.elements.push_back(doubtful ? unknown : whole_number(std::ssize(indices)));
    indices.resize(capacity, doubtful ? unknown : whole_number(shape[-1]));
    result.first.elements.insert(result.first.elements.end(), indices.begin(), indices.end());
  }
  return result;
}

/// `a` and `b` point to left, top, right and bottom.
bool overlap_above(const Bounded* a, const Bounded* b, double threshold) {
  const auto area = [](const Bounded* box) { return (box[2].value - box[0].value) * (box[3].value - box[1].value); };
  const double width = std::min(a[2].value, b[2].value) - std::max(a[0].value, b[0].value);
  const double height = std::min(a[3].value, b[3].value) - std::max(a[1].value, b[1].value);
  return width > 0 && height > 0 && width * height > threshold * (area(a) + area(b) - width * height);
}

/// A sum that a device may take in any order.
class RunningSum {
 public:
  explicit RunningSum(Type type) : type_(type) {}

  void add(const Bounded& term) {
    known_ = known_ && term.known();
    sum_ += term.value;
    error_ += term.error;
    magnitude_ += std::isnan(term.value) ? 0 : magnitude(term);
    quarters_ = quarters_ && term.error == 0 && term.value * 4 == std::floor(term.value * 4);
    ++count_;
  }

  /// `most_roundings` is how many a term may go through, however many terms there are.
  [[nodiscard]] Bounded total(double most_roundings) const {
    if (!known_ || magnitude_ > range_of(is_floating(type_) ? type_ : Type::i64).second) return unknown;
    const bool exact = !is_floating(type_) || (quarters_ && magnitude_ < 0x1p21);
    const double rounding = exact ? 0 : std::min(count_, most_roundings) * roundoff(type_) * magnitude_;
    return settled(type_, {static_cast<double>(sum_), error_ + rounding});
  }

 private:
  Type type_;
  bool known_ = true;
  bool quarters_ = true;
  long double sum_ = 0;
  double error_ = 0;
  double magnitude_ = 0;
  double count_ = 0;
};

/// The position that `index` names in `line`, or `outside`.
Index position_in(const Line& line, const Bounded& index) {
  const Index position = static_cast<Index>(index.value) + (index.value < 0 ? std::ssize(line) : 0);
  return position >= 0 && position < std::ssize(line) ? position : outside;
}

/// The shape of `indices`, broadcast with that of `x` on every axis but `axis`.
Shape places_of(const Reference& x, const Reference& indices, int axis) {
  return detail::broadcast_shapes("reference", with_length(x.shape, axis, 1), indices.shape);
}

/// `terms` are the old element, and then each update of it.
Bounded combined(Type type, const Line& terms, Combine combine) {
  if (combine == Combine::assign || terms.size() == 1) return terms.back();
  if (!all_known(terms)) return unknown;
  if (combine == Combine::add) {
    RunningSum sum(type);
    for (const Bounded& term : terms) sum.add(term);
    return sum.total(static_cast<double>(terms.size()));
  }
  const double direction = combine == Combine::max ? 1 : -1;
  Bounded best{terms[0].value * direction, terms[0].error};
  for (const Bounded& term : terms) best = larger(best, {term.value * direction, term.error});
  return {best.value * direction, best.error};
}

}  // namespace

TwoParts top_k(const Reference& x, Index k, int axis, Order order) {
  std::vector<Line> values;
  std::vector<Line> indices;
  for (const Line& line : lines_of(x, axis)) {
    values.push_back(sorted_values(x.type, line, order));
    indices.push_back(sorted_positions(line, order));
  }
  const Shape shape = with_length(x.shape, axis, k);
  return {from_lines(x.type, shape, axis, values), from_lines(Type::i64, shape, axis, indices)};
}

TwoParts nonzero(const Reference& x, Index capacity) {
  const std::vector<Line> rows = lines_of(cast(x, Type::boolean), x.shape.rank() - 1);
  return in_rows(x.shape, capacity, [&](Index row) {
    Found found;
    for (Index i = 0; i < x.shape[-1] && std::ssize(found.indices) < capacity && !found.doubtful; ++i) {
      found.doubtful = rows[row][i].error != 0;
      if (!found.doubtful && rows[row][i].value != 0) found.indices.push_back(whole_number(i));
    }
    return found;
  });
}

TwoParts nms(const Reference& boxes, const Reference& scores, const Reference& classes, const NmsOptions& options) {
  const std::vector<Line> rows = lines_of(scores, scores.shape.rank() - 1);
  const Reference class_of = broadcast(classes, scores.shape);
  return in_rows(scores.shape, options.max_output, [&](Index row) {
    const auto flat = [&](const Bounded& box) { return row * scores.shape[-1] + static_cast<Index>(box.value); };
    const auto may_pass = [&](const Bounded& score) { return score.value + score.error > options.score_threshold; };
    Index waiting = std::ranges::count_if(rows[row], may_pass);
    Found found;
    for (const Bounded& box : sorted_positions(rows[row], Order::descending)) {
      if (waiting == 0 || std::ssize(found.indices) == options.max_output) break;
      if (!box.known()) return Found{found.indices, true};
      const Bounded& score = scores.at(flat(box));
      if (!may_pass(score)) continue;
      if (score.value - score.error <= options.score_threshold) return Found{found.indices, true};
      --waiting;
      const auto suppresses = [&](const Bounded& kept) {
        return class_of.at(flat(kept)).value == class_of.at(flat(box)).value &&
               overlap_above(&boxes.at(4 * flat(kept)), &boxes.at(4 * flat(box)), options.iou_threshold);
      };
      if (std::ranges::none_of(found.indices, suppresses)) found.indices.push_back(box);
    }
    return found;
  });
}

Reference cumsum(const Reference& x, int axis) {
  // As for `sum`: it does not drift.
  constexpr double most_roundings = 32;
  const Type type = is_floating(x.type) ? x.type : Type::i64;
  std::vector<Line> lines = lines_of(x, axis);
  for (Line& line : lines) {
    RunningSum sum(type);
    for (Bounded& element : line) {
      sum.add(element);
      element = sum.total(most_roundings);
    }
  }
  return from_lines(type, x.shape, axis, lines);
}

Reference take_along_axis(const Reference& x, const Reference& indices, int axis) {
  const Shape places = places_of(x, indices, axis);
  const std::vector<Line> sources = lines_of(broadcast(x, with_length(places, axis, x.shape[axis])), axis);
  std::vector<Line> lines = lines_of(broadcast(indices, places), axis);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (Bounded& element : lines[i]) {
      const Index position = position_in(sources[i], element);
      element = element.error != 0 ? unknown : position == outside ? Bounded{} : sources[i][position];
    }
  }
  return from_lines(x.type, places, axis, lines);
}

Reference scatter(const Reference& x, const Reference& indices, const Reference& values, int axis, Combine combine) {
  const Shape places = places_of(x, indices, axis);
  const std::vector<Line> index_lines = lines_of(broadcast(indices, places), axis);
  const std::vector<Line> updates = lines_of(broadcast(values, places), axis);
  std::vector<Line> lines = lines_of(x, axis);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::vector<Line> terms;
    for (const Bounded& old : lines[i]) terms.push_back({old});
    bool sure = true;
    for (std::size_t j = 0; j < updates[i].size(); ++j) {
      sure = sure && index_lines[i][j].error == 0;
      const Index position = position_in(lines[i], index_lines[i][j]);
      if (position != outside) terms[position].push_back(updates[i][j]);
    }
    for (std::size_t j = 0; j < terms.size(); ++j) lines[i][j] = sure ? combined(x.type, terms[j], combine) : unknown;
  }
  return from_lines(x.type, x.shape, axis, lines);
}

Reference histogram(const Reference& x, Index bins, double low, double high) {
  std::vector<double> lower_edges;
  for (Index bin = 0; bin < bins; ++bin) {
    lower_edges.push_back(low + (high - low) / static_cast<double>(bins) * static_cast<double>(bin));
  }
  // Slot 0 is below the range, and slot `bins + 1` above it.
  const auto slot_of = [&](double value) {
    return value > high ? bins + 1
                        : std::upper_bound(lower_edges.begin(), lower_edges.end(), value) - lower_edges.begin();
  };
  std::vector<double> certain(bins + 2);
  // How many more elements may be in each slot than in the one before.
  std::vector<double> possible_steps(bins + 3);
  for (const Bounded& element : x.elements) {
    if (std::isnan(element.value)) continue;
    const Index first = slot_of(element.value - element.error);
    const Index last = slot_of(element.value + element.error);
    if (first == last) ++certain[first];
    ++possible_steps[first];
    --possible_steps[last + 1];
  }
  std::partial_sum(possible_steps.begin(), possible_steps.end(), possible_steps.begin());
  Reference counts{Type::i64, {bins}, {}};
  for (Index slot = 1; slot <= bins; ++slot) {
    counts.elements.push_back(any_from(Type::i64, certain[slot], possible_steps[slot]));
  }
  return counts;
}

}  // namespace sinter::property::reference
