// The gatherers of the probe's three kinds of worker. Each leaves this process in the driver's root.
#pragma once

#include "cuda/facts.hpp"
#include "support/gathering.hpp"

namespace accelvitals::cuda {

using AddPart = std::function<void(const Part&)>;

/// Reads the toolkits, starts CUDA, and adds a part for each GPU that is free. It makes no context.
void gather_node(const Gathering& gathering, const Options& options, const nvidia::ModuleHistory& earlier,
                 const AddPart& add_part, Facts& facts);
/// Runs the small kernel on the part's one target, and under --deep the memory test.
void gather_gpu(const Gathering& gathering, const Options& options, const nvidia::ModuleHistory& earlier,
                const Part& part, GpuFacts& facts);
void gather_transfers(const Gathering& gathering, const nvidia::ModuleHistory& earlier, const Part& part,
                      TransferFacts& facts);

}  // namespace accelvitals::cuda
