#include "daemon/control/messages.hpp"

#include "report/device_json.hpp"
#include "report/finding_json.hpp"

namespace accelvitals::control {

std::string encode(const Request& request) {
  Json json;
  json["command"] = request.command;
  json["probes"] = join(request.probes, " ");
  json["device"] = request.device;
  json["length_ms"] = request.length.count();
  json["reason"] = request.reason;
  json["note"] = request.note;
  json["page"] = request.page;
  for (const auto& finding : request.findings) json["findings"].push_back(full_finding_json(finding));
  for (const Card& card : request.cards) json["cards"].push_back(card_json(card));
  return dump(json);
}

std::string encode(const Answer& answer) {
  Json json;
  json["exit_code"] = static_cast<int>(answer.outcome);
  json["message"] = answer.message;
  if (answer.acceptances) json["acceptances"] = acceptances_json(*answer.acceptances);
  if (answer.devices) json["devices"] = devices_json(*answer.devices);
  return dump(json);
}

Request request_from(std::string_view packet) {
  const Json json = parse_json(packet);
  std::vector<Card> cards;
  for (const auto& each : json.value("cards", Json())) cards.push_back(card_from(each));
  return {text_field(json, "command"),
          words(text_field(json, "probes")),
          text_field(json, "device"),
          duration_field(json, "length_ms"),
          text_field(json, "reason", 100),
          text_field(json, "note", note_limit),
          findings_from(json.value("findings", Json())),
          text_field(json, "page"),
          cards};
}

Answer answer_from(std::string_view packet) {
  const Json json = parse_json(packet);
  Answer answer{number_field(json, "exit_code", Outcome::unanswered), text_field(json, "message")};
  if (json.contains("acceptances")) answer.acceptances = acceptances_from(json["acceptances"]);
  if (json.contains("devices")) answer.devices = devices_from(json["devices"]);
  return answer;
}

}  // namespace accelvitals::control
