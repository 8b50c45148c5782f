// Sorts short rows. The place of each key is the number of keys before it, which registers count with no branch.
#pragma once

#include <sinter/cpu/rows/order_work.hpp>

namespace sinter::inline SINTER_ABI::detail::cpu {

template <class Key>
class RankingWork final : public OrderWork<Key> {
 public:
  RankingWork(RowReader& rows, const KeyCoding<Key>& coding)
      : OrderWork<Key>(rows, coding),
        batch_dim_(rows.row_dim == 2 ? 1 : 2),
        keys_(this->template array<Key>(rows.frame.geometry.extents.capacity[batch_dim_] * rows.length + pack_size)) {}

  void compute() override {
    const RowReader& rows = this->reader;
    const Index row_bytes = rows.length * this->coding_.element_size;
    // Rows that lie end to end become keys in one go.
    PerDim runs = rows.row_counts();
    const Index together = this->input_.tile.strides[batch_dim_] == row_bytes ? std::exchange(runs[batch_dim_], 1) : 1;
    for_each_place(runs, [&](const PerDim& place) {
      const std::byte* const elements = this->elements_of(place);
      this->coding_.encode(keys_, elements, together * rows.length, this->flip_);
      switch (this->coding_.element_size) {
        case 1: return rank_rows<std::uint8_t>(elements, place, together);
        case 2: return rank_rows<std::uint16_t>(elements, place, together);
        default: return rank_rows<std::make_unsigned_t<Key>>(elements, place, together);
      }
    });
  }

 private:
  template <class Bits>
  [[gnu::noinline]] void rank_rows(const std::byte* elements, const PerDim& place, Index count) const {
    const RowReader& rows = this->reader;
    const Index length = rows.length;
    const Index wanted = rows.result_length;
    Strided positions = rows.result(0).row(place);
    Strided values = rows.result(1).row(place);
    Key ranks[most_ranked_anywhere];
    Key order[most_ranked_anywhere];
    for (Index row = 0; row < count; ++row, elements += length * Index{sizeof(Bits)}) {
      rank_keys<Key>(ranks, keys_ + row * length, length);
      for (Index i = 0; i < length; ++i) order[ranks[i]] = static_cast<Key>(i);
      if (positions.data != nullptr) {
        const Strided to{positions.data + row * rows.result(0).strides[batch_dim_], positions.stride};
        for (Index i = 0; i < wanted; ++i) to.set(i, Index{order[i]});
      }
      if (values.data != nullptr) {
        const Strided to{values.data + row * rows.result(1).strides[batch_dim_], values.stride};
        for (Index i = 0; i < wanted; ++i) to.set(i, load_scalar<Bits>(elements + order[i] * Index{sizeof(Bits)}));
      }
    }
  }

  int batch_dim_;
  Key* keys_;
};

}  // namespace sinter::inline SINTER_ABI::detail::cpu
