#include "daemon/service/service.hpp"

#include <csignal>

#include "base/format.hpp"
#include "daemon/reasons.hpp"
#include "daemon/service/systemd.hpp"
#include "exporters/one_line.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

/// Results that only confirm the last ones are saved this often, to keep them fresh for a restart.
constexpr Duration save_period = std::chrono::minutes(1);

void log_change(const Log& log, const Change& change) {
  const std::string to(change.to ? name_of(*change.to) : "cleared");
  const std::string from(change.from ? name_of(*change.from) : "");
  const std::string what =
      join(words(text("{}/{} {} {}", change.probe, change.key.check, change.key.device, change.key.subject)), " ");
  Log::Level level = change.to > Status::pass ? Log::Level::warning : Log::Level::info;
  if (change.to == Status::fail) level = Log::Level::error;
  log.write(level,
            text("{}: {}{}{}{}: {}{}{}", what, from, from.empty() ? "" : " -> ", to,
                 change.reason.empty() ? "" : text(" ({})", change.reason), change.message,
                 change.fix.empty() ? "" : " Fix: ", change.fix),
            {{"probe", change.probe},
             {"check", change.key.check},
             {"device", change.key.device},
             {"subject", change.key.subject},
             {"status", to},
             {"previous", from},
             {"reason", change.reason}});
}

/// A probe that had no valid result when the daemon started is pending, not stale.
SavedState without_expired(SavedState state, const std::vector<ProbePlan>& plans) {
  for (const auto& plan : plans) {
    auto& result = state.probes[plan.name].result;
    if (result && result->finished_at + blank_record(plan).lifetime <= now()) result.reset();
  }
  return state;
}

}  // namespace

Service::Service(Session& session, Log log)
    : session_(&session),
      log_(std::move(log)),
      store_(session.state_folder(), [log = log_](const std::string& words) { log.write(Log::Level::warning, words); }),
      saved_(without_expired(store_.load(session.boot()), session.plans())),
      scheduler_(session.supervisor(), session.plans(), saved_.probes, [this] { publish(); }) {}

void Service::run() {
  EventLoop& loop = session_->supervisor().loop();
  board_.post({session_->evidence(scheduler_.records()), {}});
  server_.emplace(session_->listen_address(),
                  [this](const http::Request& request) { return routes_.answer(request, now()); });
  log_.write(Log::Level::info,
             text("accelvitals {} is serving http://{}/health", ACCELVITALS_VERSION, server_->address().str()));
  systemd::notify("READY=1");
  publish();

  const Duration period = std::min(Board::beat_period, systemd::watchdog_period().value_or(Board::beat_period));
  const auto heartbeat = loop.every(period, [this] { beat(); });
  loop.run_until([&] { return session_->interrupted(); });

  systemd::notify("STOPPING=1");
  server_.reset();  // the port is free even if a worker cannot be ended
  save(scheduler_.records(), true);
  session_->supervisor().shut_down();
  log_.write(Log::Level::info, "stopped");
}

void Service::beat() {
  board_.beat(now());
  if (server_ && server_->made_progress() && systemd::watchdog_period()) systemd::notify("WATCHDOG=1");
}

void Service::publish() {
  const Instant at = now();
  const Evidence evidence = session_->evidence(scheduler_.records());
  board_.post({evidence,
               {{"build_info", "The version of accelvitals.", 1, {{"version", ACCELVITALS_VERSION}}},
                {"state_saved", "1 if the state folder took the last write.", store_.is_saving_well() ? 1.0 : 0.0},
                {"log_lines_dropped_total",
                 "Log lines lost to a stalled reader.",
                 static_cast<double>(log_.dropped_lines()),
                 {},
                 MetricKind::counter}}});
  const Report report = judge(evidence, at, wall_now());
  const auto changes = changes_.observe(report);
  announce(report, changes);
  save(evidence.records, !changes.empty());
  if (const Instant expiry = evidence.next_expiry(at); expiry != Instant::max()) {
    expiry_timer_ = session_->supervisor().loop().after(expiry - at, [this] { publish(); });
  }
}

void Service::announce(const Report& report, const std::vector<Change>& changes) {
  for (const auto& change : changes) log_change(log_, change);
  const std::string readiness(trim(to_readiness(report)));
  if (std::exchange(readiness_, readiness) != readiness) systemd::notify("STATUS=" + readiness);
}

void Service::save(const Records& records, bool urgent) {
  urgent |= std::ranges::any_of(records, [&](const auto& record) {
    const ProbeMemory& saved = saved_.probes[record->name];
    return saved.state != record->memory.state || saved.result.has_value() != record->memory.result.has_value();
  });
  if (!urgent && now() - saved_at_ < save_period) return;
  // What is known of a probe that is switched off for now is kept.
  for (const auto& record : records) saved_.probes[record->name] = record->memory;
  saved_at_ = now();
  store_.save(saved_);
}

}  // namespace accelvitals
