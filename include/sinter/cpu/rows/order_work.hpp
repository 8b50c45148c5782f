// What every way of putting a row in order shares: reading it as keys, and writing sorted entries as results.
#pragma once

#include <sinter/cpu/loops/sorting.hpp>
#include <sinter/cpu/rows/reader.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class Key>
class OrderWork : public RowWork {
 protected:
  using Entry = SortEntry<Key>;

  OrderWork(RowReader& rows, const KeyCoding<Key>& coding)
      : RowWork(rows),
        coding_(coding),
        flip_(reader.operation.find<ir::Sort>()->order == Order::descending ? -1 : 0),
        input_(reader.input_along(0, reader.row_dim)),
        counts_(array<std::uint32_t>(2 * most_buckets)) {}
  ~OrderWork() = default;

  template <class T>
  T* array(Index count) const {
    return reader.frame.scratch.template array<T>(count);
  }

  [[nodiscard]] const std::byte* elements_of(const PerDim& place) const {
    return run_of(input_.get(), place, no_dim).data;
  }

  /// Calls `visit(keys, elements, first position, count)` for strips of the present piece of a row.
  template <class Visit>
  void for_each_strip(const PerDim& place, Index first, Index count, const Visit& visit) const {
    constexpr Index strip = 1024;
    alignas(cache_line) Key keys[strip];
    const std::byte* elements = elements_of(place);
    for (Index done = 0; done < count; done += strip, elements += strip * coding_.element_size) {
      coding_.encode(keys, elements, std::min(strip, count - done), flip_);
      visit(keys, elements, first + done, std::min(strip, count - done));
    }
  }

  /// Puts the entries of the present piece at their positions in `row`.
  void make_entries(Entry* row, const PerDim& place, Index first, Index count) const {
    const Index size = coding_.element_size;
    for_each_strip(place, first, count, [=](const Key* keys, const std::byte* elements, Index start, Index length) {
      for (Index i = 0; i < length; ++i) row[start + i] = {keys[i], tag_of(start + i, elements + i * size, size)};
    });
  }

  void sort_and_write(Entry* entries, Entry* spare, Index count, const PerDim& place, Index first) const {
    if (first < reader.result_length) write(sort_entries(entries, spare, count, counts_), count, place, first);
  }

  /// Writes the wanted ones of entries that belong at `first` and after in the results.
  [[gnu::noinline]] void write(const Entry* sorted, Index count, const PerDim& place, Index first) const {
    count = std::min(count, reader.result_length - first);
    const Strided positions = reader.result(0).row(place);
    for (Index i = 0; positions.data != nullptr && i < count; ++i) positions.set(first + i, sorted[i].position());
    if (const Strided values = reader.result(1).row(place); values.data != nullptr)
      coding_.decode(values.at(first), values.stride, sorted, count, flip_);
  }

  const KeyCoding<Key>& coding_;
  const Key flip_;
  Step& input_;

 private:
  std::uint32_t* counts_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
