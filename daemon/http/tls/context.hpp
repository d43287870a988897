#pragma once

#include <boost/asio/ssl/context.hpp>

#include "daemon/http/tls_module.hpp"

namespace accelvitals::http {

class TlsContext {
 public:
  explicit TlsContext(const TlsSettings& settings);
  TlsContext(const TlsContext&) = delete;
  TlsContext& operator=(const TlsContext&) = delete;

  boost::asio::ssl::context& ssl() { return ssl_; }

 private:
  void ask_for_certificates(const TlsSettings& settings);
  [[nodiscard]] bool lets_in(X509_STORE_CTX* presented) const;

  boost::asio::ssl::context ssl_{boost::asio::ssl::context::tls_server};
  bool verifies_clients_;
  Strings allowed_names_;
};

}  // namespace accelvitals::http
