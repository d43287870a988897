#include "driver/judge/judge.hpp"

#include <stdexcept>
#include <utility>

#include "accelvitals/evidence.hpp"
#include "base/format.hpp"
#include "driver/judge/advice.hpp"
#include "driver/reasons.hpp"

namespace accelvitals::driver {
namespace {

constexpr std::size_t list_limit = 2048;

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

void judge_running_driver(const Facts& facts, const WantedGpus& wanted, Findings& findings) {
  Finding firmware = judge_firmware(facts);
  const bool gpus_start = !fails(firmware);
  findings.push_back(std::move(firmware));
  if (!facts.is_unloaded()) {
    append(findings, judge_binding(facts, wanted));
    if (auto uvm = judge_uvm(facts)) findings.push_back(std::move(*uvm));
    if (gpus_start) append(findings, judge_device_nodes(facts));
    append(findings, judge_cdi(facts));
  }
  // The fabric manager gives up when a GPU does not work.
  const auto stops_a_gpu = [](const Finding& each) {
    return fails(each) && (each.is(reasons::gsp_firmware_missing) || !each.key.device.empty());
  };
  Finding fabric = judge_fabric(facts);
  if (fabric.is(reasons::fabric_manager_down) && std::ranges::any_of(findings, stops_a_gpu))
    fabric.role = Role::symptom;
  findings.push_back(std::move(fabric));
}

/// Whether its fix also takes care of the next boot.
bool covers_next_boot(const Finding& fault, const Facts& facts) {
  if (fault.is(reasons::initramfs_stale)) return !facts.has_newer_kernel();
  return !fault.is(reasons::reboot_pending);
}

/// An installer's container unloads nouveau, loads its module, and only then shows its files to the host.
void allow_for_installer(Findings& findings) {
  for (Finding& each : findings) {
    if (each.is(reasons::nouveau_bound) || each.is(reasons::library_missing) || each.is(reasons::gsp_firmware_missing))
      each.onset = Onset::after_start;
  }
}

/// A pod has yet to bring the module or the libraries. Empty if not, or if no pod does that here.
std::string awaited_installer(const Facts& facts) {
  const PickedLibrary* cuda = facts.library(nvidia::libcuda);
  const bool lacks_driver = facts.is_unloaded() || (cuda != nullptr && !cuda->file.lookup.library);
  if (!facts.has_gpus() || !lacks_driver) return "";
  switch (facts.layout.driver_source) {
    case DriverSource::gpu_operator: return "from the GPU Operator";
    case DriverSource::gke_installer: return "from GKE's installer";
    case DriverSource::cluster: return "from the cluster's installer";
    case DriverSource::site_installer: return facts.layout.jobs == JobPlace::pods ? "from the site's installer" : "";
    default: return "";
  }
}

/// It warns, since a pass would say that the GPU works.
Finding on_jetson(const Facts& facts) {
  Finding finding = nvidia::without_gpu({"gpus"}, facts.layout).as(Status::warn);
  finding.fix = "Watch this GPU with NVIDIA's `tegrastats`. The node's other checks still count.";
  return finding;
}

Findings judge_driver(const Facts& facts, const Options& options, const WantedGpus& wanted) {
  if (facts.layout.is_jetson) return {on_jetson(facts)};
  const LibrarySet set = library_set(facts);
  Findings findings = judge_inventory(facts, wanted);
  bool is_broken = false;
  if (facts.has_gpus() && facts.layout.place != Place::wsl) {
    Findings kernel_side = judge_kernel_side(facts, set);
    const auto fault = std::ranges::find_if(kernel_side, fails);
    is_broken = fault != kernel_side.end();
    if (!is_broken || !covers_next_boot(*fault, facts)) kernel_side.push_back(judge_next_boot(facts, set));
    append(findings, std::move(kernel_side));
    if (is_broken) {
      for (const char* check : {"firmware", "device_nodes", "fabric_manager"})
        findings.push_back(found(reasons::not_run, {check}, "Not checked, since the kernel module has a fault."));
    } else {
      judge_running_driver(facts, wanted, findings);
    }
  }
  if (!is_broken || !is_driver_absent(facts)) append(findings, judge_libraries(facts, set));
  if (!options.driver.empty() && !is_broken) findings.push_back(judge_expected_driver(facts, set, options.driver));
  if (facts.layout.has_installer() || facts.layout.place == Place::operator_host || facts.installers.awaits_operator)
    allow_for_installer(findings);
  const std::string installer = awaited_installer(facts);
  for (Finding& each : findings) {
    suit_platform(each, facts);
    if (fails(each) && !installer.empty()) each.add(awaiting_driver_key, installer);
  }
  return findings;
}

std::vector<Metric> measurements(const Facts& facts) {
  std::vector<Metric> metrics;
  if (facts.layout.place != Place::wsl) {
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

/// Whether the module was loaded since the last run of this boot.
bool note_module(const Facts& facts, const std::string& boot_id, State& state) {
  if (!facts.loaded() && !facts.is_unloaded()) return false;
  const std::string module = facts.is_unloaded() ? "" : spelling(facts.loaded());
  const bool is_same_boot = std::exchange(state.boot_id, boot_id) == boot_id;
  const bool has_changed = std::exchange(state.module, module) != module;
  return is_same_boot && has_changed && !module.empty();
}

}  // namespace

Judgement judge(const Facts& facts, const Options& options, State& state, const Context& context) {
  const Inventory& inventory = facts.inventory;
  // The rules compare these lists with each other, so a forged capture could keep them busy.
  if (std::max({inventory.gpus.size(), inventory.passed_through.size(), facts.libraries.size(), facts.installed.size(),
                facts.firmware.absent.size(), context.memory.expected.size()}) > list_limit)
    throw std::length_error(text("the driver's facts list more than {} GPUs, libraries or packages", list_limit));

  const Strings expected = expected_gpus(inventory, context.memory);
  if (facts.fabric.kind != Fabric::Kind::none) state.fabric_manager_pid = facts.fabric.pid;
  state.readings = facts.readings;

  Judgement judgement{.metrics = measurements(facts), .hardware = facts.has_hardware};
  if (note_module(facts, context.boot_id, state)) judgement.started = context.at;
  judgement.add(judge_driver(facts, options, {options.gpus, inventory.is_from_bus ? expected : Strings{}}));
  judgement.add(judge_mounts(facts.mounts));
  judgement.devices = describe_devices(inventory, expected);
  judgement.expected = expecting(expected);
  return judgement;
}

}  // namespace accelvitals::driver
