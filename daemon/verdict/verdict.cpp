#include "daemon/verdict/verdict.hpp"

#include <tuple>

#include "base/format.hpp"
#include "daemon/reasons.hpp"
#include "daemon/verdict/consequences.hpp"

namespace accelvitals {
namespace {

std::vector<ReportedFinding> current_findings(const ProbeRecord& record, const Evidence& evidence, Instant at) {
  const auto& result = record.memory.result;
  if (!result) {
    return {{found(reasons::pending, {"run"}, text("The {} probe has not finished its first run.", record.name)),
             record.name, "", evidence.started}};
  }
  if (record.is_fresh(at)) return result->findings;
  return {{found(reasons::stale, {"run"},
                 text("The {} probe has given no result for over {}.", record.name, duration_text(record.lifetime)),
                 "Read the daemon's log, and restart the daemon if this lasts."),
           record.name, "",
           std::chrono::floor<std::chrono::seconds>(result->finished + record.lifetime + result->extension)}};
}

void apply_override(Finding& finding, const std::map<std::string, Status>& overrides) {
  const auto entry = overrides.find(finding.reason);
  if (entry == overrides.end() || entry->second == finding.status) return;
  finding.status = entry->second;
  finding.add("overridden", "the config sets this reason's status");
}

ProbeReport probe_report(const ProbeRecord& record, const Evidence& evidence, Instant at) {
  ProbeReport probe;
  probe.name = record.name;
  probe.required = record.required;
  probe.runs = record.runs;
  probe.findings = current_findings(record, evidence, at);
  if (const auto& result = record.memory.result) {
    probe.finished = result->finished;
    probe.duration = result->duration;
    if (record.is_fresh(at)) probe.metrics = record.metrics;
  }
  probe.status = Status::skip;
  for (auto& finding : probe.findings) {
    apply_override(finding, evidence.overrides);
    probe.status = std::max(probe.status, finding.status);
  }
  return probe;
}

std::optional<Finding> node_finding(const Evidence& evidence, const Report& report) {
  bool looked = false;
  bool present = evidence.expects_hardware;
  for (const auto& record : evidence.records) {
    const auto& result = record->memory.result;
    if (!result || !result->hardware || std::ranges::count(report.probes, record->name, &ProbeReport::name) == 0)
      continue;
    looked = true;
    present |= *result->hardware;
  }
  if (looked && !present) {
    return found(reasons::no_hardware, {"hardware"},
                 "No GPU and no RDMA device was found, so only software was checked.",
                 "If this node should have some, look for them with `lspci`, and set expect.gpus or expect.rdma_ports "
                 "so that their absence fails.");
  }
  if (!std::ranges::all_of(report.probes, [](const auto& probe) { return probe.status == Status::skip; }))
    return std::nullopt;
  return found(reasons::nothing_checked, {"coverage"}, "Every check was skipped, so nothing is known of this node.",
               "Run `accelvitals check -v` to see why, and enable the probes that fit this node.");
}

void conclude(Report& report) {
  const ReportedFinding* cause = nullptr;
  std::tuple<Status, bool, int> best{Status::pass, true, 0};
  const auto consider = [&](const ReportedFinding& finding, bool required) {
    const std::tuple rank{required ? finding.status : std::min(finding.status, Status::warn), finding.caused_by.empty(),
                          -static_cast<int>(finding.layer)};
    if (rank <= best) return;
    best = rank;
    cause = &finding;
  };
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) consider(finding, probe.required);
  }
  for (const auto& finding : report.findings) consider(finding, true);

  report.status = std::get<Status>(best);
  if (cause != nullptr) {
    report.cause = *cause;
    report.summary = cause->message;
    return;
  }
  auto all = report.all_findings();
  const bool is_paused = std::erase_if(all, [](const auto* finding) { return finding->is(reasons::paused); }) > 0;
  const auto skipped = static_cast<std::size_t>(std::ranges::count(all, Status::skip, &Finding::status));
  report.summary = text("{} passed{}.{}", counted(all.size() - skipped, "check"),
                        skipped == 0 ? "" : text(", {} skipped", skipped), is_paused ? " The probes are paused." : "");
}

}  // namespace

Instant Evidence::next_expiry(Instant at) const {
  Instant next = Instant::max();
  for (const auto& record : records) {
    if (record->is_fresh(at)) next = std::min(next, record->expiry());
  }
  return next;
}

Report judge(const Evidence& evidence, Instant at, WallTime wall, const Strings& only) {
  Report report;
  report.node = evidence.node;
  report.time = wall;
  for (const auto& record : evidence.records) report.probes.push_back(probe_report(*record, evidence, at));
  link_consequences(report.probes, evidence.records);
  if (!only.empty()) std::erase_if(report.probes, [&](const auto& probe) { return !is_among(probe.name, only); });
  if (auto finding = node_finding(evidence, report)) {
    apply_override(*finding, evidence.overrides);
    report.findings.push_back({std::move(*finding), whole_node, "", evidence.started});
  }
  for (const auto& finding : evidence.own_findings) {
    if (only.empty() || !finding.is_problem())
      apply_override(report.findings.emplace_back(finding), evidence.overrides);
  }
  conclude(report);
  return report;
}

Report report_of(const std::string& node, const Finding& finding, WallTime wall) {
  Report report;
  report.node = node;
  report.time = wall;
  report.findings.push_back({finding, whole_node, "", wall});
  conclude(report);
  return report;
}

}  // namespace accelvitals
