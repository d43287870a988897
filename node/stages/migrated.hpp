#pragma once

#include "node/stages/memory.hpp"

namespace accelvitals {

/// What a probe of an earlier release stored, with the part that is now the verdict's set apart.
template <class State>
struct Migrated {
  State state{};
  Memory memory{};
};

}  // namespace accelvitals
