// The sentences that several findings share.
#pragma once

#include "driver/facts.hpp"
#include "node/nvidia/platform_advice.hpp"

namespace accelvitals::driver {

using nvidia::restart_operator_driver;

std::string spelling(const std::optional<Version>& version);
std::string spelling(const std::optional<WallTime>& time);

/// No module and no libcuda.
bool is_driver_absent(const Facts& facts);

struct Advice {
  std::string cause;  ///< A sentence with a space before it, or empty.
  std::string fix;
  std::string log{};
};

/// Why a kernel has no module of this version, and how to get it one.
Advice advice_on_building(const Facts& facts, const Kernel& kernel, const std::optional<Version>& version);
/// How to install the module of this flavour. For `unknown` it is the flavour that the GPUs need.
std::string install_module(const Facts& facts, Flavour flavour, const std::optional<Version>& version);
/// Replaces a fix that is meant for packages, where something else brings the driver.
void suit_platform(Finding& finding, const Facts& facts);

}  // namespace accelvitals::driver
