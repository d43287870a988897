#include "daemon/control/messages.hpp"

#include "report/finding_json.hpp"

namespace accelvitals::control {

std::string encode(const Request& request) {
  Json json;
  json["command"] = request.command;
  json["probes"] = join(request.probes, " ");
  json["device"] = request.device;
  json["length_ms"] = request.length.count();
  return dump(json);
}

std::string encode(const Answer& answer) {
  Json json;
  json["exit_code"] = static_cast<int>(answer.outcome);
  json["message"] = answer.message;
  return dump(json);
}

Request request_from(std::string_view packet) {
  const Json json = parse_json(packet);
  return {text_field(json, "command"), words(text_field(json, "probes")), text_field(json, "device"),
          duration_field(json, "length_ms")};
}

Answer answer_from(std::string_view packet) {
  const Json json = parse_json(packet);
  return {number_field(json, "exit_code", Outcome::unanswered), text_field(json, "message")};
}

}  // namespace accelvitals::control
