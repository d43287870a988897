#pragma once

#include <map>
#include <optional>
#include <stdexcept>

#include "accelvitals/finding.hpp"
#include "base/strings.hpp"
#include "base/time.hpp"
#include "base/yaml.hpp"
#include "daemon/config/address.hpp"
#include "daemon/verdict/rules.hpp"

namespace accelvitals {

/// A mistake in the command line or the config. It ends the program with code 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Settings = std::map<std::string, Strings>;

enum class LogFormat : std::uint8_t { text, json };

/// One entry under `probes`.
struct ProbeConfig {
  std::string name;
  YamlLine line;
  bool enabled = true;
  bool required = true;
  std::optional<Duration> interval;
  std::optional<Duration> timeout;
  Strings command;
  std::string plugin;
  /// The remaining keys. Only the plugin knows which are valid.
  std::vector<Yaml> options;

  static Strings common_keys() { return {"enabled", "required", "interval", "timeout", "command", "plugin"}; }
};

/// The site's own status for a reason.
struct Override {
  std::string reason;
  Status status = Status::warn;
  YamlLine line;
};

/// The config file with its drop-ins, checked as far as it can be without the plugins. make_plan checks the rest.
struct Config {
  Strings files;  ///< Those that were read, in order.
  Yaml document;
  Address listen;
  std::optional<Address> local_listen;
  std::string report_socket;
  std::string web_config;
  std::string state_dir;
  std::string plugin_dir;
  LogFormat log_format = LogFormat::text;
  std::string driver_root;
  Strings driver_library_dirs;
  std::vector<Yaml> expect;  ///< Only the plugins know which keys are valid.
  std::vector<ProbeConfig> probes;
  std::vector<Override> overrides;
  Periods periods;

  /// The error as the user sees it: "FILE:LINE: words".
  [[nodiscard]] UsageError located(const YamlError& error) const;
};

/// Reads `file`, or the default file if `file` is empty, and the drop-ins beside it. Throws UsageError.
Config load_config(const std::string& file);
Config reload_config(const std::string& file);
/// From the text alone: it touches no path that the text names. `file` is only for messages. Throws UsageError.
Config parse_config(std::string source, const std::string& file);

}  // namespace accelvitals
