#pragma once

#include <array>

#include "model/packages.hpp"

namespace accelvitals {

/// Where the files that are read lie, as against the kernel and its driver.
enum class Place : std::uint8_t {
  host,
  operator_host,  ///< A host whose driver is a tree of its own, such as the GPU Operator's container.
  guest,          ///< A container or sandbox, to which the host lends its driver.
  wsl
};

enum class JobPlace : std::uint8_t { host, pods };

/// Where this node keeps the driver's parts, where its jobs run, and how its software is changed. It is detected once
/// in a worker, and the config overrules it. Paths are the node's own unless they are said to lie within `driver_root`.
struct NodeLayout {
  Place place = Place::host;
  bool in_container = false;  ///< A container runtime has left its marker.
  JobPlace jobs = JobPlace::host;
  bool awaits_installer = false;  ///< The driver may come from a container, some minutes after each boot.
  std::string kernel_release{};

  std::string driver_root{};      ///< Empty where the driver is installed on the node itself.
  Strings driver_library_dirs{};  ///< Within `driver_root`. They are searched before the loader's cache.
  std::string driver_module_dir = "/lib/modules";  ///< Within `driver_root`.
  std::string module_dir = "/lib/modules";         ///< It has a folder for each kernel release.
  Strings firmware_dirs{};
  std::string device_dir = "/dev";  ///< It has the NVIDIA device nodes.

  Packages packages{};

  [[nodiscard]] bool is_wsl() const { return place == Place::wsl; }
};

inline constexpr const char* operator_driver_root = "/run/nvidia/driver";
inline constexpr const char* wsl_driver_dir = "/usr/lib/wsl";
/// Patterns for the folders in which drivers and cuda-compat put libraries, whether the loader searches them or not.
inline constexpr std::array usual_driver_library_dirs{"/usr/lib/*-linux-gnu/nvidia/*",     "/usr/lib64/nvidia",
                                                      "/usr/local/nvidia/lib64",           "/usr/lib/wsl/lib",
                                                      "/home/kubernetes/bin/nvidia/lib64", "/usr/local/cuda*/compat"};
inline constexpr std::array modprobe_dirs{"/etc/modprobe.d", "/run/modprobe.d", "/lib/modprobe.d"};

}  // namespace accelvitals
