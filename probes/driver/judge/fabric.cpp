#include "base/format.hpp"
#include "driver/judge/advice.hpp"
#include "driver/judge/judge.hpp"
#include "driver/reasons.hpp"
#include "node/nvidia/platform_advice.hpp"

namespace accelvitals::driver {
namespace {

constexpr const char* restart = "`systemctl restart nvidia-fabricmanager`";

/// The same branch is not enough.
std::string install_exactly(const Facts& facts, const std::optional<Version>& driver) {
  if (!driver) return facts.layout.packages.install({"nvidia-fabricmanager"}, {"nvidia-fabric-manager"});
  // From 580 on, NVIDIA's packages have one name for all branches.
  const bool is_recent = driver->part(0) >= 580;
  const std::string suffix = text("-{}", driver->part(0));
  const bool has_suffix = facts.fabric.package.ends_with(suffix) ||
                          (facts.layout.packages.family() == Packages::Family::ubuntu && !is_recent);
  return facts.layout.packages.install({text("nvidia-fabricmanager{}={}-*", has_suffix ? suffix : "", driver->str())},
                                       {text("nvidia-fabric{}manager-{}", is_recent ? "" : "-", driver->str())});
}

Finding judge_manager(const Facts& facts, const Key& key) {
  const Fabric& fabric = facts.fabric;
  const auto& driver = facts.module_version();
  if (fabric.lacks_umad) {
    return found(reasons::ib_umad_missing, key,
                 "Kernel module ib_umad is not loaded, so the fabric manager cannot reach the NVSwitches.",
                 text("Run `modprobe ib_umad && echo ib_umad > /etc/modules-load.d/ib_umad.conf`, then {}.", restart));
  }
  if (fabric.version && driver && fabric.version != driver) {
    const bool still_runs = fabric.is_running.value_or(true);
    return found(reasons::fabric_manager_mismatch, key,
                 text("The installed fabric manager is {}, but the driver is {}, so it {}.", fabric.version->str(),
                      driver->str(), still_runs ? "will not start again" : "does not start"),
                 text("Install the driver's exact version with {}, then run {}.", install_exactly(facts, driver),
                      restart))
        .with("package", fabric.package)
        .with("last_error", fabric.last_logged)
        .as(still_runs ? Status::warn : Status::fail);
  }
  if (!fabric.is_running) return found(reasons::not_supported, key, "The host's processes cannot be seen from here.");
  if (*fabric.is_running) return passed(key, "The fabric manager is running.");

  std::string fix =
      "Run `systemctl enable --now nvidia-fabricmanager`; `journalctl -u nvidia-fabricmanager` says why if it stops "
      "again.";
  if (fabric.lacks_subnet_manager)
    fix = text("It needs NVLSM: install that with {}. {}", facts.layout.packages.install({"nvlsm"}, {"nvlsm"}), fix);
  if (!fabric.is_installed) fix = text("Install it with {}. {}", install_exactly(facts, driver), fix);
  return found(reasons::fabric_manager_down, key,
               text("This node has NVSwitches, but the fabric manager is not {}.",
                    fabric.is_installed ? "running" : "installed"),
               fix)
      .with("last_error", fabric.last_logged);
}

}  // namespace

Finding judge_fabric(const Facts& facts) {
  const Key key{"fabric_manager"};
  if (facts.fabric.kind == Fabric::Kind::none)
    return found(reasons::not_supported, key, "No NVSwitch was found, so no fabric manager is needed.");
  Finding finding = judge_manager(facts, key);
  // A platform that brings the driver brings its fabric manager too.
  if (!finding.is(reasons::ib_umad_missing) || facts.layout.packages.is_immutable())
    return nvidia::with_platform_fix(std::move(finding), facts.layout);
  return finding;
}

}  // namespace accelvitals::driver
