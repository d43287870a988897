#include "kernel_log/event.hpp"

#include <array>

#include "base/strings.hpp"
#include "support/pci.hpp"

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
Gravity recovery_gravity(std::string_view action) {
  const std::string_view name = before(after(action, "("), ")");
  if (name == "None") return Gravity::harmless;
  if (contains(name, "Reboot")) return Gravity::reboot;
  return contains(name, "Reset") ? Gravity::reset : Gravity::watch;
}

void classify_xid(Event& event, std::string_view detail) {
  const XidEntry entry = xid_entry(event.code);
  event.gravity = entry.gravity;
  if (!entry.line_decides) return;
  if (event.code == xid_recovery_action) {
    event.gravity = recovery_gravity(after(detail, ") to "));
    if (event.gravity == Gravity::harmless) event.lifted = recovery_gravity(detail);
    return;
  }
  const Strings said = words(lowercase(detail));
  if (is_among("nonfatal", said) || is_among("non-fatal", said)) event.gravity = Gravity::harmless;
  if (is_among("fatal", said)) event.gravity = Gravity::reset;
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
    event.gravity = Gravity::reboot;
  } else if (rest.starts_with("Severity ") || rest.starts_with("Data {")) {
    return std::nullopt;  // the second and third lines of one event
  }
  return event;
}

std::optional<Event> parse_mlx5(std::string_view rest) {
  struct Sign {
    std::string_view words;
    Kind kind;
    Gravity gravity = Gravity::harmless;
  };
  static constexpr std::array signs{
      Sign{"health compromised", Kind::nic_failed, Gravity::reboot},
      Sign{": Fatal error ", Kind::nic_failed, Gravity::reboot},
      Sign{"unrecoverable", Kind::nic_failed, Gravity::reboot},
      Sign{"health recovery failed", Kind::nic_failed, Gravity::reboot},
      Sign{"health recovery flow aborted", Kind::nic_failed, Gravity::reboot},
      Sign{"timeout. Will cause a leak of a command resource", Kind::nic_command_timeout, Gravity::reboot},
      Sign{"High Temperature", Kind::nic_hot, Gravity::watch},
      Sign{"High temperature", Kind::nic_hot, Gravity::watch},
      // Healthy adapters log this figure too, and run at full bandwidth.
      Sign{"insufficient power on the PCIe slot (27W)", Kind::nic_short_of_power, Gravity::harmless},
      Sign{"insufficient power on the PCIe slot", Kind::nic_short_of_power, Gravity::watch},
      Sign{"TX timeout", Kind::nic_queue_timeout, Gravity::watch},
      Sign{"RX timeout", Kind::nic_queue_timeout, Gravity::watch},
      Sign{"health recovery succeeded", Kind::nic_recovered},
      Sign{"health revovery succeded", Kind::nic_recovered},  // as older kernels spell it
      Sign{"firmware version: ", Kind::nic_recovered},
      Sign{"Command completion arrived after timeout", Kind::nic_command_answered},
  };
  const auto address = consume_address(rest);
  const auto* sign = std::ranges::find_if(signs, [&](const Sign& each) { return contains(rest, each.words); });
  if (!address || sign == signs.end()) return std::nullopt;
  return Event{sign->kind, *address, 0, sign->gravity};
}

}  // namespace

std::optional<Event> EventParser::parse_nvrm(std::string_view rest) {
  if (consume(rest, "Xid (")) return parse_coded(Kind::xid, rest);
  if (rest.starts_with("loading NVIDIA UNIX ")) return Event{Kind::driver_loaded};

  const bool names_gpu = consume(rest, "The NVIDIA GPU ");
  if (names_gpu) gpu_named_ = consume_address(rest).value_or("");
  if (!gpu_named_.empty() &&
      (names_gpu ? contains(rest, "fallen off the bus") : rest.starts_with("fallen off the bus"))) {
    return Event{Kind::off_bus, std::exchange(gpu_named_, ""), 0, Gravity::reboot};
  }

  if (!consume(rest, "GPU ")) return std::nullopt;
  consume(rest, "at ");
  const auto address = consume_address(rest);
  if (!address) return std::nullopt;
  consume(rest, "GPU ");
  if (rest.starts_with("has fallen off the bus")) return Event{Kind::off_bus, *address, 0, Gravity::reboot};
  if (rest.starts_with("RmInitAdapter failed!")) return Event{Kind::init_failed, *address, 0, Gravity::reboot};
  return std::nullopt;
}

std::optional<Event> EventParser::parse(std::string_view message) {
  if (consume(message, "NVRM: ")) return parse_nvrm(message);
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

}  // namespace accelvitals::kernel_log
