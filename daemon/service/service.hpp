#pragma once

#include "daemon/control/controller.hpp"
#include "daemon/events/node_watcher.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/server.hpp"
#include "daemon/service/journal.hpp"
#include "daemon/service/own_health.hpp"
#include "daemon/session.hpp"

namespace accelvitals {

/// The running daemon: it joins the scheduler to HTTP, node events, the control socket, the log, the state folder
/// and systemd.
class Service {
 public:
  Service(Session& session, Log log);

  /// Until SIGTERM or SIGINT.
  void run();

 private:
  void follow_plans();
  void reload();
  void describe_late_plugins();
  void open_control_socket();
  control::Progress on_command(const control::Request& request);

  bool update_own_health();
  [[nodiscard]] Evidence evidence() const;
  void publish();
  void save(bool urgent);
  void beat();

  Session* session_;
  Supervisor* supervisor_;
  Log log_;
  StateStore store_;
  SavedState saved_;
  Instant saved_at_;
  Journal journal_;
  OwnHealth own_health_;
  Scheduler scheduler_;
  control::Controller controller_;
  std::optional<control::Socket> control_socket_;
  std::optional<NodeWatcher> watcher_;
  Board board_;
  http::Routes routes_{board_};
  std::optional<http::Server> server_;
  std::string readiness_;
  bool config_is_current_ = true;
  std::uint64_t undescribed_runs_ = 0;
  EventLoop::Handle expiry_timer_;
};

}  // namespace accelvitals
