#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace accelvitals {

using Duration = std::chrono::milliseconds;
/// For every deadline and age. It does not jump, and all processes of one boot share it.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
/// Only ever shown.
using WallTime = std::chrono::sys_seconds;

inline Instant now() { return std::chrono::floor<Duration>(std::chrono::steady_clock::now()); }
inline WallTime wall_now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

/// "500ms", "30s", "1.5m", "1h30m", "2d". A bare number is seconds. At most 365 days.
std::optional<Duration> parse_duration(std::string_view value);
std::string duration_text(Duration duration);

/// "2026-03-02T09:14:07Z"
std::string time_text(WallTime time);
std::optional<WallTime> parse_time(const std::string& value);

}  // namespace accelvitals
