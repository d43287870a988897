#pragma once

#include "base/node_files.hpp"
#include "node/machine/kmsg/refusal.hpp"

namespace accelvitals {

/// Reads the whole log, so call it only where a module or a device is missing.
std::vector<LoadingLine> read_loading_lines(const NodeFiles& files);
/// Notes the BARs of a PCI device that has no driver.
void read_bars(const NodeFiles& files, const std::string& address, RefusalFacts& facts);

}  // namespace accelvitals
