#include "daemon/http/tls_module.hpp"

#include "daemon/installation.hpp"
#include "daemon/shared_library.hpp"

namespace accelvitals::http {

const TlsModule& TlsModule::load() {
  static const auto* module =
      SharedLibrary(Installation::of_this_program().tls_module(), "TLS needs OpenSSL 3", "libssl3 or openssl-libs")
          .find<const TlsModule*>("accelvitals_tls");
  return *module;
}

}  // namespace accelvitals::http
