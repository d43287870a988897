// How CUDA releases, driver branches and GPU generations fit together.
#pragma once

#include <cstdint>

#include "base/version.hpp"

namespace accelvitals::nvidia {

struct CudaRelease {
  int major_number = 0;
  int minor_number = 0;

  /// From cuDriverGetVersion or CUDA_VERSION: 12040 is 12.4.
  static CudaRelease from_number(int number) { return {number / 1000, number % 1000 / 10}; }
  /// From "12.4" or "12.4.1".
  static std::optional<CudaRelease> parse(std::string_view value);
  [[nodiscard]] std::string str() const;

  auto operator<=>(const CudaRelease&) const = default;
};

enum class Fit : std::uint8_t { full, minor_compatible, driver_too_old };

/// Whether a driver that supports `driver` runs what was built with `toolkit`. It holds for future releases too.
Fit fit_of(CudaRelease driver, CudaRelease toolkit);

/// The newest CUDA release that a driver supports; nothing for a branch that is newer than the table.
std::optional<CudaRelease> cuda_of_driver(const Version& driver);
/// In words, the oldest driver that runs a release's programs: "driver 525.60.13 or newer".
std::string oldest_driver_for(CudaRelease release);
/// In words, the oldest driver that has all of a release's calls: "driver 550 or newer".
std::string full_driver_for(CudaRelease release);

/// PCI device ids. Drivers and toolkits have dropped what is older, first at one and then at the other.
inline constexpr std::uint32_t first_maxwell = 0x1340;
inline constexpr std::uint32_t first_turing = 0x1E00;

/// 7.5 is 75.
using ComputeCapability = int;
/// The last release that can compile for a GPU; nothing if the newest known one can.
std::optional<CudaRelease> last_toolkit_for(ComputeCapability capability);

}  // namespace accelvitals::nvidia
