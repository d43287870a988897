// Which probes run, and how: the config joined with what the plugins declare.
#pragma once

#include "daemon/config/config.hpp"
#include "daemon/scheduling/discovery.hpp"

namespace accelvitals {

struct ProbePlan {
  std::string name;
  std::string plugin;
  Strings command;
  Duration interval{};
  Duration timeout{};
  bool required = true;
  std::string driver;
  Strings builds_on;
  std::uint32_t wake_on = 0;
  Settings settings;
  Strings follows{};
  Strings log_words{};
  bool is_described = true;  ///< False if its plugin could not be loaded, so that this holds only defaults.
  bool on_demand = false;    ///< It is not run. Its holds count.
  LoadRole load_role = LoadRole::none;
  bool runs_in_pause = false;
  std::map<std::string, Relations> relations{};  ///< By reason, for those that have any.
  Duration deep_budget{};
  Duration load_time{};

  /// A site's script may do anything.
  [[nodiscard]] bool may_open_devices() const { return !driver.empty() || !command.empty(); }
  bool operator==(const ProbePlan&) const = default;
};

/// Lower layers come first. A non-empty `only` picks probes by name, even disabled ones. Throws UsageError.
std::vector<ProbePlan> make_plan(const Config& config, const std::vector<Plugin>& plugins, const Strings& only);

}  // namespace accelvitals
