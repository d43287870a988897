#include "driver/facts/gather.hpp"

#include <array>

#include "base/format.hpp"
#include "support/hardware.hpp"

namespace accelvitals::driver {
namespace {

using Need = PickedLibrary::Need;

struct KnownLibrary {
  const char* soname;
  Need need;
  bool comes_with_compat = false;
};

constexpr std::array known_libraries{
    KnownLibrary{nvidia::libcuda, Need::required, true},
    KnownLibrary{nvidia::libnvml, Need::required},
    KnownLibrary{nvidia::libjit, Need::required, true},
    KnownLibrary{"libnvidia-nvvm.so.4", Need::compute, true},
    KnownLibrary{"libnvidia-nvvm70.so.4", Need::compute, true},
    KnownLibrary{"libcuda.so", Need::other, true},  // the name that numba and some others open
    KnownLibrary{"libcudadebugger.so.1", Need::other, true},
    KnownLibrary{"libnvidia-allocator.so.1", Need::other},
    KnownLibrary{"libnvidia-cfg.so.1", Need::other},
    KnownLibrary{"libnvidia-opencl.so.1", Need::other},
    KnownLibrary{"libnvcuvid.so.1", Need::other},
    KnownLibrary{"libnvidia-encode.so.1", Need::other},
    KnownLibrary{"libnvidia-opticalflow.so.1", Need::other},
    KnownLibrary{"libnvoptix.so.1", Need::other},
};

Flavour flavour_in(std::string_view banner) {
  if (contains(banner, "Open Kernel Module")) return Flavour::open;
  return contains(banner, "Kernel Module") ? Flavour::proprietary : Flavour::unknown;
}

std::optional<WallTime> boot_time(const NodeFiles& files) {
  const auto seconds =
      parse_integer<std::uint32_t>(before(after(files.read("/proc/stat").value_or(""), "btime "), "\n"));
  if (!seconds) return std::nullopt;
  return WallTime(std::chrono::seconds(*seconds));
}

/// An entry that only a stale loader cache still has is no library.
bool is_on_disk(const Lookup& lookup, const NodeFiles& files) {
  return lookup.library || std::ranges::any_of(lookup.passed_over, [&](const PassedOver& each) {
           return each.why == PassedOver::Why::dangling && files.link_target(each.path);
         });
}

void add_library(Facts& facts, const Loader& loader, const std::string& soname, Need need, bool comes_with_compat) {
  const std::size_t refusals = loader.files().refusals();
  PickedLibrary library;
  Lookup lookup = loader.find(soname);
  if (loader.files().refusals() != refusals) return;
  library.need = need;
  library.comes_with_compat = comes_with_compat;
  // WSL's libcuda finds its compiler among the Windows driver's files.
  const bool must_exist =
      need == Need::required && facts.has_gpus() && (facts.place != Place::wsl || soname != nvidia::libjit);
  if (!must_exist && !is_on_disk(lookup, loader.files())) return;
  library.file = nvidia::describe_driver_library(loader, soname, std::move(lookup));
  library.fault = nvidia::fault_of(library.file, {"library", "", soname}, facts.node.layout());
  if (facts.place == Place::wsl && library.file.version)
    note_owner(facts.node.files(), facts.packages, library.file.real_path());
  facts.libraries.push_back(std::move(library));
}

void read_libraries(Facts& facts) {
  const Loader& patient = facts.node.driver_loader();
  const Loader guarded = patient.guarded();
  for (const auto& [soname, need, comes_with_compat] : known_libraries)
    add_library(facts, need == Need::other ? guarded : patient, soname, need, comes_with_compat);
  if (const auto* cuda = facts.library(nvidia::libcuda); cuda != nullptr && cuda->file.version)
    add_library(facts, patient, "libnvidia-gpucomp.so." + cuda->file.version->str(), Need::compute, true);

  const std::array versions{facts.loaded(), facts.running.module.version, facts.library_version()};
  for (auto& library : facts.libraries) {
    const auto& own = library.file.version;
    if (own && std::ranges::any_of(versions, [&](const auto& other) { return other && other != own; }))
      library.copies = nvidia::installed_copies(facts.node.driver_loader(), library.file.soname);
  }
}

void read_kernels(Facts& facts, const std::string& release, Memory& memory) {
  facts.running.release = release;
  if (!release.empty() && facts.place != Place::wsl) {
    facts.running = read_kernel(facts.node.driver_loader().files(), release, memory);
    // Elsewhere the module need not lie among the kernel's own.
    if (facts.place != Place::host && facts.running.module.is_missing()) facts.running.module = {};
  }
  const std::string next =
      facts.place == Place::host && !release.empty() ? next_kernel_release(facts.node.files(), release) : release;
  facts.next = next == release ? facts.running : read_kernel(facts.node.files(), next, memory);
}

bool is_plainly_sound(const Facts& facts) {
  const auto& loaded = facts.loaded();
  const auto agrees = [&](const ModuleFile& module) {
    return module.state == ModuleFile::State::unknown ||
           (module.loadable() == loaded && module.flavour == facts.loaded_flavour);
  };
  const auto works = [&](const Gpu& gpu) { return gpu.is_driven() && !gpu.chip.rejects(facts.loaded_flavour); };
  const auto fits = [&](const PickedLibrary& library) {
    return library.need != Need::required || library.file.version == loaded;
  };
  return loaded && agrees(facts.running.module) && agrees(facts.next.module) && facts.firmware.missing.empty() &&
         facts.stack.module.uvm != nvidia::LoadedModule::State::absent &&
         std::ranges::all_of(facts.inventory.gpus, works) && std::ranges::all_of(facts.libraries, fits);
}

void read_explanations(Facts& facts, Memory& memory) {
  const NodeFiles& files = facts.node.files();
  facts.booted = boot_time(files);
  const auto version = facts.library_version();
  facts.installers = read_installers(files, version);
  facts.running.build = read_build(files, facts.running.release);
  facts.next.build = facts.has_newer_kernel() ? read_build(files, facts.next.release) : facts.running.build;
  facts.installed = read_packages(files, memory);
  if (facts.is_unloaded()) facts.loading = read_loading(files, facts.running.module);
  if (!version || version == facts.loaded()) return;
  facts.upgrade = read_upgrade(files, *version);
  if (facts.loaded() && version == facts.running.module.version) facts.holders = read_holders(files);
}

}  // namespace

const nvidia::DriverLibrary* PickedLibrary::copy_of(const Version& version) const {
  const auto copy = std::ranges::find(copies, version, &nvidia::DriverLibrary::version);
  return copy == copies.end() ? nullptr : &*copy;
}

const PickedLibrary* Facts::library(std::string_view soname) const {
  const auto picked = std::ranges::find_if(libraries, [&](const auto& each) { return each.file.soname == soname; });
  return picked == libraries.end() ? nullptr : &*picked;
}

std::optional<Version> Facts::library_version() const {
  for (const char* soname : {nvidia::libnvml, nvidia::libcuda}) {
    if (const auto* picked = library(soname); picked != nullptr && picked->file.version) return picked->file.version;
  }
  return std::nullopt;
}

std::optional<WallTime> time_written(const NodeFiles& files, const std::string& path) {
  const auto status = files.status(path);
  if (!status) return std::nullopt;
  return WallTime(std::chrono::seconds(status->st_mtime));
}

std::string module_parameter(const NodeFiles& files, std::string_view name) {
  const std::string all = "\n" + files.read("/proc/driver/nvidia/params").value_or("");
  return replace_all(std::string(trim(before(after(all, text("\n{}:", name)), "\n"))), "\"", "");
}

Facts gather(const Node& node, Expectations expect, Memory& memory) {
  const NodeFiles& files = node.files();
  const std::string release = files.value("/proc/sys/kernel/osrelease");
  Facts facts(node);
  facts.expect = std::move(expect);
  facts.place = node.layout().place;
  facts.is_own_view = files.root().empty();
  facts.loaded_flavour = flavour_in(files.value("/proc/driver/nvidia/version"));
  facts.inventory = read_inventory(files, memory);
  if (facts.has_gpus()) read_kernels(facts, release, memory);
  read_libraries(facts);
  if (!facts.has_gpus() || facts.place == Place::wsl) return facts;

  if (facts.place != Place::guest) {
    facts.firmware = read_firmware(facts);
    if (!is_plainly_sound(facts)) read_explanations(facts, memory);
  }
  if (facts.has_newer_kernel()) facts.loading.enforcement = signature_enforcement(files);
  facts.fabric = read_fabric(facts, memory);
  if (facts.is_unloaded()) return facts;
  facts.nodes = read_device_nodes(facts);
  if (facts.place != Place::guest) facts.cdi = read_cdi_specs(files, memory);
  return facts;
}

}  // namespace accelvitals::driver
