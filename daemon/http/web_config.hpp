#pragma once

#include <map>

#include "base/strings.hpp"
#include "base/time.hpp"

namespace accelvitals::http {

/// As on the wire.
enum class TlsVersion : std::uint16_t { tls10 = 0x301, tls11, tls12, tls13 };

struct Pem {
  std::string source;  ///< For messages: "key_file /etc/node.key", or "key". Empty if none was given.
  std::string bytes;

  explicit operator bool() const { return !source.empty(); }
  bool operator==(const Pem&) const = default;
};

/// What a client_auth_type means for a client's certificate.
struct ClientAuth {
  bool asks = false;
  bool insists = false;
  bool verifies = false;

  bool operator==(const ClientAuth&) const = default;
};

struct TlsSettings {
  Pem certificate;
  Pem key;
  Pem client_authorities;
  ClientAuth client_auth;
  Strings allowed_names;
  TlsVersion min_version = TlsVersion::tls12;
  TlsVersion max_version = TlsVersion::tls13;
  Strings ciphers;  ///< Up to TLS 1.2, by their standard names.
  Strings tls13_ciphers;
  bool prefers_own_ciphers = true;
  Strings curves;  ///< By OpenSSL's names.

  bool operator==(const TlsSettings&) const = default;
};

struct RateLimit {
  Duration interval{};  ///< 0 for no limit.
  int burst = 0;

  bool operator==(const RateLimit&) const = default;
};

using Users = std::map<std::string, std::string>;  ///< The bcrypt hash of each.

/// A file in the format of Prometheus's exporter-toolkit, with the content of the files that it names.
struct WebConfig {
  std::optional<TlsSettings> tls;
  std::map<std::string, std::string> headers;
  Users users;
  RateLimit rate_limit;

  bool operator==(const WebConfig&) const = default;
};

/// Checks all but the certificates and the key: see load_web_settings. Throws UsageError, which quotes no secret.
WebConfig read_web_config(const std::string& file);

}  // namespace accelvitals::http
