// Findings that quote the kernel. Each is nothing where the kernel has given no reason.
#pragma once

#include "accelvitals/finding.hpp"
#include "driver/facts.hpp"

namespace accelvitals::driver {

/// For "nvidia" or "nvidia_uvm", which is not loaded.
std::optional<Finding> refused_module(const Facts& facts, Key key, const std::string& module);
/// For a GPU that the loaded module does not drive.
std::optional<Finding> refused_gpu(const Facts& facts, Key key, const Gpu& gpu);
/// Where that is so of every GPU. The module then does not stay loaded.
std::optional<Finding> refused_gpus(const Facts& facts, Key key);

}  // namespace accelvitals::driver
