// The log, waiting, and stopping.
#pragma once

#include "base/descriptor.hpp"
#include "base/time.hpp"

namespace accelvitals::kubernetes {

/// One line on standard error.
void log_line(std::string_view message);

/// Thrown out of any wait after SIGTERM or SIGINT. It is no std::exception, so that no retry swallows it.
struct Stopped {};

class StopSignal {
 public:
  /// Make it before any thread starts.
  StopSignal();

  /// Readable once a signal has come.
  [[nodiscard]] int descriptor() const { return signals_.get(); }
  void sleep(Duration time) const;
  void check() const { sleep({}); }

 private:
  Descriptor signals_;
};

/// Up to a fifth shorter, so that nodes that started together do not stay together.
Duration jittered(Duration time);

/// Waits that double from 1 s to 30 s.
class Backoff {
 public:
  Duration next();
  void reset() { wait_ = first; }

 private:
  static constexpr Duration first = std::chrono::seconds(1);
  Duration wait_ = first;
};

}  // namespace accelvitals::kubernetes
