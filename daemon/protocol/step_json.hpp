#pragma once

#include "daemon/protocol/messages.hpp"
#include "report/finding_json.hpp"

namespace accelvitals {

/// Null for no step.
Json step_json(const std::optional<Step>& step);
/// Throws on anything malformed.
std::optional<Step> step_from(const Json& json);

}  // namespace accelvitals
