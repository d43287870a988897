#include "kubernetes/process.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals::kubernetes {

void log_line(std::string_view message) {
  write_all(STDERR_FILENO, text("{} {}\n", time_text(wall_now()), printable(message, 1000)));
}

StopSignal::StopSignal() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGTERM);
  ::sigaddset(&signals, SIGINT);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  signals_ = Descriptor(::signalfd(-1, &signals, SFD_CLOEXEC));
  if (!signals_) throw_errno("signalfd");
}

void StopSignal::sleep(Duration time) const {
  pollfd signal{signals_.get(), POLLIN, 0};
  if (::poll(&signal, 1, static_cast<int>(time.count())) > 0) throw Stopped{};
}

Duration jittered(Duration time) {
  static std::minstd_rand random(std::random_device{}());
  return time - Duration(std::uniform_int_distribution<Duration::rep>(0, time.count() / 5)(random));
}

Duration Backoff::next() {
  constexpr Duration longest = std::chrono::seconds(30);
  return jittered(std::exchange(wait_, std::min(wait_ * 2, longest)));
}

}  // namespace accelvitals::kubernetes
