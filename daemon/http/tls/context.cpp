#include "daemon/http/tls/context.hpp"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/format.hpp"

namespace accelvitals::http {
namespace {

template <auto release>
struct Release {
  void operator()(auto* pointer) const { release(pointer); }
};
template <class Type, auto release>
using Owned = std::unique_ptr<Type, Release<release>>;
using Certificate = Owned<X509, X509_free>;

/// OpenSSL's reasons are fixed words, so they never quote a key.
void require(bool holds, const std::string& otherwise) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  if (!holds) throw std::runtime_error(reason != nullptr ? text("{} ({})", otherwise, reason) : otherwise);
}

Owned<BIO, BIO_free> reader_of(const Pem& pem) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(pem.bytes.data(), static_cast<int>(pem.bytes.size())));
}

/// Without it, OpenSSL would ask the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*context*/) { return -1; }

std::vector<Certificate> certificates_in(const Pem& pem) {
  const auto reader = reader_of(pem);
  std::vector<Certificate> all;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)) all.emplace_back(next);
  const bool is_whole = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  require(is_whole && !all.empty(), pem.source + " is not a whole PEM certificate or chain");
  return all;
}

void set_identity(SSL_CTX* context, const TlsSettings& settings) {
  const auto chain = certificates_in(settings.certificate);
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(reader_of(settings.key).get(), nullptr, no_passphrase, nullptr));
  require(key != nullptr, settings.key.source + " is not a whole PEM key without a passphrase");
  require(X509_check_private_key(chain.front().get(), key.get()) == 1,
          text("{} is not the key of {}", settings.key.source, settings.certificate.source));
  const std::string unusable = settings.certificate.source + " cannot be used";
  require(SSL_CTX_use_cert_and_key(context, chain.front().get(), key.get(), nullptr, 1) == 1, unusable);
  for (std::size_t index = 1; index < chain.size(); ++index)
    require(SSL_CTX_add1_chain_cert(context, chain[index].get()) == 1, unusable);
}

void set_versions(SSL_CTX* context, TlsVersion oldest, TlsVersion newest) {
  require(SSL_CTX_set_min_proto_version(context, static_cast<int>(oldest)) == 1, "min_version cannot be used");
  require(SSL_CTX_set_max_proto_version(context, static_cast<int>(newest)) == 1, "max_version cannot be used");
  // The older versions sign with SHA-1, which every higher level forbids.
  if (oldest < TlsVersion::tls12) SSL_CTX_set_security_level(context, 0);
}

void set_ciphers(SSL_CTX* context, const TlsSettings& settings) {
  Strings ciphers;
  for (const auto& name : settings.ciphers) ciphers.emplace_back(OPENSSL_cipher_name(name.c_str()));
  if (ciphers.empty()) {
    ciphers = {"ECDHE+AESGCM", "ECDHE+CHACHA20"};
    if (settings.min_version < TlsVersion::tls12) ciphers.emplace_back("ECDHE+AES+SHA1");
  }
  const std::string unusable = "cipher_suites cannot be used";
  require(SSL_CTX_set_cipher_list(context, join(ciphers, ":").c_str()) == 1, unusable);
  if (!settings.tls13_ciphers.empty())
    require(SSL_CTX_set_ciphersuites(context, join(settings.tls13_ciphers, ":").c_str()) == 1, unusable);
  if (settings.prefers_own_ciphers) SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);
  const std::string curves = settings.curves.empty() ? "X25519:P-256:P-384:P-521" : join(settings.curves, ":");
  require(SSL_CTX_set1_groups_list(context, curves.c_str()) == 1, "curve_preferences cannot be used");
}

std::string_view bytes_of(const ASN1_STRING* value) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
          static_cast<std::size_t>(ASN1_STRING_length(value))};
}

bool is_named(const GENERAL_NAME* name, const std::string& wanted) {
  if (name->type == GEN_DNS || name->type == GEN_EMAIL || name->type == GEN_URI) return bytes_of(name->d.ia5) == wanted;
  if (name->type != GEN_IPADD) return false;
  const std::string_view address = bytes_of(name->d.iPAddress);
  std::array<char, sizeof(in6_addr)> parsed{};
  const bool is_v6 = contains(wanted, ":");
  return ::inet_pton(is_v6 ? AF_INET6 : AF_INET, wanted.c_str(), parsed.data()) == 1 &&
         address == std::string_view(parsed.data(), is_v6 ? sizeof(in6_addr) : sizeof(in_addr));
}

bool has_name_among(const X509* certificate, const Strings& allowed) {
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), index);
    if (std::ranges::any_of(allowed, [&](const std::string& wanted) { return is_named(name, wanted); })) return true;
  }
  return false;
}

}  // namespace

TlsContext::TlsContext(const TlsSettings& settings)
    : verifies_clients_(settings.client_auth.verifies), allowed_names_(settings.allowed_names) {
  SSL_CTX* context = ssl_.native_handle();
  // With no resumption, every client is checked by today's rules, and no session takes memory.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);  // the clients' authorities are no part of our chain
  set_versions(context, settings.min_version, settings.max_version);
  set_ciphers(context, settings);
  set_identity(context, settings);
  if (settings.client_auth.asks) ask_for_certificates(settings);
}

void TlsContext::ask_for_certificates(const TlsSettings& settings) {
  SSL_CTX* context = ssl_.native_handle();
  if (settings.client_authorities) {
    X509_STORE* store = SSL_CTX_get_cert_store(context);
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // an authority need not be a root
    for (const auto& authority : certificates_in(settings.client_authorities)) {
      require(X509_STORE_add_cert(store, authority.get()) == 1 && SSL_CTX_add_client_CA(context, authority.get()) == 1,
              settings.client_authorities.source + " cannot be used");
    }
  }
  const bool is_required = settings.client_auth.insists || !allowed_names_.empty();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (is_required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), nullptr);
  const auto check = [](X509_STORE_CTX* presented, void* self) {
    return static_cast<const TlsContext*>(self)->lets_in(presented) ? 1 : 0;
  };
  SSL_CTX_set_cert_verify_callback(context, check, this);
}

bool TlsContext::lets_in(X509_STORE_CTX* presented) const {
  if (verifies_clients_ && X509_verify_cert(presented) != 1) return false;
  if (allowed_names_.empty() || has_name_among(X509_STORE_CTX_get0_cert(presented), allowed_names_)) return true;
  X509_STORE_CTX_set_error(presented, X509_V_ERR_CERT_REJECTED);
  return false;
}

}  // namespace accelvitals::http
