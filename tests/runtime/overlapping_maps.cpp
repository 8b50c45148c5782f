// Mappings whose memory overlaps, on a driver that refuses to map the same bytes for writing twice.
#include <numeric>
#include <optional>

#include "fake_driver.hpp"
#include "own_queue.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

/// 0, 1, ... 11, on a device that shares the host's memory or on one that copies it for each map.
Tensor<float> twelve_numbers(bool has_own_memory) {
  fake_driver.answer(CL_DEVICE_HOST_UNIFIED_MEMORY, static_cast<cl_bool>(!has_own_memory));
  fake_driver.maps_are_copies = has_own_memory;
  Values values(12);
  std::iota(values.begin(), values.end(), 0);
  return make_tensor<float>(values, fresh_device());
}

}  // namespace

TEST_CASE("the channels of an image can be written through mappings of their own, closed in any order", "[maps]") {
  const Disguise disguise;
  const Tensor<float> x = twelve_numbers(GENERATE(false, true));
  std::array<std::optional<Mapping<float>>, 3> channels;
  for (const int channel : {1, 0, 2}) channels[channel].emplace(select(reshape(x, {4, 3}), 1, channel).map());
  const int first_closed = GENERATE(0, 1, 2);
  for (int turn = 0; turn < 3; ++turn) {
    const int channel = (first_closed + turn) % 3;
    for (int pixel = 0; pixel < 4; ++pixel) (*channels[channel])(pixel) += static_cast<float>(100 * (channel + 1));
    channels[channel].reset();
  }
  CHECK(open_write_maps(opencl::buffer(x)) == 0);
  CHECK(close(to_values(x), {100, 201, 302, 103, 204, 305, 106, 207, 308, 109, 210, 311}));
}

TEST_CASE("a mapping that lies within another, or beside the host's memory, has the same elements", "[maps]") {
  const Disguise disguise;
  const bool has_own_memory = GENERATE(false, true);
  const Tensor<float> x = twelve_numbers(has_own_memory);
  {
    const Mapping<float> outer = slice(x, 0, 2, 10).map();
    const Mapping<float> inner = slice(x, 0, 4, has_own_memory ? 8 : 12).map();
    inner(0) = -1;
    outer(3) = -2;
    CHECK((outer(2) == -1 && inner(1) == -2));
  }
  CHECK(close(to_values(x), {0, 1, 2, 3, -1, -2, 6, 7, 8, 9, 10, 11}));
}

TEST_CASE("a reader sees what an open mapping has written, and does not keep that open", "[maps]") {
  const Disguise disguise;
  const Tensor<float> x = twelve_numbers(GENERATE(false, true));
  std::optional<Mapping<float>> writer(slice(x, 0, 4, 8).map());
  (*writer)(0) = -1;
  const Mapping<const float> reader = View<const float>(x).map();
  CHECK((reader(3) == 3 && reader(4) == -1 && reader(11) == 11));
  writer.reset();
  CHECK(open_write_maps(opencl::buffer(x)) == 0);
  CHECK(close(to_values(slice(x, 0, 3, 6)), {3, -1, 5}));
}

TEST_CASE("two wraps of one buffer can be mapped for writing at once", "[maps]") {
  const Disguise disguise;
  const Tensor<float> x = twelve_numbers(GENERATE(false, true));
  {
    std::optional<Mapping<float>> front(opencl::wrap<float>(opencl::buffer(x), {8}, x.device()).map());
    const Mapping<float> back = opencl::wrap<float>(opencl::buffer(x), {8}, {1}, 4, x.device()).map();
    (*front)(5) = -1;
    front.reset();
    back(0) = -2;
    back(7) = -3;
  }
  CHECK(close(to_values(x), {0, 1, 2, 3, -2, -1, 6, 7, 8, 9, 10, -3}));
}
