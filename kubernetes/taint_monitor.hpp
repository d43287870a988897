#pragma once

#include <mutex>

#include "daemon/http/server.hpp"
#include "kubernetes/taint_plan.hpp"

namespace accelvitals::kubernetes {

struct TaintFigures {
  std::optional<TaintPlan> plan{};  ///< Empty before the first list.
  bool is_dry_run = false;
  bool is_watching = false;
  std::size_t taints_set = 0;
  std::size_t taints_lifted = 0;
  std::size_t lists = 0;
  std::size_t errors = 0;
};

/// Serves the controller's /metrics and /livez.
class TaintMonitor {
 public:
  /// Throws if it cannot listen.
  explicit TaintMonitor(const Address& address);

  [[nodiscard]] const std::string& address() const { return server_->address(); }
  /// Also shows that the controller is alive.
  void publish(const TaintFigures& figures);

 private:
  http::Reply answer(std::string_view target);

  std::mutex mutex_;
  TaintFigures figures_;
  Instant published_ = now();
  std::unique_ptr<http::Server> server_;  ///< Last, since its thread reads the others.
};

}  // namespace accelvitals::kubernetes
