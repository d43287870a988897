#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace accelvitals {

/// A rate limit: it starts with `capacity` tokens, and gains one back in each `refill_period`.
class TokenBucket {
 public:
  TokenBucket(int capacity, Duration refill_period) : capacity_(capacity), refill_period_(refill_period) {}

  /// From when there is a token to take. It may lie in the past.
  [[nodiscard]] Instant next_token() const { return full_at_ - (capacity_ - 1) * refill_period_; }
  /// Taking from an empty bucket leaves it empty, and runs up no debt.
  void take(Instant at) {
    full_at_ = std::min(std::max(full_at_, at) + refill_period_, at + capacity_ * refill_period_);
  }

 private:
  int capacity_;
  Duration refill_period_;
  Instant full_at_;
};

}  // namespace accelvitals
