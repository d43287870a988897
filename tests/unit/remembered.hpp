#pragma once

#include "node/stages/judgement.hpp"

namespace accelvitals {

/// What the verdict would give the run after this judgement, for a test of one judge.
inline Memory remembered(const Judgement& judgement, Memory earlier = {}) {
  std::erase_if(earlier.holds, [&](const Memo& hold) {
    const auto answer = std::ranges::find(judgement.findings, hold.key, &Finding::key);
    return answer == judgement.findings.end() || !answer->is_deferral();
  });
  for (const Finding& each : judgement.findings) {
    if (each.status == Status::fail || !each.memo.empty()) earlier.holds.push_back({each.key, each.reason, each.memo});
  }
  earlier.expected = judgement.expected.value_or(earlier.expected);
  return earlier;
}

}  // namespace accelvitals
