#include "exporters/text.hpp"

#include <cctype>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

using Group = std::vector<const ReportedFinding*>;

constexpr std::string_view bold = "1";
constexpr std::string_view dim = "2";

std::string_view colour_of(Status status) {
  switch (status) {
    case Status::pass: return "32";
    case Status::warn: return "1;33";
    case Status::unknown: return "1;35";
    case Status::fail: return "1;31";
    default: return dim;
  }
}

std::string_view verdict_of(Status status) {
  switch (status) {
    case Status::pass: return "fit for jobs";
    case Status::unknown: return "no valid result";
    case Status::fail: return "jobs will break";
    default: return "needs a look";
  }
}

std::string label_of(const Key& key) {
  if (key.device.empty()) return key.subject;
  return key.subject.empty() ? key.device : text("{} {}", key.device, key.subject);
}

/// Worst first. Unless verbose, findings of one check that say the same thing share a group.
std::vector<Group> grouped(const std::vector<ReportedFinding>& findings, bool verbose) {
  std::vector<Group> groups;
  for (const auto& finding : findings) {
    const auto same = std::ranges::find_if(groups, [&](const Group& group) {
      const ReportedFinding& other = *group.front();
      return other.key.check == finding.key.check && other.status == finding.status && other.reason == finding.reason &&
             (!finding.is_problem() || (!finding.caused_by.empty() && other.caused_by == finding.caused_by));
    });
    (verbose || same == groups.end() ? groups.emplace_back() : *same).push_back(&finding);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return group.front()->status; });
  return groups;
}

class Writer {
 public:
  Writer(const Report& report, TextStyle style) : report_(&report), style_(style) {
    for (const auto* finding : report.all_findings()) check_width_ = std::max(check_width_, finding->key.check.size());
  }

  std::string write() && {
    headline();
    for (const auto& finding : report_->findings) {
      if (!report_->is_cause(finding)) out_ += "\n", group({&finding});
    }
    for (const auto& probe : report_->probes) {
      out_ += text("\n{}{}\n", paint(bold, probe.name), probe.required ? "" : " (not required)");
      for (const auto& each : grouped(probe.findings, style_.verbose)) group(each);
    }
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string paint(std::string_view code, std::string_view words) const {
    return style_.colour ? text("\x1b[{}m{}\x1b[0m", code, words) : std::string(words);
  }

  void field(std::string_view name, const std::string& value) {
    if (!value.empty()) out_ += text("  {} {}\n", paint(bold, text("{:<7}", name)), value);
  }

  void evidence(const Finding& finding, std::size_t indent) {
    for (const auto& [name, value] : finding.evidence)
      out_ += text("{:{}}{}\n", "", indent, paint(dim, text("{}: {}", name, value)));
  }

  void headline() {
    std::string status(name_of(report_->status));
    for (char& letter : status) letter = static_cast<char>(std::toupper(letter));
    out_ += text("{}  {}: {}\n", paint(colour_of(report_->status), status), report_->node, verdict_of(report_->status));
    if (!report_->cause) {
      out_ += text("  {}\n", report_->summary);
      return;
    }
    const ReportedFinding& cause = *report_->cause;
    field("Cause", cause.message);
    field("Fix", cause.fix);
    field("Device", cause.key.device);
    field("Reason", text("{} (action: {}, since {})", cause.reason, name_of(cause.action), time_text(cause.since)));
    evidence(cause, 10);
  }

  [[nodiscard]] std::string words_for(const Group& group) const {
    const ReportedFinding& first = *group.front();
    const std::string label = label_of(first.key);
    if (group.size() == 1) {
      const std::string message = report_->is_cause(first) ? "The cause, above." : first.message;
      return label.empty() || contains(message, first.key.device.empty() ? label : first.key.device)
                 ? message
                 : text("{}: {}", label, message);
    }
    Strings labels;
    for (const auto* finding : group) labels.push_back(label_of(finding->key));
    const std::string count = first.key.device.empty() ? "" : counted(group.size(), "device") + ": ";
    return text("{}{}{}", count, list_in_prose(labels, 4), first.reason.empty() ? "" : text(" ({})", first.reason));
  }

  void group(const Group& group) {
    const ReportedFinding& first = *group.front();
    const std::size_t indent = check_width_ + 12;
    out_ += text("  {} {:<{}}  {}{}\n", paint(colour_of(first.status), text("{:<7}", name_of(first.status))),
                 first.key.check, check_width_, words_for(group),
                 first.caused_by.empty() ? "" : paint(dim, text(" [caused by {}]", first.caused_by)));
    if (report_->is_cause(first)) return;
    if (!first.fix.empty() && (style_.verbose || (first.is_problem() && first.caused_by.empty()))) {
      out_ += text("{:{}}Fix: {}\n", "", indent, first.fix);
    }
    if (!style_.verbose) return;
    if (!first.reason.empty()) out_ += text("{:{}}{}\n", "", indent, paint(dim, "reason: " + first.reason));
    evidence(first, indent);
  }

  const Report* report_;
  TextStyle style_;
  std::size_t check_width_ = 0;
  std::string out_;
};

}  // namespace

std::string to_text(const Report& report, TextStyle style) { return Writer(report, style).write(); }

}  // namespace accelvitals
