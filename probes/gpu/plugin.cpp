// The gpu probe: opens NVML, reads and judges each GPU, and closes it again.
#include "gpu/gather/gather.hpp"
#include "gpu/json.hpp"
#include "gpu/judge/judge.hpp"
#include "model/interests.hpp"
#include "support/nvidia/jobs.hpp"
#include "support/stages.hpp"

namespace accelvitals::gpu {
namespace {

void run_gpu(const Run& run) {
  Options options;
  options.slowdown_for = parse_duration(run.setting("slowdown_for").value_or("")).value_or(options.slowdown_for);
  run_stages<Facts, History>(
      run, {.gather = [](const Gathering& gathering, const History&, Facts& facts) { gather(gathering, facts); },
            .judge = [&](const Facts& facts, History& history,
                         const Context& context) { return judge(facts, options, history, context); },
            .migrate = migrate});
}

}  // namespace
}  // namespace accelvitals::gpu

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "gpu",
                       .interval = std::chrono::minutes(1),
                       .timeout = std::chrono::seconds(60),
                       .driver = "nvidia",
                       .builds_on = "driver kernel_log",
                       .wake_on = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE,
                       .interests = interests::of_gpu(),
                       .options = {{"slowdown_for", AV_OPTION_DURATION, nullptr, nullptr}},
                       .run = gpu::run_gpu,
                       .find_job = nvidia::name_a_job,
                       .can_replay = true});
}
