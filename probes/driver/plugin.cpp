// The driver probe: reads files only, so it still answers when the NVIDIA driver is hung or gone.
#include "driver/gather/gather.hpp"
#include "driver/json.hpp"
#include "driver/judge/judge.hpp"
#include "node/stages/interests.hpp"
#include "node/stages/stages.hpp"

namespace accelvitals::driver {
namespace {

void run_driver(const Run& run) {
  const Options options{parse_integer<std::size_t>(run.setting("expect.gpus").value_or("")),
                        run.setting("expect.driver").value_or("")};
  const auto judge_with_options = [&](const Facts& facts, State& state, const Context& context) {
    return judge(facts, options, state, context);
  };
  run_stages<Facts, State>(run, {.gather = gather, .judge = judge_with_options, .migrate = migrate});
}

}  // namespace
}  // namespace accelvitals::driver

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  // The timeout leaves room to unpack two modules of 100 MB on a busy node, which the first run may have to.
  return export_probe({.name = "driver",
                       .interval = std::chrono::minutes(2),
                       .timeout = std::chrono::seconds(30),
                       .wake_on = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE,
                       .interests = interests::of_driver(),
                       .run = driver::run_driver,
                       .can_replay = true});
}
