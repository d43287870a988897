// The node's devices: what all probes have said of each, joined and remembered.
#pragma once

#include <memory>

#include "base/strings.hpp"
#include "report/report.hpp"

namespace accelvitals {

struct KnownDevice : Device {
  /// The probe that tells whether it is present. That probe remembers a lost device, and stops naming one that has
  /// left on purpose.
  std::string tracked_by{};

  bool operator==(const KnownDevice&) const = default;
};

/// A copy is a cheap snapshot.
class DeviceList {
 public:
  static constexpr std::size_t limit = 256;

  DeviceList() = default;
  explicit DeviceList(std::vector<KnownDevice> devices);

  /// Takes what one run said. True if anything changed.
  bool absorb(const std::string& probe, const std::vector<DeviceInfo>& described, bool is_complete);
  /// Drops the device, unless it is present and one of these probes tracks it.
  void forget(const std::string& device, const Strings& planned_probes);

  /// Whether it is known to be gone; of an adapter, whether all its ports are.
  [[nodiscard]] bool is_absent(const std::string& device) const;
  /// By kind, and then by name.
  [[nodiscard]] const std::vector<KnownDevice>& all() const { return *devices_; }
  [[nodiscard]] std::vector<Device> plain() const { return {all().begin(), all().end()}; }

 private:
  std::shared_ptr<const std::vector<KnownDevice>> devices_ = std::make_shared<const std::vector<KnownDevice>>();
};

/// Gives the report these devices, each with its status, and makes its messages say "GPU 3 (0000:1c:00.0)".
void add_devices(Report& report, std::vector<Device> devices);

}  // namespace accelvitals
