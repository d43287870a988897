#pragma once

#include "report/report.hpp"

namespace accelvitals {

std::string to_json(const Report& report);
/// Reads what to_json wrote. Throws on anything else.
Report report_from_json(std::string_view source);

}  // namespace accelvitals
