// The driver's libraries, as the loader would pick them. Only files are read.
#pragma once

#include "accelvitals/finding.hpp"
#include "support/elf/loader.hpp"
#include "support/nvidia/releases.hpp"
#include "support/packages.hpp"

namespace accelvitals::nvidia {

inline constexpr const char* libcuda = "libcuda.so.1";
inline constexpr const char* libnvml = "libnvidia-ml.so.1";
inline constexpr const char* libjit = "libnvidia-ptxjitcompiler.so.1";

/// What a cuda-compat libcuda says of itself.
struct CompatNote {
  std::optional<CudaRelease> cuda;
  std::vector<int> branches;  ///< Of the kernel modules that it accepts; empty if it does not say.
};

struct DriverLibrary {
  std::string soname;
  Lookup lookup;
  std::optional<Version> version;  ///< From the file's real name.
  bool is_stub = false;
  std::optional<CompatNote> compat;
  std::string why;     ///< Why the loader picks this file.
  std::string config;  ///< The file under /etc that leads the loader to it, if any.

  /// The file that would be loaded, if it is a sound one and no stub.
  [[nodiscard]] const Library* usable() const {
    return lookup.library && lookup.library->defect.empty() && !is_stub ? &*lookup.library : nullptr;
  }
  [[nodiscard]] std::string real_path() const { return lookup.library ? lookup.library->real_path : ""; }
  /// The newest CUDA release that this libcuda supports, as far as its file tells.
  [[nodiscard]] std::optional<CudaRelease> cuda() const;
  /// How to take the file's folder off the loader's path; empty if it is a system folder.
  [[nodiscard]] std::string removal_from_path() const;
};

DriverLibrary find_driver_library(const Loader& loader, const std::string& soname);
DriverLibrary describe_driver_library(const Loader& loader, const std::string& soname, Lookup lookup);
/// Debian keeps each driver in a folder of its own, and links to the chosen one.
bool is_debian_alternative(const std::string& path);
/// 550.90.07 from libcuda.so.550.90.07.
std::optional<Version> driver_version_in_name(std::string_view path);
/// The sound copies of a library in the places where drivers and cuda-compat put them, on the loader's path or not.
/// Mounts that do not answer are left out.
std::vector<DriverLibrary> installed_copies(const Loader& loader, const std::string& soname);

/// `library_missing`, `library_corrupt` or `library_stub`, with its fix; nothing for a usable library.
std::optional<Finding> fault_of(const DriverLibrary& library, const Key& key, const Loader& loader);

}  // namespace accelvitals::nvidia
