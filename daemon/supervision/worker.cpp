#include "daemon/supervision/worker.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/spawn.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;
using Ending = WorkerResult::Ending;

// Killing a process in mid-call has frozen GPUs, so it gets time to leave by itself.
constexpr Duration grace = 2s;
constexpr Duration time_to_die = 1s;
constexpr std::size_t console_kept = 1024;
constexpr std::size_t flood_limit = 64 << 20;
// A worker writes two records a vendor call. Waking for each would cost more than the call.
constexpr Duration rest = 10ms;
constexpr std::size_t read_size = 32768;
constexpr int final_reads = 32;  // enough for the largest pipe

}  // namespace

Worker::Worker(EventLoop& loop, const Strings& command, const Strings& environment, const WorkerRequest& request,
               Duration timeout, Events events)
    : loop_(&loop), events_(std::move(events)), calls_driver_(!request.driver.empty()) {
  const Descriptor input(::memfd_create("request", MFD_CLOEXEC));
  if (!input || !write_all(input.get(), encode_request(request))) throw_errno("memfd");
  Pipe records;
  Pipe console;
  records_.pipe = std::move(records.reader);
  console_.pipe = std::move(console.reader);
  for (const Stream* stream : {&records_, &console_}) set_nonblocking(stream->pipe.get());
  rest_timer_ = loop.after(rest, [this] { watch_streams(); });
  timer_ = loop.after(timeout, [this] { on_deadline(); });
  pid_ = spawn(
      {command, environment, {input.get(), console.writer.get(), console.writer.get(), records.writer.get()}, true});
}

Worker::~Worker() {
  if (!is_gone()) ::kill(-pid_, SIGKILL);
}

bool Worker::is_gone() const { return wait_status_ && ::kill(-pid_, 0) != 0; }

std::string Worker::read_some(Stream& stream) {
  if (!stream.pipe) return "";
  std::array<char, read_size> buffer;
  const ssize_t count = ::read(stream.pipe.get(), buffer.data(), buffer.size());
  if (count == 0) stream = {};
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

void Worker::watch_streams() {
  for (Stream* stream : {&records_, &console_}) {
    if (stream->pipe) stream->watch = loop_->while_readable(stream->pipe.get(), [this] { on_readable(); });
  }
}

std::size_t Worker::read_streams() {
  const std::string records = read_some(records_);
  const std::string printed = read_some(console_);
  parser_.feed(records);
  console_tail_ += printed;
  console_tail_.erase(0, console_tail_.size() - std::min(console_tail_.size(), console_kept));
  bytes_read_ += records.size() + printed.size();
  return records.size() + printed.size();
}

void Worker::read_what_is_left() {
  for (int count = 0; count < final_reads && read_streams() > 0; ++count) {
  }
}

void Worker::on_readable() {
  has_poured_ |= read_streams() >= read_size;
  if (!parser_.violation().empty()) {
    finish(Ending::misbehaved, parser_.violation());
  } else if (bytes_read_ > flood_limit) {
    finish(Ending::misbehaved, "it printed more than 64 MiB");
  } else if (!has_poured_) {
    records_.watch = console_.watch = nullptr;
    rest_timer_ = loop_->after(rest, [this] { watch_streams(); });
  }
}

void Worker::on_deadline() {
  read_what_is_left();
  finish(Ending::timed_out);
}

void Worker::exited(int wait_status) {
  wait_status_ = wait_status;
  if (phase_ != Phase::running) return;
  read_what_is_left();
  if (!parser_.violation().empty()) {
    finish(Ending::misbehaved, parser_.violation());
  } else {
    finish(parser_.output().done ? Ending::finished : Ending::died);
  }
}

void Worker::cancel() {
  events_.result = [](const WorkerResult&) {};
  if (phase_ == Phase::running) finish(Ending::died);
}

void Worker::finish(Ending ending, std::string detail) {
  WorkerOutput output = parser_.take();
  // All that is left after the last record is the kernel's closing of the devices.
  if (output.done && calls_driver_ && !wait_status_)
    output.step = Step{"Closing the devices", {"run"}, StepKind::vendor};
  last_step_ = output.step;
  phase_ = Phase::ending;
  records_ = {};
  console_ = {};
  if (wait_status_) {
    kill_group();  // whatever it left behind
  } else {
    ::kill(-pid_, SIGTERM);
    timer_ = loop_->after(grace, [this] { kill_group(); });
  }
  events_.result(
      {ending, std::move(output), wait_status_.value_or(0), std::move(detail), printable(trim(console_tail_)), pid_});
}

void Worker::kill_group() {
  ::kill(-pid_, SIGKILL);
  timer_ = loop_->after(time_to_die, [this] {
    phase_ = Phase::stuck;
    const auto tell = events_.stuck;  // which may destroy this worker
    tell();
  });
}

}  // namespace accelvitals
