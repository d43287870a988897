#pragma once

#include <array>
#include <string>

#include "accelvitals/finding.hpp"

namespace accelvitals {

/// A GPU, a port or a plugin's own device, with all its names. What is not known is empty.
struct Device {
  std::string device{};  ///< Its name in findings.
  std::string kind{};
  Status status = Status::skip;  ///< The worst of its findings.
  bool is_present = true;
  std::string index{};
  std::string uuid{};
  std::string serial{};
  std::string model{};
  std::string guid{};
  std::string lid{};
  std::string interface{};
  std::string slot{};

  /// "GPU 3"; empty for a device that has no index.
  [[nodiscard]] std::string short_name() const {
    return index.empty() ? "" : (kind == "gpu" ? "GPU" : kind) + " " + index;
  }
  /// "GPU 3 (0000:1c:00.0)", or only its name in findings.
  [[nodiscard]] std::string full_name() const { return index.empty() ? device : short_name() + " (" + device + ")"; }
  bool operator==(const Device&) const = default;
};

struct DeviceDetail {
  const char* name;
  std::string Device::* value;
  const char* kind;  ///< The kind of device that usually has it; empty for all.
  bool is_number = false;

  [[nodiscard]] bool applies_to(const Device& device) const {
    return *kind == '\0' || device.kind == kind || !(device.*value).empty();
  }
};

inline constexpr std::array<DeviceDetail, 8> device_details{{{"index", &Device::index, "gpu", true},
                                                             {"uuid", &Device::uuid, "gpu"},
                                                             {"serial", &Device::serial, "gpu"},
                                                             {"model", &Device::model, "gpu"},
                                                             {"guid", &Device::guid, "port"},
                                                             {"lid", &Device::lid, "port", true},
                                                             {"interface", &Device::interface, "port"},
                                                             {"slot", &Device::slot, ""}}};

}  // namespace accelvitals
