#pragma once

#include <functional>

#include "daemon/config/config.hpp"
#include "daemon/protocol/messages.hpp"

namespace accelvitals {

class Supervisor;

/// For a plugin to describe itself: while the daemon's port is not open yet, and otherwise.
constexpr Duration quick_describe_time = std::chrono::seconds(5);
constexpr Duration patient_describe_time = std::chrono::minutes(1);

struct Plugin {
  std::string name;
  std::string path;
  std::optional<PluginDescription> description;  ///< Absent if it could not be loaded.
  bool is_built_in = false;
  DeclaredInterests replaced{};  ///< Of the plugins whose place it took.
  std::string error{};           ///< Why it could not be loaded, if its worker said.
};

/// Asks each plugin, in a worker, to describe itself, check its options and explain `code`. Those of the config's
/// folder take the place of built-in ones of the same name, and those named in the config take the place of both.
/// Throws std::system_error, with nothing started, if no descriptor is left to list the folders.
void discover(Supervisor& supervisor, const Config& config, const std::string& code, Duration timeout,
              std::function<void(std::vector<Plugin>)> done);
/// The same, running the event loop until it is done.
std::vector<Plugin> discover_now(Supervisor& supervisor, const Config& config, const std::string& code,
                                 Duration timeout);

/// The reasons of the daemon and of all plugins, once each, by code.
std::vector<DeclaredReason> all_reasons(const std::vector<Plugin>& plugins);

}  // namespace accelvitals
