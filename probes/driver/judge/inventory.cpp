// Does the node have what it should?
#include "base/format.hpp"
#include "driver/judge/judge.hpp"
#include "driver/reasons.hpp"

namespace accelvitals::driver {
namespace {

Finding missing_gpus(const Facts& facts, const WantedGpus& wanted, std::size_t count) {
  const Inventory& inventory = facts.inventory;
  Strings gone = wanted.seen_before;
  std::erase_if(gone,
                [&](const auto& address) { return std::ranges::count(inventory.gpus, address, &Gpu::address) != 0; });
  std::string message = text("The node has {} of the {} that {}.", inventory.gpus.size(), counted(count, "GPU"),
                             wanted.count ? "expect.gpus asks for" : "it had");
  if (!gone.empty()) message += text(" Gone from the PCI bus: {}.", list_in_prose(gone));
  if (wanted.count && inventory.gpus.size() + inventory.passed_through.size() >= count) {
    return found(reasons::gpu_missing, {"gpus"},
                 text("{} Kept for virtual machines: {}.", message, list_in_prose(inventory.passed_through)),
                 "Give them back with `driverctl unset-override ADDRESS`, or lower expect.gpus.")
        .as(Action::fix_software);
  }
  if (!inventory.is_from_bus) {
    return found(reasons::gpu_missing, {"gpus"}, message, "Give this sandbox more GPUs, or lower expect.gpus.")
        .as(Action::fix_software);
  }
  return found(reasons::gpu_missing, {"gpus"}, message,
               text("Drain the node and power-cycle it. If `lspci -d 10de:` still does not list a GPU, have it "
                    "serviced. If it was taken out on purpose, {}.",
                    wanted.count ? "lower expect.gpus" : "run `accelvitals clear`"));
}

Finding judge_count(const Facts& facts, const WantedGpus& wanted) {
  const Inventory& inventory = facts.inventory;
  if (facts.layout.place == Place::wsl && facts.has_gpus())
    return found(reasons::not_supported, {"gpus"}, "Under WSL the GPUs and their kernel driver are those of Windows.");
  Strings addresses;
  for (const auto& gpu : inventory.gpus) addresses.push_back(gpu.address);
  const std::size_t count = wanted.count.value_or(wanted.seen_before.size());
  Finding finding = passed({"gpus"}, text("{} found.", counted(addresses.size(), "GPU")));
  if (addresses.size() < count) {
    finding = missing_gpus(facts, wanted, count);
  } else if (addresses.empty()) {
    finding = found(reasons::no_gpu, {"gpus"},
                    inventory.passed_through.empty() ? "There is no NVIDIA GPU."
                                                     : "All NVIDIA GPUs are kept for virtual machines.");
  }
  return std::move(finding).with("found", join(addresses)).with("passed_through", join(inventory.passed_through));
}

}  // namespace

Findings judge_inventory(const Facts& facts, const WantedGpus& wanted) {
  Findings findings{judge_count(facts, wanted)};
  for (const auto& gpu : facts.inventory.gpus) {
    if (gpu.answers) continue;
    findings.push_back(
        found(reasons::gpu_off_bus, {"bus", gpu.address},
              text("GPU {} has fallen off the bus: it no longer answers on the PCI bus.", gpu.address),
              "Drain the node and reboot it. If this recurs, have the GPU's power, cooling and slot checked.")
            .with("config_space", "reads as all ones"));
  }
  return findings;
}

Finding judge_expected_driver(const Facts& facts, const LibrarySet& set, const std::string& wanted) {
  const Key key{"expected_version"};
  const auto range = VersionRange::parse(wanted);
  const auto& version = facts.loaded() ? facts.loaded() : set.version;
  if (!range || (!version && (facts.has_gpus() || !facts.libraries.empty())))
    return found(reasons::not_supported, key, "No file here gives the driver's version.");
  if (version && range->allows(*version))
    return passed(key, text("Driver {} is within expect.driver, {}.", version->str(), wanted));
  return found(reasons::driver_unexpected, key,
               text("{}, but expect.driver is {}.",
                    version ? "The driver is " + version->str() : "No driver is installed", wanted),
               text("Install a driver that is {}{} and reboot, or change expect.driver.", wanted,
                    facts.layout.place == Place::guest ? " on the host" : ""));
}

}  // namespace accelvitals::driver
