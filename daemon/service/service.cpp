#include "daemon/service/service.hpp"

#include <malloc.h>

#include <csignal>

#include "base/format.hpp"
#include "daemon/service/systemd.hpp"
#include "exporters/one_line.hpp"

namespace accelvitals {
namespace {

/// Results that only confirm the last ones are saved this often, to keep them fresh for a restart.
constexpr Duration save_period = std::chrono::minutes(1);

NodeWatcher::Interest interest_of(const std::vector<ProbePlan>& plans, const Supervisor& supervisor) {
  NodeWatcher::Interest interest{supervisor.root(), supervisor.library_path(), 0, {}};
  bool wants_every_line = false;
  for (const auto& plan : plans) {
    interest.events |= plan.wake_on;
    if ((plan.wake_on & AV_EVENT_KERNEL_LOG) == 0) continue;
    append(interest.log_words, plan.log_words);
    wants_every_line |= plan.log_words.empty();
  }
  if (wants_every_line) interest.log_words.clear();
  return interest;
}

}  // namespace

Service::Service(Session& session, Log log)
    : session_(&session),
      supervisor_(&session.supervisor()),
      log_(std::move(log)),
      store_(session.state_folder()),
      saved_(store_.load(session.boot())),
      journal_(log_, *saved_.history),
      scheduler_(*supervisor_, saved_.pause, [this] { publish(); }),
      controller_(scheduler_, *supervisor_, [this] { return judge(evidence(), now(), wall_now()); }) {}

void Service::run() {
  EventLoop& loop = supervisor_->loop();
  supervisor_->inherit(saved_.stuck);
  follow_plans();
  board_.post({evidence(), own_health_.metrics(), journal_.history()});
  server_.emplace(session_->listen_address(),
                  [this](const http::Request& request) { return routes_.answer(request, now()); });
  const auto hangup = loop.on_signal(SIGHUP, [this] { reload(); });
  open_control_socket();
  log_.write(Log::Level::info,
             text("accelvitals {} is serving http://{}/health", ACCELVITALS_VERSION, server_->address().str()));
  systemd::notify("READY=1");
  journal_.observe(judge(evidence(), now(), wall_now()));
  publish();

  supervisor_->on_stuck = [this] { publish(); };
  supervisor_->on_release = [this](const auto& driver, const auto& probe) { scheduler_.release(driver, probe); };
  const Duration period = std::min(Board::beat_period, systemd::watchdog_period().value_or(Board::beat_period));
  const auto heartbeat = loop.every(period, [this] { beat(); });
  loop.run_until([&] { return session_->interrupted(); });

  systemd::notify("STOPPING=1");
  server_.reset();  // the port is free even if a worker cannot be ended
  control_socket_.reset();
  save(true);
  supervisor_->shut_down();
  save(false);  // with the workers that turned out to be stuck
  log_.write(Log::Level::info, "stopped");
}

void Service::follow_plans() {
  const auto interest = interest_of(session_->plans(), *supervisor_);
  if (!watcher_ || watcher_->interest() != interest) {
    const auto warn = [this] {
      log_.write(Log::Level::warning,
                 "some folders are not watched, so changes there wait for the next interval; raise the sysctls "
                 "fs.inotify.max_user_instances and max_user_watches");
    };
    watcher_.emplace(supervisor_->loop(), interest,
                     NodeWatcher::Listener{[this](std::uint32_t events) { scheduler_.wake(events); }, warn});
  }
  scheduler_.follow(session_->plans(), saved_.probes);
}

void Service::reload() {
  if (!control_socket_) open_control_socket();
  session_->reload([this](const Session::Reload& outcome) {
    config_is_current_ = outcome.rejection.empty();
    if (config_is_current_) {
      save(true);  // what is known of a probe that is now switched off
      follow_plans();
      log_.write(Log::Level::info, "reloaded the config");
    } else {
      log_.write(Log::Level::error, "the config was not reloaded, and the old one stays: " + outcome.rejection);
    }
    for (const auto& key : outcome.needs_restart) log_.write(Log::Level::warning, key + " changes only at a restart");
    publish();
  });
}

/// A plugin that could not be loaded at the start runs with default settings, until a run shows that it loads.
void Service::describe_late_plugins() {
  std::uint64_t runs = 0;
  for (const auto& record : scheduler_.records()) {
    const auto plan = std::ranges::find(session_->plans(), record->name, &ProbePlan::name);
    if (!plan->is_described) runs += record->runs.all - record->runs.unfinished;
  }
  if (std::exchange(undescribed_runs_, runs) >= runs) return;
  session_->rediscover([this] {
    follow_plans();
    publish();
  });
}

void Service::open_control_socket() {
  try {
    store_.make_folder();
    control_socket_.emplace(supervisor_->loop(), store_.folder(),
                            [this](const control::Request& request) { return on_command(request); });
  } catch (const std::exception& error) {
    log_.write(Log::Level::warning, text("recheck, pause, resume and clear will not work: {}", error.what()));
  }
}

control::Progress Service::on_command(const control::Request& request) {
  const std::string length = request.length > Duration(0) ? duration_text(request.length) : "";
  log_.write(
      Log::Level::info,
      join(words(text("command: {} {} {} {}", request.command, length, request.device, join(request.probes))), " "));
  if (request.command == "clear" && request.device.empty()) store_.forget_load_trouble();
  return controller_.handle(request);
}

void Service::beat() {
  board_.beat(now());
  if (!server_) return;
  if (server_->made_progress() && systemd::watchdog_period()) systemd::notify("WATCHDOG=1");
  log_.tell_of_losses();
  describe_late_plugins();
  if (update_own_health()) publish();
  if (!store_.save_trouble().empty()) save(true);
  ::malloc_trim(0);  // what a flood from a worker or a crowd of clients left behind
}

bool Service::update_own_health() {
  return own_health_.update({scheduler_.paused(), store_.save_trouble(), store_.load_trouble(), log_.is_blocked(),
                             log_.dropped_lines(), supervisor_->stuck().size(), config_is_current_});
}

Evidence Service::evidence() const {
  Evidence evidence = session_->evidence(scheduler_.records());
  evidence.own_findings = own_health_.findings();
  return evidence;
}

void Service::publish() {
  const Instant at = now();
  update_own_health();
  Evidence latest = evidence();
  const Report report = judge(latest, at, wall_now());
  const Instant expiry = latest.next_expiry(at);
  const bool changed = journal_.observe(report);
  board_.post({std::move(latest), own_health_.metrics(), journal_.history()});
  const std::string readiness(trim(to_readiness(report)));
  if (std::exchange(readiness_, readiness) != readiness) systemd::notify("STATUS=" + readiness);
  save(changed);
  if (expiry != Instant::max()) expiry_timer_ = supervisor_->loop().after(expiry - at, [this] { publish(); });
}

void Service::save(bool urgent) {
  const Records records = scheduler_.records();
  auto stuck = supervisor_->stuck();
  urgent |= saved_.pause != scheduler_.paused() || saved_.stuck.size() != stuck.size();
  urgent |= std::ranges::any_of(records, [&](const auto& record) {
    const ProbeMemory& saved = saved_.probes[record->name];
    const ProbeMemory& latest = record->memory;
    return saved.state != latest.state || saved.clears != latest.clears ||
           saved.result.has_value() != latest.result.has_value();
  });
  if (!urgent && now() - saved_at_ < save_period) return;
  // Of a probe that is switched off for now, only what it would need again is kept.
  std::erase_if(saved_.probes, [](auto& entry) { return entry.second.state.empty() && entry.second.failures.empty(); });
  for (const auto& record : records) saved_.probes[record->name] = record->memory;
  saved_.stuck = std::move(stuck);
  saved_.pause = scheduler_.paused();
  saved_.history = journal_.history();
  saved_at_ = now();
  store_.save(saved_);
}

}  // namespace accelvitals
