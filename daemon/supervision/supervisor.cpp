#include "daemon/supervision/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/format.hpp"
#include "base/spawn.hpp"

namespace accelvitals {
namespace {

/// Each part may hold a GPU context, which costs hundreds of megabytes.
constexpr std::size_t parts_at_once = 4;

}  // namespace

Supervisor::Supervisor(EventLoop& loop, Installation installation, const std::optional<std::string>& root)
    : loop_(&loop),
      installation_(std::move(installation)),
      root_(root.value_or("")),
      environment_(WorkerEnvironment::from(own_environment(), root.has_value())),
      child_signal_(loop.on_signal(SIGCHLD, [this] { reap(); })) {
  // What a worker leaves behind then comes to us, so we learn when it is gone.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void Supervisor::submit(Job job) {
  waiting_.push_back(std::move(job));
  dispatch_soon();
}

void Supervisor::dispatch_soon() {
  dispatch_timer_ = loop_->after(Duration(0), [this] { dispatch(); });
}

void Supervisor::dispatch() {
  std::erase_if(started_, [&](const Started& started) {
    const bool gone = started.worker->is_gone();
    if (gone && started.worker->phase() == Worker::Phase::stuck && on_release)
      on_release(started.job.request.driver, started.job.probe);
    return gone;
  });
  for (Job& job : std::exchange(waiting_, {})) {
    const Worker* stuck = nullptr;
    std::size_t siblings = 0;
    bool lane_is_clearing = false;
    for (const auto& [other, worker] : started_) {
      if (other.lane() != job.lane()) continue;
      if (worker->phase() == Worker::Phase::stuck) stuck = worker.get();
      lane_is_clearing |= worker->phase() == Worker::Phase::ending;
      siblings += other.probe == job.probe ? 1U : 0U;
    }
    if (stuck != nullptr) {
      WorkerResult result{.ending = WorkerResult::Ending::blocked, .pid = stuck->pid()};
      result.output.step = stuck->step();
      job.done(std::move(result));
    } else if (lane_is_clearing || siblings >= parts_at_once) {
      waiting_.push_back(std::move(job));
    } else {
      start(std::move(job));
    }
  }
}

void Supervisor::start(Job job) {
  job.request.root = root_;
  job.request.job_environment = environment_.of_jobs;
  std::unique_ptr<Worker> worker;
  try {
    worker = std::make_unique<Worker>(*loop_, installation_.worker_command(environment_.library_path),
                                      environment_.variables, job.request, job.timeout,
                                      Worker::Events{job.done, [this] { dispatch(); }});
  } catch (const std::exception& error) {
    job.done(
        {.ending = WorkerResult::Ending::misbehaved, .detail = text("its worker did not start: {}", error.what())});
    return;
  }
  started_.push_back({std::move(job), std::move(worker)});
}

void Supervisor::reap() {
  int status = 0;
  for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    for (auto& started : started_) {
      if (started.worker->pid() == child) started.worker->exited(status);
    }
  }
  dispatch();
}

void Supervisor::shut_down() {
  waiting_.clear();
  on_release = nullptr;
  for (auto& started : started_) started.worker->cancel();
  loop_->run_until([&] {
    return std::ranges::all_of(started_,
                               [](const Started& started) { return started.worker->phase() == Worker::Phase::stuck; });
  });
}

Strings Supervisor::activities() const {
  Strings all;
  for (const auto& [job, worker] : started_) {
    if (worker->phase() != Worker::Phase::running) continue;
    const auto& step = worker->step();
    if (!step) {
      all.push_back(job.probe);
    } else {
      all.push_back(
          text("{} ({}{}{})", job.probe, step->call, step->key.device.empty() ? "" : " on ", step->key.device));
    }
  }
  return all;
}

}  // namespace accelvitals
