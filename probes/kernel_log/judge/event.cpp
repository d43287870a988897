#include "kernel_log/judge/event.hpp"

#include <utility>

#include "base/strings.hpp"
#include "node/machine/kmsg/refusal.hpp"
#include "node/machine/pci.hpp"
#include "node/nvidia/nvml.hpp"

namespace accelvitals::kernel_log {
namespace {

bool consume(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

std::string_view consume_any_of(std::string_view& rest, std::string_view characters) {
  const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
  rest.remove_prefix(taken.size());
  return taken;
}

/// Also takes the colon and the space that may follow the address.
std::optional<std::string> consume_address(std::string_view& rest) {
  consume(rest, "PCI:");
  std::string_view spelling = consume_any_of(rest, "0123456789abcdefABCDEF:.");
  if (spelling.ends_with(':')) spelling.remove_suffix(1);
  consume(rest, " ");
  // Shorter than the kernel ever prints it, it would fit into a process's name.
  return spelling.size() < 10 ? std::nullopt : parse_pci_address(spelling);
}

/// Leaves what the driver says after "pid=1, name=x, ". A name has up to 15 characters, commas among them.
std::string_view without_process(std::string_view detail) {
  if (consume(detail, "pid=")) detail = after(detail, ", ");
  if (!consume(detail, "name=")) return detail;
  const std::size_t end = detail.rfind(", ", 15);
  return end == std::string_view::npos ? after(detail, ", ") : detail.substr(end + 2);
}

/// From "0x1 (GPU Reset Required)". The names change between releases; the numbers are NVML's.
Severity recovery_severity(std::string_view action) {
  namespace ml = nvidia::ml;
  switch (parse_integer<unsigned>(before(action, " "), 16).value_or(ml::recovery_drain_peers)) {
    case ml::recovery_none: return Severity::harmless;
    case ml::recovery_reset:
    case ml::recovery_drain_and_reset:
    case ml::recovery_bus_reset: return Severity::reset;
    case ml::recovery_reboot:
    case ml::recovery_system_reboot: return Severity::reboot;
    default: return Severity::watch;
  }
}

/// Only the errors of a switch's ports say whether they are fatal.
Severity sxid_severity(int code, std::string_view detail) {
  constexpr int heat_is_over = 10005;
  constexpr int thermal_shutdown = 10006;
  constexpr int controller_halted = 26006;
  const std::string said = lowercase(detail);
  if (said.starts_with("non-fatal") || said.starts_with("correctable") || code == heat_is_over)
    return Severity::harmless;
  // 10004 is both a slowdown and a shutdown.
  const bool has_stopped = code == thermal_shutdown || code == controller_halted || contains(said, "shutting down");
  return has_stopped || said.starts_with("fatal") ? Severity::reboot : Severity::watch;
}

void classify_xid(Event& event, std::string_view detail) {
  const XidEntry entry = xid_entry(event.code);
  event.severity = entry.severity;
  if (!entry.line_decides) return;
  if (event.code == xid_recovery_action) {
    event.severity = recovery_severity(after(detail, ") to "));
    if (event.severity == Severity::harmless) event.lifted = recovery_severity(after(detail, " from "));
    return;
  }
  const Strings said = words(lowercase(detail));
  if (is_among("nonfatal", said) || is_among("non-fatal", said)) event.severity = Severity::harmless;
  if (is_among("fatal", said)) event.severity = Severity::reset;
}

/// From "PCI:0000:01:00 GPU-I:05): 94, detail".
std::optional<Event> parse_coded(Kind kind, std::string_view rest) {
  const auto address = consume_address(rest);
  rest = after(rest, "): ");
  const auto code = parse_integer(consume_any_of(rest, "0123456789"));
  if (!address || !code) return std::nullopt;
  consume_any_of(rest, ", ");
  Event event{kind, *address, *code};
  if (kind == kinds::xid) {
    classify_xid(event, without_process(rest));
  } else if (rest.starts_with("Severity ") || rest.starts_with("Data {")) {
    return std::nullopt;  // the second and third lines of one event
  } else {
    event.severity = sxid_severity(*code, rest);
  }
  return event;
}

std::optional<Event> by_wording(Source source, std::string_view rest, const std::string& address = {}) {
  const auto match = match_line(source, rest);
  return match ? std::optional(Event{match->kind, address, 0, match->severity}) : std::nullopt;
}

/// From "severity(3) ERROR", which is a syslog level.
Severity health_severity(std::string_view rest) {
  constexpr int error = 3;
  constexpr int warning = 4;
  const int level = parse_integer(before(after(rest, "severity("), ")")).value_or(error);
  if (level < error) return Severity::reboot;
  return level <= warning ? Severity::watch : Severity::harmless;
}

/// A root port reports the errors of all that is below it, and names the sender last.
std::optional<std::string> sender_of_error(std::string_view rest) {
  std::string_view last = rest.substr(rest.rfind(' ') + 1);
  return consume_address(last);
}

/// From "DRIVER ADDRESS: words".
std::optional<Event> parse_of_device(std::string_view message) {
  const std::string_view driver = before(message, " ");
  std::string_view rest = after(message, " ");
  // Anything shorter than "pci 0000:00:00.0" would fit into a process's name.
  if (driver.size() < 3 || !contains(rest.substr(0, 16), ".")) return std::nullopt;
  const auto address = consume_address(rest);
  if (!address) return std::nullopt;
  if (auto event = by_wording(Source::pci, rest, *address)) {
    event->owner = owner_by_driver(driver);
    if (contains(rest, " received") && !contains(rest, "containment")) {
      const auto sender = sender_of_error(rest);
      if (!sender) return std::nullopt;  // the sender's own line follows
      event->address = *sender;
    }
    return event;
  }
  if (driver == "pci" && rest.starts_with("[10de:")) return Event{kinds::gpu_enumerated, *address};
  if (driver == "efa") return by_wording(Source::efa, rest, *address);
  auto event = driver == "mlx5_core" ? by_wording(Source::mlx5, rest, *address) : std::nullopt;
  if (event && event->kind == kinds::nic_health_issue) event->severity = health_severity(rest);
  return event;
}

/// The lines in which the IOMMU itself names the device, often without its PCI domain.
std::optional<Event> parse_iommu(std::string_view message) {
  std::string device;
  if (message.starts_with("DMAR:")) device = before(after(message, "Request device ["), "]");
  if (message.starts_with("AMD-Vi: ")) device = before(after(message, "[IO_PAGE_FAULT device="), " ");
  if (message.starts_with("arm-smmu-v3 ")) device = before(after(message, " client: "), " ");
  if (device.empty()) return std::nullopt;
  device = replace_all(device, "0x", "");
  const auto address = parse_pci_address(std::ranges::count(device, ':') == 1 ? "0000:" + device : device);
  return address ? std::optional(Event{kinds::iommu_fault, *address, 0, Severity::watch}) : std::nullopt;
}

std::optional<Event> parse_peermem(std::string_view message) {
  const auto refusal = parse_refusal(message);
  if (refusal && refusal->is_of_module()) return Event{kinds::peermem_refused, "", 0, Severity::watch};
  // "NAME[PID]: " begins a line about a process.
  return contains(message, "]: ") ? std::nullopt : by_wording(Source::peermem, message);
}

/// A frame that begins with "?" is left over from an earlier call.
bool is_frame_of_mlx5_poll(std::string_view message) {
  std::string_view function = trim(before(message, "+0x"));
  if (!consume(function, "RIP: 0010:")) consume(function, "pc : ");
  return function.starts_with("mlx5") && contains(function, "poll") && !contains(function, " ");
}

/// "GPU0 nvAssertFailed: ..." or "knvlinkUpdate: ...". These lines hold no name that a process chose.
bool is_of_a_driver_function(std::string_view rest) {
  if (rest.starts_with("GPU")) rest = after(rest, " ");
  return rest.starts_with("nvAssert") || rest.starts_with("nvCheck") || rest.starts_with("knvlink");
}

std::optional<Event> parse_nvrm(std::string_view rest, const std::string& gpu_named) {
  if (consume(rest, "Xid (")) return parse_coded(kinds::xid, rest);
  if (rest.starts_with("loading NVIDIA UNIX ")) return Event{kinds::driver_loaded};
  if (is_of_a_driver_function(rest)) return by_wording(Source::nvrm, rest);

  if (consume(rest, "The NVIDIA GPU ")) {
    const auto address = consume_address(rest);
    if (!address || !contains(rest, "fallen off the bus")) return std::nullopt;
    return Event{kinds::off_bus, *address, 0, Severity::reboot};
  }
  if (rest.starts_with("fallen off the bus")) {
    const auto address = parse_pci_address(gpu_named);
    return address ? std::optional(Event{kinds::off_bus, *address, 0, Severity::reboot}) : std::nullopt;
  }

  if (!consume(rest, "GPU ")) return std::nullopt;
  consume(rest, "at ");
  const auto address = consume_address(rest);
  if (!address) return std::nullopt;
  consume(rest, "GPU ");
  if (rest.starts_with("has fallen off the bus")) return Event{kinds::off_bus, *address, 0, Severity::reboot};
  if (rest.starts_with("RmInitAdapter failed!")) return Event{kinds::init_failed, *address, 0, Severity::reboot};
  return std::nullopt;
}

}  // namespace

std::optional<NamedProcess> process_named_in(const Line& line) {
  if (!contains(line.text, "Xid (")) return std::nullopt;
  std::string_view detail = after(after(line.text, "Xid ("), "): ");
  consume_any_of(detail, "0123456789, ");
  const std::string_view rest = without_process(detail);
  if (!consume(detail, "pid=")) return std::nullopt;
  const auto pid = parse_integer(consume_any_of(detail, "0123456789"));
  if (!pid || *pid == 0) return std::nullopt;
  if (!consume(detail, ", name=")) return NamedProcess{*pid};
  detail.remove_suffix(std::min(rest.size(), detail.size()));
  if (detail.ends_with(", ")) detail.remove_suffix(2);
  return NamedProcess{*pid, detail == "<unknown>" ? "" : printable(trim(detail), 32)};
}

std::optional<Event> parse_event(const Line& line) {
  std::string_view message = line.text;
  if (consume(message, "NVRM: ")) return parse_nvrm(message, line.gpu_named);
  if (line.stuck_for.count() > 0 && is_frame_of_mlx5_poll(message)) {
    // A CPU that is only very busy comes free sooner.
    const bool is_wedged = line.stuck_for >= std::chrono::minutes(1);
    return Event{kinds::cpu_stuck_in_nic, "", 0, is_wedged ? Severity::reboot : Severity::watch};
  }
  if (message.starts_with("nvidia-peermem") || message.starts_with("nvidia_peermem")) return parse_peermem(message);
  if (auto event = parse_iommu(message)) return event;
  if (consume(message, "nvidia-nvswitch")) {
    consume_any_of(message, "0123456789");
    if (consume(message, ": SXid (")) return parse_coded(kinds::sxid, message);
  }
  return parse_of_device(line.text);
}

void Preamble::carry_to(Line& line) {
  std::string_view rest = line.text;
  consume(rest, "NMI ");
  consume(rest, "watchdog: ");
  if (consume(rest, "NVRM: The NVIDIA GPU ")) {
    gpu_ = parse_event(line) ? "" : consume_address(rest).value_or("");
  } else if (rest.starts_with("NVRM: fallen off the bus")) {
    line.gpu_named = std::exchange(gpu_, "");
  } else if (rest.starts_with("BUG: soft lockup - ")) {
    stuck_for_ =
        std::chrono::seconds(parse_integer<std::uint32_t>(before(after(rest, "stuck for "), "s!")).value_or(0));
    reported_ = line.since_boot;
    is_in_trace_ = true;
  } else if (is_in_trace_) {
    constexpr std::chrono::seconds longest_trace(5);  // on a serial console
    is_in_trace_ =
        line.since_boot - reported_ < longest_trace && !contains(rest, "</TASK>") && !rest.starts_with("---");
    if (!is_in_trace_ || !is_frame_of_mlx5_poll(rest)) return;
    line.stuck_for = stuck_for_;
    is_in_trace_ = false;
  }
}

Severity severity_of(const Event& event, const Options& options) {
  // The driver says it twice, with the Xid and without, and one class covers both.
  const bool is_off_bus = event.kind == kinds::off_bus;
  if (event.lifted || (event.kind != kinds::xid && event.kind != kinds::sxid && !is_off_bus)) return event.severity;
  const auto own = options.classes.find({event.kind == kinds::sxid, is_off_bus ? xid_off_bus : event.code});
  if (own == options.classes.end()) return event.severity;
  return is_fatal(own->second) ? std::max(own->second, event.severity) : own->second;
}

}  // namespace accelvitals::kernel_log
