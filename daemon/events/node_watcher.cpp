#include "daemon/events/node_watcher.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "accelvitals/probe.h"
#include "daemon/events/file_watches.hpp"
#include "daemon/events/kernel_events.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

// The thread writes one byte of av_event bits a batch. Its first byte says that it is ready.
constexpr std::uint32_t blind_bit = 0x80;
constexpr Duration batch_time = 25ms;     // bounds what a storm costs
constexpr Duration refresh_period = 60s;  // a mount gives no event

struct Source {
  std::uint32_t event;
  Descriptor descriptor;
  Strings words;
};

void watch_node(const NodeWatcher::Interest& interest, const Descriptor& pipe) {
  const NodeFiles node(interest.root);
  FileWatches files(node, interest.library_path);
  std::vector<Source> sources;
  const auto wants = [&](std::uint32_t event) { return (interest.events & event) != 0; };
  if (wants(AV_EVENT_DEVICE)) sources.push_back({AV_EVENT_DEVICE, open_device_events(), accelerator_subsystems()});
  if (wants(AV_EVENT_LINK)) sources.push_back({AV_EVENT_LINK, open_link_events(), {}});
  if (wants(AV_EVENT_KERNEL_LOG)) sources.push_back({AV_EVENT_KERNEL_LOG, open_kernel_log(node), interest.log_words});

  std::vector<pollfd> waits{{pipe.get(), 0, 0}, {files.descriptor(), POLLIN, 0}};
  for (const auto& source : sources) waits.push_back({source.descriptor.get(), POLLIN, 0});
  const auto tell = [&](std::uint32_t bits) { write_all(pipe.get(), std::string(1, static_cast<char>(bits))); };
  tell(files.is_partly_blind() ? blind_bit : 0);

  for (Instant refreshed = now(); waits[0].revents == 0; std::this_thread::sleep_for(batch_time)) {
    ::poll(waits.data(), waits.size(), static_cast<int>(refresh_period.count()));
    std::uint32_t events = waits[1].revents != 0 ? files.take_events() : 0;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const Source& source = sources[index];
      if (waits[index + 2].revents != 0 && take_messages(source.descriptor.get(), source.words)) events |= source.event;
    }
    if (wants(events)) tell(events);
    if (now() - refreshed < refresh_period) continue;
    files.refresh();
    refreshed = now();
  }
}

}  // namespace

NodeWatcher::NodeWatcher(EventLoop& loop, Interest interest, Listener listener)
    : interest_(std::move(interest)), listener_(std::move(listener)) {
  if (interest_.events == 0) return;
  Pipe pipe;
  pipe_ = std::move(pipe.reader);
  set_nonblocking(pipe_.get());
  watch_ = loop.while_readable(pipe_.get(), [this] { on_readable(); });
  std::thread([wanted = interest_, writer = std::move(pipe.writer)] { watch_node(wanted, writer); }).detach();
  // Otherwise a change just after a probe's first run could go unseen.
  pollfd ready{pipe_.get(), POLLIN, 0};
  ::poll(&ready, 1, 1000);
}

void NodeWatcher::on_readable() {
  std::array<unsigned char, 256> batches{};
  if (::read(pipe_.get(), batches.data(), batches.size()) <= 0) return;
  std::uint32_t bits = 0;
  for (const unsigned char batch : batches) bits |= batch;
  if ((bits & blind_bit) != 0) listener_.partly_blind();
  listener_.changed(bits & ~blind_bit);
}

}  // namespace accelvitals
