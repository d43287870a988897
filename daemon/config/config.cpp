#include "daemon/config/config.hpp"

#include "base/format.hpp"
#include "base/node_files.hpp"
#include "daemon/config/config_files.hpp"
#include "daemon/config/values.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t value_limit = 10'000;
constexpr std::size_t probe_limit = 200;
constexpr std::size_t folder_limit = 32;

constexpr std::string_view command_form =
    "a program's absolute path and its arguments, as in [/usr/local/bin/check, -q]";

/// It does not quote the value, which may hold a password: a rejected reload is published.
[[noreturn]] void reject_command(const Yaml& value) {
  throw YamlError(value.line, text("'command' takes {}", command_form));
}

Strings command_words(const Yaml& value) {
  Strings command = values::list(value);
  if (command.empty() || !command[0].starts_with('/')) reject_command(value);
  return command;
}

ProbeConfig probe_config(const Yaml& entry) {
  if (!is_name(entry.key, "-") || entry.key == "node") {
    throw YamlError(entry.line,
                    text("'{}' cannot name a probe: use a letter, then letters, digits, _ and -, but not 'node'",
                         printable(entry.key, 60)));
  }
  ProbeConfig probe;
  probe.name = entry.key;
  probe.line = entry.line;
  for (const Yaml& value : values::entries(entry)) {
    if (value.key == "enabled") {
      probe.enabled = values::boolean(value);
    } else if (value.key == "required") {
      probe.required = values::boolean(value);
    } else if (value.key == "interval") {
      probe.interval = values::duration(value);
    } else if (value.key == "timeout") {
      probe.timeout = values::duration(value);
    } else if (value.key == "command") {
      probe.command = command_words(value);
    } else if (value.key == "plugin") {
      probe.plugin = values::absolute_path(value);
    } else {
      probe.options.push_back(value);
    }
  }
  if (!probe.command.empty() && !probe.plugin.empty())
    throw YamlError(entry.line, "a probe has 'command' or 'plugin', not both");
  return probe;
}

Override override_of(const Yaml& value) {
  const auto status = status_named(values::choice(value, {"skip", "pass", "warn", "fail"}));
  return {value.key, status.value_or(Status::warn), value.line};
}

void read_period(Periods& periods, const Yaml& value) {
  const std::map<std::string, Duration Periods::*> waits{{"after_boot", &Periods::after_boot},
                                                         {"after_start", &Periods::after_start},
                                                         {"blocked_call", &Periods::blocked_call}};
  const std::map<std::string, Duration Periods::*> others{{"unchecked_after", &Periods::unchecked_after},
                                                          {"recurring_within", &Periods::recurring_within},
                                                          {"first_retry", &Periods::first_retry},
                                                          {"last_retry", &Periods::last_retry}};
  if (waits.contains(value.key)) {
    const bool is_none = parse_duration(values::scalar(value, "a duration")) == Duration(0);
    periods.*waits.at(value.key) = is_none ? Duration(0) : values::duration(value);
  } else if (others.contains(value.key)) {
    periods.*others.at(value.key) = values::duration(value);
  } else if (value.key == "recurring_failures") {
    periods.recurring_failures = std::stoul(values::count(value));
    if (periods.recurring_failures == 1 || periods.recurring_failures > Periods::most_failures)
      values::reject(value, text("a number from 2 to {}, or 0 for never", Periods::most_failures));
  } else {
    Strings valid{"recurring_failures"};
    for (const auto* keys : {&waits, &others}) {
      for (const auto& [key, member] : *keys) valid.push_back(key);
    }
    values::reject_key(value, valid);
  }
}

Address listen_address_of(const Yaml& value) {
  const auto address = Address::parse(values::scalar(value, Address::form));
  if (!address) values::reject(value, Address::form);
  return *address;
}

void read_section(Config& config, const Yaml& value) {
  if (value.key == "listen") {
    config.listen = listen_address_of(value);
  } else if (value.key == "local_listen") {
    config.local_listen = listen_address_of(value);
  } else if (value.key == "report_socket") {
    config.report_socket = values::absolute_path(value);
    if (config.report_socket.size() > socket_path_limit)
      values::reject(value, text("a path of at most {} bytes", socket_path_limit));
  } else if (value.key == "web_config") {
    config.web_config = values::absolute_path(value);
  } else if (value.key == "state_dir") {
    config.state_dir = values::absolute_path(value);
  } else if (value.key == "plugin_dir") {
    config.plugin_dir = values::absolute_path(value);
  } else if (value.key == "driver_root") {
    config.driver_root = values::absolute_path(value);
  } else if (value.key == "driver_library_dirs") {
    config.driver_library_dirs = values::absolute_paths(value);
    if (config.driver_library_dirs.size() > folder_limit || contains(join(config.driver_library_dirs), ":"))
      throw YamlError(value.line,
                      text("'{}' takes a list of at most {} folders, with no ':' in them", value.key, folder_limit));
  } else if (value.key == "log_format") {
    config.log_format = values::choice(value, {"text", "json"}) == "json" ? LogFormat::json : LogFormat::text;
  } else if (value.key == "expect") {
    config.expect = values::entries(value);
  } else if (value.key == "probes") {
    if (value.items.size() > probe_limit) throw YamlError(value.line, text("more than {} probes", probe_limit));
    for (const Yaml& entry : values::entries(value)) config.probes.push_back(probe_config(entry));
  } else if (value.key == "overrides") {
    for (const Yaml& entry : values::entries(value)) config.overrides.push_back(override_of(entry));
  } else if (value.key == "verdict") {
    for (const Yaml& entry : values::entries(value)) read_period(config.periods, entry);
  } else {
    values::reject_key(
        value, {"listen", "local_listen", "report_socket", "web_config", "state_dir", "plugin_dir", "log_format",
                "driver_root", "driver_library_dirs", "expect", "probes", "overrides", "verdict"});
  }
}

/// The mistakes that only this machine's files can show.
void check_paths(const Yaml& section) {
  const NodeFiles files;
  if (section.key == "plugin_dir" && !files.is_folder(values::absolute_path(section)))
    values::reject(section, "a folder that exists");
  if (section.key != "probes") return;
  for (const Yaml& probe : section.items) {
    for (const Yaml& value : probe.items) {
      const bool has_spaces = value.kind == Yaml::Kind::scalar && contains(value.scalar, " ");
      if (value.key == "command" && has_spaces && !files.exists(value.scalar)) reject_command(value);
    }
  }
}

// NOLINTBEGIN(misc-no-recursion): parse_yaml limits the depth
/// Maps are merged key by key, and any other value takes the earlier one's place.
void merge(Yaml& earlier, Yaml later) {
  if (earlier.kind != Yaml::Kind::map || later.kind == Yaml::Kind::scalar || later.kind == Yaml::Kind::list) {
    earlier = std::move(later);
    return;
  }
  if (!later.items.empty()) earlier.line = later.line;
  for (Yaml& item : later.items) {
    if (const auto same = std::ranges::find(earlier.items, item.key, &Yaml::key); same != earlier.items.end()) {
      merge(*same, std::move(item));
    } else {
      earlier.items.push_back(std::move(item));
    }
  }
}

std::size_t values_in(const Yaml& value) {
  std::size_t count = 1;
  for (const Yaml& item : value.items) count += values_in(item) + (value.kind == Yaml::Kind::map ? 1 : 0);
  return count;
}
// NOLINTEND(misc-no-recursion)

Config config_from(std::vector<ConfigFile> files) {
  Config config;
  std::size_t size = 0;
  try {
    for (auto& [path, source] : files) {
      const auto number = static_cast<unsigned>(config.files.size());
      config.files.push_back(path);
      size += source.size();
      if (size > config_size_limit)
        throw UsageError(text("{}: too large: the limit is {} KiB in all", printable(path), config_size_limit >> 10));
      Yaml document = parse_yaml(std::move(source), value_limit, number);
      values::entries(document);
      merge(config.document, std::move(document));
      if (values_in(config.document) > value_limit)
        throw YamlError({1, number}, text("too large: more than {} values in all", value_limit));
    }
    for (const Yaml& section : config.document.items) read_section(config, section);
  } catch (const YamlError& error) {
    throw config.located(error);
  }
  return config;
}

}  // namespace

UsageError Config::located(const YamlError& error) const {
  return UsageError{text("{}:{}: {}", printable(files.at(error.line.file)), error.line.number, error.what())};
}

Config parse_config(std::string source, const std::string& file) { return config_from({{file, std::move(source)}}); }

Config reload_config(const std::string& file) {
  const NodeFiles files;
  // A pipe would block, or read as an empty config.
  if (files.exists(file) && !files.is_file(file))
    throw UsageError(text("{}: only a regular file can be reloaded", file));
  return load_config(file);
}

Config load_config(const std::string& file) {
  Config config = config_from(read_config_files(file));
  try {
    for (const Yaml& section : config.document.items) check_paths(section);
  } catch (const YamlError& error) {
    throw config.located(error);
  }
  return config;
}

}  // namespace accelvitals
