// The driver probe: reads files only, so it still answers when the NVIDIA driver is hung or gone.
#include "driver/facts/gather.hpp"
#include "driver/judge/advice.hpp"
#include "driver/judge/judge.hpp"
#include "model/interests.hpp"
#include "support/hardware.hpp"
#include "support/mounts.hpp"

namespace accelvitals::driver {
namespace {

void run_driver(const Run& run) {
  const Node node(run);
  Memory memory = Memory::decode(run.state());
  std::erase_if(memory.gpus, [&](const auto& address) { return run.clears(address); });
  Expectations expect{parse_integer<std::size_t>(run.setting("expect.gpus").value_or("")),
                      run.setting("expect.driver").value_or("")};

  const Facts facts = gather(node, std::move(expect), memory);
  if (facts.has_gpus()) {
    run.hardware(true);
  } else {
    report_hardware(run, node.files());
  }
  if (facts.loaded() || facts.is_unloaded()) {
    if (memory.note_module(run.boot_id(), facts.is_unloaded() ? "" : spelling(facts.loaded()))) run.started(now());
  }
  run.report(judge(facts));
  run.report(judge_mounts(unresponsive_mounts(node.files())));
  for (const auto& metric : measurements(facts)) run.measure(metric);
  run.set_state(memory.encode());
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
                       .run = driver::run_driver});
}
