#pragma once

#include "base/yaml.hpp"
#include "daemon/protocol/interests.hpp"

namespace accelvitals {

/// The value of a key under `expect`, in the form that runs get. Throws YamlError if it is not as declared.
Strings read_expectation(const Yaml& value, const DeclaredExpectation& declared);

}  // namespace accelvitals
