#include "exporters/one_line.hpp"

#include <array>

#include "accelvitals/evidence.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "report/names.hpp"
#include "report/readiness.hpp"

namespace accelvitals {

std::string to_readiness(const Report& report) {
  const std::string cause = report.cause ? text(": {} ({})", report.cause->reason, report.cause->probe) : "";
  const bool awaits_driver = std::ranges::any_of(report.all_findings(), [](const auto* finding) {
    return std::ranges::count(finding->evidence, awaiting_driver_key, &Pairs::value_type::first) > 0;
  });
  return text("{}{}{}{}{}\n", name_of(report.status), cause, report.has_hardware_failure ? hardware_failure_note : "",
              awaits_driver ? awaiting_driver_note : "", report.is_paused ? "; paused" : "");
}

int nagios_exit_code(Status status) {
  switch (status) {
    case Status::warn: return 1;
    case Status::fail: return 2;
    case Status::unknown: return 3;
    default: return 0;
  }
}

std::string to_nagios(const Report& report) {
  constexpr std::array labels{"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  std::string line = report.summary;
  if (report.cause) line = text("{}: {}", report.cause->reason, line);
  if (report.cause && !report.cause->fix.empty()) line += " Fix: " + report.cause->fix;
  // A bar starts the performance data, so no message may have one.
  return text("{} - {}{}\n", labels.at(static_cast<std::size_t>(nagios_exit_code(report.status))),
              replace_all(line, "|", "/"), report.has_hardware_failure ? " | hardware_failure=1" : "");
}

}  // namespace accelvitals
