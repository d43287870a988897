#include "driver/judge/judge.hpp"

#include "base/format.hpp"
#include "driver/judge/advice.hpp"
#include "driver/reasons.hpp"

namespace accelvitals::driver {
namespace {

bool fails(const Finding& finding) { return finding.status == Status::fail; }

/// The module and its version. A module that would not fit anyway is not also called unloaded, and the reverse.
Findings judge_kernel_side(const Facts& facts, const LibrarySet& set) {
  Finding versions = judge_versions(facts, set);
  auto obstacle = obstacle_to_module(facts, set);
  if (obstacle && !(obstacle->is(reasons::module_not_built) && versions.is(reasons::reboot_pending)))
    return {std::move(*obstacle)};
  if (facts.is_unloaded() && fails(versions)) return {std::move(versions)};
  return {judge_module(facts), std::move(versions)};
}

void judge_running_driver(const Facts& facts, Findings& findings) {
  Finding firmware = judge_firmware(facts);
  const bool gpus_start = !fails(firmware);
  findings.push_back(std::move(firmware));
  if (!facts.is_unloaded()) {
    append(findings, judge_binding(facts));
    if (auto uvm = judge_uvm(facts)) findings.push_back(std::move(*uvm));
    if (gpus_start) append(findings, judge_device_nodes(facts));
    append(findings, judge_cdi(facts));
  }
  // The fabric manager needs all of the above, and gives up without a GPU that it expects.
  findings.push_back(
      std::ranges::any_of(findings,
                          [](const Finding& each) { return fails(each) && each.layer <= Layer::kernel_module; }) &&
              facts.fabric.kind != Fabric::Kind::none
          ? found(reasons::not_run, {"fabric_manager"}, "Not checked, since it needs all GPUs to work.")
          : judge_fabric(facts));
}

}  // namespace

Findings judge(const Facts& facts) {
  const LibrarySet set = library_set(facts);
  Findings findings = judge_inventory(facts);
  bool is_broken = false;
  if (facts.has_gpus() && facts.place != Place::wsl) {
    Findings kernel_side = judge_kernel_side(facts, set);
    const auto fault = std::ranges::find_if(kernel_side, fails);
    is_broken = fault != kernel_side.end();
    const bool covers_next_boot = is_broken && !fault->is(reasons::reboot_pending) &&
                                  !(facts.has_newer_kernel() && fault->is(reasons::initramfs_stale));
    append(findings, std::move(kernel_side));
    if (!covers_next_boot) findings.push_back(judge_next_boot(facts, set));
    if (is_broken) {
      for (const char* check : {"firmware", "device_nodes", "fabric_manager"})
        findings.push_back(found(reasons::not_run, {check}, "Not checked, since the kernel module is not right."));
    } else {
      judge_running_driver(facts, findings);
    }
  }
  if (!is_broken || !is_driver_absent(facts)) append(findings, judge_libraries(facts, set));
  if (!facts.expect.driver.empty() && !is_broken) findings.push_back(judge_expected_driver(facts, set));
  return findings;
}

std::vector<Metric> measurements(const Facts& facts) {
  std::vector<Metric> metrics;
  if (facts.place != Place::wsl) {
    metrics.push_back({"gpus", "NVIDIA GPUs that answer, without those kept for virtual machines.",
                       static_cast<double>(std::ranges::count(facts.inventory.gpus, true, &Gpu::answers))});
  }
  const ModuleFile& on_disk = facts.running.module;
  if (facts.loaded() || on_disk.version) {
    metrics.push_back({"driver_info",
                       "The NVIDIA kernel module: the loaded version, and the one on disk for the running kernel.",
                       1,
                       {{"version", spelling(facts.loaded())},
                        {"on_disk", spelling(on_disk.version)},
                        {"flavour", std::string(name_of(facts.loaded() ? facts.loaded_flavour : on_disk.flavour))},
                        {"kernel", printable(facts.running.release, 64)}}});
  }
  return metrics;
}

}  // namespace accelvitals::driver
