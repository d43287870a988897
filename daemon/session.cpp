#include "daemon/session.hpp"

#include <sys/utsname.h>

#include <csignal>
#include <system_error>

#include "base/node_files.hpp"
#include "daemon/state/state_store.hpp"

namespace accelvitals {

std::string node_name(const std::string& root) {
  utsname own{};
  ::uname(&own);
  if (root.empty()) return printable(own.nodename);
  // A real /proc gives the reader's host name, which in a pod is the pod's.
  const NodeFiles files(root);
  std::string name = files.value("/proc/sys/kernel/hostname");
  if (const auto configured = files.value("/etc/hostname");
      !configured.empty() && (name.empty() || name == own.nodename))
    name = configured;
  return printable(name.empty() ? own.nodename : name, 255);
}

Session::Session(Arguments arguments)
    : arguments_(std::move(arguments)),
      config_(load_config(arguments_.config)),
      node_(node_name(arguments_.root.value_or(""))),
      supervisor_(loop_, Installation::of_this_program(), arguments_.root) {
  for (const int signal : {SIGTERM, SIGINT})
    signals_.push_back(loop_.on_signal(signal, [this] { interrupted_ = true; }));
  plugins_ = discover_now(supervisor_, config_, arguments_.code);
  plans_ = make_plan(config_, plugins_, arguments_.probes);
}

void Session::reload(const std::function<void(const Reload&)>& done) {
  Config config;
  try {
    config = reload_config(arguments_.config);
  } catch (const UsageError& error) {
    ++replans_;
    is_replanning_ = false;
    done({error.what(), {}});
    return;
  }
  replan(config, done);
}

void Session::rediscover(std::function<void()> done) {
  if (is_replanning_) return;
  replan(config_, [done = std::move(done)](const Reload& outcome) {
    if (outcome.rejection.empty()) done();
  });
}

void Session::replan(const Config& config, const std::function<void(const Reload&)>& done) {
  is_replanning_ = true;
  try {
    discover(supervisor_, config, "", [this, config, done, number = ++replans_](std::vector<Plugin> plugins) {
      if (number != replans_) return;
      is_replanning_ = false;
      done(adopt(config, std::move(plugins)));
    });
  } catch (const std::system_error& error) {
    is_replanning_ = false;
    done({error.what(), {}});
  }
}

Session::Reload Session::adopt(Config config, std::vector<Plugin> plugins) {
  // A plugin that is being replaced just now is planned as before.
  for (auto& plugin : plugins) {
    const auto earlier = std::ranges::find(plugins_, plugin.path, &Plugin::path);
    if (!plugin.description && earlier != plugins_.end()) plugin.description = earlier->description;
  }
  try {
    plans_ = make_plan(config, plugins, arguments_.probes);
  } catch (const UsageError& error) {
    return {error.what(), {}};
  }
  Reload outcome;
  const auto keep = [&](const char* key, auto member, bool is_flagged) {
    if (std::exchange(config.*member, config_.*member) != config_.*member && !is_flagged)
      outcome.needs_restart.emplace_back(key);
  };
  keep("listen", &Config::listen, arguments_.listen.has_value());
  keep("state_dir", &Config::state_dir, !arguments_.state_dir.empty());
  keep("log_format", &Config::log_format, arguments_.log_format.has_value());
  config_ = std::move(config);
  plugins_ = std::move(plugins);
  return outcome;
}

std::string Session::given_state_folder() const {
  return arguments_.state_dir.empty() ? config_.state_dir : arguments_.state_dir;
}

std::string Session::state_folder() const {
  const std::string given = given_state_folder();
  return given.empty() ? default_state_folder() : given;
}

std::string Session::boot() const {
  constexpr std::string_view file = "/proc/sys/kernel/random/boot_id";
  return printable(NodeFiles().value(file) + "/" + NodeFiles(arguments_.root.value_or("")).value(file));
}

Evidence Session::evidence(Records records) const {
  Evidence evidence{node_, std::move(records), {}, config_.expects_hardware(), started_};
  for (const auto& entry : config_.overrides) evidence.overrides[entry.reason] = entry.status;
  return evidence;
}

}  // namespace accelvitals
