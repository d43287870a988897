#include "gpu/judge/history.hpp"

#include <utility>

namespace accelvitals::gpu {
namespace {

using namespace std::chrono_literals;

constexpr Duration window = 10min;
/// Two sightings further apart than this do not show that something lasted.
constexpr Duration longest_gap = 15min;

// Utilisation in percent. Little load is enough to say that a fault needed it, and much to show that it has gone.
constexpr Count some_load = 10;
constexpr Count heavy_load = 50;

bool has_load(const Readings& gpu, Count percent) {
  // MIG has no utilisation.
  return gpu.utilization ? *gpu.utilization >= percent
                         : (gpu.slowdown_reasons.value_or(0) & nvidia::ml::slowdown_idle) == 0;
}

void follow_slowdown(GpuHistory& history, const Readings& gpu, Instant at) {
  const bool is_unbroken = history.last_seen && *history.last_seen <= at && at - *history.last_seen <= longest_gap;
  const auto follow = [&](std::optional<Instant>& since, bool holds) {
    if (!holds || !is_unbroken) since.reset();
    if (holds && !since) since = at;
  };
  const bool is_slowed = (gpu.slowdown_reasons.value_or(0) & harmful_slowdowns) != 0;
  const bool is_load_unknown = gpu.unread.contains(Topic::utilization);
  history.was_slowed_under_load =
      is_slowed && (history.was_slowed_under_load || is_load_unknown || has_load(gpu, some_load));
  follow(history.slowed_since, is_slowed);
  follow(history.sound_under_load_since, !is_slowed && !is_load_unknown && has_load(gpu, heavy_load));
  history.last_seen = at;
}

bool was_reset(const LinkErrors& before, const LinkErrors& after) {
  return std::ranges::any_of(link_counters, [&](auto counter) {
    return (before.*counter).has_value() != (after.*counter).has_value() || after.*counter < before.*counter;
  });
}

}  // namespace

void enter_boot(History& history, const std::string& boot) {
  if (std::exchange(history.boot, boot) == boot) return;
  for (auto& [address, gpu] : history.gpus) gpu = {gpu.uuid, gpu.most_nvlinks, gpu.had_sram_fault};
}

void advance(GpuHistory& history, const Readings& gpu, Instant at) {
  // A UUID that could not be read does not make it another card.
  if (const std::string uuid = printable(gpu.uuid, 96); !uuid.empty() && uuid != history.uuid) history = {.uuid = uuid};
  if (!gpu.unread.contains(Topic::slowdown)) follow_slowdown(history, gpu, at);
  history.had_sram_fault = gpu.sram_threshold_exceeded.value_or(history.had_sram_fault);
  history.most_nvlinks = std::max(history.most_nvlinks, gpu.nvlinks.active.size());

  Sample sample{at, gpu.errors};
  for (const auto counter : link_counters) {
    if (history.newer && !gpu.unread.empty() && !(sample.errors.*counter))
      sample.errors.*counter = history.newer->errors.*counter;
  }
  if (!history.older || !history.newer || history.newer->at > at || was_reset(history.newer->errors, sample.errors)) {
    history.older = history.newer = sample;
  } else if (at - history.newer->at >= window) {
    history.older = std::exchange(history.newer, sample);
  }
}

}  // namespace accelvitals::gpu
