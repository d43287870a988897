#pragma once

#include "daemon/http/server.hpp"
#include "daemon/http/web_config.hpp"

namespace accelvitals::http {

/// The certificates and rules of one TlsSettings, ready for connections.
class TlsContext;
using SharedTlsContext = std::shared_ptr<TlsContext>;
using CurrentTlsContext = std::function<SharedTlsContext()>;

/// All that needs OpenSSL, which is half as large as the daemon. So it is a library of its own, built from tls/ and
/// opened on first use. It has its own copy of Asio, and no Asio object may pass between it and the program.
struct TlsModule {
  /// Throws if it cannot be loaded.
  static const TlsModule& load();

  /// Throws std::runtime_error, which names the key at fault.
  SharedTlsContext (*make_context)(const TlsSettings& settings);
  /// As serve_plain. Each new connection takes the context that is current then.
  std::unique_ptr<Server> (*serve)(const Address& address, Site site, CurrentTlsContext current);
};

}  // namespace accelvitals::http
