#pragma once

#include "report/finding_json.hpp"

namespace accelvitals {

/// Replaces the host's name, users' names, serial numbers, UUIDs, GUIDs and addresses in a capture, and removes the
/// operators' notes. Equal values stay equal, and what was unset or in one subnet stays so: a replay finds the same.
Json anonymized(Json capture);

}  // namespace accelvitals
