#include "support/nvidia/driver_library.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "support/hardware.hpp"
#include "support/reasons.hpp"

namespace accelvitals::nvidia {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t largest_stub = 512 << 10;
constexpr int oldest_branch = 100;

std::size_t occurrences(std::string_view bytes, std::string_view part) {
  std::size_t count = 0;
  for (auto at = bytes.find(part); at != std::string_view::npos; at = bytes.find(part, at + 1)) ++count;
  return count;
}

/// By content, since a stub is often copied out of its folder.
bool is_stub(const NodeFiles& files, const Library& library) {
  const auto status = files.status(library.real_path);
  if (!status || static_cast<std::size_t>(status->st_size) > largest_stub) return false;
  const std::string bytes = files.read(library.real_path, largest_stub).value_or("");
  // Each function of the libcuda stub is "return 34": in x86-64 code, then in Arm code.
  return contains(bytes, "is a stub library") ||
         occurrences(bytes, "\xb8\x22\0\0\0"sv) + occurrences(bytes, "\x40\x04\x80\x52") > 100;
}

std::optional<CompatNote> compat_note(const NodeFiles& files, const Library& library) {
  try {
    for (const auto& note : ElfFile(files, library.real_path).notes("NVIDIA Corporation")) {
      const auto json = nlohmann::json::parse(before(note, "\0"sv), nullptr, false);
      if (!json.contains("CUDA version")) continue;
      return CompatNote{CudaRelease::parse(json["CUDA version"].get<std::string>()),
                        json.value("driver", std::vector<int>{})};
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a garbled note is no note
  }
  return std::nullopt;
}

std::string driver_install(const Packages& packages, const NodeFiles& files) {
  if (is_container(files)) {
    return "Start the container with the NVIDIA runtime and NVIDIA_DRIVER_CAPABILITIES=compute,utility, which bring "
           "the host's driver libraries.";
  }
  std::string branch = "VERSION";
  if (const auto loaded = Version::find_in(files.value("/proc/driver/nvidia/version")))
    branch = std::to_string(loaded->part(0));
  const Strings debs = packages.family() == Packages::Family::ubuntu
                           ? Strings{"libnvidia-compute-" + branch}
                           : Strings{"libcuda1", "libnvidia-ml1", "libnvidia-ptxjitcompiler1"};
  return text("Install the driver's libraries, in the version of its kernel module, with {}.",
              packages.install(debs, {"nvidia-driver-cuda-libs"}));
}

/// There the driver comes from a container, some minutes after each boot.
bool awaits_installer(const NodeFiles& files) {
  const std::string operator_root = "/run/nvidia/driver";
  if (files.root().ends_with(operator_root)) return true;
  // The operator makes it a link to / on a node that has a driver of its own.
  if (files.is_folder(operator_root)) return files.real_path(operator_root) != "/";
  return files.is_folder("/var/lib/kubelet") || files.is_folder("/home/kubernetes");
}

Finding missing(const DriverLibrary& library, const Key& key, const Loader& loader) {
  const Packages packages(loader.files());
  const auto& passed_over = library.lookup.passed_over;
  const std::string message = passed_over.empty() ? text("The loader finds no {}.", library.soname)
                                                  : text("The loader finds no {}: {} {}.", library.soname,
                                                         passed_over[0].path, passed_over[0].detail);
  if (!passed_over.empty() && passed_over[0].why == PassedOver::Why::unreadable) {
    return found(reasons::library_missing, key, message,
                 text("Make it readable: `namei -l {}` shows what denies access.", shell_word(passed_over[0].path)));
  }
  for (const auto& copy : installed_copies(loader, library.soname)) {
    if (contains(parent_folder(copy.real_path()), "compat")) continue;
    const std::string folder = parent_folder(copy.real_path());
    if (is_debian_alternative(copy.real_path())) {
      return found(reasons::library_missing, key, message,
                   "Restore the links with `update-glx --auto nvidia && ldconfig`.")
          .with("installed", copy.real_path());
    }
    const bool is_searched = std::ranges::any_of(
        loader.folders(), [&](const auto& each) { return loader.files().guarded().real_path(each) == folder; });
    const std::string fix =
        is_searched ? text("Restore the link: `ln -sf {} {} && ldconfig`.", shell_word(base_name(copy.real_path())),
                           shell_word(text("{}/{}", folder, library.soname)))
                    : text(
                          "Put the driver's folder on the loader's path: `echo {} > /etc/ld.so.conf.d/nvidia.conf && "
                          "ldconfig`.",
                          shell_word(folder));
    return found(reasons::library_missing, key, message, fix).with("installed", copy.real_path());
  }
  return found(reasons::library_missing, key, message, driver_install(packages, loader.files()));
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

DriverLibrary describe_driver_library(const Loader& loader, const std::string& soname, Lookup lookup) {
  DriverLibrary library;
  library.soname = soname;
  library.lookup = std::move(lookup);
  if (!library.lookup.library) return library;
  const Library& picked = *library.lookup.library;
  library.version = driver_version_in_name(picked.real_path);
  library.why = loader.why(picked);
  library.config = picked.origin == Origin::cache ? loader.config_naming(picked.folder) : "";
  if (!picked.defect.empty()) return library;
  library.is_stub = is_stub(loader.files(), picked);
  if (soname.starts_with("libcuda.so")) library.compat = compat_note(loader.files(), picked);
  return library;
}

DriverLibrary find_driver_library(const Loader& loader, const std::string& soname) {
  return describe_driver_library(loader, soname, loader.find(soname));
}

std::vector<DriverLibrary> installed_copies(const Loader& loader, const std::string& soname) {
  const Loader guarded = loader.guarded();
  const NodeFiles& files = guarded.files();
  Strings folders = loader.folders();
  for (const char* pattern : {"/usr/lib/*-linux-gnu/nvidia/*", "/usr/lib64/nvidia", "/usr/local/nvidia/lib64",
                              "/usr/lib/wsl/lib", "/home/kubernetes/bin/nvidia/lib64", "/usr/local/cuda*/compat"}) {
    append(folders, files.glob(pattern));
  }
  std::vector<DriverLibrary> copies;
  for (const auto& folder : folders) {
    for (const auto& path : files.glob(folder, text("{}.so.*", before(soname, ".so")))) {
      DriverLibrary copy = describe_driver_library(guarded, soname, guarded.find(path));
      if (copy.usable() != nullptr && std::ranges::count(copies, copy.real_path(), &DriverLibrary::real_path) == 0)
        copies.push_back(std::move(copy));
    }
  }
  // The one that fits the loaded module is the one to advise.
  const auto loaded = Version::find_in(files.value("/proc/driver/nvidia/version"));
  std::ranges::stable_partition(copies, [&](const DriverLibrary& copy) { return copy.version == loaded; });
  return copies;
}

std::optional<Finding> fault_of(const DriverLibrary& library, const Key& key, const Loader& loader) {
  if (library.usable() != nullptr) return std::nullopt;
  if (!library.lookup.library)
    return missing(library, key, loader).as(awaits_installer(loader.files()) ? Onset::after_start : Onset::at_once);
  const Library& picked = *library.lookup.library;
  const std::string reinstall = Packages(loader.files()).reinstall_owner_of(picked.real_path);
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
    fix = is_container(loader.files()) && picked.defect == "is empty"
              ? text("The image kept a mount point of the NVIDIA runtime. Rebuild it with runc, or delete {} from it.",
                     shell_word(picked.real_path))
              : text("Put the file back with {}; check first that the disk is not full.{}", reinstall,
                     fix.empty() ? "" : " If it is a stray copy: " + fix);
    finding =
        found(reasons::library_corrupt, key,
              text("{}, which the loader picks as {}, {}.", picked.real_path, library.soname, picked.defect), fix);
  }
  return std::move(finding).with("library", picked.real_path).with("picked_because", library.why);
}

}  // namespace accelvitals::nvidia
