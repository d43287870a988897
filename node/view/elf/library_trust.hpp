#pragma once

#include "base/trust.hpp"
#include "node/view/elf/loader.hpp"

namespace accelvitals {

/// Who else could choose code that is loaded with `first`; empty if nobody. It covers all that `first` needs, the files
/// that `opened_later` resolve to, and the places in which the loader looks for them.
std::string objection_to_linking(const Trust& trust, const Loader& loader, const Library& first,
                                 const Strings& opened_later = {});

}  // namespace accelvitals
