#include "kernel_log/judge/event.hpp"

#include <array>
#include <utility>

#include "base/strings.hpp"
#include "model/pci.hpp"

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

/// From "0x1 (GPU Reset Required)".
Severity recovery_severity(std::string_view action) {
  const std::string_view name = before(after(action, "("), ")");
  if (name == "None") return Severity::harmless;
  if (contains(name, "Reboot")) return Severity::reboot;
  return contains(name, "Reset") ? Severity::reset : Severity::watch;
}

void classify_xid(Event& event, std::string_view detail) {
  const XidEntry entry = xid_entry(event.code);
  event.severity = entry.severity;
  if (!entry.line_decides) return;
  if (event.code == xid_recovery_action) {
    event.severity = recovery_severity(after(detail, ") to "));
    if (event.severity == Severity::harmless) event.lifted = recovery_severity(detail);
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
  if (kind == Kind::xid) {
    classify_xid(event, without_process(rest));
  } else if (rest.starts_with("Fatal")) {
    event.severity = Severity::reboot;
  } else if (rest.starts_with("Severity ") || rest.starts_with("Data {")) {
    return std::nullopt;  // the second and third lines of one event
  }
  return event;
}

std::optional<Event> parse_mlx5(std::string_view rest) {
  struct Sign {
    std::string_view words;
    Kind kind;
    Severity severity = Severity::harmless;
  };
  static constexpr std::array signs{
      Sign{"health compromised", Kind::nic_failed, Severity::reboot},
      Sign{": Fatal error ", Kind::nic_failed, Severity::reboot},
      Sign{"unrecoverable", Kind::nic_failed, Severity::reboot},
      Sign{"health recovery failed", Kind::nic_failed, Severity::reboot},
      Sign{"health recovery flow aborted", Kind::nic_failed, Severity::reboot},
      Sign{"timeout. Will cause a leak of a command resource", Kind::nic_command_timeout, Severity::reboot},
      Sign{"High Temperature", Kind::nic_hot, Severity::watch},
      Sign{"High temperature", Kind::nic_hot, Severity::watch},
      // Healthy adapters log this figure too, and run at full bandwidth.
      Sign{"insufficient power on the PCIe slot (27W)", Kind::nic_short_of_power, Severity::harmless},
      Sign{"insufficient power on the PCIe slot", Kind::nic_short_of_power, Severity::watch},
      Sign{"TX timeout", Kind::nic_queue_timeout, Severity::watch},
      Sign{"RX timeout", Kind::nic_queue_timeout, Severity::watch},
      Sign{"health recovery succeeded", Kind::nic_recovered},
      Sign{"health revovery succeded", Kind::nic_recovered},  // as older kernels spell it
      Sign{"firmware version: ", Kind::nic_recovered},
      Sign{"Command completion arrived after timeout", Kind::nic_command_answered},
  };
  const auto address = consume_address(rest);
  const auto* sign = std::ranges::find_if(signs, [&](const Sign& each) { return contains(rest, each.words); });
  if (!address || sign == signs.end()) return std::nullopt;
  return Event{sign->kind, *address, 0, sign->severity};
}

std::optional<Event> parse_nvrm(std::string_view rest, const std::string& gpu_named) {
  if (consume(rest, "Xid (")) return parse_coded(Kind::xid, rest);
  if (rest.starts_with("loading NVIDIA UNIX ")) return Event{Kind::driver_loaded};

  if (consume(rest, "The NVIDIA GPU ")) {
    const auto address = consume_address(rest);
    if (!address || !contains(rest, "fallen off the bus")) return std::nullopt;
    return Event{Kind::off_bus, *address, 0, Severity::reboot};
  }
  if (rest.starts_with("fallen off the bus")) {
    const auto address = parse_pci_address(gpu_named);
    return address ? std::optional(Event{Kind::off_bus, *address, 0, Severity::reboot}) : std::nullopt;
  }

  if (!consume(rest, "GPU ")) return std::nullopt;
  consume(rest, "at ");
  const auto address = consume_address(rest);
  if (!address) return std::nullopt;
  consume(rest, "GPU ");
  if (rest.starts_with("has fallen off the bus")) return Event{Kind::off_bus, *address, 0, Severity::reboot};
  if (rest.starts_with("RmInitAdapter failed!")) return Event{Kind::init_failed, *address, 0, Severity::reboot};
  return std::nullopt;
}

}  // namespace

std::optional<Event> parse_event(const Line& line) {
  std::string_view message = line.text;
  if (consume(message, "NVRM: ")) return parse_nvrm(message, line.gpu_named);
  if (consume(message, "mlx5_core ")) return parse_mlx5(message);
  if (consume(message, "nvidia-nvswitch")) {
    consume_any_of(message, "0123456789");
    if (consume(message, ": SXid (")) return parse_coded(Kind::sxid, message);
  } else if (consume(message, "pci ")) {
    const auto address = consume_address(message);
    if (address && message.starts_with("[10de:")) return Event{Kind::gpu_enumerated, *address};
  }
  return std::nullopt;
}

void carry_gpu_name(std::string& named, Line& line) {
  std::string_view rest = line.text;
  if (consume(rest, "NVRM: The NVIDIA GPU ")) {
    named = parse_event(line) ? "" : consume_address(rest).value_or("");
  } else if (rest.starts_with("NVRM: fallen off the bus")) {
    line.gpu_named = std::exchange(named, "");
  }
}

Severity severity_of(const Event& event, const Options& options) {
  // The driver says it twice, with the Xid and without, and one class covers both.
  const bool is_off_bus = event.kind == Kind::off_bus;
  if (event.lifted || (event.kind != Kind::xid && event.kind != Kind::sxid && !is_off_bus)) return event.severity;
  const auto own = options.classes.find({event.kind == Kind::sxid, is_off_bus ? xid_off_bus : event.code});
  if (own == options.classes.end()) return event.severity;
  return is_fatal(own->second) ? std::max(own->second, event.severity) : own->second;
}

}  // namespace accelvitals::kernel_log
