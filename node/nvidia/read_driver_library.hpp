// The driver's libraries, as the loader would pick them. Only files are read.
#pragma once

#include "node/nvidia/driver_library.hpp"
#include "node/view/elf/loader.hpp"
#include "node/view/read_packages.hpp"

namespace accelvitals::nvidia {

/// For a library that is not usable, these also search for what could repair it, which is costly.
DriverLibrary find_driver_library(const Loader& loader, const std::string& soname);
DriverLibrary describe_driver_library(const Loader& loader, const std::string& soname, Lookup lookup);
/// The sound copies of a library in the places where drivers and cuda-compat put them, on the loader's path or not.
/// Mounts that do not answer are left out.
std::vector<DriverLibrary> installed_copies(const Loader& loader, const std::string& soname);
/// What libcuda needs or opens by name, each after its own needs and without any that this process must not load.
std::vector<Library> companions_of_cuda(const Loader& loader, const DriverLibrary& cuda);

}  // namespace accelvitals::nvidia
