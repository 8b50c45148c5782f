#include <array>
#include <sinter/interop/dlpack.hpp>
#include <vector>

#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

/// Another library's 2 x 3 tensor, which counts the calls of its deleter.
template <class Managed = DLManagedTensor>
struct Producer {
  Producer() {
    managed.dl_tensor = {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, 0};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<Producer*>(self->manager_ctx)->deletions; };
  }

  std::vector<float> values{0, 1, 2, 3, 4, 5, 6, 7};
  std::array<std::int64_t, 2> shape{2, 3};
  Managed managed{};
  int deletions = 0;
};

template <class T>
void check_round_trip(int code) {
  const Tensor<T> x = uninitialized<T>({3}, Device::cpu());
  DLManagedTensor* managed = dlpack::tensor(x);
  CHECK(managed->dl_tensor.dtype.code == code);
  CHECK(managed->dl_tensor.dtype.bits == 8 * sizeof(T));
  const void* address = dlpack::wrap<T>(managed).map().data();
  CHECK(address == x.map().data());
}

}  // namespace

TEST_CASE("dlpack::wrap writes through, with the producer's strides and offset", "[dlpack]") {
  Producer producer;
  std::array<std::int64_t, 2> strides{-4, 1};
  producer.managed.dl_tensor.strides = strides.data();
  producer.managed.dl_tensor.byte_offset = 5 * sizeof(float);

  const View<float> view = dlpack::wrap<float>(&producer.managed);
  CHECK(view.to_vector() == std::vector<float>{5, 6, 7, 1, 2, 3});
  view.assign(view * 10);
  CHECK(producer.values == std::vector<float>{0, 10, 20, 30, 4, 50, 60, 70});
}

TEST_CASE("the producer's deleter runs once, after the last use", "[dlpack]") {
  Producer producer;
  {
    const auto scaled = dlpack::wrap<const float>(&producer.managed) * 10;
    CHECK(scaled.to_vector() == std::vector<float>{0, 10, 20, 30, 40, 50});
    CHECK(producer.deletions == 0);
  }
  CHECK(producer.deletions == 1);
}

TEST_CASE("a bare DLTensor and a null deleter are only borrowed", "[dlpack]") {
  Producer producer;
  CHECK(dlpack::wrap<float>(producer.managed.dl_tensor).shape() == Shape{2, 3});
  producer.managed.deleter = nullptr;
  CHECK(dlpack::wrap<float>(&producer.managed).shape() == Shape{2, 3});
  CHECK(producer.deletions == 0);
}

TEST_CASE("dlpack::wrap takes rank 0, and an empty tensor with no data", "[dlpack]") {
  Producer producer;
  DLTensor& tensor = producer.managed.dl_tensor;
  SECTION("rank 0") {
    tensor = {&producer.values[7], tensor.device, 0, tensor.dtype, nullptr, nullptr, 0};
    CHECK(dlpack::wrap<float>(tensor).item() == 7);
  }
  SECTION("empty") {
    tensor.data = nullptr;
    producer.shape[0] = 0;
    CHECK(dlpack::wrap<float>(tensor).shape() == Shape{0, 3});
  }
}

TEST_CASE("a refused DLPack tensor stays the caller's", "[dlpack]") {
  Producer producer;
  DLTensor& tensor = producer.managed.dl_tensor;
  const auto wrap_it = [&] { dlpack::wrap<float>(&producer.managed); };
  SECTION("type") {
    tensor.dtype = {kDLInt, 32, 1};
    CHECK(throws<ArgumentError>(wrap_it, {"dlpack::wrap", "int32", "float32"}));
  }
  SECTION("lanes") {
    tensor.dtype.lanes = 4;
    CHECK(throws<ArgumentError>(wrap_it, {"4 lanes"}));
  }
  SECTION("device") {
    tensor.device.device_type = kDLCUDA;
    CHECK(throws<DeviceError>(wrap_it, {"dlpack::wrap", "host memory"}));
  }
  SECTION("rank") {
    tensor.ndim = 13;
    CHECK(throws<ShapeError>(wrap_it, {"dlpack::wrap", "13 axes"}));
  }
  SECTION("alignment") {
    tensor.byte_offset = 1;
    CHECK(throws<ArgumentError>(wrap_it, {"dlpack::wrap", "misaligned"}));
  }
  SECTION("null") {
    CHECK(throws<ArgumentError>([] { dlpack::wrap<float>(static_cast<DLManagedTensor*>(nullptr)); }, {"null"}));
  }
  CHECK(producer.deletions == 0);
}

TEST_CASE("dlpack::tensor describes a view, and holds its storage until the deleter runs", "[dlpack]") {
  Producer producer;
  DLManagedTensor* lent = dlpack::tensor(transpose(slice(dlpack::wrap<float>(&producer.managed), 1, 1, 3)));

  const DLTensor& tensor = lent->dl_tensor;
  CHECK(tensor.data == &producer.values[1]);
  CHECK(tensor.device.device_type == kDLCPU);
  CHECK(Shape(tensor.shape, tensor.shape + tensor.ndim) == Shape{2, 2});
  CHECK(Strides(tensor.strides, tensor.strides + tensor.ndim) == Strides{1, 3});
  CHECK(producer.deletions == 0);
  lent->deleter(lent);
  CHECK(producer.deletions == 1);
}

TEST_CASE("each kind of element has its DLPack code", "[dlpack]") {
  check_round_trip<bool>(6);
  check_round_trip<std::uint8_t>(kDLUInt);
  check_round_trip<std::int64_t>(kDLInt);
  check_round_trip<float16>(kDLFloat);
  check_round_trip<bfloat16>(kDLBfloat);
  check_round_trip<double>(kDLFloat);
}

TEST_CASE("only host memory is lent", "[dlpack]") {
  const Device device = each_device();
  const Tensor<float> x = uninitialized<float>({2}, device);
  const auto lend = [&] { dlpack::wrap<float>(dlpack::tensor(x)); };
  if (device == Device::cpu()) {
    CHECK_NOTHROW(lend());
  } else {
    CHECK(throws<DeviceError>(lend, {"dlpack::tensor", "to(Device::cpu())"}));
  }
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("versioned tensors carry their version and the read-only flag", "[dlpack]") {
  Producer<DLManagedTensorVersioned> producer;
  const auto wrap_it = [&] { dlpack::wrap<float>(&producer.managed); };
  producer.managed.version = {DLPACK_MAJOR_VERSION + 1, 0};
  CHECK(throws<ArgumentError>(wrap_it, {"version"}));
  producer.managed.version = {DLPACK_MAJOR_VERSION, 0};
  producer.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  CHECK(throws<ArgumentError>(wrap_it, {"read-only"}));

  DLManagedTensorVersioned* lent = dlpack::versioned_tensor(dlpack::wrap<const float>(&producer.managed));
  CHECK(lent->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK(lent->dl_tensor.data == producer.values.data());
  lent->deleter(lent);
  CHECK(producer.deletions == 1);
}
#endif
