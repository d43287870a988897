#include "base/format.hpp"
#include "host/judge/judge.hpp"
#include "host/reasons.hpp"

namespace accelvitals::host {
namespace {

std::uint64_t new_errors(const MemoryPart& part, const State& state) {
  const auto cleared = state.cleared_memory_errors.find(part.name);
  // A count below the cleared one has been reset since.
  const bool was_cleared = cleared != state.cleared_memory_errors.end() && cleared->second <= part.uncorrectable;
  return part.uncorrectable - (was_cleared ? cleared->second : 0);
}

void forgive(const HostMemory& memory, State& state) {
  for (const auto* parts : {&memory.controllers, &memory.dimms}) {
    for (const MemoryPart& part : *parts) state.cleared_memory_errors[part.name] = part.uncorrectable;
  }
  state.cleared_corrupted_kib = memory.corrupted_kib.value_or(0);
}

Finding judge_errors(const HostMemory& memory, const State& state) {
  const Key key{"memory"};
  std::uint64_t errors = 0;
  Strings controllers;
  for (const MemoryPart& controller : memory.controllers) {
    errors += new_errors(controller, state);
    if (new_errors(controller, state) > 0) controllers.push_back("controller " + controller.name);
  }
  Strings dimms;
  for (const MemoryPart& dimm : memory.dimms) {
    if (new_errors(dimm, state) > 0) dimms.push_back("DIMM " + (dimm.label.empty() ? dimm.name : dimm.label));
  }
  if (errors > 0) {
    return found(reasons::host_memory_errors, key,
                 text("The host's memory has had {} since the boot, on {}.", counted(errors, "uncorrectable ECC error"),
                      list_in_prose(dimms.empty() ? controllers : dimms)),
                 "Drain the node and replace the DIMM. `ipmitool sel elist` or `ras-mc-ctl --errors` names its slot.");
  }
  if (const std::uint64_t kib = memory.corrupted_kib.value_or(0); kib > state.cleared_corrupted_kib) {
    return found(
        reasons::host_pages_retired, key,
        text("The kernel has taken {} KiB of the host's memory out of use because of memory errors "
             "(HardwareCorrupted in /proc/meminfo).",
             kib),
        "Find the DIMM with `ipmitool sel elist` or `ras-mc-ctl --errors`, and replace it if the amount grows.");
  }
  if (memory.controllers.empty()) {
    return found(reasons::not_supported, key,
                 "The kernel shows no memory error counters (EDAC), as is usual in a virtual machine.");
  }
  return passed(key, "The host's memory has had no new uncorrectable error.");
}

}  // namespace

void judge_memory(const HostMemory& memory, State& state, const Context& context, Judgement& judgement) {
  if (std::ranges::any_of(context.clears, [](const Clear& clear) { return clear.device.empty(); }))
    forgive(memory, state);
  judgement.add(judge_errors(memory, state));
}

}  // namespace accelvitals::host
