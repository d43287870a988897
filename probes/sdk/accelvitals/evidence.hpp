// Keys of evidence that the daemon acts on.
#pragma once

namespace accelvitals {

/// A pod has yet to bring the driver. Such a node is not tainted, since that pod could then never come.
inline constexpr const char* awaiting_driver_key = "awaiting_driver";

}  // namespace accelvitals
