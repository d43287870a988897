#include "exporters/html.hpp"

#include <map>
#include <ranges>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/version.hpp"
#include "exporters/html_style.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t changes_shown = 20;

bool is_pci_address(const std::string& device) { return contains(device, ":"); }

/// PCI addresses are hexadecimal and of one width, so natural order would put 1a before 19.
bool tile_order(const std::string& left, const std::string& right) {
  if (is_pci_address(left) != is_pci_address(right)) return is_pci_address(left);
  return is_pci_address(left) ? left < right : natural_less(left, right);
}

using FindingList = std::vector<const ReportedFinding*>;
using DeviceFindings = std::map<std::string, FindingList, decltype(&tile_order)>;

std::string html_text(std::string_view words) {
  std::string safe;
  for (const char character : words) {
    switch (character) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      default: safe += character;
    }
  }
  return safe;
}

/// Shows what is between backticks as code.
std::string html_prose(std::string_view words) {
  const Strings parts = split(html_text(words), '`');
  if (parts.size() % 2 == 0) return join(parts, "`");
  std::string html;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    html += index % 2 == 0 ? parts[index] : text("<code>{}</code>", parts[index]);
  }
  return html;
}

std::string html_status(Status status) { return text(R"(<span class="status {0}">{0}</span>)", name_of(status)); }

std::string html_place(const std::string& probe, const Key& key) {
  Strings parts{probe, key.check, key.device, key.subject};
  std::erase(parts, "");
  return html_text(join(parts, " · "));
}

std::string html_fix(const Finding& finding) {
  return finding.fix.empty() ? "" : text("<p><b>Fix:</b> {}</p>", html_prose(finding.fix));
}

std::string html_evidence(const ReportedFinding& finding) {
  Pairs rows{{"reason", finding.reason}, {"caused by", finding.caused_by}};
  if (finding.is_problem()) rows.emplace_back("since", time_text(finding.since));
  append(rows, finding.evidence);
  std::string html;
  for (const auto& [name, value] : rows) {
    if (!value.empty()) html += text("<dt>{}</dt><dd>{}</dd>", html_text(name), html_text(value));
  }
  return html.empty() ? "" : "<dl>" + html + "</dl>";
}

std::string html_findings(FindingList findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::status);
  std::string html;
  for (const auto* finding : findings) {
    html += text(R"(<div class="finding">{} <small>{}</small><p>{}</p>{}{}</div>)", html_status(finding->status),
                 html_place(finding->probe, finding->key), html_prose(finding->message),
                 finding->caused_by.empty() ? html_fix(*finding) : "", html_evidence(*finding));
  }
  return html;
}

std::string html_card(Status status, const std::string& summary, const std::string& body) {
  return text("<details class=\"card {}\"><summary>{}</summary>{}</details>\n", name_of(status), summary, body);
}

std::string html_section(std::string_view title, std::string_view layout, const std::string& cards) {
  return cards.empty() ? "" : text("<h2>{}</h2>\n<div class=\"{}\">\n{}</div>\n", title, layout, cards);
}

std::string_view verdict_words(Status status) {
  switch (status) {
    case Status::fail: return "is not fit for jobs";
    case Status::unknown: return "has no valid result";
    case Status::warn: return "needs attention";
    default: return "is fit for jobs";
  }
}

std::string html_verdict(const Report& report) {
  std::string html = text("<header class=\"{}\"><h1>{} <b>{}</b></h1><p>{}</p>", name_of(report.status),
                          html_text(report.node), verdict_words(report.status), html_prose(report.summary));
  if (report.cause) {
    html += text("{}<details><summary><small>Evidence: {}</small></summary>{}</details>", html_fix(*report.cause),
                 html_place(report.cause->probe, report.cause->key), html_evidence(*report.cause));
  }
  return html + "</header>\n";
}

/// The problems that the cause does not explain, and notes on the node as a whole, such as a pause.
std::string html_others(const Report& report) {
  FindingList others = report.all_findings();
  std::erase_if(others, [&](const auto* each) {
    return report.is_cause(*each) || !each->caused_by.empty() ||
           !(each->is_problem() || is_among(*each, report.findings));
  });
  std::ranges::stable_sort(others, std::greater(), &Finding::status);
  std::string cards;
  for (const auto* finding : others) {
    cards += html_card(finding->status, html_status(finding->status) + " " + html_prose(finding->message),
                       html_fix(*finding) + html_evidence(*finding));
  }
  return html_section("Also", "list", cards);
}

/// An adapter's findings go to each of its ports.
DeviceFindings findings_by_device(const Report& report) {
  DeviceFindings devices(tile_order);
  for (const Device& device : report.devices) devices.try_emplace(device.device);
  for (const auto* finding : report.all_findings()) {
    if (!finding->key.device.empty()) devices[finding->key.device].push_back(finding);
  }
  Strings adapters;
  for (auto& [device, findings] : devices) {
    const auto adapter = devices.find(std::string(before(device, "/")));
    if (adapter == devices.end() || adapter->first == device) continue;
    append(findings, adapter->second);
    adapters.push_back(adapter->first);
  }
  for (const auto& adapter : adapters) devices.erase(adapter);
  return devices;
}

std::string html_identity(const Device& device) {
  std::string rows;
  for (const DeviceDetail& detail : device_details) {
    const std::string& value = device.*detail.value;
    if (!value.empty()) rows += text("<dt>{}</dt><dd>{}</dd>", detail.name, html_text(value));
  }
  return rows.empty() ? "" : "<dl>" + rows + "</dl>";
}

std::string html_device(const Device& device, const FindingList& findings) {
  Status status = device.status;
  std::string note;
  if (!findings.empty()) {
    const auto* worst = std::ranges::max(
        findings, {}, [](const auto* each) { return std::pair(each->status, each->caused_by.empty()); });
    const auto passes = static_cast<std::size_t>(std::ranges::count(findings, Status::pass, &Finding::status));
    status = std::max(status, worst->status);
    note = worst->status == Status::pass ? counted(passes, "check") : worst->reason;
  }
  if (!device.is_present) note = "missing";
  const std::string title = device.index.empty()
                                ? text("<b>{}</b>", html_text(device.device))
                                : text("<b>{}</b> {}", html_text(device.short_name()), html_text(device.device));
  return html_card(status, text("{}<small>{} {}</small>", title, html_status(status), html_text(note)),
                   html_identity(device) + html_findings(findings));
}

std::string html_devices(const Report& report) {
  std::string gpus;
  std::string ports;
  for (const auto& [name, findings] : findings_by_device(report)) {
    const auto known = std::ranges::find(report.devices, name, &Device::device);
    (is_pci_address(name) ? gpus : ports) +=
        html_device(known != report.devices.end() ? *known : Device{name}, findings);
  }
  return html_section("GPUs and other PCI devices", "grid", gpus) + html_section("RDMA ports", "grid", ports);
}

std::string html_probes(const Report& report) {
  std::string cards;
  for (const auto& probe : report.probes) {
    FindingList findings;
    for (const auto& finding : probe.findings) findings.push_back(&finding);
    const std::string ran = probe.finished ? text("<p><small>Ran at {} in {}.</small></p>", time_text(*probe.finished),
                                                  duration_text(probe.duration))
                                           : "";
    cards += html_card(probe.status, text("<b>{}</b> {}", html_text(probe.name), html_status(probe.status)),
                       ran + html_findings(findings));
  }
  return html_section("Probes", "grid", cards);
}

std::string html_driver(const Report& report) {
  for (const auto& probe : report.probes) {
    const auto info = std::ranges::find(probe.metrics, "driver_info", &Metric::name);
    if (info == probe.metrics.end()) continue;
    for (const auto& [label, value] : info->labels) {
      if (label == "version" && !value.empty()) return " · driver " + html_text(value);
    }
  }
  return "";
}

std::string html_changes(const History& history) {
  std::string items;
  for (const Change& change : history | std::views::reverse | std::views::take(changes_shown)) {
    items += text("<li><time>{}</time> {}{} <small>{}</small><br>{}</li>\n", time_text(change.time),
                  change.from ? html_status(*change.from) + " → " : "", change.to ? html_status(*change.to) : "gone",
                  html_place(change.probe, change.key), html_prose(change.message));
  }
  return "<h2>Recent changes</h2>\n" + (items.empty() ? "<p>None.</p>\n" : "<ol>\n" + items + "</ol>\n");
}

}  // namespace

std::string to_html(const Report& report, const History& history) {
  return text(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta http-equiv="refresh" content="60">
<link rel="icon" href="data:,"><title>{}: {}</title><style>{}</style></head><body>
<nav><span>accelvitals{} · {}</span><a href="">reload</a><a href="health">health</a><a href="metrics">metrics</a>
<a href="history">history</a></nav>
{}{}{}{}{}</body></html>
)",
              html_text(report.node), name_of(report.status), html_style, html_driver(report), time_text(report.time),
              html_verdict(report), html_others(report), html_devices(report), html_probes(report),
              html_changes(history));
}

}  // namespace accelvitals
