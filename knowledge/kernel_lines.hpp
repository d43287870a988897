// The kinds of line that the kernel logs about GPUs and adapters: how to know each, and what to say of it.
#pragma once

#include <span>

#include "accelvitals/finding.hpp"
#include "knowledge/xids.hpp"

namespace accelvitals::kernel_log {

/// Names a row of the table. The state stores this name, so it never changes.
struct Kind {
  std::string_view name;

  auto operator<=>(const Kind&) const = default;
};

/// Only those that some rule treats in a way of its own.
namespace kinds {
inline constexpr Kind xid{"xid"};
inline constexpr Kind sxid{"sxid"};
inline constexpr Kind off_bus{"off_bus"};
inline constexpr Kind init_failed{"init_failed"};
inline constexpr Kind nic_command_timeout{"nic_command_timeout"};
inline constexpr Kind nic_health_issue{"nic_health_issue"};
inline constexpr Kind nic_not_started{"nic_not_started"};
inline constexpr Kind pcie_fatal{"pcie_fatal"};
inline constexpr Kind iommu_fault{"iommu_fault"};
inline constexpr Kind peermem_refused{"peermem_refused"};
inline constexpr Kind cpu_stuck_in_nic{"cpu_stuck_in_nic"};
inline constexpr Kind driver_loaded{"driver_loaded"};
inline constexpr Kind gpu_enumerated{"gpu_enumerated"};
inline constexpr Kind nic_recovered{"nic_recovered"};
inline constexpr Kind nic_command_answered{"nic_command_answered"};
inline constexpr Kind pcie_recovered{"pcie_recovered"};
}  // namespace kinds

/// Who logged a line. Only its start tells that.
enum class Source : std::uint8_t {
  mlx5,     ///< "mlx5_core ADDRESS"
  efa,      ///< "efa ADDRESS"
  pci,      ///< Any "DRIVER ADDRESS".
  nvrm,     ///< "NVRM: ", and the name of one of the driver's functions.
  peermem,  ///< "nvidia-peermem"
};

/// What kind of device a line names.
enum class Subject : std::uint8_t { gpu, adapter, any_pci_device, none };

struct Wording {
  Source source;
  std::string_view words;
  Severity severity = Severity::harmless;
};

struct Advice {
  const Reason* reason = nullptr;
  std::string_view fix{};          ///< ADDRESS stands for the device's.
  std::optional<Action> action{};  ///< Where that is not the reason's own.
};

struct KernelLine {
  Kind kind;
  Subject subject;
  const char* wakes_on;             ///< Each such line holds one of these words, which wake the probe.
  std::vector<Wording> wordings{};  ///< None for a line that has fields to be parsed.
  const char* check = nullptr;      ///< Null for a line that is no fault, but ends one.
  std::string_view title{};         ///< It follows "logged".
  Advice warning{};
  Advice failure{};

  [[nodiscard]] bool is_fault() const { return check != nullptr; }
};

std::span<const KernelLine> kernel_lines();
/// The first row for a name that is not in the table.
const KernelLine& row_of(Kind kind);

struct Match {
  Kind kind;
  Severity severity;
};

/// The first wording of this source that is in the text.
std::optional<Match> match_line(Source source, std::string_view text);

/// Those of all rows, separated by spaces.
const char* wake_words();

}  // namespace accelvitals::kernel_log
