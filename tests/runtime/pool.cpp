#include <map>
#include <sinter/core/pool.hpp>

#include "allocation_count.hpp"
#include "scratch_folder.hpp"
#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

namespace {

using detail::Pool;

constexpr Index mebibyte = 1 << 20;

/// Hands out numbers in place of memory, up to a capacity.
class CountingMemory final : public Pool::Memory {
 public:
  explicit CountingMemory(Index capacity) : capacity_(capacity) {}

  void* obtain(Index bytes) override {
    if (held + bytes > capacity_) return nullptr;
    held += bytes;
    void* handle = reinterpret_cast<void*>(++last_);
    sizes_[handle] = bytes;
    return handle;
  }

  void release(void* handle) noexcept override {
    held -= sizes_.at(handle);
    sizes_.erase(handle);
  }

  Index held = 0;

 private:
  Index capacity_;
  std::uintptr_t last_ = 0;
  std::map<void*, Index> sizes_;
};

}  // namespace

// Otherwise AddressSanitizer ends the program at a request that is too large, instead of refusing it.
extern "C" const char* __asan_default_options() { return "allocator_may_return_null=1"; }

TEST_CASE("size classes fit the request, and waste under 1% of a large one", "[pool]") {
  for (Index bytes = 0; bytes < Index{1} << 43; bytes += bytes / 97 + 1) {
    const Index size = Pool::size_class(bytes);
    CAPTURE(bytes, size);
    REQUIRE(size >= std::max<Index>(bytes, 1));
    REQUIRE(size % 64 == 0);
    REQUIRE(size - bytes <= (bytes >= mebibyte ? bytes / 100 : bytes / 4 + 64));
  }
}

TEST_CASE("a warm pool gives the same buffer again without reaching the heap", "[pool]") {
  CountingMemory memory(mebibyte);
  Pool pool(memory, "test", mebibyte);
  Pool::Block* first = pool.take(1000);
  void* handle = first->handle;
  pool.give(first);

  const std::uint64_t before = calls_to_new();
  Pool::Block* second = pool.take(990);
  void* handle_again = second->handle;
  pool.give(second);
  const std::uint64_t after = calls_to_new();

  CHECK(handle_again == handle);
  CHECK(after == before);
  CHECK(pool.stats().allocations == 1);
  CHECK(pool.stats().bytes_in_use == 0);
  CHECK(pool.stats().peak_bytes_in_use == 1024);
  CHECK(pool.stats().bytes_pooled == 1024);
}

TEST_CASE("the pool stays under its ceiling and four times its peak, and keeps the newest", "[pool]") {
  const Index ceiling = GENERATE(100, 10000) * mebibyte;
  CountingMemory memory(100000 * mebibyte);
  Pool pool(memory, "test", ceiling);
  for (Index size = 1; size <= 50; ++size) pool.give(pool.take(size * mebibyte));
  CHECK(memory.held <= std::min(ceiling, 200 * mebibyte));
  CHECK(static_cast<Index>(pool.stats().bytes_pooled) == memory.held);

  pool.give(pool.take(49 * mebibyte));
  CHECK(pool.stats().allocations == 50);
}

TEST_CASE("the pool frees what it holds before it reports that memory is out", "[pool]") {
  CountingMemory memory(10 * mebibyte);
  Pool pool(memory, "small board", 10 * mebibyte, 9 * mebibyte);
  pool.give(pool.take(6 * mebibyte));
  Pool::Block* block = pool.take(8 * mebibyte);
  CHECK(memory.held == 8 * mebibyte);

  CHECK(throws<DeviceError>([&] { pool.take(3 * mebibyte); }, {"small board", "out of memory", "3145728", "8388608"}));
  CHECK(throws<DeviceError>([&] { pool.take(10 * mebibyte); }, {"out of memory", "10485760", "9437184"}));
  pool.discard(block);
  CHECK(memory.held == 0);
  pool.give(pool.take(3 * mebibyte));
}

TEST_CASE("a warm loop that rebinds a tensor allocates nothing", "[pool]") {
  const Device device = each_device();
  Tensor<float> x = make_tensor<float>(Values(1000, 0), device);
  for (int step = 0; step < 3; ++step) x = x + 1.f;

  const Stats before = device.stats();
  const std::uint64_t calls_before = calls_to_new();
  for (int step = 0; step < 100; ++step) x = x + 1.f;
  const std::uint64_t calls_after = calls_to_new();

  CHECK(calls_after == calls_before);
  CHECK(device.stats().allocations == before.allocations);
  CHECK(device.stats().bytes_in_use == before.bytes_in_use);
  CHECK(close(to_values(x), Values(1000, 103)));
}

TEST_CASE("a tensor too large for the device is refused with its size, and the device works on", "[pool]") {
  const Device device = each_device();
  if (device.is_cpu() && contents_of("/proc/sys/vm/overcommit_memory") == "1\n") {
    WARN("skipped: this system grants every request for memory");
    return;
  }
  CHECK(throws<DeviceError>([&] { uninitialized<float>({max_elements}, device); }, {"out of memory", "4398046511104"}));
  CHECK(close(to_values(from_host({1.f}, device) + 1.f), {2}));
}
