// Recognises the kernel's lines about GPUs, NVSwitches and mlx5 adapters.
#pragma once

#include "kernel_log/catalogue.hpp"

namespace accelvitals::kernel_log {

/// The saved state holds these numbers, so new kinds go at the end.
enum class Kind : std::uint8_t {
  xid,
  sxid,
  off_bus,
  init_failed,
  nic_failed,
  nic_command_timeout,
  nic_hot,
  nic_short_of_power,
  nic_queue_timeout,
  // These are no faults: they end earlier ones.
  driver_loaded,
  gpu_enumerated,
  nic_recovered,
  nic_command_answered,
};

constexpr bool is_fault(Kind kind) { return kind < Kind::driver_loaded; }
constexpr bool is_of_nic(Kind kind) { return kind >= Kind::nic_failed && is_fault(kind); }

struct Event {
  Kind kind = Kind::xid;
  std::string address{};  ///< On the PCI bus. Empty for `driver_loaded`.
  int code = 0;
  Gravity gravity = Gravity::harmless;  ///< Before the site's own classes.
  /// For an Xid 154 back to "None": how grave the action was that is no longer needed.
  std::optional<Gravity> lifted{};

  [[nodiscard]] bool is_xid(int number) const { return kind == Kind::xid && code == number; }
  [[nodiscard]] bool is_off_bus() const { return kind == Kind::off_bus || is_xid(xid_off_bus); }
};

/// Takes the kernel's own messages in order. Only a message's start says what it is, since a process chooses its name
/// and the driver prints that name in the middle.
class EventParser {
 public:
  std::optional<Event> parse(std::string_view message);

 private:
  std::optional<Event> parse_nvrm(std::string_view rest);

  std::string gpu_named_;  ///< By the first line of a message that may go on in later records.
};

}  // namespace accelvitals::kernel_log
