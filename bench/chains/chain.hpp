// Random chains of image operators, which are put together at run time.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <random>
#include <sinter/sinter.hpp>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "harness/array.hpp"

namespace bench {

/// Seeded choices that are the same on every platform, which those of the standard distributions are not.
class Dice {
 public:
  Dice(int seed, int case_number) {
    std::seed_seq sequence{seed, case_number};
    engine_.seed(sequence);
  }

  /// From `low` to `high`, both included.
  Index between(Index low, Index high) { return low + static_cast<Index>(engine_()) % (high - low + 1); }
  bool percent(int chance) { return between(1, 100) <= chance; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937 engine_;
};

/// A batch of images, with four axes. Only a chain's last step gives indices.
using Images = std::variant<sinter::Lazy<std::uint8_t>, sinter::Lazy<float>, sinter::Lazy<Index>>;

sinter::Shape shape_of(const Images& images);
Index bytes_of(const Images& images);
/// Such as "u8 [4, 1080, 1920, 3]".
std::string describe(const Images& images);

struct Step {
  std::string name;
  /// It takes a batch of any length.
  std::function<Images(const Images&)> apply;
  /// Whether it exchanges NCHW and NHWC.
  bool changes_layout = false;
};

/// What a step is drawn for.
struct Situation {
  [[nodiscard]] int row_axis() const { return layout == sinter::Layout::nchw ? 2 : 1; }
  [[nodiscard]] int channel_axis() const { return layout == sinter::Layout::nchw ? 1 : 3; }
  [[nodiscard]] Index height() const { return shape[row_axis()]; }
  [[nodiscard]] Index width() const { return shape[row_axis() + 1]; }
  [[nodiscard]] Index channels() const { return shape[channel_axis()]; }

  sinter::Shape shape;
  sinter::Layout layout;
  bool of_bytes;
  bool is_last;
  sinter::Device device;
};

enum class Family { view, resize, window, warp, elementwise, reduction };

/// Empty if the step that was drawn does not suit the situation.
std::optional<Step> draw_step(Family family, Dice& dice, const Situation& situation);

struct Chain {
  /// Random pixels, in memory. For NV12, they are the rows of luma and then those of chroma, on one channel.
  Images source;
  sinter::Layout layout;
  std::vector<Step> steps;
  /// Whether a last bit can grow into a large difference, as it does when a step in the middle rounds to bytes.
  bool is_sensitive = false;
};

/// Two to four steps. On a GPU the images are of full size, and the batch is long enough to hide a launch.
Chain draw_chain(Dice& dice, sinter::Device device, bool for_gpu);

Images apply_steps(std::span<const Step> steps, Images images);

}  // namespace bench
