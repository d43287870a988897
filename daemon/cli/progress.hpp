#pragma once

#include "daemon/supervision/supervisor.hpp"

namespace accelvitals {

/// While it exists, says on standard error what a slow command is waiting for.
class Progress {
 public:
  /// A long run says itself how far it has come. Its stages are worth keeping, and many nodes may share its terminal,
  /// so each gets a line of its own there too.
  Progress(Supervisor& supervisor, bool is_long);
  ~Progress();

 private:
  void show(const Strings& activities);

  bool on_terminal_;
  Instant started_ = now();
  std::string shown_;
  EventLoop::Handle timer_;
};

}  // namespace accelvitals
