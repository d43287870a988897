// The spelling of each enumeration in reports, configs and state.
#pragma once

#include <optional>
#include <string_view>

#include "accelvitals/finding.hpp"

namespace accelvitals {

std::string_view name_of(Status status);
std::string_view name_of(Action action);
std::optional<Status> status_named(std::string_view name);
std::optional<Action> action_named(std::string_view name);

/// A name of a probe, check, reason, metric or label: a letter, then letters, digits and underscores, up to 100.
/// `also` lists further characters that may follow the first.
bool is_name(std::string_view name, std::string_view also = "");

}  // namespace accelvitals
