// The core suite with one operator evaluated at a time.
#include "workloads/repertoire.hpp"
#include "workloads/solvers.hpp"

namespace bench {
namespace {

const Enrolment unfused_core_enrolment(unfused_solvers(), Suite::core,
                                       [](const Problem& problem, sinter::Device device) {
                                         return WorkloadRepertoire::run(problem, device, unfused);
                                       });

}  // namespace
}  // namespace bench
