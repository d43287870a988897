#include "report/finding_json.hpp"

#include "base/format.hpp"
#include "base/redaction.hpp"
#include "base/strings.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t pair_limit = 64;
constexpr std::size_t width_limit = 256;
constexpr std::size_t memo_limit = 512 << 10;

template <class Value>
Value required(std::optional<Value> value, const char* name) {
  if (!value) throw std::runtime_error(text("bad {}", name));
  return *value;
}

/// Reads a document without building it, and throws past a limit. Bad syntax is left to the parser proper.
class LimitCheck : public Json::json_sax_t {
 public:
  explicit LimitCheck(JsonLimits limits) : limits_(limits) {}

  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*spelled*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  // Keys are kept in order, so a wide object would take quadratic time to build.
  bool key(string_t& /*name*/) override { return within(++widths_.back(), width_limit, "keys in one object"); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static bool within(std::size_t count, std::size_t limit, const char* things) {
    if (count > limit) throw std::runtime_error(text("it has more than {} {}", limit, things));
    return true;
  }
  bool count() { return within(++values_, limits_.values, "values"); }
  bool enter() {
    widths_.push_back(0);
    return within(widths_.size(), limits_.depth, "levels of nesting") && count();
  }
  bool leave() {
    widths_.pop_back();
    return true;
  }

  JsonLimits limits_;
  std::size_t values_ = 0;
  std::vector<std::size_t> widths_;
};

/// Most documents are a worker's short records, which have too few brackets and commas to reach any limit.
bool may_pass(JsonLimits limits, std::string_view source) {
  const auto count = [&](char mark) { return static_cast<std::size_t>(std::ranges::count(source, mark)); };
  const std::size_t brackets = count('{') + count('[');
  return brackets > limits.depth || brackets + count(',') >= std::min(limits.values, width_limit);
}

std::string sentence_field(const Json& object, const char* name) {
  return without_quoted_arguments(text_field(object, name));
}

/// What earlier releases stored may hold a command line, or the whole source of a mount.
Pairs evidence_field(const Json& object) {
  Pairs evidence = pairs_from(object.at("evidence"));
  const bool is_of_mount = text_field(object, "reason") == "mount_unresponsive" ||
                           is_among(Pairs::value_type("reason", "mount_unresponsive"), evidence);
  for (auto& [name, value] : evidence) {
    if (name == "fix") value = without_quoted_arguments(std::move(value));
    if (name == "source" && is_of_mount) value = server_in(value);
  }
  return evidence;
}

}  // namespace

std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

Json text_or_null(const std::string& value) { return value.empty() ? Json() : Json(value); }

Json pairs_json(const Pairs& pairs) {
  Json object = Json::object();
  for (const auto& [name, value] : pairs) object[name] = value;
  return object;
}

Json finding_json(const ReportedFinding& finding) {
  Json json;
  json["probe"] = finding.probe;
  json["check"] = finding.key.check;
  json["device"] = text_or_null(finding.key.device);
  json["subject"] = text_or_null(finding.key.subject);
  json["status"] = name_of(finding.status);
  json["reason"] = text_or_null(finding.reason);
  json["caused_by"] = text_or_null(finding.caused_by);
  json["since"] = time_text(finding.since);
  json["message"] = finding.message;
  json["evidence"] = pairs_json(finding.evidence);
  json["action"] = name_of(finding.action);
  json["fix"] = text_or_null(finding.fix);
  return json;
}

Json full_finding_json(const ReportedFinding& finding) {
  Json json = finding_json(finding);
  json["layer"] = static_cast<int>(finding.layer);
  json["role"] = static_cast<int>(finding.role);
  json["onset"] = static_cast<int>(finding.onset);
  json["recovery"] = static_cast<int>(finding.recovery);
  json["condition"] = static_cast<int>(finding.condition);
  if (!finding.memo.empty()) json["memo"] = finding.memo;
  if (!finding.extent.empty()) json["extent"] = finding.extent;
  if (finding.intensity.length > Duration(0)) json["length_ms"] = finding.intensity.length.count();
  if (finding.intensity.watts > 0) json["watts"] = finding.intensity.watts;
  if (finding.is_shared) json["is_shared"] = true;
  return json;
}

Json acceptances_json(const std::vector<Acceptance>& acceptances) {
  Json array = Json::array();
  for (const Acceptance& each : acceptances) {
    Json& json = array.emplace_back();
    json["device"] = text_or_null(each.device);
    json["reason"] = each.reason;
    json["until"] = time_text(each.until);
    json["note"] = text_or_null(each.note);
    json["since"] = each.since == WallTime() ? Json() : Json(time_text(each.since));
    json["action"] = name_of(each.action);
    json["extent"] = each.extent;
  }
  return array;
}

Json memos_json(const Memos& memos) {
  Json array = Json::array();
  for (const auto& [key, reason, memo] : memos) {
    array.push_back(
        pairs_json({{"check", key.check}, {"device", key.device}, {"subject", key.subject}, {"memo", memo}}));
    if (!reason.empty()) array.back()["reason"] = reason;
  }
  return array;
}

Json event_json(const HistoryEvent& event) {
  Json json;
  json["time"] = time_text(event.time);
  json["kind"] = event.kind;
  json["device"] = text_or_null(event.device);
  json["job"] = text_or_null(event.job);
  json["message"] = event.message;
  json["evidence"] = pairs_json(event.evidence);
  return json;
}

Json card_json(const Card& card) {
  return pairs_json({{"device", card.device}, {"uuid", card.uuid}, {"serial", card.serial}});
}

Json change_json(const Change& change) {
  const auto status_json = [](std::optional<Status> status) { return status ? Json(name_of(*status)) : Json(); };
  Json json;
  json["time"] = time_text(change.time);
  json["probe"] = change.probe;
  json["check"] = change.key.check;
  json["device"] = text_or_null(change.key.device);
  json["subject"] = text_or_null(change.key.subject);
  json["from"] = status_json(change.from);
  json["to"] = status_json(change.to);
  json["reason"] = text_or_null(change.reason);
  json["message"] = change.message;
  json["fix"] = text_or_null(change.fix);
  return json;
}

Json parse_json(std::string_view source, JsonLimits limits) {
  if (may_pass(limits, source)) {
    LimitCheck check(limits);
    Json::sax_parse(source, &check);
  }
  return Json::parse(source);
}

std::string text_field(const Json& object, const char* name, std::size_t limit) {
  const auto found = object.find(name);
  if (found == object.end() || found->is_null()) return "";
  return printable(found->get_ref<const std::string&>(), limit);
}

WallTime time_field(const Json& object, const char* name) {
  return required(parse_time(text_field(object, name)), name);
}

Duration duration_field(const Json& object, const char* name) {
  constexpr Duration longest = std::chrono::years(100);
  return Duration(object.contains(name) ? number_field(object, name, longest.count()) : 0);
}

Status status_field(const Json& object) { return required(status_named(text_field(object, "status")), "status"); }

Pairs pairs_from(const Json& object) {
  if (!object.is_object() || object.size() > pair_limit)
    throw std::runtime_error("more than 64 labels or items of evidence");
  Pairs pairs;
  for (const auto& [name, value] : object.items()) {
    pairs.emplace_back(printable(name, 100), printable(value.get_ref<const std::string&>()));
  }
  return pairs;
}

std::vector<Acceptance> acceptances_from(const Json& array) {
  std::vector<Acceptance> all;
  for (const auto& each : array) {
    all.push_back({text_field(each, "device", 256), text_field(each, "reason", 100), time_field(each, "until"),
                   text_field(each, "note"), parse_time(text_field(each, "since")).value_or(WallTime()),
                   action_named(text_field(each, "action")).value_or(Action::none), texts_field(each, "extent")});
  }
  return all;
}

Strings texts_field(const Json& object, const char* name) {
  Strings texts = object.value(name, Strings());
  for (auto& each : texts) each = printable(each, 2048);
  return texts;
}

Memos memos_from(const Json& array) {
  Memos memos;
  for (const auto& each : array)
    memos.push_back({key_from(each), text_field(each, "reason"), text_field(each, "memo", memo_limit)});
  return memos;
}

HistoryEvent event_from(const Json& object) {
  return {text_field(object, "kind", 32), text_field(object, "device", 256),
          text_field(object, "job", 256), sentence_field(object, "message"),
          evidence_field(object),         time_field(object, "time")};
}

Card card_from(const Json& object) {
  return {text_field(object, "device", 256), text_field(object, "uuid", 256), text_field(object, "serial", 256)};
}

Key key_from(const Json& object) {
  Key key{text_field(object, "check"), text_field(object, "device", 256), text_field(object, "subject", 1024)};
  if (!is_name(key.check)) throw std::runtime_error(text("'{}' is no name for a check", printable(key.check, 60)));
  return key;
}

ReportedFinding finding_from(const Json& object) {
  ReportedFinding finding;
  finding.probe = text_field(object, "probe");
  finding.key = key_from(object);
  finding.status = status_field(object);
  finding.reason = text_field(object, "reason");
  if (finding.reason.empty() ? finding.is_problem() : !is_name(finding.reason)) {
    throw std::runtime_error(text("'{}' is no reason code", printable(finding.reason, 60)));
  }
  finding.caused_by = text_field(object, "caused_by");
  finding.since = time_field(object, "since");
  finding.message = sentence_field(object, "message");
  finding.evidence = evidence_field(object);
  finding.action = required(action_named(text_field(object, "action")), "action");
  finding.fix = sentence_field(object, "fix");
  finding.layer = number_field(object, "layer", Layer::site);
  if (object.contains("role")) finding.role = number_field(object, "role", Role::no_evidence);
  if (object.contains("onset")) finding.onset = number_field(object, "onset", Onset::blocked_call);
  if (object.contains("recovery")) finding.recovery = number_field(object, "recovery", Recovery::repair);
  if (object.contains("condition")) finding.condition = number_field(object, "condition", Condition::deep);
  finding.memo = text_field(object, "memo", memo_limit);
  finding.extent = texts_field(object, "extent");
  finding.intensity = {duration_field(object, "length_ms"), object.value("watts", std::int64_t{0})};
  finding.is_shared = object.value("is_shared", false);
  return finding;
}

std::vector<ReportedFinding> findings_from(const Json& array) {
  std::vector<ReportedFinding> findings;
  for (const auto& finding : array) findings.push_back(finding_from(finding));
  return findings;
}

Change change_from(const Json& object) {
  return {time_field(object, "time"),
          text_field(object, "probe"),
          key_from(object),
          status_named(text_field(object, "from")),
          status_named(text_field(object, "to")),
          text_field(object, "reason"),
          sentence_field(object, "message"),
          sentence_field(object, "fix")};
}

}  // namespace accelvitals
