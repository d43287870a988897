#pragma once

#include <cstdint>

#include "accelvitals/finding.hpp"
#include "base/strings.hpp"

namespace accelvitals::rdma {

/// What the main run hands to a worker of its own.
struct Part {
  enum class Kind : std::uint8_t { device, gpudirect };

  Kind kind = Kind::device;
  /// The worst status that its findings may have: jobs do not depend on every device.
  Status ceiling = Status::fail;
  /// The files that the main run found safe to load. `cm_library` is empty if there is none.
  std::string verbs_library;
  std::string cm_library;
  /// Ports of one device, such as "mlx5_0/1"; for GPUDirect, devices.
  Strings targets;

  [[nodiscard]] std::string encode() const;
  static Part decode(std::string_view encoded);
};

/// The finding, at no worse a status than `ceiling`.
Finding capped(Finding finding, Status ceiling);

}  // namespace accelvitals::rdma
