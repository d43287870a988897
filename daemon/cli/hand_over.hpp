#pragma once

#include <functional>

#include "daemon/control/messages.hpp"
#include "daemon/verdict/verdict.hpp"

namespace accelvitals {

/// Gives the node's daemon what a command finds, and what the daemon's own runs would not find again.
class HandOver {
 public:
  using Filter = std::function<bool(const Finding&)>;

  /// With no folder there is no daemon to tell. `is_of_this_node` is for a test that also reports on other nodes.
  explicit HandOver(std::optional<std::string> folder, Filter is_of_this_node = {})
      : folder_(std::move(folder)), is_of_this_node_(std::move(is_of_this_node)) {}
  HandOver(const HandOver&) = delete;
  HandOver& operator=(const HandOver&) = delete;
  /// Tries again what no daemon has taken, and says so on standard error if a problem is left.
  ~HandOver();

  /// For a run's listener: stores each failure at once, in this verdict and in the daemon's.
  std::function<void(const Finding&, const std::vector<Card>&)> failures_of(const std::string& probe, Verdict& verdict);
  /// The rest of what a test has found: its warnings, and the passes that may end earlier failures.
  void add_results(const Records& records);

  [[nodiscard]] bool has_found_failure() const { return has_found_failure_; }

 private:
  [[nodiscard]] bool is_wanted(const Finding& finding) const;
  /// Returns why something was not taken.
  std::string send();

  std::optional<std::string> folder_;
  Filter is_of_this_node_;
  std::vector<control::Request> unsent_;
  bool has_found_failure_ = false;
};

}  // namespace accelvitals
