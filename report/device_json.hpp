// Devices as JSON, for the report, the control socket and the state file.
#pragma once

#include "report/device.hpp"
#include "report/finding_json.hpp"

namespace accelvitals {

Json device_json(const Device& device);
Json devices_json(const std::vector<Device>& devices);

// These throw on anything malformed.
Device reported_device_from(const Json& object);
std::vector<Device> devices_from(const Json& array);

}  // namespace accelvitals
