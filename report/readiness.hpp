#pragma once

namespace accelvitals {

/// What /readyz adds to its line while a finding has `awaiting_driver_key`.
inline constexpr const char* awaiting_driver_note = "; awaiting the driver";
/// What it adds while the report has `has_hardware_failure`.
inline constexpr const char* hardware_failure_note = "; hardware failure";

}  // namespace accelvitals
