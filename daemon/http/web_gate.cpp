#include "daemon/http/web_gate.hpp"

namespace accelvitals::http {

void WebGate::admit(std::string_view authorization, Decided decided) {
  const auto settings = settings_->latest();
  if (!take_token(settings->config.rate_limit)) return decided(refusal(429, "too many requests"));
  if (settings->config.users.empty()) return decided(nullptr);
  passwords_.check(authorization, settings->config.users, [decided = std::move(decided)](Passwords::Result result) {
    switch (result) {
      case Passwords::Result::right: return decided(nullptr);
      case Passwords::Result::wrong: return decided(refusal(401, "this needs a user and the right password"));
      // Not 503, which says that the node is unfit.
      case Passwords::Result::busy: return decided(refusal(429, "too many passwords are waiting to be checked"));
    }
  });
}

bool WebGate::take_token(const RateLimit& limit) {
  if (std::exchange(limit_, limit) != limit) bucket_ = TokenBucket(limit.burst, limit.interval);
  if (limit.burst == 0) return true;
  const Instant at = now();
  if (bucket_.next_token() > at) return false;
  bucket_.take(at);
  return true;
}

}  // namespace accelvitals::http
