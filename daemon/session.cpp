#include "daemon/session.hpp"

#include <sys/utsname.h>

#include <csignal>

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

std::string Session::state_folder() const {
  if (!arguments_.state_dir.empty()) return arguments_.state_dir;
  return config_.state_dir.empty() ? default_state_folder() : config_.state_dir;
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
