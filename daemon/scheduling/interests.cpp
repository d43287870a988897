#include "daemon/scheduling/interests.hpp"

#include "daemon/config/expectation.hpp"
#include "daemon/config/values.hpp"

namespace accelvitals {

DeclaredInterests pooled_interests(const std::vector<Plugin>& plugins) {
  DeclaredInterests pool;
  for (const auto& plugin : plugins) {
    pool.add(plugin.replaced);
    if (plugin.description) pool.add(plugin.description->interests);
  }
  return pool;
}

Settings shared_settings(const Config& config, const std::vector<Plugin>& plugins) {
  const DeclaredInterests pool = pooled_interests(plugins);
  Settings settings;
  for (const Yaml& value : config.expect) {
    const auto may_own = [&](const Plugin& plugin) {
      return !plugin.description && value.key.starts_with(plugin.name);
    };
    if (const auto* declared = pool.expectation(value.key)) {
      settings["expect." + value.key] = read_expectation(value, *declared);
    } else if (std::ranges::any_of(plugins, may_own)) {
      settings["expect." + value.key] = values::list(value);
    } else {
      Strings valid;
      for (const auto& each : pool.expectations) valid.push_back(each.name);
      values::reject_key(value, valid);
    }
  }
  if (!config.driver_root.empty()) settings["driver_root"] = {config.driver_root};
  if (!config.driver_library_dirs.empty()) settings["driver_library_dirs"] = {join(config.driver_library_dirs, ":")};
  return settings;
}

bool expects_hardware(const Config& config, const std::vector<Plugin>& plugins) {
  const DeclaredInterests pool = pooled_interests(plugins);
  return std::ranges::any_of(config.expect, [&](const Yaml& value) {
    const auto* declared = pool.expectation(value.key);
    return declared != nullptr && declared->kind == AV_EXPECT_DEVICES &&
           read_expectation(value, *declared) != Strings{"0"};
  });
}

}  // namespace accelvitals
