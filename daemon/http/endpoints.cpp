#include "daemon/http/endpoints.hpp"

#include "base/format.hpp"

namespace accelvitals::http {

Endpoints::Endpoints(const Board& board, const Address& listen, const std::optional<Address>& local_listen,
                     const std::string& report_socket, const std::string& web_config, const Log& log)
    : routes_(board), local_routes_(board), socket_routes_(board) {
  Site site{[this](const Request& request) { return routes_.answer(request, now()); }};
  if (!web_config.empty()) site.gate = &gate_.emplace(settings_.emplace(web_config, log));
  if (local_listen) {
    local_server_ = serve_plain(
        *local_listen, {.answer = [this](const Request& request) { return answer_locally(request); }, .share = 8});
  }
  if (!report_socket.empty()) {
    socket_server_ = serve_on_socket(
        report_socket, {.answer = [this](const Request& request) { return answer_on_socket(request); }, .share = 8});
  }
  // Last: once it runs, only the destructor can take it down in the right order.
  server_ = uses_tls() ? TlsModule::load().serve(listen, site, [this] { return settings_->latest()->tls; })
                       : serve_plain(listen, site);
}

Endpoints::~Endpoints() {
  if (gate_) gate_->stop();
}

std::string Endpoints::urls() const {
  Strings all{text("{}://{}/health", uses_tls() ? "https" : "http", server_->address())};
  if (local_server_) all.push_back(text("http://{}/readyz", local_server_->address()));
  if (socket_server_) all.push_back("unix:" + socket_server_->address());
  return list_in_prose(all);
}

bool Endpoints::made_progress() {
  const bool local_did = !local_server_ || local_server_->made_progress();
  const bool socket_did = !socket_server_ || socket_server_->made_progress();
  return server_->made_progress() && local_did && socket_did;
}

SharedReply Endpoints::answer_locally(const Request& request) {
  const std::string_view path = before(request.target, "?");
  if (path != "/livez" && path != "/readyz") return refusal(404, "not found; this port has only /livez and /readyz");
  return local_routes_.answer(request, now());
}

SharedReply Endpoints::answer_on_socket(const Request& request) {
  const std::string_view path = before(request.target, "?");
  if (path != "/health" && path != "/readyz")
    return refusal(404, "not found; this socket has only /health and /readyz");
  return socket_routes_.answer(request, now());
}

}  // namespace accelvitals::http
