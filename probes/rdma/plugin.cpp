// The rdma probe. Its main run walks the stack as far as files show it; a worker for each device then uses the device.
#include "model/interests.hpp"
#include "rdma/device_test.hpp"
#include "rdma/gpudirect.hpp"
#include "rdma/survey.hpp"

namespace accelvitals::rdma {
namespace {

void run_rdma(const Run& run) {
  if (run.part().empty()) return survey(run);
  const Part part = Part::decode(run.part());
  if (part.kind == Part::Kind::gpudirect) return test_gpudirect(run, part);
  test_device(run, part);
}

}  // namespace
}  // namespace accelvitals::rdma

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  // Not woken by links: each new pod brings one, and rdma_link is the probe that sees a port go down.
  return export_probe({.name = "rdma",
                       .interval = std::chrono::minutes(5),
                       .timeout = std::chrono::seconds(60),
                       .driver = "rdma",
                       .wake_on = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE,
                       .interests = interests::of_rdma(),
                       .options = {{"include", AV_OPTION_LIST, nullptr, nullptr},
                                   {"exclude", AV_OPTION_LIST, nullptr, nullptr},
                                   {"min_memlock_mib", AV_OPTION_NUMBER, nullptr, "1024"},
                                   {"gpudirect", AV_OPTION_CHOICE, "register detect never", "register"}},
                       .run = rdma::run_rdma});
}
