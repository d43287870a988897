#pragma once

#include <string>

namespace accelvitals::fleet {

/// What a client needs for daemons that have a web config.
struct Credentials {
  bool uses_tls = false;  ///< For hosts that are named without a scheme.
  std::string authorities_file;
  std::string certificate_file;
  std::string key_file;
  std::string user;
  std::string password;
};

}  // namespace accelvitals::fleet
