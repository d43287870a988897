// Findings as JSON, for the report, the worker protocol and the state file.
#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "report/change.hpp"
#include "report/report.hpp"

namespace accelvitals {

using Json = nlohmann::ordered_json;

/// Never throws: bytes that are not UTF-8 are replaced.
std::string dump(const Json& json, int indent = -1);
Json text_or_null(const std::string& value);

Json pairs_json(const Pairs& pairs);
/// As the report shows it.
Json finding_json(const ReportedFinding& finding);
/// With the layer, role and course, which the verdict needs.
Json full_finding_json(const ReportedFinding& finding);
Json acceptances_json(const std::vector<Acceptance>& acceptances);
Json memos_json(const Memos& memos);
Json card_json(const Card& card);
Json event_json(const HistoryEvent& event);
Json change_json(const Change& change);

// The readers take outside input. They throw on anything malformed, and make all text printable.
struct JsonLimits {
  std::size_t depth = 16;
  std::size_t values = 1'000'000;
};
Json parse_json(std::string_view source, JsonLimits limits = {});
/// Empty if the field is absent or null.
std::string text_field(const Json& object, const char* name, std::size_t limit = 4096);
WallTime time_field(const Json& object, const char* name);
/// Milliseconds, 0 if the field is absent, and few enough that sums of them cannot overflow.
Duration duration_field(const Json& object, const char* name);
Status status_field(const Json& object);
Pairs pairs_from(const Json& object);
std::vector<Acceptance> acceptances_from(const Json& array);
/// Empty if the field is absent.
std::vector<std::string> texts_field(const Json& object, const char* name);
Memos memos_from(const Json& array);
Card card_from(const Json& object);
HistoryEvent event_from(const Json& object);
Key key_from(const Json& object);
ReportedFinding finding_from(const Json& object);
std::vector<ReportedFinding> findings_from(const Json& array);

Change change_from(const Json& object);

/// A whole number or enumerator from 0 to `last`; `last` if the field is absent.
template <class Enumeration>
Enumeration number_field(const Json& object, const char* name, Enumeration last) {
  const Json field = object.value(name, Json(static_cast<std::int64_t>(last)));
  const auto number = field.is_number_integer() ? field.get<std::int64_t>() : -1;
  if (number < 0 || number > static_cast<std::int64_t>(last)) throw std::runtime_error(std::string("bad ") + name);
  return static_cast<Enumeration>(number);
}

}  // namespace accelvitals
