#include "daemon/scheduling/discovery.hpp"

#include "base/node_files.hpp"
#include "daemon/reasons.hpp"
#include "daemon/scheduling/interests.hpp"
#include "daemon/supervision/supervisor.hpp"

namespace accelvitals {
namespace {

struct Discovery {
  std::vector<Plugin> plugins;
  std::size_t awaited = 0;
  std::function<void(std::vector<Plugin>)> done;

  void finish() {
    std::vector<Plugin> kept;
    for (auto& plugin : plugins) {
      if (const auto earlier = std::ranges::find(kept, plugin.name, &Plugin::name); earlier != kept.end()) {
        plugin.replaced = pooled_interests({*earlier});
        kept.erase(earlier);
      }
      kept.push_back(std::move(plugin));
    }
    done(std::move(kept));
  }
};

/// A plugin's name is known only once it is loaded, so each gets those of all probes.
Settings options_as_written(const Config& config) {
  Settings settings;
  for (const auto& probe : config.probes) {
    for (const Yaml& option : probe.options) {
      Strings& values = settings[probe.name + "." + option.key];
      if (option.kind == Yaml::Kind::scalar) values.push_back(option.scalar);
      for (const Yaml& item : option.items) values.push_back(item.scalar);
    }
  }
  return settings;
}

}  // namespace

void discover(Supervisor& supervisor, const Config& config, const std::string& code, Duration timeout,
              std::function<void(std::vector<Plugin>)> done) {
  const auto discovery = std::make_shared<Discovery>();
  discovery->done = std::move(done);
  const Settings options = options_as_written(config);
  const auto describe = [&](const std::string& name, const std::string& path, bool takes_declared_name) {
    Job job{"describe " + path, {}, timeout, {}};
    job.request.task = WorkerRequest::Task::describe;
    job.request.explain = code;
    job.request.plugin = path;
    job.request.settings = options;
    if (!takes_declared_name) job.request.part = name;
    job.done = [discovery, index = discovery->plugins.size(), takes_declared_name](WorkerResult result) {
      Plugin& plugin = discovery->plugins[index];
      plugin.description = std::move(result.output.description);
      plugin.error = std::move(result.output.error);
      if (plugin.description && takes_declared_name) plugin.name = plugin.description->name;
      if (--discovery->awaited == 0) discovery->finish();
    };
    discovery->plugins.push_back({name, path, {}, parent_folder(path) == supervisor.installation().plugin_folder()});
    ++discovery->awaited;
    supervisor.submit(std::move(job));
  };

  Strings paths;
  for (const auto& folder : {supervisor.installation().plugin_folder(), config.plugin_dir}) {
    if (!folder.empty()) append(paths, NodeFiles().strict().glob(folder, "*.so"));
  }
  for (const auto& path : paths) describe(printable(before(base_name(path), ".so"), 100), path, true);
  for (const auto& probe : config.probes) {
    if (probe.plugin.empty()) continue;
    if (probe.enabled) {
      describe(probe.name, probe.plugin, false);
    } else {
      discovery->plugins.push_back({probe.name, probe.plugin, {}});
    }
  }
  if (discovery->awaited == 0) discovery->finish();
}

std::vector<Plugin> discover_now(Supervisor& supervisor, const Config& config, const std::string& code,
                                 Duration timeout) {
  std::vector<Plugin> plugins;
  bool finished = false;
  discover(supervisor, config, code, timeout, [&](std::vector<Plugin> discovered) {
    plugins = std::move(discovered);
    finished = true;
  });
  supervisor.loop().run_until([&] { return finished; });
  return plugins;
}

std::vector<DeclaredReason> all_reasons(const std::vector<Plugin>& plugins) {
  std::vector<DeclaredReason> all;
  for (const Reason* reason = Reason::last_declared; reason != nullptr; reason = reason->previous) {
    all.push_back({reason->code, reason->status, reason->action, reason->meaning, reason->onset, reason->recovery});
  }
  for (const auto& plugin : plugins) {
    if (plugin.description) append(all, plugin.description->reasons);
  }
  std::ranges::stable_sort(all, {}, &DeclaredReason::code);
  all.erase(std::ranges::unique(all, {}, &DeclaredReason::code).begin(), all.end());
  return all;
}

}  // namespace accelvitals
