// Opens NVML, reads each GPU and closes it again. A GPU that hangs hides nothing of those before it.
#pragma once

#include "gpu/facts.hpp"
#include "node/stages/gathering.hpp"

namespace accelvitals::gpu {

/// It leaves this process in the driver's root.
void gather(const Gathering& gathering, const nvidia::ModuleHistory& earlier, Facts& facts);

}  // namespace accelvitals::gpu
