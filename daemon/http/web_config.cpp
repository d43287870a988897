#include "daemon/http/web_config.hpp"

#include "base/format.hpp"
#include "daemon/config/config.hpp"
#include "daemon/config/values.hpp"
#include "daemon/http/passwords.hpp"
#include "daemon/secret_file.hpp"

namespace accelvitals::http {
namespace {

constexpr std::size_t web_value_limit = 20'000;

/// The entries that have a value. The errors of `values` quote what they find, which here may be a key or a hash.
std::vector<Yaml> entries_of(const Yaml& section, const Strings& valid) {
  if (section.kind != Yaml::Kind::map && section.kind != Yaml::Kind::null) {
    throw YamlError(section.line,
                    text("{} takes 'key: value' entries", section.key.empty() ? "the file" : section.key));
  }
  std::vector<Yaml> given;
  for (const Yaml& entry : section.items) {
    if (!is_among(entry.key, valid))
      throw YamlError(entry.line, values::unknown_name("key", before(entry.key, "$"), valid));
    if (entry.kind != Yaml::Kind::null) given.push_back(entry);
  }
  return given;
}

template <class Meaning>
using Choices = std::vector<std::pair<std::string, Meaning>>;

template <class Meaning>
Meaning meaning_of(const Yaml& value, const std::string& word, const Choices<Meaning>& choices) {
  Strings names;
  for (const auto& [name, meaning] : choices) {
    if (name == word) return meaning;
    names.push_back(name);
  }
  throw YamlError(value.line, text("'{}': {}", value.key, values::unknown_name("value", word, names)));
}

ClientAuth client_auth_of(const Yaml& value) {
  const std::string word = values::scalar(value);
  return meaning_of<ClientAuth>(value, word.empty() ? "NoClientCert" : word,
                                {{"NoClientCert", {}},
                                 {"RequestClientCert", {.asks = true}},
                                 {"RequireAnyClientCert", {.asks = true, .insists = true}},
                                 {"RequireClientCert", {.asks = true, .insists = true}},
                                 {"VerifyClientCertIfGiven", {.asks = true, .verifies = true}},
                                 {"RequireAndVerifyClientCert", {.asks = true, .insists = true, .verifies = true}}});
}

TlsVersion version_of(const Yaml& value) {
  using enum TlsVersion;
  return meaning_of<TlsVersion>(value, values::scalar(value),
                                {{"TLS10", tls10}, {"TLS11", tls11}, {"TLS12", tls12}, {"TLS13", tls13}});
}

Strings curves_of(const Yaml& value) {
  const Choices<std::string> known{
      {"CurveP256", "P-256"}, {"CurveP384", "P-384"}, {"CurveP521", "P-521"}, {"X25519", "X25519"}};
  Strings curves;
  for (const auto& name : values::list(value)) add_unique(curves, meaning_of(value, name, known));
  return curves;
}

void read_ciphers(TlsSettings& tls, const Yaml& value) {
  Choices<Strings*> known;
  for (const char* cipher : {"AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256"})
    known.emplace_back(text("TLS_{}", cipher), &tls.tls13_ciphers);
  for (const std::string_view exchange : {"ECDHE_ECDSA", "ECDHE_RSA", "RSA"}) {
    for (const char* cipher : {"AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "AES_128_CBC_SHA", "AES_256_CBC_SHA"})
      known.emplace_back(text("TLS_{}_WITH_{}", exchange, cipher), &tls.ciphers);
    if (exchange != "RSA") known.emplace_back(text("TLS_{}_WITH_CHACHA20_POLY1305_SHA256", exchange), &tls.ciphers);
  }
  for (const auto& name : values::list(value)) add_unique(*meaning_of(value, name, known), name);
}

/// From KEY_file, or else from KEY itself.
Pem pem_of(const Yaml& section, const std::string& key, const std::string& web_file) {
  const auto given = [](const Yaml& value) { return value.kind == Yaml::Kind::null ? "" : values::scalar(value); };
  const Yaml& named = section[key + "_file"];
  std::string path = given(named);
  if (path.empty()) {
    const std::string bytes = given(section[key]);
    return bytes.empty() ? Pem{} : Pem{key, bytes + "\n"};
  }
  if (contains(path, "\n") || contains(path, "-----"))
    throw YamlError(named.line, text("'{}' takes a path; PEM text goes under '{}'", named.key, key));
  if (!path.starts_with('/')) path.insert(0, web_file, 0, web_file.rfind('/') + 1);
  try {
    return {text("{} {}", named.key, printable(path)), read_secret_file(path)};
  } catch (const UsageError& error) {
    throw YamlError(named.line, text("'{}': {}", named.key, error.what()));
  }
}

/// What is wrong with the settings together; null if nothing.
const char* contradiction_in(const TlsSettings& tls) {
  if (!tls.certificate) return "needs cert_file or cert";
  if (!tls.key) return "needs key_file or key";
  if (tls.client_authorities && !tls.client_auth.asks)
    return "has a client CA, so it needs a client_auth_type, such as RequireAndVerifyClientCert";
  if (!tls.allowed_names.empty() && !tls.client_auth.asks)
    return "has client_allowed_sans, so it needs a client_auth_type, such as RequireAndVerifyClientCert";
  if (tls.client_auth.verifies && !tls.client_authorities)
    return "needs client_ca_file or client_ca for this client_auth_type";
  if (tls.min_version > tls.max_version) return "allows no version: see min_version, max_version and cipher_suites";
  return nullptr;
}

std::optional<TlsSettings> tls_of(const Yaml& section, const std::string& web_file) {
  const auto entries = entries_of(section, {"cert_file", "key_file", "client_ca_file", "cert", "key", "client_ca",
                                            "client_auth_type", "client_allowed_sans", "min_version", "max_version",
                                            "cipher_suites", "prefer_server_cipher_suites", "curve_preferences"});
  if (section.items.empty()) return std::nullopt;
  TlsSettings tls;
  for (const Yaml& value : entries) {
    if (value.key == "client_auth_type") tls.client_auth = client_auth_of(value);
    if (value.key == "min_version") tls.min_version = version_of(value);
    if (value.key == "max_version") tls.max_version = version_of(value);
    if (value.key == "cipher_suites") read_ciphers(tls, value);
    if (value.key == "prefer_server_cipher_suites") tls.prefers_own_ciphers = values::boolean(value);
    if (value.key == "curve_preferences") tls.curves = curves_of(value);
    if (value.key == "client_allowed_sans") {
      tls.allowed_names = values::list(value);
      if (tls.allowed_names.empty()) throw YamlError(value.line, "'client_allowed_sans' is empty, so it allows nobody");
    }
  }
  if (tls.ciphers.empty() && !tls.tls13_ciphers.empty()) tls.min_version = TlsVersion::tls13;
  tls.certificate = pem_of(section, "cert", web_file);
  tls.key = pem_of(section, "key", web_file);
  tls.client_authorities = pem_of(section, "client_ca", web_file);
  if (const char* words = contradiction_in(tls)) throw YamlError(section.line, text("{} {}", section.key, words));
  return tls;
}

std::string header_value(const Yaml& header) {
  if (header.key == "X-Frame-Options") return values::choice(header, {"deny", "sameorigin"});
  if (header.key == "X-Content-Type-Options") return values::choice(header, {"nosniff"});
  std::string value = values::scalar(header);
  if (value.size() > 4096 || std::ranges::any_of(value, [](char letter) { return letter < ' ' || letter > '~'; }))
    values::reject(header, "one line of ASCII text, of at most 4096 bytes");
  return value;
}

void read_http_section(WebConfig& config, const Yaml& section) {
  for (const Yaml& value : entries_of(section, {"http2", "headers"})) {
    if (value.key == "http2" && values::boolean(value))
      throw YamlError(value.line, "'http2: true' is not supported: only HTTP/1.1 is served; remove it or set it false");
  }
  for (const Yaml& header :
       entries_of(section["headers"], {"Content-Security-Policy", "Strict-Transport-Security", "X-XSS-Protection",
                                       "X-Frame-Options", "X-Content-Type-Options"}))
    config.headers[header.key] = header_value(header);
}

Users users_of(const Yaml& section) {
  if (section.kind != Yaml::Kind::map) throw YamlError(section.line, "basic_auth_users takes 'user: hash' entries");
  Users users;
  for (const Yaml& user : section.items) {
    if (contains(user.key, ":")) throw YamlError(user.line, "basic_auth_users: a user's name cannot hold a ':'");
    const auto cost = bcrypt_cost(user.scalar);
    if (!cost) {
      throw YamlError(user.line, "basic_auth_users: this is not a bcrypt hash; make one with `htpasswd -nBC 10 USER`");
    }
    if (*cost > highest_bcrypt_cost)
      throw YamlError(user.line, text("basic_auth_users: a cost above {} is not supported", highest_bcrypt_cost));
    users[user.key] = user.scalar;
  }
  return users;
}

RateLimit rate_limit_of(const Yaml& section) {
  RateLimit limit;
  for (const Yaml& value : entries_of(section, {"interval", "burst"})) {
    const std::string word = values::scalar(value);
    if (value.key == "burst") {
      limit.burst = std::stoi(values::count(value));
      continue;
    }
    // A bare number would be seconds here, and nanoseconds in the toolkit.
    const auto interval = parse_decimal(word).value_or(0) == 0 ? parse_duration(word) : std::nullopt;
    if (!interval || (*interval == Duration(0) && word != "0" && word != "0s"))
      values::reject(value, "a duration of 1ms or more, such as 100ms or 1s");
    limit.interval = *interval;
  }
  if ((limit.interval > Duration(0)) != (limit.burst > 0))
    throw YamlError(section.line, "rate_limit needs both an interval and a burst above 0");
  return limit;
}

}  // namespace

WebConfig read_web_config(const std::string& file) {
  WebConfig config;
  try {
    const Yaml document = parse_yaml(read_secret_file(file), web_value_limit);
    for (const Yaml& section :
         entries_of(document, {"tls_server_config", "http_server_config", "basic_auth_users", "rate_limit"})) {
      if (section.key == "tls_server_config") config.tls = tls_of(section, file);
      if (section.key == "http_server_config") read_http_section(config, section);
      if (section.key == "basic_auth_users") config.users = users_of(section);
      if (section.key == "rate_limit") config.rate_limit = rate_limit_of(section);
    }
  } catch (const YamlError& error) {
    throw UsageError(text("{}:{}: {}", file, error.line.number, error.what()));
  }
  return config;
}

}  // namespace accelvitals::http
