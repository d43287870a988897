#pragma once

#include "daemon/control/socket.hpp"
#include "daemon/scheduling/scheduler.hpp"

namespace accelvitals {
class Session;
class StateStore;
}  // namespace accelvitals

namespace accelvitals::control {

/// Carries out an operator's commands on the verdict and the scheduler. The caller publishes the change.
class Controller {
 public:
  Controller(Session& session, Verdict& verdict, Scheduler& scheduler, StateStore& store,
             std::function<Report()> report)
      : session_(&session), verdict_(&verdict), scheduler_(&scheduler), store_(&store), report_(std::move(report)) {}

  Progress handle(const Request& request);
  /// The device's own name, or nothing for `node`. Throws UsageError for one that the verdict does not know.
  [[nodiscard]] std::string device_of(const Request& request) const;

 private:
  Progress recheck(const Request& request);
  Progress clear(const Request& request);
  Progress forget(const Request& request);
  Progress pause(Duration length);
  Progress resume();
  Progress accept(const Request& request);
  Progress revoke(const Request& request);
  Progress list_acceptances();
  Progress list_devices();
  Progress take_results(const Request& request);

  [[nodiscard]] std::string with_verdict(const std::string& deed) const;
  /// Waits for the rechecks, then says `deed` and the node's verdict.
  Progress verdict_after(const std::string& deed);
  /// Rechecks these probes, or all, as far as a pause allows, and then does the same.
  Progress recheck_after(const Strings& probes, const std::string& deed);

  Session* session_;
  Verdict* verdict_;
  Scheduler* scheduler_;
  StateStore* store_;
  std::function<Report()> report_;
};

}  // namespace accelvitals::control
