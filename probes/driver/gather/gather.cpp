#include "driver/gather/gather.hpp"

#include <array>

#include "base/format.hpp"
#include "node/machine/hardware.hpp"
#include "node/machine/read_mounts.hpp"
#include "node/nvidia/read_driver_library.hpp"
#include "node/nvidia/read_driver_stack.hpp"

namespace accelvitals::driver {
namespace {

using Need = PickedLibrary::Need;

constexpr std::size_t parameters_limit = 16 << 10;

/// The numbers, and the one text that a rule reads. The other texts can hold anything.
std::string read_parameters(const NodeFiles& files) {
  Strings kept = lines(files.read("/proc/driver/nvidia/params", parameters_limit).value_or(""));
  std::erase_if(kept, [](const std::string& line) {
    return !line.starts_with("ExcludedGpus:") && !parse_integer<std::int64_t>(trim(after(line, ":")));
  });
  return join(kept, "\n");
}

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
      need == Need::required && facts.has_gpus() && (facts.layout.place != Place::wsl || soname != nvidia::libjit);
  if (!must_exist && !is_on_disk(lookup, loader.files())) return;
  library.file = nvidia::describe_driver_library(loader, soname, std::move(lookup));
  if (facts.layout.place == Place::wsl && library.file.version)
    note_owner(loader.files(), facts.layout.packages, library.file.real_path());
  facts.libraries.push_back(std::move(library));
}

void read_libraries(const Node& node, Facts& facts) {
  const Loader& patient = node.driver_loader();
  const Loader guarded = patient.guarded();
  for (const auto& [soname, need, comes_with_compat] : known_libraries)
    add_library(facts, need == Need::other ? guarded : patient, soname, need, comes_with_compat);
  if (const auto* cuda = facts.library(nvidia::libcuda); cuda != nullptr && cuda->file.version)
    add_library(facts, patient, "libnvidia-gpucomp.so." + cuda->file.version->str(), Need::compute, true);

  const std::array versions{facts.loaded(), facts.running.module.version, facts.library_version()};
  for (auto& library : facts.libraries) {
    const auto& own = library.file.version;
    if (own && std::ranges::any_of(versions, [&](const auto& other) { return other && other != own; }))
      library.copies = nvidia::installed_copies(patient, library.file.soname);
  }
}

Kernel read_running_kernel(const Node& node, const Facts& facts, ReadingCache& cache) {
  const NodeLayout& layout = facts.layout;
  const std::string& release = layout.kernel_release;
  Kernel kernel = read_kernel(node.driver_loader().files(), layout.driver_module_dir, release, cache);
  ModuleFile loose = read_loose_module(node.files(), layout.loose_module_dirs, release, cache);
  if (!loose.path.empty()) kernel.module = std::move(loose);
  // Away from a plain host, the module need not lie among the kernel's own.
  const bool may_lie_elsewhere = layout.place != Place::host || (layout.has_managed_driver() && !facts.is_unloaded());
  if (may_lie_elsewhere && kernel.module.is_missing()) kernel.module = {};
  return kernel;
}

void read_kernels(const Node& node, Facts& facts, ReadingCache& cache) {
  const NodeLayout& layout = facts.layout;
  const std::string& release = layout.kernel_release;
  facts.running.release = release;
  if (!release.empty() && !layout.is_wsl()) facts.running = read_running_kernel(node, facts, cache);
  facts.next = facts.running;
  if (layout.place != Place::host || release.empty()) return;
  if (!layout.next_module_dir.empty()) {
    const Strings releases = node.files().list(layout.next_module_dir);
    if (!releases.empty()) facts.next = read_kernel(node.files(), layout.next_module_dir, releases.back(), cache);
  } else if (!layout.has_managed_driver()) {
    const std::string next = next_kernel_release(node.files(), layout);
    if (next != release) facts.next = read_kernel(node.files(), layout.module_dir, next, cache);
  }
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
  return loaded && agrees(facts.running.module) && agrees(facts.next.module) && facts.firmware.absent.empty() &&
         facts.stack.module.uvm != nvidia::LoadedModule::State::absent &&
         std::ranges::all_of(facts.inventory.gpus, works) && std::ranges::all_of(facts.libraries, fits);
}

void read_explanations(const Node& node, bool wants_everything, Facts& facts, ReadingCache& cache) {
  const NodeFiles& files = node.files();
  facts.booted = boot_time(files);
  const auto version = facts.library_version();
  facts.installers = read_installers(node, version);
  facts.running.build = read_build(node, facts.running.release);
  facts.next.build = facts.has_newer_kernel() ? read_build(node, facts.next.release) : facts.running.build;
  facts.installed = read_packages(files, cache);
  if (wants_everything || facts.is_unloaded()) facts.loading = read_loading(files, facts.running.module);
  facts.loading.refusals = read_refusals(files, facts);
  if (version && (wants_everything || facts.has_other_libraries())) facts.upgrade = read_upgrade(files, *version);
  if (wants_everything || facts.awaits_reload()) facts.holders = read_holders(files);
}

/// What only a node with GPUs and a kernel driver of its own has.
void read_kernel_side(const Node& node, bool wants_everything, const State& earlier, Facts& facts,
                      ReadingCache& cache) {
  const bool sees_host = facts.layout.place != Place::guest;
  if (sees_host) {
    facts.firmware = read_firmware(node, facts);
    if (wants_everything || !is_plainly_sound(facts)) read_explanations(node, wants_everything, facts, cache);
  }
  if (facts.has_newer_kernel()) facts.loading.signatures = read_signature_settings(node.files());
  facts.fabric = read_fabric(node, facts, earlier.fabric_manager_pid, cache);
  if (facts.is_unloaded()) return;
  facts.nodes = read_device_nodes(node, facts);
  if (sees_host) facts.cdi = read_cdi_specs(node.files(), cache);
}

}  // namespace

std::optional<WallTime> time_written(const NodeFiles& files, const std::string& path) {
  const auto status = files.status(path);
  if (!status) return std::nullopt;
  return WallTime(std::chrono::seconds(status->st_mtime));
}

void gather(const Gathering& gathering, const State& earlier, Facts& facts) {
  const Node node(gathering.run);
  const NodeFiles& files = node.files();
  ReadingCache cache(earlier.readings);
  facts.layout = node.layout();
  facts.stack = nvidia::read_driver_stack(node);
  facts.is_own_view = files.root().empty();
  facts.loaded_flavour = flavour_in(files.value("/proc/driver/nvidia/version"));
  facts.parameters = read_parameters(files);
  if (!facts.layout.is_jetson) facts.inventory = read_inventory(files);
  facts.has_hardware = facts.has_gpus() || facts.layout.is_jetson || has_hardware(files);
  if (facts.has_gpus()) read_kernels(node, facts, cache);
  if (!facts.layout.is_jetson) read_libraries(node, facts);
  if (facts.has_gpus() && !facts.layout.is_wsl())
    read_kernel_side(node, gathering.wants_everything(), earlier, facts, cache);
  facts.mounts = unresponsive_mounts(files);
  facts.readings = cache.worth_keeping();
}

}  // namespace accelvitals::driver
