#include "gpu/judge/links.hpp"

#include <cmath>

#include "base/format.hpp"
#include "gpu/judge/skips.hpp"
#include "gpu/reasons.hpp"
#include "model/nvidia/advice.hpp"

namespace accelvitals::gpu {
namespace {

using namespace nvidia;

constexpr double most_crc_errors_a_minute = 100 * 60;

struct Growth {
  Count count = 0;
  double a_minute = 0;
};

Growth growth_of(Reading LinkErrors::* counter, const Readings& gpu, const GpuHistory& history, Instant at) {
  const Reading& current = gpu.errors.*counter;
  if (!history.older || !current) return {};
  const Count count = *current - std::min(*current, (history.older->errors.*counter).value_or(*current));
  // A burst between two quick runs is not stretched into a rate.
  const double minutes = std::max(std::chrono::duration<double>(at - history.older->at).count() / 60, 1.0);
  return {count, static_cast<double>(count) / minutes};
}

template <class Measure>
Count best_of_model(const Readings& gpu, const std::vector<Readings>& all, Measure measure) {
  Count best = 0;
  for (const Readings& other : all) {
    if (other.model == gpu.model) best = std::max<Count>(best, measure(other));
  }
  return best;
}

/// PCIe allows one bad bit in 10^12.
double most_replays_a_minute(const Readings& gpu) {
  constexpr std::array gigatransfers{2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
  const Count generation =
      std::clamp<Count>(gpu.pcie_generation.value_or(gigatransfers.size()), 1, gigatransfers.size());
  return std::ceil(static_cast<double>(gpu.pcie_width.value_or(16)) * gigatransfers.at(generation - 1) * 0.06);
}

Finding judge_pcie(const Readings& gpu, Count usual_width, const Growth& replays) {
  const Key key = gpu.key("pcie");
  const std::string fix = text("`lspci -vv -s {}` shows the link. Reseat the GPU and its riser or cable.", gpu.address);
  if (!gpu.pcie_width) return unreported(gpu, "pcie", "its PCIe link");
  if (*gpu.pcie_width < usual_width) {
    return found(
        reasons::pcie_width_low, key,
        text("GPU {} runs on {} PCIe lanes, where its siblings have {}.", gpu.address, *gpu.pcie_width, usual_width),
        fix);
  }
  if (const double limit = most_replays_a_minute(gpu); replays.a_minute > limit) {
    return found(reasons::pcie_replays, key,
                 text("The PCIe link of GPU {} resends more than {} packets a minute.", gpu.address, limit), fix)
        .with("replays_a_minute", text("{:.0f}", replays.a_minute));
  }
  return passed(key, text("Its PCIe link has {} lanes.", *gpu.pcie_width));
}

std::optional<Finding> judge_nvlink_count(const Readings& gpu, Count of_siblings, const Topology& topology,
                                          const GpuHistory& history) {
  const std::size_t active = gpu.nvlinks.active.size();
  const bool had_more = active < history.most_nvlinks;
  // A card with no bridge has links, all of them inactive.
  if (!had_more && (active >= of_siblings || (active == 0 && !topology.has_nvswitch))) return std::nullopt;
  Strings down;
  for (const unsigned link : gpu.nvlinks.inactive) down.push_back(std::to_string(link));
  return found(reasons::nvlink_down, gpu.key("nvlink"),
               text("GPU {} has {}, where {} {}.", gpu.address, counted(active, "active NVLink"),
                    had_more ? "it had" : "its siblings have", had_more ? history.most_nvlinks : of_siblings),
               text("{} If links stay down, have the bridge or board serviced. After a planned change: `accelvitals "
                    "clear {}`.",
                    fix_by_reset(gpu.address), gpu.address))
      .as(had_more || topology.has_nvswitch ? Status::fail : Status::warn)
      .with("inactive_links", join(down));
}

Finding judge_nvlink_errors(const Readings& gpu, const GpuHistory& history, Instant at) {
  const Key key = gpu.key("nvlink");
  if (gpu.nvlinks.active.empty()) return unreported(gpu, "nvlink", "an active NVLink");
  const Count recoveries = growth_of(&LinkErrors::nvlink_recoveries, gpu, history, at).count;
  const Count replays = growth_of(&LinkErrors::nvlink_replays, gpu, history, at).count;
  const Growth crc = growth_of(&LinkErrors::nvlink_crc, gpu, history, at);
  if (recoveries == 0 && replays == 0 && crc.a_minute <= most_crc_errors_a_minute)
    return passed(key, text("It has {}.", counted(gpu.nvlinks.active.size(), "active NVLink")));
  return found(reasons::nvlink_errors, key, text("The NVLinks of GPU {} have had new errors.", gpu.address),
               text("`nvidia-smi nvlink -e -i {}` names the link. If it goes on, have the bridge or board serviced.",
                    gpu.address))
      .with("recoveries", std::to_string(recoveries))
      .with("replays", std::to_string(replays))
      .with("checksum_errors", std::to_string(crc.count));
}

Finding judge_fabric_health(const Readings& gpu, const Fabric& fabric) {
  // Each flag is 0 for unsupported, 1 for true and 2 for false, so a healthy mask is not zero.
  const auto is_set = [&](unsigned shift) { return (fabric.health_mask >> shift & 3U) == 1; };
  const auto unhealthy = [&](std::string_view what) {
    return found(reasons::fabric_unhealthy, gpu.key("fabric"),
                 text("The NVLink fabric of GPU {} {}.", gpu.address, what),
                 text("`nvidia-smi -q -i {}` has the details, under Fabric; the fabric manager's log names the switch.",
                      gpu.address))
        .with("health_mask", text("{:#x}", fabric.health_mask));
  };
  if ((fabric.health_mask >> ml::fabric_configuration_shift & 15U) > 1) return unhealthy("is set up wrongly");
  if (is_set(ml::fabric_bad_route_shift)) return unhealthy("has a bad route");
  if (fabric.health_summary == ml::fabric_unhealthy) return unhealthy("is unhealthy");
  if (is_set(ml::fabric_degraded_shift) || fabric.health_summary == ml::fabric_limited)
    return unhealthy("has reduced bandwidth").as(Status::warn);
  if (is_set(ml::fabric_route_recovery_shift) || is_set(ml::fabric_timeout_recovery_shift))
    return unhealthy("is recovering").as(Status::warn);
  return passed(gpu.key("fabric"), "It has joined its NVLink fabric.");
}

Finding judge_fabric(const Readings& gpu, const Topology& topology) {
  using State = Fabric::State;
  const Fabric fabric = gpu.fabric.value_or(Fabric{});
  const bool has_nothing_to_join =
      fabric.state == State::not_started && !topology.has_nvswitch && gpu.nvlinks.active.empty();
  if (fabric.state == State::not_supported || fabric.status == ml::not_supported)
    return unreported(gpu, "fabric", "an NVLink fabric");
  if (has_nothing_to_join)
    return unless_unread(gpu, {Topic::nvlink_states}, unreported(gpu, "fabric", "an NVLink fabric"));
  if (fabric.state == State::completed && fabric.status == 0) return judge_fabric_health(gpu, fabric);
  return found(reasons::fabric_not_ready, gpu.key("fabric"),
               fabric.state == State::completed
                   ? text("GPU {} failed to join its NVLink fabric, with NVML error {}.", gpu.address, fabric.status)
                   : text("GPU {} has not yet joined its NVLink fabric.", gpu.address),
               fix_for_fabric(topology.has_nvswitch));
}

Finding judge_nvlink(const Readings& gpu, const std::vector<Readings>& all, const Topology& topology,
                     const GpuHistory& history, Instant at) {
  const Key key = gpu.key("nvlink");
  if (const auto error = gpu.unread.find(Topic::nvlink_states); error != gpu.unread.end())
    return not_judged(key, error->second.describe());
  const Count usual_links = best_of_model(gpu, all, [](const Readings& each) { return each.nvlinks.active.size(); });
  // MIG switches NVLink off.
  const auto link_down = gpu.mig_instances ? std::nullopt : judge_nvlink_count(gpu, usual_links, topology, history);
  if (link_down && gpu.unread.contains(Topic::mig)) return not_judged(key, gpu.unread.at(Topic::mig).describe());
  if (link_down) return *link_down;
  const auto is_unread = [](const Readings& each) { return each.unread.contains(Topic::nvlink_states); };
  if (!gpu.nvlinks.inactive.empty() && std::ranges::any_of(all, is_unread))
    return not_judged(key, "the links of a sibling could not be read");
  return unless_unread(gpu, {Topic::nvlink_errors}, judge_nvlink_errors(gpu, history, at));
}

}  // namespace

Findings judge_links(const Readings& gpu, const std::vector<Readings>& all, const Topology& topology,
                     const GpuHistory& history, Instant at) {
  Count usual_width = best_of_model(gpu, all, [](const Readings& each) { return each.pcie_width.value_or(0); });
  if (const auto slot = topology.slot_widths.find(gpu.address); slot != topology.slot_widths.end())
    usual_width = std::min(usual_width, slot->second);
  return {unless_unread(gpu, {Topic::pcie},
                        judge_pcie(gpu, usual_width, growth_of(&LinkErrors::pcie_replays, gpu, history, at))),
          judge_nvlink(gpu, all, topology, history, at),
          unless_unread(gpu, {Topic::fabric}, judge_fabric(gpu, topology))};
}

}  // namespace accelvitals::gpu
