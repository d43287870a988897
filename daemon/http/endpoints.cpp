#include "daemon/http/endpoints.hpp"

#include "base/format.hpp"

namespace accelvitals::http {

Endpoints::Endpoints(const Board& board, const Address& listen, const std::optional<Address>& local_listen,
                     const std::string& web_config, const Log& log)
    : routes_(board), local_routes_(board) {
  Site site{[this](const Request& request) { return routes_.answer(request, now()); }};
  if (!web_config.empty()) site.gate = &gate_.emplace(settings_.emplace(web_config, log));
  if (local_listen) {
    local_server_ = serve_plain(
        *local_listen, {.answer = [this](const Request& request) { return answer_locally(request); }, .share = 8});
  }
  // Last: once it runs, only the destructor can take it down in the right order.
  server_ = uses_tls() ? TlsModule::load().serve(listen, site, [this] { return settings_->latest()->tls; })
                       : serve_plain(listen, site);
}

Endpoints::~Endpoints() {
  if (gate_) gate_->stop();
}

std::string Endpoints::urls() const {
  const std::string url = text("{}://{}/health", uses_tls() ? "https" : "http", server_->address().str());
  return local_server_ ? text("{} and http://{}/readyz", url, local_server_->address().str()) : url;
}

bool Endpoints::made_progress() {
  const bool local_did = !local_server_ || local_server_->made_progress();
  return server_->made_progress() && local_did;
}

SharedReply Endpoints::answer_locally(const Request& request) {
  const std::string_view path = before(request.target, "?");
  if (path != "/livez" && path != "/readyz") return refusal(404, "not found; this port has only /livez and /readyz");
  return local_routes_.answer(request, now());
}

}  // namespace accelvitals::http
