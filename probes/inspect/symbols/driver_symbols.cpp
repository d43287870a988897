#include "inspect/symbols/driver_symbols.hpp"

#include <array>

#include "base/format.hpp"

namespace accelvitals::inspect {
namespace {

using nvidia::CudaRelease;

struct Addition {
  int release;
  std::string_view names;  ///< With a space before and after each.
};

constexpr auto additions = std::to_array<Addition>({
#include "inspect/symbols/driver_symbols.inc"
});

/// Releases and their driver branches, from before any driver that can still be installed.
constexpr auto early_branches = std::to_array<std::pair<int, int>>({{3020, 260},
                                                                    {4000, 270},
                                                                    {4010, 285},
                                                                    {4020, 295},
                                                                    {5000, 304},
                                                                    {5050, 319},
                                                                    {6000, 331},
                                                                    {6050, 340},
                                                                    {7000, 346},
                                                                    {7050, 352},
                                                                    {8000, 367}});

}  // namespace

std::optional<CudaRelease> release_of_driver_symbol(std::string_view name) {
  const std::string word = text(" {} ", name);
  for (const auto& [release, names] : additions) {
    if (contains(names, word)) return CudaRelease::from_number(release);
  }
  return std::nullopt;
}

CudaRelease newest_tabled_release() { return CudaRelease::from_number(additions.back().release); }

std::optional<CudaRelease> release_by_exports(const SymbolTable& libcuda) {
  std::optional<CudaRelease> reached;
  for (const auto& [release, names] : additions) {
    const Strings all = words(names);
    const auto present = std::ranges::count_if(all, [&](const auto& name) { return libcuda.exports(name); });
    if (static_cast<std::size_t>(present) * 2 <= all.size()) return reached;
    reached = CudaRelease::from_number(release);
  }
  return std::nullopt;  // it may be of any later release
}

std::string first_driver_with(CudaRelease release) {
  for (const auto& [number, branch] : early_branches) {
    if (release <= CudaRelease::from_number(number)) return text("driver {} or newer", branch);
  }
  return nvidia::full_driver_for(release);
}

}  // namespace accelvitals::inspect
