// The one recipe for resetting a GPU.
#pragma once

#include <string>

namespace accelvitals::nvidia {

/// A whole sentence for a fix. With an empty address, it leaves the GPU for the reader to fill in.
std::string fix_by_reset(const std::string& address);

}  // namespace accelvitals::nvidia
