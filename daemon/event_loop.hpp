#pragma once

#include <functional>
#include <memory>

#include "base/time.hpp"

namespace accelvitals {

/// Timers, descriptors and signals on one thread. It keeps Boost.Asio's headers out of the rest of the daemon.
class EventLoop {
 public:
  using Callback = std::function<void()>;
  /// Dropping it cancels the wait, also from inside the callback.
  using Handle = std::shared_ptr<void>;

  EventLoop();
  ~EventLoop();

  [[nodiscard]] Handle after(Duration delay, Callback callback);
  [[nodiscard]] Handle every(Duration period, Callback callback);
  /// Now and then it calls back with nothing to read. It also works when no descriptor is left.
  [[nodiscard]] Handle while_readable(int descriptor, Callback callback);
  [[nodiscard]] Handle on_signal(int signal, Callback callback);

  /// Handles events until `finished`, which is asked after each one.
  void run_until(const std::function<bool()>& finished);

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

}  // namespace accelvitals
