// The wider suite in Sinter's public API, written as a user would write it first.
#include <stdexcept>

#include "harness/operands.hpp"
#include "workloads/solvers.hpp"

namespace bench {
namespace {

auto iou_of_pairs(const sinter::View<const float>& a, const sinter::View<const float>& b) {
  const auto mine = [&](Index field) { return unsqueeze(select(a, 1, field), 1); };
  const auto theirs = [&](Index field) { return select(b, 1, field); };
  const auto area = [](const auto& box) { return (box(2) - box(0)) * (box(3) - box(1)); };
  const auto overlap = [&](Index axis) {
    return maximum(minimum(mine(axis + 2), theirs(axis + 2)) - maximum(mine(axis), theirs(axis)), 0);
  };
  const auto intersection = overlap(0) * overlap(1);
  return intersection / (area(mine) + area(theirs) - intersection);
}

auto five_point_laplacian(const sinter::View<const float>& x) {
  const auto shifted = [&](Index down, Index right) {
    return slice(slice(x, 1, 1 + down, x.shape()[1] - 1 + down), 2, 1 + right, x.shape()[2] - 1 + right);
  };
  return shifted(-1, 0) + shifted(1, 0) + shifted(0, -1) + shifted(0, 1) - 4 * shifted(0, 0);
}

Run wider_run(const Problem& p, sinter::Device device) {
  using namespace sinter;
  using Op = Operation;
  ResizeOptions size{.height = p.height, .width = p.width};
  switch (p.operation) {
    case Op::pairwise_iou: return assigning<float, float, float>(p, device, iou_of_pairs);
    case Op::nearest_centroid:
      return assigning<Index, float, float>(
          p, device, [](const auto& a, const auto& b) { return argmin(sum(square(unsqueeze(a, 1) - b), -1), 1); });
    case Op::chamfer:
      return assigning<float, float, float>(
          p, device, [](const auto& a, const auto& b) { return min(sum(abs(unsqueeze(a, 1) - b), -1), 1); });
    case Op::int8_matvec:
      return assigning<float, std::int8_t, float>(
          p, device, [](const auto& w, const auto& x) { return sum(cast<float>(w) * x, -1); });
    case Op::antialias_to_tensor:
      size.antialias = true;
      return assigning<float, std::uint8_t>(p, device, [size](const auto& frames) {
        return to_nchw(resize(cast<float>(frames), Layout::nhwc, size) / 255);
      });
    case Op::bicubic_resize:
      size.interpolation = Interpolation::bicubic;
      return assigning<float, float>(p, device, [size](const auto& x) { return resize(x, Layout::nchw, size); });
    case Op::upsample_argmax:
      return assigning<Index, float>(p, device,
                                     [size](const auto& x) { return argmax(resize(x, Layout::nchw, size), 1); });
    case Op::laplacian: return assigning<float, float>(p, device, five_point_laplacian);
    case Op::group_norm_silu:
      return assigning<float16, float16, float16, float16>(
          p, device, [](const auto& x, const auto& gamma, const auto& beta) {
            return silu(group_norm(x, norm_groups, gamma, beta, {.layout = Layout::nhwc}));
          });
    case Op::entropy:
      return assigning<float, float>(p, device, [](const auto& x) {
        const auto logs = log_softmax(x);
        return -sum(exp(logs) * logs, -1);
      });
    case Op::column_sum: return assigning<float, float>(p, device, [](const auto& x) { return sum(x, 0); });
    case Op::rope:
      return assigning<float16, float16, float16, float16>(
          p, device, [half = p.shape[3] / 2](const auto& x, const auto& cosines, const auto& sines) {
            return x * cosines + concat(3, -slice(x, 3, half, to_end), slice(x, 3, 0, half)) * sines;
          });
    default: throw std::logic_error(p.name + ": its operation is not in the wider suite");
  }
}

const Enrolment wider_enrolment(fused_solvers(), Suite::wider, wider_run);

}  // namespace
}  // namespace bench
