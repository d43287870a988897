#include "daemon/control/controller.hpp"

#include "base/format.hpp"
#include "daemon/config/values.hpp"
#include "daemon/control/device_names.hpp"
#include "daemon/reasons.hpp"
#include "daemon/session.hpp"
#include "daemon/state/state_store.hpp"
#include "exporters/one_line.hpp"

namespace accelvitals::control {
namespace {

Progress at_once(Outcome outcome, const std::string& message) {
  return [answer = Answer{outcome, message}] { return answer; };
}

std::string fault_text(const std::string& reason, const std::string& device) {
  return text("{} on {}", reason, device.empty() ? "the node" : device);
}

std::string ended_text(const std::vector<ReportedFinding>& holds) {
  Strings faults;
  Strings messages;
  for (const auto& hold : holds) {
    add_unique(faults, fault_text(hold.reason, hold.key.device));
    if (messages.size() < 3) add_unique(messages, printable(hold.message, 300));
  }
  return text("Ended {}. It said: \"{}\"", list_in_prose(faults, 32), join(messages, " "));
}

std::string commands_for(std::string_view command, const std::vector<ReportedFinding>& findings) {
  Strings commands;
  for (const auto& finding : findings) add_unique(commands, command_for(command, finding));
  return list_in_prose(commands, 16);
}

UsageError no_match(const std::string& mistake, std::string_view command, const std::vector<ReportedFinding>& others) {
  return UsageError(others.empty() ? mistake + ", and neither is anything else"
                                   : text("{}. These would match: {}", mistake, commands_for(command, others)));
}

}  // namespace

Progress Controller::handle(const Request& request) {
  Strings names;
  for (const auto& record : verdict_->records()) names.push_back(record->name);
  try {
    for (const auto& name : request.probes) {
      if (!is_among(name, names)) throw UsageError(values::unknown_name("probe", name, names));
    }
    if (request.command == "recheck") return recheck(request);
    if (request.command == "clear") return clear(request);
    if (request.command == "forget") return forget(request);
    if (request.command == "pause") return pause(request.length);
    if (request.command == "resume") return resume();
    if (request.command == "accept") return accept(request);
    if (request.command == "revoke") return revoke(request);
    if (request.command == "acceptances") return list_acceptances();
    if (request.command == "devices") return list_devices();
    if (request.command == "results") return take_results(request);
    throw UsageError("The running daemon does not know this command; restart it.");
  } catch (const UsageError& error) {
    return at_once(Outcome::mistaken, error.what());
  }
}

std::string Controller::device_of(const Request& request) const {
  if (request.device.empty() || request.device == whole_node) return "";
  return resolve_device(request.device, verdict_->device_list().plain(), verdict_->devices());
}

Progress Controller::recheck(const Request& request) {
  if (verdict_->paused()) return at_once(Outcome::failed, "The probes are paused; run `accelvitals resume`.");
  scheduler_->recheck(request.probes);
  return verdict_after("Rechecked.");
}

Progress Controller::clear(const Request& request) {
  const auto device = request.device.empty() ? std::nullopt : std::optional(device_of(request));
  auto [ended, kept] = verdict_->clear(request.probes, device, request.reason);
  for (const ReportedFinding& own : report_().findings) {
    if (!own.is(reasons::state_discarded)) continue;
    const bool is_meant = device.value_or("").empty() && (request.reason.empty() || request.reason == own.reason);
    if (is_meant) store_->forget_load_trouble();
    (is_meant ? ended : kept).push_back(own);
  }
  if (ended.empty() && !request.reason.empty())
    throw no_match(fault_text(request.reason, device.value_or("")) + " is not held", "clear", kept);
  std::string deed = ended.empty() ? "No failure was ended." : ended_text(ended);
  if (!kept.empty() && !device) {
    deed += text(" Kept what only a repair ends. After one, run {}.", commands_for("clear", kept));
  } else if (!kept.empty() && ended.empty()) {
    deed += text(" These would match: {}.", commands_for("clear", kept));
  }
  return recheck_after(request.probes, deed);
}

Progress Controller::forget(const Request& request) {
  const std::string device = device_of(request);
  if (device.empty()) throw UsageError("forget takes one device; `accelvitals devices` lists them");
  const auto ended = verdict_->forget(device);
  return recheck_after(
      {}, text("{} is expected only as it is now.{}", device, ended.empty() ? "" : " " + ended_text(ended)));
}

Progress Controller::recheck_after(const Strings& probes, const std::string& deed) {
  scheduler_->recheck(probes);
  if (!verdict_->paused()) return verdict_after(deed);
  return [this, deed]() -> std::optional<Answer> {
    if (scheduler_->is_rechecking()) return std::nullopt;
    return Answer{Outcome::done, deed + " The report follows when the pause ends."};
  };
}

Progress Controller::pause(Duration length) {
  if (length <= Duration(0) || length > longest_pause)
    throw UsageError(text("a pause lasts more than 0s and at most {}", duration_text(longest_pause)));
  verdict_->pause(length, Moment::now());
  scheduler_->follow_pause();
  return [this]() -> std::optional<Answer> {
    const auto& pause = verdict_->paused();
    if (!pause) return Answer{Outcome::failed, "The pause ended before the running probes did."};
    if (!session_->supervisor().is_idle()) return std::nullopt;
    const std::string paused = text("Paused until {}.", time_text(pause->until));
    for (const auto& worker : session_->supervisor().stuck()) {
      if (worker.driver.empty()) continue;
      return Answer{Outcome::failed, text("{} But process {} of the {} probe cannot be killed, and may hold a device.",
                                          paused, worker.group, worker.probe)};
    }
    return Answer{Outcome::done, paused + " No worker holds a device."};
  };
}

Progress Controller::resume() {
  if (!verdict_->paused()) return at_once(Outcome::done, "The probes were not paused.");
  verdict_->resume(now());
  scheduler_->follow_pause();
  return verdict_after("Resumed.");
}

Progress Controller::accept(const Request& request) {
  if (request.length <= Duration(0)) throw UsageError("say for how long, as in --for 7d");
  const Acceptance acceptance{device_of(request), request.reason,
                              std::chrono::ceil<std::chrono::seconds>(wall_now() + request.length), request.note,
                              wall_now()};
  std::vector<ReportedFinding> problems = verdict_->problems();
  // What only the report has, such as a stale result or a finding about the daemon.
  const Report report = report_();
  for (const auto* finding : report.all_findings()) {
    if (finding->is_problem()) problems.push_back(*finding);
  }
  const std::string fault = fault_text(acceptance.reason, acceptance.device);
  if (std::ranges::none_of(problems, [&](const Finding& problem) { return acceptance.names(problem); }))
    throw no_match(fault + " is not a problem now", "accept", problems);
  if (!verdict_->accept(acceptance, problems))
    return at_once(Outcome::failed, text("There are {} acceptances already; revoke some.", Verdict::acceptance_limit));
  return at_once(Outcome::done,
                 with_verdict(text("Accepted {}, as it is now, until {}.", fault, time_text(acceptance.until))));
}

Progress Controller::revoke(const Request& request) {
  const std::string device = device_of(request);
  const std::string fault = fault_text(request.reason, device);
  if (!verdict_->revoke(device, request.reason))
    throw UsageError(text("{} is not accepted; see `accelvitals accept --list`", fault));
  scheduler_->recheck({});  // an accepted fault is not polled for
  return at_once(Outcome::done, with_verdict(text("{} is no longer accepted.", fault)));
}

Progress Controller::list_acceptances() {
  Answer answer{Outcome::done, "", report_().acceptances};
  answer.message = counted(answer.acceptances->size(), "acceptance") + ".";
  return [answer] { return answer; };
}

Progress Controller::list_devices() {
  return [answer = Answer{Outcome::done, "", {}, report_().devices}] { return answer; };
}

Progress Controller::take_results(const Request& request) {
  if (request.probes.size() != 1) throw UsageError("results are of one probe");
  verdict_->absorb_test(request.probes.front(), request.findings, request.cards, Moment::now());
  return at_once(Outcome::done, with_verdict("Taken."));
}

std::string Controller::with_verdict(const std::string& deed) const {
  const Report report = report_();
  return text("{} Now {}. {}", deed, trim(to_readiness(report)), report.summary);
}

Progress Controller::verdict_after(const std::string& deed) {
  return [this, deed]() -> std::optional<Answer> {
    if (verdict_->paused()) return Answer{Outcome::failed, "A pause began before the probes had run."};
    if (scheduler_->is_rechecking()) return std::nullopt;
    return Answer{Outcome::done, with_verdict(deed)};
  };
}

}  // namespace accelvitals::control
