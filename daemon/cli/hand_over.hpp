#pragma once

#include <functional>

#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {

/// Gives the chosen findings of a test to the daemon of the state folder, which holds the failures among them.
void hand_over(const Records& records, const std::string& folder, const std::function<bool(const Finding&)>& is_chosen);

}  // namespace accelvitals
