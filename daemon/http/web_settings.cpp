#include "daemon/http/web_settings.hpp"

#include "base/format.hpp"
#include "daemon/http/passwords.hpp"

namespace accelvitals::http {
namespace {

constexpr Duration look_period = std::chrono::seconds(1);

WebSettings prepared(const std::string& file, WebConfig config, const WebSettings& earlier) {
  try {
    if (!config.users.empty()) load_bcrypt();
    auto tls =
        config.tls && config.tls != earlier.config.tls ? TlsModule::load().make_context(*config.tls) : earlier.tls;
    return {std::move(config), std::move(tls)};
  } catch (const std::runtime_error& error) {
    throw UsageError(text("{}: {}", file, error.what()));
  }
}

/// A file that was cut short can still be valid, and must not open the port to everyone.
const char* change_for_a_restart(const WebConfig& from, const WebConfig& to) {
  if (from.tls.has_value() != to.tls.has_value()) return "turning TLS on or off";
  if (!from.users.empty() && to.users.empty()) return "removing the last user";
  const auto shuts_out_strangers = [](const TlsSettings& tls) {
    return tls.client_auth.verifies && (tls.client_auth.insists || !tls.allowed_names.empty());
  };
  if (from.tls && shuts_out_strangers(*from.tls) && !shuts_out_strangers(*to.tls))
    return "no longer requiring a verified client certificate";
  return nullptr;
}

}  // namespace

WebSettings load_web_settings(const std::string& file) { return prepared(file, read_web_config(file), {}); }

LiveWebSettings::LiveWebSettings(std::string file, Log log)
    : file_(std::move(file)),
      log_(std::move(log)),
      settings_(std::make_shared<WebSettings>(load_web_settings(file_))),
      thread_([this](const std::stop_token& stop) { follow(stop); }) {}

std::shared_ptr<const WebSettings> LiveWebSettings::latest() const {
  const std::lock_guard guard(mutex_);
  return settings_;
}

/// It compares contents, which works through any swap of links or mounts. A change counts once two looks agree, so
/// that files are not judged while they are being written.
void LiveWebSettings::follow(const std::stop_token& stop) {
  Reading judged = latest()->config;
  Reading seen = judged;
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, look_period, [&] { return stop.stop_requested(); })) {
    const Reading before = std::exchange(seen, read());
    if (seen != before || seen == judged) continue;
    judged = seen;
    try {
      adopt(seen);
      is_current_ = true;
      log_.write(Log::Level::info, "the changed web config is in use");
    } catch (const UsageError& error) {
      is_current_ = false;
      log_.write(Log::Level::error, text("the web config was rejected, and the old one stays: {}", error.what()));
    }
  }
}

LiveWebSettings::Reading LiveWebSettings::read() const {
  try {
    return read_web_config(file_);
  } catch (const std::exception& error) {
    return error.what();
  }
}

void LiveWebSettings::adopt(const Reading& reading) {
  if (const auto* mistake = std::get_if<std::string>(&reading)) throw UsageError(*mistake);
  const auto& config = std::get<WebConfig>(reading);
  const auto earlier = latest();
  if (const char* change = change_for_a_restart(earlier->config, config))
    throw UsageError(text("{}: {} needs a restart", file_, change));
  auto settings = std::make_shared<WebSettings>(prepared(file_, config, *earlier));
  const std::lock_guard guard(mutex_);
  settings_ = std::move(settings);
}

}  // namespace accelvitals::http
