// What each kind of worker of the rdma probe does on the node. It fills in facts, and reports nothing itself.
#pragma once

#include "node/stages/gathering.hpp"
#include "rdma/facts.hpp"
#include "rdma/gpudirect_facts.hpp"

namespace accelvitals::rdma {

/// The main run reads the stack as far as files show it. Each device that has no gap so far gets a part.
void survey(const Gathering& gathering, const Options& options, const State& earlier,
            const std::function<void(const Part&)>& add_part, Facts& facts);
/// Opens one device through the part's libraries, and runs both loopbacks on each of the part's ports.
void test_device(const Gathering& gathering, const Options& options, const Part& part, DeviceFacts& facts);
/// Finds which mechanism lets each device reach GPU memory, then registers a buffer of one idle GPU with each.
void test_gpudirect(const Gathering& gathering, const Options& options, const nvidia::ModuleHistory& earlier,
                    const Part& part, GpuDirectFacts& facts);

}  // namespace accelvitals::rdma
