#include "knowledge/releases.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"

namespace accelvitals::nvidia {
namespace {

struct Branch {
  int number;
  CudaRelease cuda;
};

constexpr auto branches = std::to_array<Branch>(
    {{384, {9, 0}},  {387, {9, 1}},  {396, {9, 2}},  {410, {10, 0}}, {418, {10, 1}}, {440, {10, 2}}, {450, {11, 0}},
     {455, {11, 1}}, {460, {11, 2}}, {465, {11, 3}}, {470, {11, 4}}, {495, {11, 5}}, {510, {11, 6}}, {515, {11, 7}},
     {520, {11, 8}}, {525, {12, 0}}, {530, {12, 1}}, {535, {12, 2}}, {545, {12, 3}}, {550, {12, 4}}, {555, {12, 5}},
     {560, {12, 6}}, {565, {12, 7}}, {570, {12, 8}}, {575, {12, 9}}, {580, {13, 0}}, {590, {13, 1}}, {595, {13, 2}},
     {610, {13, 3}}, {615, {13, 4}}, {620, {13, 5}}});

constexpr int first_compatible_major = 11;

}  // namespace

std::optional<CudaRelease> CudaRelease::parse(std::string_view value) {
  const auto version = Version::parse(value);
  if (!version || version->part(0) < 1 || version->part(0) > 99 || version->part(1) > 99) return std::nullopt;
  return CudaRelease{version->part(0), version->part(1)};
}

std::string CudaRelease::str() const { return text("{}.{}", major_number, minor_number); }

Fit fit_of(CudaRelease driver, CudaRelease toolkit) {
  if (driver >= toolkit) return Fit::full;
  const bool same_major = driver.major_number == toolkit.major_number;
  return same_major && driver.major_number >= first_compatible_major ? Fit::minor_compatible : Fit::driver_too_old;
}

std::optional<CudaRelease> cuda_of_driver(const Version& driver) {
  const int number = driver.part(0);
  if (number < branches.front().number || number > branches.back().number) return std::nullopt;
  return std::prev(std::ranges::upper_bound(branches, number, {}, &Branch::number))->cuda;
}

std::string oldest_driver_for(CudaRelease release) {
  if (release.major_number < first_compatible_major) return full_driver_for(release);
  if (release.major_number == 11) return "driver 450.80.02 or newer";
  if (release.major_number == 12) return "driver 525.60.13 or newer";
  return full_driver_for({release.major_number, 0});
}

std::string full_driver_for(CudaRelease release) {
  const auto* branch = std::ranges::lower_bound(branches, release, {}, &Branch::cuda);
  return branch == branches.end() ? text("a driver that supports CUDA {}", release.str())
                                  : text("driver {} or newer", branch->number);
}

std::optional<CudaRelease> last_toolkit_for(ComputeCapability capability) {
  if (capability < 35) return CudaRelease{10, 2};
  if (capability < 50) return CudaRelease{11, 8};
  if (capability < 75) return CudaRelease{12, 9};
  return std::nullopt;
}

}  // namespace accelvitals::nvidia
