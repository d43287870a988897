// The growth of a GPU's link errors, for one check. Their limits are rates.
#pragma once

#include "gpu/facts.hpp"
#include "node/stages/memory.hpp"

namespace accelvitals::gpu {

class LinkErrorCheck {
 public:
  LinkErrorCheck(Key key, GpuHistory& history, const Memory& memory, Instant at, Duration window);

  struct Count {
    std::uint64_t errors = 0;  ///< Within the window.
    double a_minute = 0;
    bool is_too_many = false;
  };
  Count take(const char* name, const Reading& reading, double most_a_minute);

  /// The finding of these errors, with their growth as its memo.
  Finding hold(Finding finding);
  /// A pass, which says so if it does not cover the errors.
  [[nodiscard]] Finding pass(std::string message) const;

 private:
  Key key_;
  GpuHistory* history_;
  std::map<std::string, Growth> held_;
  Counters taken_;
  Instant at_;
  Duration window_;
  bool lacks_baseline_ = false;
};

}  // namespace accelvitals::gpu
