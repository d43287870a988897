#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <variant>

#include "daemon/http/tls_module.hpp"
#include "daemon/service/log.hpp"

namespace accelvitals::http {

/// A web config that is known to work.
struct WebSettings {
  WebConfig config;
  SharedTlsContext tls;  ///< Null without TLS.
};

/// Reads a web config and checks all of it, with its certificates and key. Throws UsageError.
WebSettings load_web_settings(const std::string& file);

/// Follows a web config and the files that it names, on a thread of its own. The last good settings stay in use.
class LiveWebSettings {
 public:
  /// Throws UsageError.
  LiveWebSettings(std::string file, Log log);

  [[nodiscard]] std::shared_ptr<const WebSettings> latest() const;
  /// False while the files hold something that was rejected.
  [[nodiscard]] bool is_current() const { return is_current_; }

 private:
  using Reading = std::variant<WebConfig, std::string>;  ///< The string says what is wrong.

  void follow(const std::stop_token& stop);
  [[nodiscard]] Reading read() const;
  void adopt(const Reading& reading);

  std::string file_;
  Log log_;
  mutable std::mutex mutex_;
  std::shared_ptr<const WebSettings> settings_;
  std::atomic<bool> is_current_ = true;
  std::jthread thread_;
};

}  // namespace accelvitals::http
