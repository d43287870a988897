#pragma once

#include <memory>

#include "accelvitals/probe.hpp"
#include "fabric/net/secret.hpp"

namespace accelvitals::fabric {

/// Slurm's own service for credentials. It carries a fresh key that only this user can read, on any node of the
/// cluster. `socket` may be empty. Throws LinkError.
std::unique_ptr<Secret> munge_secret(const Run& run, const std::string& socket);

}  // namespace accelvitals::fabric
