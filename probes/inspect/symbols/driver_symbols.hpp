// When each export of libcuda arrived.
#pragma once

#include "knowledge/releases.hpp"
#include "node/view/elf/symbol_table.hpp"

namespace accelvitals::inspect {

/// The release that brought an export such as cuMemAllocPitch_v2; nothing for one that is newer than the table.
std::optional<nvidia::CudaRelease> release_of_driver_symbol(std::string_view name);
nvidia::CudaRelease newest_tabled_release();
/// The release that a libcuda supports, told by its exports, for a file whose name does not say.
std::optional<nvidia::CudaRelease> release_by_exports(const SymbolTable& libcuda);
/// In words, the first driver with all of a release's calls: "driver 525 or newer".
std::string first_driver_with(nvidia::CudaRelease release);

}  // namespace accelvitals::inspect
