#pragma once

#include "daemon/control/socket.hpp"
#include "daemon/scheduling/scheduler.hpp"

namespace accelvitals::control {

/// Carries out an operator's commands.
class Controller {
 public:
  Controller(Scheduler& scheduler, const Supervisor& supervisor, std::function<Report()> report)
      : scheduler_(&scheduler), supervisor_(&supervisor), report_(std::move(report)) {}

  Progress handle(const Request& request);

 private:
  Progress recheck(const Request& request);
  Progress clear(const Request& request);
  Progress pause(Duration length);
  Progress resume();
  /// Waits for the rechecks, then says `deed` and the node's verdict.
  Progress verdict_after(const std::string& deed);

  Scheduler* scheduler_;
  const Supervisor* supervisor_;
  std::function<Report()> report_;
};

}  // namespace accelvitals::control
