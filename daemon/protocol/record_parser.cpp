#include "base/format.hpp"
#include "daemon/protocol/step_json.hpp"
#include "daemon/protocol/wire.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t expected_limit = 1000;

void require(bool condition, const char* otherwise) {
  if (!condition) throw std::runtime_error(otherwise);
}

/// Only the latest step matters, and most records are steps.
bool is_overtaken_step(std::string_view line, std::string_view rest) {
  constexpr std::string_view step = R"({"step":)";
  return line.starts_with(step) && rest.starts_with(step) && contains(rest, "\n");
}

Metric metric_from(const Json& json) {
  Metric metric{text_field(json, "name"), text_field(json, "help", 512), json.at("value"),
                pairs_from(json.at("labels")), number_field(json, "kind", MetricKind::counter)};
  require(is_name(metric.name), "a metric has an invalid name");
  for (auto& [name, value] : metric.labels) {
    require(is_name(name), "a label has an invalid name");
    require(std::ranges::count(metric.labels, name, &Pairs::value_type::first) == 1, "a label is given twice");
    value = printable(value, 1024);
  }
  return metric;
}

DeviceInfo device_from(const Json& json) {
  DeviceInfo device{text_field(json, "device", 256), text_field(json, "kind", 32),
                    number_field(json, "presence", DevicePresence::present), pairs_from(json.at("details")),
                    pairs_from(json.at("jobs"))};
  require(!device.device.empty() && is_name(device.kind), "a device has no name, or an invalid kind");
  return device;
}

DeclaredInterests interests_from(const Json& json) {
  require(json.at("watches").size() <= interest_limit && json.at("expectations").size() <= interest_limit,
          "it declares more than 100 watches or expectations");
  DeclaredInterests interests;
  for (const auto& entry : json.at("watches")) {
    DeclaredWatch watch{number_field(entry, "kind", AV_WATCH_UEVENTS), number_field(entry, "event", UINT32_MAX),
                        words(text_field(entry, "places")), words(text_field(entry, "names"))};
    require(watch.event < 2 * AV_EVENT_KERNEL_LOG, "a watch has an unknown event");
    require(watch.kind == AV_WATCH_UEVENTS ||
                std::ranges::all_of(watch.places, [](const auto& place) { return place.starts_with('/'); }),
            "a watched folder is not an absolute path");
    interests.watches.push_back(std::move(watch));
  }
  for (const auto& entry : json.at("expectations")) {
    interests.expectations.push_back({text_field(entry, "name"), number_field(entry, "kind", AV_EXPECT_TEXTS),
                                      entry.at("least"), entry.at("most"), text_field(entry, "stem"),
                                      text_field(entry, "form")});
    require(is_name(interests.expectations.back().name, "-"), "an expectation has an invalid name");
  }
  interests.unsafe_variables = words(text_field(json, "unsafe_variables"));
  interests.machine_variables = words(text_field(json, "machine_variables"));
  return interests;
}

PluginDescription description_from(const Json& json) {
  PluginDescription description;
  description.name = text_field(json, "name");
  require(is_name(description.name, "-"), "the plugin has an invalid name");
  if (const Duration interval = duration_field(json, "interval_ms"); interval > Duration(0))
    description.interval = interval;
  if (const Duration timeout = duration_field(json, "timeout_ms"); timeout > Duration(0)) description.timeout = timeout;
  description.driver = text_field(json, "driver");
  description.builds_on = words(text_field(json, "builds_on"));
  description.wake_on = number_field(json, "wake_on", UINT32_MAX);
  description.follows = words(text_field(json, "follows"));
  description.log_words = words(text_field(json, "log_words"));
  description.opt_in = json.at("opt_in");
  description.on_demand = json.value("on_demand", false);
  description.runs_in_pause = json.value("runs_in_pause", false);
  if (json.contains("load_role")) description.load_role = number_field(json, "load_role", LoadRole::makes);
  description.can_replay = json.at("can_replay");
  description.explanation = text_field(json, "explanation");
  if (json.contains("interests")) description.interests = interests_from(json.at("interests"));
  if (json.contains("mistake"))
    description.mistake = {text_field(json.at("mistake"), "option"), text_field(json.at("mistake"), "words")};
  for (const auto& option : json.at("options")) {
    description.options.push_back({text_field(option, "name"), number_field(option, "kind", AV_OPTION_DURATION),
                                   words(text_field(option, "choices"))});
  }
  for (const auto& reason : json.at("reasons")) {
    description.reasons.push_back(
        {text_field(reason, "code"),
         status_field(reason),
         number_field(reason, "action", Action::service_hardware),
         text_field(reason, "meaning"),
         number_field(reason, "onset", Onset::blocked_call),
         number_field(reason, "recovery", Recovery::repair),
         {words(text_field(reason, "explains")), reason.value("makes_reboot_unsafe", false)}});
  }
  return description;
}

}  // namespace

std::optional<Step> step_from(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return Step{text_field(json, "call", 512), key_from(json), number_field(json, "kind", StepKind::own)};
}

void RecordParser::feed(std::string_view bytes) {
  while (!bytes.empty() && violation_.empty() && !output_.done) {
    const auto end = bytes.find('\n');
    partial_line_ += bytes.substr(0, end);
    try {
      require(partial_line_.size() <= line_limit, "a record is longer than 1 MiB");
      if (end == std::string_view::npos) return;
      if (!is_overtaken_step(partial_line_, bytes.substr(end + 1))) read_record(partial_line_);
    } catch (const Json::exception&) {
      violation_ = text("this is no record: {}", printable(partial_line_, 80));
    } catch (const std::runtime_error& error) {
      violation_ = error.what();
    }
    partial_line_.clear();
    bytes.remove_prefix(std::min(end, bytes.size() - 1) + 1);
  }
}

void RecordParser::read_record(std::string_view line) {
  const Json json = parse_json(line);
  require(json.is_object() && json.size() == 1, "a record is not an object with one key");
  const std::string& kind = json.begin().key();
  const Json& body = json.front();
  if (!output_.greeted) {
    require(kind == "hello" && body == protocol_version, "the worker is of another release; restart the daemon");
    output_.greeted = true;
    return;
  }
  if (kind == "step") {
    output_.step = step_from(body);
    ++output_.steps;
    return;
  }
  // Each of these four takes the place of the one before.
  if (kind == "progress") {
    output_.progress = printable(body.get<std::string>(), 512);
    return;
  }
  if (kind == "facts") {
    output_.facts = body.get<std::string>();
    return;
  }
  if (kind == "state") {
    require(body.get_ref<const std::string&>().size() <= state_limit, "its state is larger than 256 KiB");
    output_.state = body.get<std::string>();
    return;
  }
  if (kind == "expected") {
    require(body.size() <= expected_limit, "it expects more than 1,000 devices");
    output_.expected = memos_from(body);
    return;
  }
  kept_bytes_ += line.size();
  require(kept_bytes_ <= output_limit, "it wrote more than 4 MiB");
  if (kind == "finding") {
    require(output_.findings.size() < finding_limit, "it has more than 2,000 findings");
    output_.findings.push_back(finding_from(body));
  } else if (kind == "metric") {
    require(output_.metrics.size() < metric_limit, "it has more than 10,000 series");
    if (!body.at("value").is_null()) output_.metrics.push_back(metric_from(body));  // null stands for NaN
  } else if (kind == "part") {
    Part part{body.at("name"), text_field(body, "driver")};
    require(output_.parts.size() < part_limit && !part.name.empty(), "it has an empty part or more than 256");
    output_.parts.push_back(std::move(part));
  } else if (kind == "hardware") {
    output_.hardware = body.get<bool>();
  } else if (kind == "card") {
    require(output_.cards.size() < finding_limit, "it has more than 2,000 cards");
    output_.cards.push_back(card_from(body));
  } else if (kind == "device") {
    require(output_.devices.size() < metric_limit, "it describes more than 10,000 devices");
    output_.devices.push_back(device_from(body));
  } else if (kind == "event") {
    require(output_.events.size() < finding_limit, "it has more than 2,000 events");
    output_.events.push_back(event_from(body));
  } else if (kind == "started") {
    output_.started = std::max(output_.started.value_or(Instant()), Instant(duration_field(body, "at_ms")));
  } else if (kind == "job") {
    output_.job = text_field(body, "name", 200);
  } else if (kind == "retry_on_failure") {
    output_.retry_on_failure = body.get<bool>();
  } else if (kind == "description") {
    output_.description = description_from(body);
  } else if (kind == "done") {
    output_.error = text_field(body, "error");
    output_.refused = body.at("refused");
    output_.done = true;
  }
}

}  // namespace accelvitals
