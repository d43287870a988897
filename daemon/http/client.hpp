#pragma once

#include "base/time.hpp"
#include "daemon/config/address.hpp"
#include "daemon/http/message.hpp"

namespace accelvitals::http {

/// One GET. Throws if there is no whole reply within `timeout`.
Reply get(const Address& server, const std::string& target, Duration timeout);

}  // namespace accelvitals::http
