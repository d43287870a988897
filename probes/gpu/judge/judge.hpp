// The gpu probe's verdict on what NVML said.
#pragma once

#include "gpu/facts.hpp"
#include "node/stages/judgement.hpp"

namespace accelvitals::gpu {

/// Until all GPUs are read, it gives only what needs no sibling. Throws for facts of more than 256 GPUs.
Judgement judge(const Facts& facts, const Options& options, History& history, const Context& context);

}  // namespace accelvitals::gpu
