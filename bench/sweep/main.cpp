// sinter-sweep: Sinter alone, on any device, over awkward shapes, views and types.
#include "harness/device.hpp"
#include "harness/expressions.hpp"
#include "sweep/sweep.hpp"

namespace bench {
namespace {

using std::int8_t;
using std::uint8_t;

using SweepRepertoire = Repertoire<
    Entry<Operation::identity>, Entry<Operation::identity, uint8_t>, Entry<Operation::add_relu>,
    Entry<Operation::add_relu, sinter::float16>, Entry<Operation::add, uint8_t>, Entry<Operation::add, int8_t>,
    Entry<Operation::add_sat, uint8_t>, Entry<Operation::add_sat, int8_t>, Entry<Operation::add_sat, std::int16_t>,
    Entry<Operation::quantized_add, uint8_t>, Entry<Operation::quantized_add, int8_t>, Entry<Operation::gated_gelu>,
    Entry<Operation::batch_norm_relu6>, Entry<Operation::instance_norm_relu>, Entry<Operation::l2_normalize>,
    Entry<Operation::residual_layer_norm>, Entry<Operation::softmax>, Entry<Operation::sum>, Entry<Operation::total>,
    Entry<Operation::total, uint8_t>, Entry<Operation::resize>, Entry<Operation::resize, uint8_t>,
    Entry<Operation::antialias_bilinear, uint8_t>, Entry<Operation::antialias_bicubic, uint8_t>,
    Entry<Operation::letterbox, uint8_t>, Entry<Operation::nv12_letterbox, uint8_t>>;

bool sweep_device(const Options& options) {
  const sinter::Device device = open_device(options.device);
  return sweep({device.name(), device.is_cpu(), is_gpu(device), method_for(device, options),
                [&](const Problem& problem) { return SweepRepertoire::run(problem, device); },
                [](int threads) { sinter::set_thread_count(threads); }},
               options);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_program(argc, argv, bench::sweep_device); }
