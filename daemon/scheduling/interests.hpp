// The interests of all plugins, pooled and joined with the config. Plugins that are disabled or replaced count too, so
// that turning a probe off makes no key invalid and takes no event from the others.
#pragma once

#include "daemon/scheduling/discovery.hpp"

namespace accelvitals {

DeclaredInterests pooled_interests(const std::vector<Plugin>& plugins);

/// The settings that every run gets: "expect.KEY" and the driver's folders. A key that begins with the name of a plugin
/// that is not loaded passes unchecked. Throws YamlError.
Settings shared_settings(const Config& config, const std::vector<Plugin>& plugins);

/// Whether the config asks for any device. It must have passed shared_settings.
bool expects_hardware(const Config& config, const std::vector<Plugin>& plugins);

}  // namespace accelvitals
