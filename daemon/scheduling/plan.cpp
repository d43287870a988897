#include "daemon/scheduling/plan.hpp"

#include "base/format.hpp"
#include "daemon/config/values.hpp"
#include "daemon/scheduling/interests.hpp"

namespace accelvitals {
namespace {

Strings option_values(const Yaml& value, const std::vector<DeclaredOption>& declared) {
  const auto option = std::ranges::find(declared, value.key, &DeclaredOption::name);
  if (option == declared.end()) {
    Strings valid = ProbeConfig::common_keys();
    for (const auto& each : declared) valid.push_back(each.name);
    values::reject_key(value, valid);
  }
  switch (option->kind) {
    case AV_OPTION_NUMBER: return {values::number(value)};
    case AV_OPTION_CHOICE: return {values::choice(value, option->choices)};
    case AV_OPTION_LIST: return values::list(value);
    case AV_OPTION_PATHS: return values::absolute_paths(value);
    case AV_OPTION_DURATION: return {text("{}", std::chrono::duration<double>(values::duration(value)).count())};
    default: return {values::scalar(value)};
  }
}

/// A plugin that did not describe itself is still planned: each run then says why not.
ProbePlan plan_for(const Plugin& plugin, const ProbeConfig& own, const Config& config, const Settings& shared) {
  const PluginDescription declared = plugin.description.value_or(PluginDescription{});
  ProbePlan plan{plugin.name,
                 plugin.path,
                 own.command,
                 own.interval.value_or(declared.interval),
                 own.timeout.value_or(declared.timeout),
                 own.required,
                 declared.driver,
                 declared.builds_on,
                 declared.wake_on,
                 shared,
                 declared.follows,
                 declared.log_words,
                 plugin.description.has_value(),
                 declared.on_demand,
                 declared.load_role,
                 declared.runs_in_pause};
  for (const DeclaredReason& reason : declared.reasons) {
    if (reason.relations != Relations()) plan.relations[reason.code] = reason.relations;
  }
  for (const Yaml& value : own.options) {
    plan.settings[value.key] = plugin.description ? option_values(value, declared.options) : values::list(value);
  }
  if (const auto& mistake = declared.mistake; mistake && !own.options.empty()) {
    const auto option = std::ranges::find(own.options, mistake->option, &Yaml::key);
    throw YamlError(option != own.options.end() ? option->line : own.line, mistake->words);
  }
  for (const auto& other : config.probes) {
    if (std::ranges::none_of(plan.follows, [&](const auto& check) { return before(check, ".") == other.name; }))
      continue;
    for (const Yaml& value : other.options) plan.settings[text("{}.{}", other.name, value.key)] = values::list(value);
  }
  return plan;
}

void check_overrides(const Config& config, const std::vector<Plugin>& plugins) {
  if (!std::ranges::all_of(plugins, [](const Plugin& plugin) { return plugin.description.has_value(); })) return;
  Strings codes;
  for (const auto& reason : all_reasons(plugins)) codes.push_back(reason.code);
  for (const auto& entry : config.overrides) {
    if (!is_among(entry.reason, codes))
      throw YamlError(entry.line, values::unknown_name("reason", entry.reason, codes));
  }
}

Strings names_of(const std::vector<Plugin>& plugins) {
  Strings names;
  for (const auto& plugin : plugins) names.push_back(plugin.name);
  return names;
}

std::vector<Plugin> with_commands(std::vector<Plugin> plugins, const Config& config) {
  for (const auto& probe : config.probes) {
    const Strings names = names_of(plugins);
    const bool known = is_among(probe.name, names);
    if (known && !probe.command.empty())
      throw YamlError(probe.line, text("'{}' is a plugin's name; give the script another", probe.name));
    if (known) continue;
    if (probe.command.empty()) {
      // A misspelt `command` is the likelier mistake when the entry has a key that no script takes.
      for (const Yaml& value : probe.options) {
        if (is_among(nearest(value.key, ProbeConfig::common_keys()), Strings{"command", "plugin"}) &&
            !values::list(value).empty() && values::list(value)[0].starts_with('/')) {
          values::reject_key(value, ProbeConfig::common_keys());
        }
      }
      throw YamlError(probe.line, values::unknown_name("probe", probe.name, names) +
                                      " A probe of your own needs 'command' or 'plugin'.");
    }
    plugins.push_back({probe.name, "", PluginDescription{}});
  }
  return plugins;
}

/// Keeps the order otherwise. Stops moving probes if they build on each other in a ring.
std::vector<ProbePlan> foundations_first(std::vector<ProbePlan> remaining) {
  std::vector<ProbePlan> ordered;
  while (!remaining.empty()) {
    auto next = std::ranges::find_if(remaining, [&](const ProbePlan& plan) {
      return std::ranges::none_of(remaining,
                                  [&](const ProbePlan& other) { return is_among(other.name, plan.builds_on); });
    });
    if (next == remaining.end()) next = remaining.begin();
    ordered.push_back(std::move(*next));
    remaining.erase(next);
  }
  return ordered;
}

}  // namespace

std::vector<ProbePlan> make_plan(const Config& config, const std::vector<Plugin>& plugins, const Strings& only) {
  std::vector<ProbePlan> plans;
  try {
    const Settings shared = shared_settings(config, plugins);
    const std::vector<Plugin> all = with_commands(plugins, config);
    check_overrides(config, all);
    for (const auto& name : only) {
      if (!is_among(name, names_of(all))) throw UsageError(values::unknown_name("probe", name, names_of(all)));
    }
    for (const auto& plugin : all) {
      const auto entry = std::ranges::find(config.probes, plugin.name, &ProbeConfig::name);
      const ProbeConfig own = entry != config.probes.end() ? *entry : ProbeConfig{};
      ProbePlan plan = plan_for(plugin, own, config, shared);
      const bool asked_for = entry != config.probes.end() || !plugin.description || !plugin.description->opt_in;
      if (only.empty() ? own.enabled && asked_for : is_among(plan.name, only)) plans.push_back(std::move(plan));
    }
  } catch (const YamlError& error) {
    throw config.located(error);
  }
  return foundations_first(std::move(plans));
}

}  // namespace accelvitals
