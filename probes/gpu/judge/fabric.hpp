// The NVLink fabric that switches make, and each GPU's place in it.
#pragma once

#include "gpu/facts.hpp"

namespace accelvitals::gpu {

/// Whether the NVLinks lead to switches. From B200 on, only the GPUs tell: no switch is on the PCI bus.
bool is_switched(const Facts& facts);
/// A virtual machine with one GPU of a larger board has its links switched off.
bool has_several_gpus(const Facts& facts);
bool is_joining(const Readings& gpu);

Finding judge_fabric(const Readings& gpu, const Facts& facts);

}  // namespace accelvitals::gpu
