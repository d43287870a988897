#pragma once

#include "daemon/events/token_bucket.hpp"
#include "daemon/http/passwords.hpp"
#include "daemon/http/web_settings.hpp"

namespace accelvitals::http {

/// Applies a web config's rate limit, users and headers.
class WebGate final : public Gate {
 public:
  explicit WebGate(const LiveWebSettings& settings) : settings_(&settings) {}

  void admit(std::string_view authorization, Decided decided) override;
  [[nodiscard]] Headers headers() const override { return settings_->latest()->config.headers; }
  /// Call it before the server goes: no decision then comes from another thread.
  void stop() { passwords_.stop(); }

 private:
  bool take_token(const RateLimit& limit);

  const LiveWebSettings* settings_;
  RateLimit limit_;
  TokenBucket bucket_{0, {}};
  Passwords passwords_;
};

}  // namespace accelvitals::http
