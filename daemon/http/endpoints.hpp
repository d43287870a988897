#pragma once

#include "daemon/http/routes.hpp"
#include "daemon/http/web_gate.hpp"

namespace accelvitals::http {

/// Where the daemon serves: `listen` under its web config, `local_listen` and `report_socket`.
class Endpoints {
 public:
  /// `report_socket` and `web_config` may be empty. Throws if the web config is wrong, or it cannot listen.
  Endpoints(const Board& board, const Address& listen, const std::optional<Address>& local_listen,
            const std::string& report_socket, const std::string& web_config, const Log& log);
  ~Endpoints();

  /// For the log: "https://0.0.0.0:19405/health and http://127.0.0.1:19407/readyz".
  [[nodiscard]] std::string urls() const;
  /// Whether every server's thread has done some work since the last call.
  bool made_progress();
  [[nodiscard]] bool has_current_config() const { return !settings_ || settings_->is_current(); }

 private:
  [[nodiscard]] bool uses_tls() const { return settings_ && settings_->latest()->tls; }
  SharedReply answer_locally(const Request& request);
  SharedReply answer_on_socket(const Request& request);

  // One for each server's thread.
  Routes routes_;
  Routes local_routes_;
  Routes socket_routes_;
  std::optional<LiveWebSettings> settings_;
  std::optional<WebGate> gate_;
  std::unique_ptr<Server> local_server_;
  std::unique_ptr<Server> socket_server_;
  std::unique_ptr<Server> server_;
};

}  // namespace accelvitals::http
