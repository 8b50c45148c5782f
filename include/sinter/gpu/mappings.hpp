// Opens parts of buffers to the host. Drivers forbid maps for writing that overlap, but views may: two channels of an
// image have no element in common, and yet each spans nearly all of the other.
//
// So the driver is asked only for the pieces that are not open for writing already, and the rest are shared. Drivers
// tend to put neighbouring pieces side by side. If one does not, the host gets a copy, and its changes are written
// back.
#pragma once

#include <algorithm>
#include <cstring>
#include <mutex>
#include <sinter/core/backend.hpp>
#include <sinter/core/host_memory.hpp>
#include <sinter/core/list.hpp>
#include <sinter/gpu/buffer.hpp>

#include <sinter/core/optimize_lightly.hpp>

namespace sinter::inline SINTER_ABI::detail::gpu {

/// Any thread may call `open`, and release what it gives.
class Mappings {
 public:
  using Access = detail::Backend::Access;

  class Driver {
   public:
    /// As `Backend::map`, but no two pieces that are open for writing overlap. The keeper must keep the buffer alive.
    virtual Mapped map_piece(const Buffer& buffer, Index offset, Index bytes, Access access) = 0;

   protected:
    ~Driver() = default;
  };

  Mappings(Driver& driver, bool maps_in_place) : driver_(driver), maps_in_place_(maps_in_place) {}

  /// As `Backend::map`. If the driver fails, nothing is left open.
  Mapped open(const Buffer& buffer, Index offset, Index bytes, Index element_bytes, Access access) {
    const Index first = static_cast<Index>(buffer.origin) + offset;
    const Ref<Region> region = make_ref<Region>(*this, first, first + bytes, element_bytes, access);
    const std::lock_guard lock(mutex_);
    // Where the device has memory of its own, mapping again would fetch the old bytes over what the host has written.
    const bool shares = access == Access::read_write || !maps_in_place_;
    bool has_shared = false;
    for (Index next = first; next < region->end; next = region->pieces.back()->end) {
      Piece* const ahead = shares ? first_written(buffer.space, next, region->end) : nullptr;
      if (ahead != nullptr && ahead->first <= next) {
        region->pieces.push_back(Ref<Piece>(ahead));
        has_shared = true;
        continue;
      }
      region->pieces.push_back(
          make_ref<Piece>(*this, buffer, next, ahead != nullptr ? ahead->first : region->end, access));
    }
    // Kernels may read beside a reader, so that must not keep a piece open for writing.
    const bool needs_copy = !region->is_one_run() || (has_shared && access == Access::read);
    return {needs_copy ? region->make_copy() : region->pieces[0]->at(first), region};
  }

 private:
  /// One map of the driver's. Its bounds count from the start of the root buffer. Made and destroyed under the lock.
  struct Piece final : Counted {
    Piece(Mappings& all, const Buffer& buffer, Index from, Index to, Access access)
        : owner(all),
          space(buffer.space),
          first(from),
          end(to),
          mapped(all.driver_.map_piece(buffer, from - static_cast<Index>(buffer.origin), to - from, access)) {
      if (access == Access::read_write) owner.written_.push_back(this);
    }

    ~Piece() override {
      if (auto* const entry = std::ranges::find(owner.written_, this); entry != owner.written_.end())
        owner.written_.erase(entry);
    }

    [[nodiscard]] std::byte* at(Index place) const { return mapped.first + (place - first); }

    Mappings& owner;
    const void* const space;
    const Index first, end;
    const Mapped mapped;
  };

  /// What one call has opened.
  struct Region final : Counted {
    Region(Mappings& all, Index from, Index to, Index unit, Access asked)
        : owner(all), first(from), end(to), element_bytes(unit), access(asked) {}

    ~Region() override {
      const std::lock_guard lock(owner.mutex_);
      if (!original.empty()) write_changes_back();
      pieces.clear();
    }

    [[nodiscard]] bool is_one_run() const {
      const auto has_gap = [](const Ref<Piece>& a, const Ref<Piece>& b) { return a->at(a->end) != b->at(b->first); };
      return std::adjacent_find(pieces.begin(), pieces.end(), has_gap) == pieces.end();
    }

    std::byte* make_copy() {
      copy = host_vector<std::byte>("map", {end - first});
      for_each_part(first, end,
                    [](std::byte* own, std::byte* open, std::size_t size) { std::memcpy(own, open, size); });
      if (access == Access::read_write) {
        original = with_host_memory("map", {end - first}, [&] { return copy; });
      } else {
        pieces.clear();
      }
      return copy.data();
    }

    /// The other elements may be another view's, which has changed them.
    void write_changes_back() {
      for (Index place = 0; place < end - first; place += element_bytes) {
        if (std::memcmp(copy.data() + place, original.data() + place, static_cast<std::size_t>(element_bytes)) == 0)
          continue;
        for_each_part(first + place, first + place + element_bytes,
                      [](std::byte* own, std::byte* open, std::size_t size) { std::memcpy(open, own, size); });
      }
    }

    /// Visits what each piece has of some bytes: where that is in the copy and in the piece, and its size.
    void for_each_part(Index from, Index to, void (*visit)(std::byte*, std::byte*, std::size_t)) {
      for (const Ref<Piece>& piece : pieces) {
        const Index start = std::max(from, piece->first);
        const Index size = std::min(to, piece->end) - start;
        if (size > 0) visit(copy.data() + (start - first), piece->at(start), static_cast<std::size_t>(size));
      }
    }

    Mappings& owner;
    const Index first, end, element_bytes;
    const Access access;
    /// In order, and end to end.
    List<Ref<Piece>> pieces;
    std::vector<std::byte> copy, original;
  };

  /// Of the pieces that are open for writing and meet some bytes, the one that starts first; or null.
  [[nodiscard]] Piece* first_written(const void* space, Index from, Index to) const {
    Piece* found = nullptr;
    for (Piece* const piece : written_) {
      const bool meets = piece->space == space && piece->first < to && from < piece->end;
      if (meets && (found == nullptr || piece->first < found->first)) found = piece;
    }
    return found;
  }

  Driver& driver_;
  const bool maps_in_place_;
  std::mutex mutex_;
  List<Piece*> written_;
};

}  // namespace sinter::inline SINTER_ABI::detail::gpu

#include <sinter/core/restore_optimization.hpp>
