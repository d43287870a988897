#pragma once

#include "daemon/http/routes.hpp"
#include "daemon/http/server.hpp"
#include "daemon/scheduling/scheduler.hpp"
#include "daemon/service/changes.hpp"
#include "daemon/service/log.hpp"
#include "daemon/session.hpp"
#include "daemon/state/state_store.hpp"

namespace accelvitals {

/// The running daemon: it joins the scheduler to HTTP, the log, the state folder and systemd.
class Service {
 public:
  Service(Session& session, Log log);

  /// Until SIGTERM or SIGINT.
  void run();

 private:
  void publish();
  void announce(const Report& report, const std::vector<Change>& changes);
  void save(const Records& records, bool urgent);
  void beat();

  Session* session_;
  Log log_;
  StateStore store_;
  SavedState saved_;
  Instant saved_at_;
  Scheduler scheduler_;
  Board board_;
  http::Routes routes_{board_};
  std::optional<http::Server> server_;
  ChangeTracker changes_;
  std::string readiness_;
  EventLoop::Handle expiry_timer_;
};

}  // namespace accelvitals
