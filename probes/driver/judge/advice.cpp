#include "driver/judge/advice.hpp"

#include "base/format.hpp"
#include "driver/reasons.hpp"

namespace accelvitals::driver {
namespace {

/// The part of a Debian or Ubuntu release that names its series: "generic", "aws", "cloud-amd64".
std::string series_of(const std::string& release) {
  const Strings fields = split(release, '-');
  const auto first =
      std::ranges::find_if(fields, [](const auto& field) { return field.find_first_of("0123456789") != 0; });
  return join(Strings(first, fields.end()), "-");
}

/// The series' own package brings the headers of later kernels too, without which the fault returns.
std::string install_headers(const Facts& facts, const std::string& release) {
  Strings debs{"linux-headers-" + release};
  if (const std::string series = series_of(release); !series.empty()) debs.push_back("linux-headers-" + series);
  if (facts.layout.packages.family() == Packages::Family::suse)
    return facts.layout.packages.install({}, {text("kernel-{}-devel", series_of(release))});
  return facts.layout.packages.install(debs, {"kernel-devel-" + release});
}

/// Ubuntu's signed modules come in one package a kernel: linux-modules-nvidia-535-server-6.8.0-45-generic.
std::string prebuilt_package(const Facts& facts, const std::string& release) {
  for (const auto& package : facts.installed) {
    if (!package.name.starts_with("linux-modules-nvidia-") || !contains(package.name, ".")) continue;
    const std::string_view up_to_release = before(package.name, ".");
    return text("{}-{}", up_to_release.substr(0, up_to_release.rfind('-')), release);
  }
  return "";
}

std::string build_command(const Facts& facts, const std::string& release) {
  const std::string kernel = shell_word(release);
  const Installers& installers = facts.installers;
  if (!installers.dkms_module.empty())
    return text("`dkms install --force {} -k {}`", shell_word(installers.dkms_module), kernel);
  if (installers.has_akmods) return text("`akmods --force --kernels {}`", kernel);
  if (installers.has_runfile) return text("NVIDIA's .run installer again, with `--dkms --kernel-name={}`", kernel);
  return installers.stale_dkms_tree.empty() ? "" : text("`dkms autoinstall -k {}`", kernel);
}

Advice advice_on_failed_build(const Build& build, const std::string& command) {
  std::string remedy =
      "If this driver is too old for the kernel, upgrade the driver; otherwise repair what the log names";
  if (!build.compiler.empty())
    remedy = text("Install the compiler that built the kernel, {}, make it `cc`", build.compiler);
  if (contains(build.error, "No space left")) remedy = "Free some disk space";
  return {text(" DKMS failed to build it: {}", build.error), text("{}, and run {}.", remedy, command), build.log};
}

}  // namespace

std::string spelling(const std::optional<Version>& version) { return version ? version->str() : ""; }

std::string spelling(const std::optional<WallTime>& time) { return time ? time_text(*time) : ""; }

bool is_driver_absent(const Facts& facts) {
  const PickedLibrary* cuda = facts.library(nvidia::libcuda);
  return facts.is_unloaded() && facts.running.module.path.empty() && cuda != nullptr && !cuda->file.lookup.library;
}

void suit_platform(Finding& finding, const Facts& facts) {
  const NodeLayout& layout = facts.layout;
  if (!finding.is_problem() || (!layout.has_managed_driver() && layout.place != Place::operator_host)) return;
  const auto is_any = [&](const auto&... each) { return (finding.is(each) || ...); };
  const bool is_about_library = finding.key.check == "library";
  if (!is_about_library &&
      is_any(reasons::module_not_built, reasons::module_not_loaded, reasons::next_kernel_unbuilt,
             reasons::driver_install_inconsistent, reasons::driver_version_mismatch, reasons::gsp_firmware_missing,
             reasons::fabric_manager_down, reasons::fabric_manager_mismatch, reasons::device_node_missing)) {
    finding.fix = nvidia::restore_driver(layout);
  } else if (!layout.has_managed_driver()) {
    return;
  } else if (is_any(reasons::module_wrong_flavour, reasons::gpu_unsupported, reasons::secure_boot_rejected,
                    reasons::driver_unexpected)) {
    finding.fix =
        text("Choose a driver that fits in {}, then drain the node and reboot it.", nvidia::driver_setting(layout));
  } else if (finding.is(reasons::nouveau_bound) && layout.packages.is_immutable()) {
    finding.fix = "Add `modprobe.blacklist=nouveau,nova_core` to the node's kernel arguments, and reboot.";
  } else if (finding.is(reasons::ib_umad_missing) && layout.packages.is_immutable()) {
    finding.fix = "Add ib_umad to the kernel modules that the node's configuration loads at boot, and reboot.";
  }
}

std::string install_module(const Facts& facts, Flavour flavour, const std::optional<Version>& version) {
  for (const auto& gpu : facts.inventory.gpus) {
    if (flavour == Flavour::unknown) flavour = gpu.chip.required_flavour();
  }
  const bool is_open = flavour == Flavour::open;
  if (facts.installers.has_runfile)
    return text("NVIDIA's .run installer and `--kernel-module-type={}`", is_open ? "open" : "proprietary");
  if (facts.layout.packages.family() == Packages::Family::suse)
    return facts.layout.packages.install(
        {}, {is_open ? "nvidia-open-driver-G06-signed-kmp-default" : "nvidia-driver-G06-kmp-default"});
  std::string deb = is_open ? "nvidia-open-kernel-dkms" : "nvidia-kernel-dkms";
  if (facts.layout.packages.family() == Packages::Family::ubuntu) {
    if (!version) return "`ubuntu-drivers install --gpgpu`";
    const bool is_server =
        std::ranges::any_of(facts.installed, [](const Package& each) { return contains(each.name, "-server"); });
    deb = text("nvidia-dkms-{}{}{}", version->part(0), is_server ? "-server" : "", is_open ? "-open" : "");
  }
  return facts.layout.packages.install({deb}, {is_open ? "kmod-nvidia-open-dkms" : "kmod-nvidia-latest-dkms"});
}

Advice advice_on_building(const Facts& facts, const Kernel& kernel, const std::optional<Version>& version) {
  const std::string& release = kernel.release;
  const Installers& installers = facts.installers;
  if (facts.layout.has_managed_driver()) return {"", nvidia::restore_driver(facts.layout)};
  if (!kernel.module.is_indexed)
    return {text(" modules.dep does not list {}.", kernel.module.path), text("Run `depmod {}`.", shell_word(release))};

  const std::string command = build_command(facts, release);
  if (const std::string package = prebuilt_package(facts, release); command.empty() && !package.empty()) {
    return {" Its package of prebuilt modules is not installed, or not up to date.",
            text("Install it with {}.", facts.layout.packages.install({package}, {}))};
  }
  if (command.empty()) {
    const std::string headers =
        kernel.build.has_headers ? "" : text("the kernel's headers with {}, then ", install_headers(facts, release));
    return {"", text("Install {}a module that DKMS rebuilds for each kernel, with {}.", headers,
                     install_module(facts, facts.loaded_flavour, version))};
  }
  if (!kernel.build.error.empty()) return advice_on_failed_build(kernel.build, command);
  if (!installers.stale_dkms_tree.empty()) {
    return {text(" DKMS stops at {}, whose source is gone.", installers.stale_dkms_tree),
            text("Remove it with `rm -r {}`, and run {}.", shell_word(installers.stale_dkms_tree), command)};
  }
  if (!kernel.build.has_headers)
    return {" The kernel's headers are not installed.",
            text("Install them with {}, and run {}.", install_headers(facts, release), command)};
  if (!installers.dkms_module.empty() && !installers.has_dkms)
    return {" DKMS is not installed.",
            text("Install it with {}, and run {}.", facts.layout.packages.install({"dkms"}, {"dkms"}), command)};
  return {"", text("Run {}.", command)};
}

}  // namespace accelvitals::driver
