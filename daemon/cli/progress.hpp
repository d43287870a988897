#pragma once

#include "daemon/supervision/supervisor.hpp"

namespace accelvitals {

/// While it exists, says on standard error what a slow command is waiting for.
class Progress {
 public:
  /// With `keeps_lines`, each change gets a line of its own on a terminal too.
  Progress(Supervisor& supervisor, bool keeps_lines);
  ~Progress();

 private:
  void show(const Strings& activities);

  bool on_terminal_;
  Instant started_ = now();
  std::string shown_;
  EventLoop::Handle timer_;
};

}  // namespace accelvitals
