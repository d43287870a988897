// The findings for a check whose readings are missing.
#pragma once

#include "gpu/facts.hpp"

namespace accelvitals::gpu {

/// The skip for something that the GPU does not report.
Finding unreported(const Readings& gpu, const char* check, std::string_view what);
/// The skip for a check whose call gave an error.
Finding not_judged(Key key, std::string_view error);
/// The finding if the topics were read without an error. Otherwise only a failure counts as evidence, since what was
/// not read may be failing.
Finding unless_unread(const Readings& gpu, std::initializer_list<Topic> topics, Finding finding);

}  // namespace accelvitals::gpu
