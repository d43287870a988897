#pragma once

#include "daemon/fleet/credentials.hpp"

namespace CLI {
class App;
}

namespace accelvitals {

/// The flags of the commands that ask daemons over the network. Parsing them reads the password.
void add_credential_flags(CLI::App& command, fleet::Credentials& credentials);

}  // namespace accelvitals
