// What the kernel has logged in this boot, kept from run to run.
#pragma once

#include <chrono>
#include <vector>

#include "base/time.hpp"
#include "kernel_log/event.hpp"

namespace accelvitals::kernel_log {

enum class Phase : std::uint8_t { open, restarted, over };

/// An Xid that was old when the log was first read may have been cured by a reset, of which the log says nothing.
enum class Age : std::uint8_t { fresh, old, old_and_in_use };

/// All events of one sort on one device. Classes are applied when judging, so that a new config covers old events.
struct Entry {
  Event event;
  std::uint64_t count = 0;
  Phase phase = Phase::open;
  std::chrono::seconds logged{};  ///< Since boot, of the last one.
  Instant settled{};              ///< Only a test that began after this shows that the device works again.
  std::string name{};             ///< An adapter's RDMA device, noted early since a fatal error removes it.
  bool is_virtual = false;        ///< A virtual function, seen from its host.
  std::string line{};
  Instant dated{};  ///< Of the last one. A `clear` that was given after this ends it.
  Age age = Age::fresh;

  [[nodiscard]] const std::string& device() const { return name.empty() ? event.address : name; }
};

struct Ledger {
  /// Keeps the state well below the 256 KiB that a probe may save.
  static constexpr std::size_t entry_limit = 600;
  static constexpr std::size_t line_limit = 240;

  std::string boot;
  std::uint64_t cursor = 0;
  std::uint64_t lost = 0;
  std::vector<Entry> entries;  ///< In the order in which they opened.
  Instant read_at{};           ///< When the last reading began; zero if there was none.
  Instant started{};           ///< When the log last showed a driver or device start; zero if it never did.

  [[nodiscard]] bool is_new() const { return cursor == 0 && read_at == Instant(); }

  /// Adds a fault. When full, the ledger forgets its oldest entry of the least weight.
  void record(Entry fault);

  [[nodiscard]] std::string encode() const;
  /// What cannot be understood gives an empty ledger, so the log is read afresh.
  static Ledger decode(std::string_view state);
};

}  // namespace accelvitals::kernel_log
