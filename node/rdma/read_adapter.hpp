// Reads the RDMA devices from sysfs. It opens no device node, and what cannot be read is left empty or unknown.
#pragma once

#include "accelvitals/probe.hpp"
#include "base/node_files.hpp"
#include "node/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// Has no ports if the device is gone.
Adapter read_adapter(const NodeFiles& files, const std::string& name);
/// The devices that have a uverbs entry.
Strings read_verbs_devices(const NodeFiles& files);
/// `known` are the marks of an earlier inventory of this boot, which are not read again.
Inventory read_inventory(const Run& run, const NodeFiles& files, const BridgeMarks& known = {});

/// False if a RoCE port's default GID was not made from this MAC address. A pod's eth0 is not the host's.
bool is_hardware_address_of(const NodeFiles& files, const Port& port, std::string_view address);

/// Whether each device is visible in one network namespace only.
bool has_exclusive_namespaces(const NodeFiles& files);

}  // namespace accelvitals::rdma
