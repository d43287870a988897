// The readers that the gatherers are made of. They change nothing on the node, and load no kernel module.
#pragma once

#include "node/stages/gathering.hpp"
#include "node/view/node.hpp"
#include "rdma/facts.hpp"

namespace accelvitals::rdma {

/// Reads the host once, and adds the modules that it does not have yet.
void read_host(const Node& node, const Strings& modules, Host& host);

/// The device's folder in sysfs's infiniband_verbs class; empty if it has none.
std::string verbs_entry_of(const NodeFiles& files, const std::string& device);
DeviceNode read_verbs_node(const NodeFiles& files, const std::string& device);
DeviceNode read_cm_node(const NodeFiles& files);
/// Tries to open the node, as a step. The libraries cannot tell how that goes: they overwrite errno and wait 5 s.
DeviceNode try_opening(const Run& run, const NodeFiles& files, DeviceNode node, const Key& key);

/// The node's libraries, or under --root this process's own if jobs run in pods. It reads the host where that matters.
Libraries read_libraries(const Node& node, const std::vector<Adapter>& adapters, Host& host);
/// Loads this process's own libraries and providers, if the part has them. Call it before entering the node's root,
/// where their paths name other files: loading them again there gives what is loaded already. Throws LoadError.
void load_own_libraries(const Run& run, const Part& part, const Key& key);
/// "mlx5" for a ConnectX.
std::string provider_for(const NodeFiles& files, const Adapter& adapter);
LibraryChoice choose_cm_library(const Loader& loader);
/// It is fixed when libibverbs is built, so it is read from the file.
ProviderLayout read_provider_layout(const NodeFiles& files, const std::string& library);
/// Loads the provider if nothing else explains why the device is not listed. Call it within the node's root.
Provider examine_provider(const Run& run, const Loader& loader, const std::string& library, const Adapter& adapter,
                          const std::string& printed);

/// This process's limit on locked memory; nothing if it has none or is exempt.
std::optional<std::uint64_t> own_memlock_limit();
JobSettings read_job_settings(const Gathering& gathering, const Node& node, const Options& options,
                              const std::vector<Adapter>& adapters);

}  // namespace accelvitals::rdma
