#pragma once

#include "daemon/service/log.hpp"
#include "daemon/state/state_store.hpp"

namespace accelvitals {

/// What the daemon has to say of itself, as findings about the node and as metrics.
class OwnHealth {
 public:
  struct Facts {
    std::optional<Pause> pause;
    std::string save_trouble;
    std::string load_trouble;
    bool log_is_blocked = false;
    std::size_t dropped_lines = 0;
    std::size_t stuck_workers = 0;
    bool config_is_current = true;
    bool web_config_is_current = true;

    bool operator==(const Facts&) const = default;
  };

  /// Whether they differ from the last.
  bool update(Facts facts);

  [[nodiscard]] const std::vector<ReportedFinding>& findings() const { return findings_; }
  [[nodiscard]] std::vector<Metric> metrics() const;

 private:
  Facts facts_;
  std::vector<ReportedFinding> findings_;
};

}  // namespace accelvitals
