#include "host/gather/gather.hpp"

#include "support/hardware.hpp"

namespace accelvitals::host {

void gather(const Gathering& gathering, Facts& facts) {
  const NodeFiles files = NodeFiles(gathering.run.root()).strict();
  facts.devices = read_devices(files);
  facts.has_hardware = !facts.devices.empty() || has_hardware(files);
  if (!facts.has_hardware) return;
  facts.functions = read_aer_counters(files, facts.devices);
  facts.iommu_units = files.list("/sys/class/iommu");
  facts.is_virtual_machine = is_virtual_machine(files);
  facts.memory = read_memory(files);
  if (!files.is_folder("/etc/nvidia-imex")) return;
  gathering.checkpoint();  // the list of nodes may be on a shared file system
  facts.imex = read_imex(Node(gathering.run).guarded());
}

}  // namespace accelvitals::host
