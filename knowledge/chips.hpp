// What a GPU's PCI device id says about it. NVIDIA hands the ids out in blocks, a chip at a time, in rising order.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace accelvitals::nvidia {

enum class Flavour : std::uint8_t { unknown, proprietary, open };

std::string_view name_of(Flavour flavour);

struct Chip {
  std::uint32_t id = 0;

  /// `unknown` where either will do.
  [[nodiscard]] Flavour required_flavour() const;
  [[nodiscard]] bool rejects(Flavour flavour) const;
  /// The last driver branch that supports it, if that is known.
  [[nodiscard]] std::optional<int> last_branch() const;
  /// A shell pattern for the GSP firmware that this branch loads into it; empty if it has no GSP.
  [[nodiscard]] std::string_view firmware(int branch) const;
  [[nodiscard]] bool is_hopper_or_newer() const;
  /// GeForce and Titan cards from Pascal on, which have no forward compatibility.
  [[nodiscard]] bool is_geforce() const;
};

}  // namespace accelvitals::nvidia
