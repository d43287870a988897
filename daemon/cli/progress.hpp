#pragma once

#include "daemon/supervision/supervisor.hpp"

namespace accelvitals {

/// While it exists, says on standard error what a slow command is waiting for.
class Progress {
 public:
  explicit Progress(Supervisor& supervisor);
  ~Progress();

 private:
  void show(const Strings& activities);

  bool on_terminal_;
  Instant started_ = now();
  std::string shown_;
  EventLoop::Handle timer_;
};

}  // namespace accelvitals
