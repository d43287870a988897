#include "gpu/judge/link_errors.hpp"

namespace accelvitals::gpu {

LinkErrorCheck::LinkErrorCheck(Key key, GpuHistory& history, const Memory& memory, Instant at, Duration window)
    : key_(std::move(key)), history_(&history), at_(at), window_(window) {
  // With no baselines, this is a new card or a new boot.
  if (!history.counters.empty()) held_ = growth_in(memory.memo_of(key_));
  if (!history.counted_since) history.counted_since = at;
}

LinkErrorCheck::Count LinkErrorCheck::take(const char* name, const Reading& reading, double most_a_minute) {
  if (!reading && !history_->counters.contains(name)) return {};
  Counter& counter = history_->counters[name];
  taken_[name] = &counter;
  if (const auto held = held_.find(name); held != held_.end()) counter.growth = held->second;
  if (reading && reading < counter.value) counter = {};  // the GPU was reset, which is the cure
  // A burst between two quick runs is not stretched into a rate.
  const Duration watched = std::min(at_ - history_->counted_since.value_or(at_), window_);
  const double minutes = std::max(std::chrono::duration<double>(watched).count() / 60, 1.0);
  const double most = most_a_minute * minutes;
  const bool was_compared = counter.take(reading, {most, window_, window_}, at_);
  lacks_baseline_ |= reading && !was_compared;
  const std::uint64_t errors = std::max(counter.growth.excess, counter.growth.total());
  return {errors, static_cast<double>(errors) / minutes, counter.growth.exceeds(most)};
}

Finding LinkErrorCheck::hold(Finding finding) {
  finding.memo = move_to_memo(taken_);
  return finding;
}

Finding LinkErrorCheck::pass(std::string message) const {
  return passed(key_, std::move(message))
      .with("not_judged", lacks_baseline_ ? "its error counters, which have no earlier reading" : "");
}

}  // namespace accelvitals::gpu
