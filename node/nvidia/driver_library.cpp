#include "node/nvidia/driver_library.hpp"

#include "base/format.hpp"
#include "node/nvidia/platform_advice.hpp"
#include "node/reasons.hpp"

namespace accelvitals::nvidia {
namespace {

constexpr int oldest_branch = 100;

std::string fix_by_installing(const RepairFacts& repair) {
  if (repair.in_container) {
    return "Start the container with the NVIDIA runtime and NVIDIA_DRIVER_CAPABILITIES=compute,utility, which bring "
           "the host's driver libraries.";
  }
  const std::string branch = repair.module ? std::to_string(repair.module->part(0)) : "VERSION";
  const Strings debs = repair.packages.family() == Packages::Family::ubuntu
                           ? Strings{"libnvidia-compute-" + branch}
                           : Strings{"libcuda1", "libnvidia-ml1", "libnvidia-ptxjitcompiler1"};
  return text("Install the driver's libraries, in the version of its kernel module, with {}.",
              repair.packages.install(debs, {"nvidia-driver-cuda-libs"}));
}

std::string fix_by_linking(const RepairFacts& repair, const std::string& soname) {
  const std::string& copy = repair.installed_copy;
  if (is_debian_alternative(copy)) return "Restore the links with `update-glx --auto nvidia && ldconfig`.";
  if (repair.is_copy_on_path) {
    return text("Restore the link: `ln -sf {} {} && ldconfig`.", shell_word(base_name(copy)),
                shell_word(text("{}/{}", parent_folder(copy), soname)));
  }
  return text("Put the driver's folder on the loader's path: `echo {} > /etc/ld.so.conf.d/nvidia.conf && ldconfig`.",
              shell_word(parent_folder(copy)));
}

Finding missing(const DriverLibrary& library, const Key& key, const RepairFacts& repair) {
  const auto& passed_over = library.lookup.passed_over;
  const std::string message = passed_over.empty() ? text("The loader finds no {}.", library.soname)
                                                  : text("The loader finds no {}: {} {}.", library.soname,
                                                         passed_over[0].path, passed_over[0].detail);
  if (library.is_unreadable()) {
    return found(reasons::library_missing, key, message,
                 text("Make it readable: `namei -l {}` shows what denies access.", shell_word(passed_over[0].path)));
  }
  if (repair.installed_copy.empty()) return found(reasons::library_missing, key, message, fix_by_installing(repair));
  return found(reasons::library_missing, key, message, fix_by_linking(repair, library.soname))
      .with("installed", repair.installed_copy);
}

}  // namespace

std::optional<CudaRelease> DriverLibrary::cuda() const {
  if (compat && compat->cuda) return compat->cuda;
  return version ? cuda_of_driver(*version) : std::nullopt;
}

std::string DriverLibrary::removal_from_path() const {
  if (!lookup.library) return "";
  const Library& picked = *lookup.library;
  if (picked.origin == Origin::library_path) return text("Take {} off LD_LIBRARY_PATH.", picked.folder);
  const bool is_system = matches("/usr/lib/*-linux-gnu", picked.folder) || matches("/lib/*-linux-gnu", picked.folder) ||
                         is_among(picked.folder, Strings{"/lib", "/lib64", "/usr/lib", "/usr/lib64"});
  if (is_system || picked.origin != Origin::cache) return "";
  return config.empty() ? "Run `ldconfig`, since the loader cache is out of date."
                        : text("Take {} out of {}, and run `ldconfig`.", picked.folder, config);
}

bool is_debian_alternative(const std::string& path) { return matches("/usr/lib/*-linux-gnu/nvidia/*/*", path); }

std::optional<Version> driver_version_in_name(std::string_view path) {
  auto version = Version::parse(after(base_name(path), ".so."));
  if (!version || version->size() < 2 || version->part(0) < oldest_branch) return std::nullopt;
  return version;
}

Finding suit_platform(Finding finding, const DriverLibrary& library, const NodeLayout& layout) {
  if (library.is_unreadable() || restore_driver(layout).empty()) return finding;
  if (!library.lookup.library || library.lookup.library->origin != Origin::library_path)
    return with_platform_fix(std::move(finding), layout);
  if (finding.is_problem()) finding.fix = library.removal_from_path();
  return finding;
}

std::optional<Finding> fault_of(const DriverLibrary& library, const Key& key, const NodeLayout& layout) {
  if (library.usable() != nullptr) return std::nullopt;
  const RepairFacts repair = library.repair.value_or(RepairFacts{layout.packages, layout.in_container});
  if (!library.lookup.library) {
    return suit_platform(missing(library, key, repair), library, layout)
        .as(layout.awaits_installer ? Onset::after_start : Onset::at_once);
  }
  const Library& picked = *library.lookup.library;
  const std::string reinstall = repair.packages.reinstall_owner_of(picked.real_path);
  std::string fix = library.removal_from_path();
  Finding finding;
  if (library.is_stub) {
    if (fix.empty())
      fix = text("Remove {}, and put the driver's own library back with {}.", shell_word(picked.path), reinstall);
    finding = found(
        reasons::library_stub, key,
        text("The loader picks the toolkit's stub {} as {}, since {}.", picked.real_path, library.soname, library.why),
        fix + " Stubs are for linking only.");
  } else {
    fix = repair.in_container && picked.defect == ElfDefect::empty
              ? text("The image kept a mount point of the NVIDIA runtime. Rebuild it with runc, or delete {} from it.",
                     shell_word(picked.real_path))
              : text("Put the file back with {}; check first that the disk is not full.{}", reinstall,
                     fix.empty() ? "" : " If it is a stray copy: " + fix);
    finding = found(
        reasons::library_corrupt, key,
        text("{}, which the loader picks as {}, {}.", picked.real_path, library.soname, picked.defect_words()), fix);
  }
  return suit_platform(std::move(finding), library, layout)
      .with("library", picked.real_path)
      .with("picked_because", library.why);
}

}  // namespace accelvitals::nvidia
