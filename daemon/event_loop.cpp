#include "daemon/event_loop.hpp"

#include <fcntl.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace accelvitals {
namespace {

namespace asio = boost::asio;

constexpr Duration polling_period{50};

/// A source of events and what to do on each. Pending handlers hold it weakly, so the handle alone keeps it alive.
template <class Source>
struct Wait : std::enable_shared_from_this<Wait<Source>> {
  Wait(Source its_source, EventLoop::Callback its_callback)
      : source(std::move(its_source)), callback(std::move(its_callback)) {}

  auto handler() {
    return [weak = this->weak_from_this()](const boost::system::error_code& error, auto... /*details*/) {
      const auto wait = weak.lock();
      if (error || !wait) return;
      wait->callback();
      if (wait->rearm) wait->rearm();
    };
  }

  Source source;
  EventLoop::Callback callback;
  EventLoop::Callback rearm;
};

template <class Source, class Arm>
EventLoop::Handle start(Source source, EventLoop::Callback callback, bool repeats, Arm arm) {
  auto wait = std::make_shared<Wait<Source>>(std::move(source), std::move(callback));
  const auto arm_again = [raw = wait.get(), arm] { arm(raw->source, raw->handler()); };
  if (repeats) wait->rearm = arm_again;
  arm_again();
  return wait;
}

EventLoop::Handle start_timer(asio::io_context& context, Duration delay, EventLoop::Callback callback, bool repeats) {
  return start(asio::steady_timer(context), std::move(callback), repeats, [delay](auto& timer, auto handler) {
    timer.expires_after(delay);
    timer.async_wait(std::move(handler));
  });
}

/// On a copy, so that the caller may close its descriptor at any time. Nothing if there can be no copy.
EventLoop::Handle start_watch(asio::io_context& context, int descriptor, const EventLoop::Callback& callback) {
  const int copy = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return nullptr;
  return start(asio::posix::stream_descriptor(context, copy), callback, true, [](auto& stream, auto handler) {
    stream.async_wait(asio::posix::descriptor_base::wait_read, std::move(handler));
  });
}

}  // namespace

struct EventLoop::Context {
  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running = asio::make_work_guard(io);
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}

EventLoop::~EventLoop() = default;

EventLoop::Handle EventLoop::after(Duration delay, Callback callback) {
  return start_timer(context_->io, delay, std::move(callback), false);
}

EventLoop::Handle EventLoop::every(Duration period, Callback callback) {
  return start_timer(context_->io, period, std::move(callback), true);
}

EventLoop::Handle EventLoop::while_readable(int descriptor, Callback callback) {
  if (auto watch = start_watch(context_->io, descriptor, callback)) return watch;
  // With no descriptor left, a timer stands in until there is one.
  auto current = std::make_shared<Handle>();
  *current = every(polling_period, [this, descriptor, callback = std::move(callback), slot = current.get()] {
    if (auto watch = start_watch(context_->io, descriptor, callback)) *slot = std::move(watch);
    callback();
  });
  return current;
}

EventLoop::Handle EventLoop::on_signal(int signal, Callback callback) {
  return start(std::make_unique<asio::signal_set>(context_->io, signal), std::move(callback), true,
               [](auto& signals, auto handler) { signals->async_wait(std::move(handler)); });
}

void EventLoop::run_until(const std::function<bool()>& finished) {
  while (!finished()) context_->io.run_one();
}

}  // namespace accelvitals
