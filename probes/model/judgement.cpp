#include "model/judgement.hpp"

namespace accelvitals {

bool Context::is_cleared(std::string_view device) const {
  return std::ranges::any_of(clears, [&](const Clear& clear) { return clear.covers(device); });
}

}  // namespace accelvitals
