// Counts the buffers of a kernel, for a device that allows only a few.
#pragma once

#include <sinter/codegen/survey.hpp>
#include <sinter/codegen/tuning.hpp>

namespace sinter::inline SINTER_ABI::detail::codegen {

/// What the source depends on of a load's buffer, on such a device.
struct BufferFit {
  /// The first load of the same buffer, whose argument serves them all; or -1 if each has its own.
  int first_load = -1;
  /// Whether it is cheap to copy. That is noted only if the kernel may have too many buffers.
  bool is_small = false;

  friend bool operator==(const BufferFit&, const BufferFit&) = default;
};

/// What all of a kernel's loads of one buffer may read, counted from where it is bound. `end` is one past the last.
struct ElementsRead {
  Index first, end;
};

inline ElementsRead elements_read(const ir::Kernel& kernel, int slot) {
  ElementsRead read{std::numeric_limits<Index>::max(), std::numeric_limits<Index>::min()};
  for (const ir::Value& value : kernel.values) {
    if (value.is<ir::Load>() && value.find<ir::Load>()->buffer == slot)
      read = {std::min(read.first, value.address()->lowest), std::max(read.end, value.address()->reach)};
  }
  return read;
}

class BufferSurvey {
 public:
  explicit BufferSurvey(const ir::Kernel& kernel) : kernel_(kernel) {
    for (int number = 0; number < value_count(kernel); ++number) {
      const ir::Value& value = kernel.values[number];
      small_ += value.is<ir::Resample>() ? 4 : value.is<ir::LoadTable>() || value.is<ir::Histogram>() ? 1 : 0;
      if (!value.is<ir::Load>()) continue;
      const BufferFit fit = fit_of(number);
      if (fit.first_load == number) ++(fit.is_small ? small_ : large_);
    }
  }

  [[nodiscard]] BufferFit of_load(int number, int most_buffers) const {
    BufferFit fit = fit_of(number);
    fit.is_small = fit.is_small && stores() + large_ + small_ + 1 > most_buffers;
    return fit;
  }

  /// Whether none but small inputs would have to be copied to scratch memory.
  [[nodiscard]] bool fits(int most_buffers) const {
    const bool may_need_scratch = small_ > 0 || kernel_.reduced != 0;
    return stores() + large_ + (may_need_scratch ? 1 : 0) <= most_buffers;
  }

 private:
  /// Copying this takes about as long as a launch.
  static constexpr Index most_small_bytes = Index{1} << 16;

  [[nodiscard]] int stores() const { return static_cast<int>(kernel_.stores.size()); }

  [[nodiscard]] BufferFit fit_of(int load) const {
    const auto slot_of = [](const ir::Value& value) {
      return value.is<ir::Load>() ? value.find<ir::Load>()->buffer : -1;
    };
    const ir::Value& own = kernel_.values[load];
    int first = 0;
    while (slot_of(kernel_.values[first]) != slot_of(own) || kernel_.values[first].type != own.type) ++first;
    const ElementsRead read = elements_read(kernel_, slot_of(own));
    return {first, (read.end - read.first) * size_of(own.type) <= most_small_bytes};
  }

  const ir::Kernel& kernel_;
  /// The numbers of small and of large input buffers. Tables count as small.
  int small_ = 0;
  int large_ = 0;
};

inline bool has_few_buffers(const ir::Kernel& kernel, const DeviceLimits& device) {
  return device.most_buffers == 0 || BufferSurvey(kernel).fits(device.most_buffers);
}

}  // namespace sinter::inline SINTER_ABI::detail::codegen
