#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/http/web_settings.hpp"
#include "daemon/session.hpp"

namespace accelvitals {
namespace {

/// The daemon would start without the plugin, but nothing has checked its options, and the node would be `unknown`.
void require_loaded(const Plugin& plugin, const Config& config) {
  const auto entry = std::ranges::find(config.probes, plugin.name, &ProbeConfig::name);
  const bool has_entry = entry != config.probes.end();
  if (plugin.description || (has_entry && !entry->enabled)) return;
  const std::string words = text("the probe '{}' cannot be loaded: {}", plugin.name,
                                 plugin.error.empty() ? printable(plugin.path) + " crashed or hung" : plugin.error);
  if (has_entry) throw config.located({entry->line, words});
  if (!plugin.is_built_in) throw config.located({config.document["plugin_dir"].line, words});
  throw UsageError(words);
}

}  // namespace

int run_validate(const Arguments& arguments) {
  const Session session(arguments);
  const Config& config = session.config();
  for (const Plugin& plugin : session.plugins()) require_loaded(plugin, config);
  if (!config.web_config.empty()) http::load_web_settings(config.web_config);
  if (config.files.empty()) print("There is no config file, so the defaults apply.\n");
  for (const auto& file : config.files) print(text("{}: ok\n", printable(file)));
  return 0;
}

}  // namespace accelvitals
