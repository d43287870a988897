// Error counters are judged by how they grow. Their totals hold what boots, resets and link training have left.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/time.hpp"

namespace accelvitals {

struct Rise {
  Instant at{};
  std::uint64_t amount = 0;
};

struct GrowthLimit {
  double most = 0;  ///< In one period.
  Duration period{};
  Duration quiet_time{};       ///< How long an excess is held after the last one.
  bool needs_silence = false;  ///< Then any rise starts the quiet time again.
};

/// For errors of which one is too many, until the next boot.
inline constexpr GrowthLimit no_error_in_a_boot{0, std::chrono::years(100), std::chrono::years(100)};

/// What a counter has done lately. Once that is too much, it is a fault, and goes into the finding's memo.
struct Growth {
  static constexpr std::size_t rise_limit = 8;

  std::vector<Rise> rises{};  ///< Within the period, oldest first.
  std::uint64_t excess = 0;   ///< The worst count for one period, until the quiet time is over; else 0.
  Instant held_from{};        ///< When the quiet time began.

  [[nodiscard]] std::uint64_t total() const;
  /// A limit that was raised since counts.
  [[nodiscard]] bool exceeds(double most) const { return static_cast<double>(excess) > most; }
};

struct Counter {
  std::optional<std::uint64_t> value{};  ///< The baseline.
  Instant read_at{};
  Growth growth{};

  /// Makes a reading the baseline, and gives how far it has risen. Nothing if there was no baseline, or no reading. A
  /// fall is a reset, and no news.
  std::optional<std::uint64_t> rise_to(std::optional<std::uint64_t> reading);
  /// Call it in every run, also for a rise of 0.
  void add(std::uint64_t rise, const GrowthLimit& limit, Instant at);
  /// Both of these. False if there was nothing to compare.
  bool take(std::optional<std::uint64_t> reading, const GrowthLimit& limit, Instant at);
};

/// The counters behind one finding, by a name that stays the same from run to run.
using Counters = std::map<std::string, Counter*>;

/// Takes their growth away, and gives it as a memo, so that the verdict alone remembers it.
std::string move_to_memo(const Counters& counters);
/// The growth in such a memo, by the counter's name.
std::map<std::string, Growth> growth_in(const std::string& memo);
/// Gives it back to those of the counters that it names.
void restore_from_memo(const std::string& memo, const Counters& counters);

}  // namespace accelvitals
