// Sinter's side of the core suite.
#include "workloads/repertoire.hpp"
#include "workloads/solvers.hpp"

namespace bench {
namespace {

const Enrolment core_enrolment(fused_solvers(), Suite::core, [](const Problem& problem, sinter::Device device) {
  return WorkloadRepertoire::run(problem, device, fused);
});

}  // namespace
}  // namespace bench
