#include "daemon/events/node_watcher.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <thread>

#include "accelvitals/probe.h"
#include "daemon/events/kernel_events.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

// The thread writes one byte of av_event bits a batch. Its first byte says that it is ready.
constexpr std::uint32_t blind_bit = 0x80;
constexpr Duration batch_time = 25ms;     // bounds what a storm costs
constexpr Duration refresh_period = 60s;  // for a folder that is made where nothing is watched
constexpr Duration refresh_gap = 1s;      // a Kubernetes node mounts for every pod
constexpr Duration retry_time = 1s;       // while no descriptor is left

struct Source {
  std::uint32_t event;
  Descriptor descriptor;
  Strings words;
};

/// Until the pipe's other end is closed. Throws std::system_error if no descriptor is left to begin with.
void watch_node(const NodeWatcher::Interest& interest, const Descriptor& pipe, bool is_late) {
  FileWatches files(interest.places);
  const NodeFiles node(interest.places.root);
  std::vector<Source> sources;
  const auto wants = [&](std::uint32_t event) { return (interest.events & event) != 0; };
  const Strings subsystems = uevent_words(interest.places.watches);
  if (wants(AV_EVENT_DEVICE) && !subsystems.empty())
    sources.push_back({AV_EVENT_DEVICE, open_device_events(), subsystems});
  if (wants(AV_EVENT_LINK)) sources.push_back({AV_EVENT_LINK, open_link_events(), {}});
  if (wants(AV_EVENT_KERNEL_LOG)) sources.push_back({AV_EVENT_KERNEL_LOG, open_kernel_log(node), interest.log_words});

  std::vector<pollfd> waits{
      {pipe.get(), 0, 0}, {files.descriptor(), POLLIN, 0}, {files.mount_descriptor(), POLLPRI, 0}};
  for (const auto& source : sources) waits.push_back({source.descriptor.get(), POLLIN, 0});
  const auto tell = [&](std::uint32_t bits) { write_all(pipe.get(), std::string(1, static_cast<char>(bits))); };
  // After a late start, anything may have changed unseen.
  tell((files.is_partly_blind() ? blind_bit : 0) | (is_late ? interest.events : 0));

  Instant refreshed = now() - refresh_gap;
  bool mounts_changed = false;
  const auto refresh_time = [&] {
    return refreshed + (mounts_changed || files.is_behind() ? refresh_gap : refresh_period);
  };
  for (; waits[0].revents == 0; std::this_thread::sleep_for(batch_time)) {
    const auto wait_ms = static_cast<int>(std::max(refresh_time() - now(), 0ms).count());
    if (::poll(waits.data(), waits.size(), wait_ms) < 0) {
      // It refuses more descriptors than the process's limit allows. What has happened stays queued.
      if (errno != EINTR) std::this_thread::sleep_for(retry_time);
      continue;
    }
    std::uint32_t events = waits[1].revents != 0 ? files.take_events() : 0;
    mounts_changed |= waits[2].revents != 0;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const Source& source = sources[index];
      if (waits[index + 3].revents != 0 && take_messages(source.descriptor.get(), source.words)) events |= source.event;
    }
    if (now() >= refresh_time()) {
      events |= files.refresh();
      refreshed = now();
      mounts_changed = false;
    }
    if (wants(events)) tell(events);
  }
}

}  // namespace

NodeWatcher::NodeWatcher(EventLoop& loop, Interest interest, Listener listener)
    : loop_(&loop), interest_(std::move(interest)), listener_(std::move(listener)) {
  if (interest_.events == 0) return;
  start(false);
  // Otherwise a change just after a probe's first run could go unseen.
  pollfd ready{pipe_.get(), POLLIN, 0};
  if (pipe_) ::poll(&ready, 1, 1000);
}

void NodeWatcher::start(bool is_late) {
  try {
    Pipe pipe;
    set_nonblocking(pipe.reader.get());
    std::thread([wanted = interest_, writer = std::move(pipe.writer), is_late] {
      try {
        watch_node(wanted, writer, is_late);
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the pipe's closing asks for another try
      }
    }).detach();
    pipe_ = std::move(pipe.reader);
    watch_ = loop_->while_readable(pipe_.get(), [this] { on_readable(); });
  } catch (const std::system_error&) {
    start_later();
  }
}

void NodeWatcher::start_later() {
  watch_ = loop_->after(retry_time, [this] { start(true); });
  pipe_ = {};
}

void NodeWatcher::on_readable() {
  std::array<unsigned char, 256> batches{};
  const ssize_t count = ::read(pipe_.get(), batches.data(), batches.size());
  if (count == 0) start_later();
  if (count <= 0) return;
  std::uint32_t bits = 0;
  for (const unsigned char batch : batches) bits |= batch;
  if ((bits & blind_bit) != 0) listener_.partly_blind();
  listener_.changed(bits & ~blind_bit);
}

}  // namespace accelvitals
