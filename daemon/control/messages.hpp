// What the commands that control it say to the daemon: one JSON packet each way.
#pragma once

#include "base/strings.hpp"
#include "report/report.hpp"

namespace accelvitals::control {

constexpr Duration usual_pause = std::chrono::minutes(15);
constexpr Duration longest_pause = std::chrono::hours(24);
constexpr std::size_t note_limit = 200;

struct Request {
  std::string command;
  Strings probes{};
  std::string device{};
  Duration length{};
  std::string reason{};
  std::string note{};
  std::vector<ReportedFinding> findings{};  ///< Of a test that the caller has run.
  std::string page{};                       ///< A path of the HTTP interface, with its query.
  std::vector<Card> cards{};                ///< Those that the test reached.
};

/// The values are the command's exit codes.
enum class Outcome : std::uint8_t { done, failed, mistaken, unanswered };

struct Answer {
  Outcome outcome = Outcome::done;
  std::string message;
  std::optional<std::vector<Acceptance>> acceptances{};
  std::optional<std::vector<Device>> devices{};
  std::optional<std::string> page{};  ///< Too large for a packet, so it goes beside it as a file in memory.
};

std::string encode(const Request& request);
std::string encode(const Answer& answer);
// These throw on anything malformed.
Request request_from(std::string_view packet);
Answer answer_from(std::string_view packet);

}  // namespace accelvitals::control
