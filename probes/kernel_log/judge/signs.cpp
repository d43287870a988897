#include "kernel_log/judge/signs.hpp"

#include <array>

#include "base/strings.hpp"
#include "kernel_log/reasons.hpp"

namespace accelvitals::kernel_log {
namespace {

// A new wording needs a row here. A new kind of fault also needs a description below, and a name in state_json.hpp.
constexpr std::array signs{
    Sign{Source::pci, "Uncorrected (Fatal)", Kind::pcie_fatal, Severity::reboot},
    Sign{Source::pci, "Uncorrectable (Fatal)", Kind::pcie_fatal, Severity::reboot},
    Sign{Source::pci, "containment event", Kind::pcie_fatal, Severity::reboot},
    // These also follow errors that are not fatal, after which a GPU computes on.
    Sign{Source::pci, "no error_detected callback", Kind::pcie_unrecovered, Severity::watch},
    Sign{Source::pci, "AER: device recovery failed", Kind::pcie_unrecovered, Severity::watch},
    Sign{Source::pci, "AER: Device recovery failed", Kind::pcie_unrecovered, Severity::watch},
    Sign{Source::pci, "AER: device recovery successful", Kind::pcie_recovered},
    Sign{Source::pci, "AER: Device recovery successful", Kind::pcie_recovered},
    Sign{Source::pci, "Event logged [IO_PAGE_FAULT", Kind::iommu_fault, Severity::watch},

    Sign{Source::mlx5, "health compromised", Kind::nic_failed, Severity::reboot},
    Sign{Source::mlx5, ": Fatal error ", Kind::nic_failed, Severity::reboot},
    Sign{Source::mlx5, "unrecoverable", Kind::nic_failed, Severity::reboot},
    Sign{Source::mlx5, "health recovery failed", Kind::nic_failed, Severity::reboot},
    Sign{Source::mlx5, "health recovery flow aborted", Kind::nic_failed, Severity::reboot},
    Sign{Source::mlx5, "initializing state, aborting", Kind::nic_not_started, Severity::reboot},
    Sign{Source::mlx5, "timeout. Will cause a leak of a command resource", Kind::nic_command_timeout, Severity::reboot},
    Sign{Source::mlx5, "High Temperature", Kind::nic_hot, Severity::watch},
    Sign{Source::mlx5, "High temperature", Kind::nic_hot, Severity::watch},
    Sign{Source::mlx5, "Health issue observed", Kind::nic_health_issue, Severity::watch},
    // Healthy adapters log this figure too, and run at full bandwidth.
    Sign{Source::mlx5, "insufficient power on the PCIe slot (27W)", Kind::nic_short_of_power, Severity::harmless},
    Sign{Source::mlx5, "insufficient power on the PCIe slot", Kind::nic_short_of_power, Severity::watch},
    Sign{Source::mlx5, "TX timeout", Kind::nic_queue_timeout, Severity::watch},
    Sign{Source::mlx5, "RX timeout", Kind::nic_queue_timeout, Severity::watch},
    Sign{Source::mlx5, "health recovery succeeded", Kind::nic_recovered},
    Sign{Source::mlx5, "health revovery succeded", Kind::nic_recovered},  // as older kernels spell it
    Sign{Source::mlx5, "firmware version: ", Kind::nic_recovered},
    Sign{Source::mlx5, "Command completion arrived after timeout", Kind::nic_command_answered},

    Sign{Source::efa, "Admin queue is closed", Kind::nic_admin_closed, Severity::reboot},
    Sign{Source::efa, "IB device registered", Kind::nic_recovered},

    // These name no GPU, so no test of one could end a failure. The gpu and cuda probes tell which GPU is unfit.
    Sign{Source::nvrm, "Failed to update Rx Detect Link mask", Kind::nvlink_undetected, Severity::watch},
    Sign{Source::nvrm, "postRxDetLinkMask failed", Kind::nvlink_undetected, Severity::watch},
    Sign{Source::nvrm, "[NV_ERR_RESET_REQUIRED]", Kind::reset_required, Severity::watch},

    Sign{Source::peermem, "detected invalid context", Kind::peermem_context, Severity::watch},
};

constexpr std::string_view update_adapter = "If this recurs, update the adapter's firmware and driver.";
constexpr std::string_view check_slot = "If this recurs, have the card, its riser and its slot checked.";

constexpr std::array descriptions{
    Description{Kind::xid, "xid", "", &reasons::xid_warning,
                "Restart any job that died. If this recurs, save `nvidia-bug-report.sh`'s output and have the hardware "
                "checked."},
    Description{Kind::sxid, "sxid", "", &reasons::xid_warning,
                "If the line reports overheating, check the cooling of the GPU baseboard. If this recurs, save "
                "`nvidia-bug-report.sh`'s output and have the baseboard checked."},
    Description{Kind::off_bus, "xid", "a fall off the bus", &reasons::xid_warning,
                "Have the GPU's power, cooling and slot checked."},
    Description{Kind::init_failed, "xid", "an RmInitAdapter failure", &reasons::xid_warning},
    Description{Kind::nic_failed, "mlx5", "a fatal firmware error", &reasons::nic_warning},
    Description{Kind::nic_command_timeout, "mlx5", "a firmware command timeout", &reasons::nic_warning},
    Description{Kind::nic_hot, "mlx5", "overheating", &reasons::nic_warning,
                "Check the airflow over the adapter and its transceiver."},
    Description{Kind::nic_short_of_power, "mlx5", "a lack of power", &reasons::nic_warning,
                "Move the adapter to a slot that gives it enough power, or update the BIOS."},
    Description{Kind::nic_queue_timeout, "mlx5", "a queue timeout", &reasons::nic_warning, update_adapter,
                Action::none},
    Description{Kind::nic_health_issue, "mlx5", "a firmware health issue", &reasons::nic_warning, update_adapter,
                Action::none},
    Description{Kind::nic_not_started, "mlx5", "that its firmware did not start", &reasons::nic_warning},
    Description{Kind::nic_admin_closed, "efa", "that its EFA admin queue is closed", &reasons::nic_warning},
    Description{Kind::pcie_fatal, "pcie", "a fatal PCIe error (AER or DPC)", &reasons::pcie_error_logged, check_slot},
    Description{Kind::pcie_unrecovered, "pcie", "a PCIe error (AER) whose recovery failed", &reasons::pcie_error_logged,
                check_slot},
    Description{Kind::iommu_fault, "iommu", "an IOMMU fault", &reasons::iommu_fault,
                "If jobs hang when GPUs or adapters talk to each other, boot a bare-metal node with iommu=pt (on Arm, "
                "follow the platform's guide). Otherwise update the device's driver."},
    Description{Kind::nvlink_undetected, "nvlink", "that NVLink discovery (Rx Detect) failed",
                &reasons::nvlink_discovery_failed,
                "If `nvidia-smi nvlink -s` shows inactive links or jobs hang, drain the node and reboot it."},
    Description{
        Kind::reset_required, "nvrm", "that a GPU needs a reset (NV_ERR_RESET_REQUIRED)", &reasons::xid_warning,
        "The line names no GPU. Run `accelvitals recheck` while the GPUs are idle, and reset the one that fails."},
    Description{Kind::peermem_context, "peermem", "an invalid context in nvidia-peermem", &reasons::peermem_error,
                "If GPUDirect RDMA jobs fail, update the NVIDIA driver and OFED, and reboot."},
    Description{Kind::peermem_refused, "peermem", "that it refused nvidia_peermem", &reasons::peermem_error},
    Description{Kind::cpu_stuck_in_nic, "mlx5", "a soft lockup of a CPU in mlx5's poll loop", &reasons::nic_warning,
                update_adapter, Action::none},
};

}  // namespace

const Sign* sign_in(Source source, std::string_view line) {
  const auto* sign = std::ranges::find_if(
      signs, [&](const Sign& each) { return each.source == source && contains(line, each.words); });
  return sign == signs.end() ? nullptr : sign;
}

const Description& description_of(Kind kind) {
  const auto* description = std::ranges::find(descriptions, kind, &Description::kind);
  return description == descriptions.end() ? descriptions.front() : *description;
}

}  // namespace accelvitals::kernel_log
