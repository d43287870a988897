#include "daemon/control/controller.hpp"

#include "base/format.hpp"
#include "daemon/config/values.hpp"
#include "daemon/supervision/supervisor.hpp"
#include "exporters/one_line.hpp"

namespace accelvitals::control {
namespace {

Progress at_once(Outcome outcome, const std::string& message) {
  return [answer = Answer{outcome, message}] { return answer; };
}

Strings devices_in(const Records& records) {
  Strings devices;
  const auto add_from = [&](const std::vector<ReportedFinding>& findings) {
    for (const auto& finding : findings) {
      if (finding.key.device.empty()) continue;
      add_unique(devices, std::string(before(finding.key.device, "/")));
      add_unique(devices, finding.key.device);
    }
  };
  for (const auto& record : records) {
    add_from(record->memory.failures);
    if (record->memory.result) add_from(record->memory.result->findings);
  }
  return devices;
}

/// A PCI address as lspci (3b:00.0), nvidia-smi (00000000:3B:00.0) or an Xid line (0000:3b:00) spells it, too.
std::optional<std::string> device_meant(const std::string& typed, const Strings& devices) {
  if (is_among(typed, devices)) return typed;
  const std::string lower = lowercase(typed);
  for (const auto& device : devices) {
    if (is_among(device, Strings{lower, "0000:" + lower, lower + ".0"}) || "0000" + device == lower) return device;
  }
  return std::nullopt;
}

}  // namespace

Progress Controller::handle(const Request& request) {
  Strings names;
  for (const auto& record : scheduler_->records()) names.push_back(record->name);
  for (const auto& name : request.probes) {
    if (!is_among(name, names)) return at_once(Outcome::mistaken, values::unknown_name("probe", name, names));
  }
  if (request.command == "recheck") return recheck(request);
  if (request.command == "clear") return clear(request);
  if (request.command == "pause") return pause(request.length);
  if (request.command == "resume") return resume();
  return at_once(Outcome::mistaken, "The running daemon does not know this command; restart it.");
}

Progress Controller::recheck(const Request& request) {
  if (scheduler_->paused()) return at_once(Outcome::failed, "The probes are paused; run `accelvitals resume`.");
  scheduler_->recheck(request.probes);
  return verdict_after("Rechecked.");
}

Progress Controller::clear(const Request& request) {
  const Strings devices = devices_in(scheduler_->records());
  const auto device = request.device.empty() ? "" : device_meant(request.device, devices);
  if (!device) return at_once(Outcome::mistaken, values::unknown_name("device", request.device, devices));
  scheduler_->clear(request.probes, *device);
  const std::string deed = text("Cleared what was remembered of {}.", device->empty() ? "every device" : *device);
  if (scheduler_->paused()) return at_once(Outcome::done, deed + " The report follows when the pause ends.");
  return verdict_after(deed);
}

Progress Controller::pause(Duration length) {
  if (length <= Duration(0) || length > longest_pause)
    return at_once(Outcome::mistaken, text("a pause lasts more than 0s and at most {}", duration_text(longest_pause)));
  scheduler_->pause(length);
  return [this]() -> std::optional<Answer> {
    const auto& pause = scheduler_->paused();
    if (!pause) return Answer{Outcome::failed, "The pause ended before the running probes did."};
    if (!supervisor_->is_idle()) return std::nullopt;
    const std::string paused = text("Paused until {}.", time_text(pause->until));
    for (const auto& worker : supervisor_->stuck()) {
      if (worker.driver.empty()) continue;
      return Answer{Outcome::failed, text("{} But process {} of the {} probe cannot be killed, and may hold a device.",
                                          paused, worker.group, worker.probe)};
    }
    return Answer{Outcome::done, paused + " No worker holds a device."};
  };
}

Progress Controller::resume() {
  if (!scheduler_->paused()) return at_once(Outcome::done, "The probes were not paused.");
  scheduler_->resume();
  return verdict_after("Resumed.");
}

Progress Controller::verdict_after(const std::string& deed) {
  return [this, deed]() -> std::optional<Answer> {
    if (scheduler_->paused()) return Answer{Outcome::failed, "A pause began before the probes had run."};
    if (scheduler_->is_rechecking()) return std::nullopt;
    const Report report = report_();
    return Answer{Outcome::done, text("{} Now {}. {}", deed, trim(to_readiness(report)), report.summary)};
  };
}

}  // namespace accelvitals::control
