#pragma once

namespace accelvitals {

/// What /readyz adds to its line while a finding has `awaiting_driver_key`.
inline constexpr const char* awaiting_driver_note = "; awaiting the driver";

}  // namespace accelvitals
