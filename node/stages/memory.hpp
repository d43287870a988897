// What the verdict remembers for a probe. A judge only reads it: it has no way to keep a fault or a device by itself.
#pragma once

#include <map>

#include "accelvitals/finding.hpp"

namespace accelvitals {

struct Memory {
  Memos holds{};
  Memos expected{};  ///< One with no text has been retired by `accelvitals forget`.

  [[nodiscard]] bool is_held(const Key& key, const Reason& reason) const;
  /// The memo of the hold with this key; empty if there is none.
  [[nodiscard]] std::string memo_of(const Key& key) const;
};

using MemoFields = std::map<std::string, std::string>;

/// A memo's text. Empty values are left out, but the text is never empty.
std::string memo_text(const MemoFields& fields);
/// Nothing for a text that is no such memo.
MemoFields fields_in(const std::string& memo);

}  // namespace accelvitals
