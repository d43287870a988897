#pragma once

#include "kubernetes/wanted_condition.hpp"

namespace accelvitals::kubernetes {

inline constexpr std::string_view socket_scheme = "unix:";

/// Asks for /readyz at unix:PATH or http://HOST:PORT. On a socket, only root and the owner of its folder are believed.
Readiness ask_daemon(const std::string& address);

}  // namespace accelvitals::kubernetes
