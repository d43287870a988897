#pragma once

#include "daemon/fleet/survey.hpp"

namespace accelvitals::fleet {

std::string survey_text(const Survey& survey);
std::string survey_json(const Survey& survey);

}  // namespace accelvitals::fleet
