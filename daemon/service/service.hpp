#pragma once

#include "daemon/control/controller.hpp"
#include "daemon/events/node_watcher.hpp"
#include "daemon/history/recorder.hpp"
#include "daemon/http/endpoints.hpp"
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
  void on_replanned(const Session::Reload& outcome);
  void take_over_state();
  void record_from(const SavedState& saved);
  void open_control_socket();
  [[nodiscard]] control::Progress page(const std::string& target) const;
  control::Progress on_command(const control::Request& request);
  /// Empty for the node, and for a name that the controller will refuse.
  [[nodiscard]] Device device_named_in(const control::Request& request) const;

  bool update_own_health();
  [[nodiscard]] Snapshot snapshot() const;
  void publish();
  void save(bool urgent);
  void beat();

  Session* session_;
  Supervisor* supervisor_;
  Log log_;
  StateStore store_;
  SavedState saved_;  ///< Without its verdict, which is `verdict_`.
  Instant saved_at_;
  std::uint64_t saved_revision_ = 0;
  Verdict verdict_;
  Journal journal_;
  EventRecorder recorder_;
  OwnHealth own_health_;
  Scheduler scheduler_;
  control::Controller controller_;
  std::optional<control::Socket> control_socket_;
  std::optional<NodeWatcher> watcher_;
  Board board_;
  std::optional<http::Endpoints> server_;
  std::string readiness_;
  bool config_is_current_ = true;
  EventLoop::Handle expiry_timer_;
};

}  // namespace accelvitals
