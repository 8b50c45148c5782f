// Plans that are recorded from a function.
#include <cmath>
#include <sstream>
#include <thread>

#include "support/support.hpp"

namespace sinter::test {

TEST_CASE("a recorded plan runs nothing until asked, and then each assignment in order", "[plan][recording]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = from_host({1.F, 2.F, 3.F}, device);
  const Tensor<float> doubled = zeros<float>({3}, device);
  const Tensor<float> total = zeros<float>({3}, device);
  const Parameter<float> gain(2);
  const std::uint64_t launches = device.stats().launches;
  const Plan plan = prepare([&] {
    doubled.assign(x * gain);
    total += doubled;
    assign(std::tie(x, doubled), doubled, x);
    select(x, 0, 0) = 1;
  });
  CHECK(device.stats().launches == launches);
  CHECK(close(to_values(x), {1, 2, 3}));
  CHECK(close(to_values(total), {0, 0, 0}));

  plan.run();
  CHECK(close(to_values(x), {1, 4, 6}));
  CHECK(close(to_values(doubled), {1, 2, 3}));
  CHECK(close(to_values(total), {2, 4, 6}));
  gain.set(10);
  plan.run();
  CHECK(close(to_values(x), {1, 40, 60}));
  CHECK(close(to_values(total), {12, 44, 66}));
}

TEST_CASE("a tensor that is made while recording is computed anew by each run", "[plan][recording]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = from_host({1.F, 2.F, 3.F}, device);
  const Plan plan = prepare([&] {
    Tensor<float> total = zeros<float>({3}, device);
    const Tensor<float> copy = x.clone();
    total += copy;
    total = total + copy;
    x.assign(total);
  });
  plan.run();
  plan.run();
  CHECK(close(to_values(x), {4, 8, 12}));
}

TEST_CASE("the assignments of a recorded plan share their temporaries", "[plan][recording]") {
  const Device device = each_device();
  CAPTURE(device);
  const Values values = random_values(4096, 1);
  const Tensor<float> x = make_tensor<float>(values, device);
  const std::uint64_t before = device.stats().bytes_in_use;
  const Plan plan = prepare([&] {
    for (int turn = 0; turn < 21; ++turn) x.assign(flip(x, 0));
  });
  // On the CPU each assignment also has a little scratch memory of its own.
  CHECK(device.stats().bytes_in_use - before < 4 * values.size() * sizeof(float));
  plan.run();
  CHECK(close(to_values(x), Values(values.rbegin(), values.rend())));
}

TEST_CASE("what cannot be recorded is refused", "[plan][recording][error]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = ones<float>({1}, device);
  const Parameter<float> gain(2);
  const auto refuses = [](const char* op, const std::function<void()>& action) {
    return throws<ArgumentError>([&] { prepare(action); }, {op, "cannot be recorded", "Plan::run()"});
  };
  CHECK(refuses("to_vector", [&] { static_cast<void>(x.to_vector()); }));
  CHECK(refuses("item", [&] { static_cast<void>((x + x).item()); }));
  CHECK(refuses("map", [&] { static_cast<void>(x.map()); }));
  CHECK(refuses("print", [&] { std::ostringstream() << x; }));
  CHECK(refuses("save_npy", [&] { save_npy("never-written.npy", x); }));
  CHECK(refuses("load_npy", [&] { load_npy<float>("never-written.npy", device); }));
  CHECK(refuses("from_host", [&] { x.assign(from_host({2.F}, device)); }));
  CHECK(refuses("Parameter::set", [&] { gain.set(3); }));
  if (!device.is_cpu()) {
    const Tensor<float> host = ones<float>({1}, Device::cpu());
    CHECK(refuses("to", [&] { x.assign(host.to(device)); }));
    CHECK(refuses("to", [&] { host.assign(x.to(Device::cpu())); }));
  }

  Tensor<float> state = x;
  CHECK(throws<ArgumentError>([&] { prepare([&] { state = state + x; }); }, {"prepare", "[1]", "outlives", "assign"}));
  CHECK(close(to_values(x), {1}));
}

TEST_CASE("an exception ends the recording, and nothing is written", "[plan][recording][error]") {
  const Tensor<float> x = ones<float>({3}, Device::cpu());
  const Tensor<float> longer = ones<float>({4}, Device::cpu());
  CHECK(throws<ShapeError>([&] {
    prepare([&] {
      x += x;
      x.assign(longer);
    });
  }));
  CHECK(close(to_values(x), {1, 1, 1}));
  x += x;
  CHECK(close(to_values(x), {2, 2, 2}));
}

TEST_CASE("a recorded plan writes nothing while any of its tensors is mapped", "[plan][recording][error]") {
  const Tensor<float> first = ones<float>({3}, Device::cpu());
  const Tensor<float> second = ones<float>({3}, Device::cpu());
  const Plan plan = prepare([&] {
    first += first;
    second += second;
  });
  const auto mapping = second.map();
  CHECK(throws<ArgumentError>([&] { plan.run(); }, {"Plan::run", "mapped"}));
  CHECK(close(to_values(first), {1, 1, 1}));
}

TEST_CASE("a plan may be made inside a recording, and running one there records it", "[plan][recording]") {
  const Tensor<float> x = ones<float>({2}, Device::cpu());
  Plan doubling;
  const Plan outer = prepare([&] {
    x += 1;
    doubling = prepare([&] { x += x; });
    CHECK(explain(x + x).kernel_count() == 1);
    CHECK(validate([](auto v) { return eval(v + v); }, Spec<float>{.shape = {2}}).ok());
    x += 1;
    doubling.run();
  });
  CHECK(close(to_values(x), {1, 1}));
  outer.run();
  CHECK(close(to_values(x), {6, 6}));
  doubling.run();
  prepare([] {}).run();
  CHECK(close(to_values(x), {12, 12}));
}

TEST_CASE("other threads go on evaluating while one records", "[plan][recording]") {
  const Tensor<float> mine = ones<float>({2}, Device::cpu());
  const Tensor<float> theirs = ones<float>({2}, Device::cpu());
  Values seen;
  const Plan plan = prepare([&] {
    std::thread([&] { seen = to_values(theirs += theirs); }).join();
    mine += theirs;
  });
  CHECK(close(seen, {2, 2}));
  plan.run();
  CHECK(close(to_values(mine), {3, 3}));
  CHECK(close(to_values(theirs), {2, 2}));
}

TEST_CASE("replace moves a tensor in every assignment of a recorded plan", "[plan][recording]") {
  const Device device = each_device();
  CAPTURE(device);
  const Tensor<float> x = from_host({1.F, 2.F}, device);
  const Tensor<float> other = from_host({10.F, 20.F}, device);
  const Tensor<float> total = zeros<float>({2}, device);
  Plan plan = prepare([&] {
    total += x;
    total += total;
    x += total;
  });
  const Plan original = plan;
  CHECK(throws<ArgumentError>([&] { plan.replace(other, x); }, {"does not use"}));
  CHECK(throws<ArgumentError>([&] { plan.replace(View<const float>(x), View<const float>(other)); }, {"read-only"}));
  plan.replace(x, other);
  plan.run();
  CHECK(close(to_values(other), {30, 60}));
  CHECK(close(to_values(x), {1, 2}));
  original.run();
  CHECK(close(to_values(x), {43, 86}));
}

}  // namespace sinter::test
