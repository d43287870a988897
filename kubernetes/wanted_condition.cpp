#include "kubernetes/wanted_condition.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "report/readiness.hpp"

namespace accelvitals::kubernetes {
namespace {

/// The probes that failed for want of a driver do not all run again in the moment that it comes.
constexpr Duration after_driver_came = std::chrono::minutes(2);
/// Room for the longest names, and for the notes after them.
constexpr std::size_t line_limit = 300;

/// Empty unless the code and the line agree, so that another server on that port is not believed.
std::optional<Statement> verdict_in(long code, const std::string& line) {
  const std::string status = line.substr(0, line.find_first_of(":;"));
  if (code == 200 && (status == "pass" || status == "warn")) return Statement{Fitness::fit, "NodeIsFit", line};
  if (code == 503 && status == "fail") return Statement{Fitness::unfit, "NodeIsUnfit", line};
  if (code == 503 && status == "unknown") return Statement{Fitness::unknown, "NoVerdict", line};
  return std::nullopt;
}

Statement without_answer(long code, const std::string& line) {
  return {Fitness::unknown, "DaemonUnreachable",
          code == 0 ? "accelvitals does not answer: " + line
                    : text("The reply to /readyz is not a verdict (HTTP {})", code)};
}

}  // namespace

void WantedCondition::observe(const Readiness& answer, Instant at) {
  const std::string line = printable(trim(answer.text), line_limit);
  const auto verdict = verdict_in(answer.code, line);
  if (verdict && !line.starts_with("unknown: pending ")) {
    silent_since_.reset();
  } else if (!silent_since_) {
    silent_since_ = at;
  }
  const bool has_time = silent_since_ && at - *silent_since_ < grace_;
  if (has_time && !is_provisional_) return;
  is_provisional_ = has_time;
  statement_ = verdict.value_or(without_answer(answer.code, line));

  if (!verdict) return;
  if (verdict->fitness == Fitness::fit) return last_awaited_driver_.reset();
  if (contains(line, awaiting_driver_note)) last_awaited_driver_ = at;
  if (last_awaited_driver_ && at - *last_awaited_driver_ < after_driver_came)
    statement_ = {Fitness::unknown, "AwaitingDriver", line};
}

WallTime transition_time(Fitness fitness, const std::optional<NodeCondition>& present,
                         const std::optional<NodeCondition>& written, WallTime at) {
  for (const auto* known : {&present, &written}) {
    if (*known && (*known)->says.fitness == fitness && (*known)->transition) return *(*known)->transition;
  }
  return at;
}

}  // namespace accelvitals::kubernetes
