#pragma once

#include "cupti/load.hpp"

namespace accelvitals::cupti {

/// Traces the probe's kernel on the first idle GPU, and looks for its record.
Finding check_trace(const Run& run, const Candidate& copy);

}  // namespace accelvitals::cupti
