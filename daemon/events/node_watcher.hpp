#pragma once

#include "daemon/event_loop.hpp"
#include "daemon/events/file_watches.hpp"

namespace accelvitals {

/// Tells the event loop of changes on the node. A thread does the watching, since even a local disk can stall.
class NodeWatcher {
 public:
  struct Interest {
    WatchedPlaces places;
    std::uint32_t events = 0;  ///< av_event bits
    Strings log_words;         ///< With none, every line of the kernel log counts.

    bool operator==(const Interest&) const = default;
  };
  struct Listener {
    std::function<void(std::uint32_t events)> changed;
    std::function<void()> partly_blind;  ///< The kernel allows no more file watches.
  };

  /// Returns once the watches are set, or after a second. If no descriptor or thread can be had, it keeps trying, and
  /// then reports every kind of event once.
  NodeWatcher(EventLoop& loop, Interest interest, Listener listener);

  [[nodiscard]] const Interest& interest() const { return interest_; }

 private:
  void start(bool is_late);
  void start_later();
  void on_readable();

  EventLoop* loop_;
  Interest interest_;
  Listener listener_;
  Descriptor pipe_;  ///< Closing it ends the thread.
  EventLoop::Handle watch_;
};

}  // namespace accelvitals
