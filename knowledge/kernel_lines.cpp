#include "knowledge/kernel_lines.hpp"

#include "base/strings.hpp"
#include "knowledge/kernel_line_reasons.hpp"

namespace accelvitals::kernel_log {
namespace {

// clang-format off
std::vector<KernelLine> table() {
  using enum Severity;
  using enum Source;
  using enum Subject;
  const Advice minor_nic_error{&reasons::nic_warning, "If this recurs, update the adapter's firmware and driver.", Action::none};
  const Advice pcie_error{&reasons::pcie_error_logged, "If this recurs, have the card, its riser and its slot checked."};
  const Advice dead_firmware{&reasons::nic_fatal,
      "Drain the node and run `devlink health recover pci/ADDRESS reporter fw_fatal`, or reboot. If this recurs, update "
      "the adapter's firmware or have it replaced."};
  return {
    {kinds::xid, gpu, "NVRM", {}, "xid", "",
     {&reasons::xid_warning, "Restart any job that died. If this recurs, save `nvidia-bug-report.sh`'s output and have "
                             "the hardware checked."}},
    {kinds::sxid, gpu, "nvidia-nvswitch", {}, "sxid", "",
     {&reasons::xid_warning, "If the line reports overheating, check the cooling of the GPU baseboard. If this recurs, "
                             "save `nvidia-bug-report.sh`'s output and have the baseboard checked."}},
    {kinds::off_bus, gpu, "NVRM", {}, "xid", "a fall off the bus",
     {&reasons::xid_warning, "Have the GPU's power, cooling and slot checked."}},
    {kinds::init_failed, gpu, "NVRM", {}, "xid", "an RmInitAdapter failure", {&reasons::xid_warning},
     {&reasons::gpu_init_failed, "Read the lines before it in `dmesg`: if they name a firmware file, reinstall the "
                                 "driver. Otherwise drain the node and power-cycle it, and have the GPU serviced if it fails again."}},
    {kinds::driver_loaded, none, "NVRM"},
    {kinds::gpu_enumerated, gpu, "[10de:"},

    {kinds::pcie_fatal, any_pci_device, "(Fatal) containment",
     {{pci, "Uncorrected (Fatal)", reboot}, {pci, "Uncorrectable (Fatal)", reboot}, {pci, "containment event", reboot}},
     "pcie", "a fatal PCIe error (AER or DPC)", pcie_error,
     {&reasons::pcie_fatal_logged, "Drain the node and reboot it. If this recurs, have the card, its riser and its slot checked."}},
    // These also follow errors that are not fatal, after which a GPU computes on.
    {{"pcie_unrecovered"}, any_pci_device, "error_detected recovery",
     {{pci, "no error_detected callback", watch}, {pci, "AER: device recovery failed", watch},
      {pci, "AER: Device recovery failed", watch}},
     "pcie", "a PCIe error (AER) whose recovery failed", pcie_error},
    {kinds::pcie_recovered, any_pci_device, "recovery",
     {{pci, "AER: device recovery successful"}, {pci, "AER: Device recovery successful"}}},
    {kinds::iommu_fault, any_pci_device, "IO_PAGE_FAULT DMAR: client:", {{pci, "Event logged [IO_PAGE_FAULT", watch}},
     "iommu", "an IOMMU fault",
     {&reasons::iommu_fault, "If jobs hang when GPUs or adapters talk to each other, boot a bare-metal node with iommu=pt "
                             "(on Arm, follow the platform's guide). Otherwise update the device's driver."}},

    {{"nic_failed"}, adapter, "mlx5_core",
     {{mlx5, "health compromised", reboot}, {mlx5, ": Fatal error ", reboot}, {mlx5, "unrecoverable", reboot},
      {mlx5, "health recovery failed", reboot}, {mlx5, "health recovery flow aborted", reboot}},
     "mlx5", "a fatal firmware error", {&reasons::nic_warning}, dead_firmware},
    {kinds::nic_not_started, adapter, "mlx5_core", {{mlx5, "initializing state, aborting", reboot}},
     "mlx5", "that its firmware did not start", {&reasons::nic_warning}, dead_firmware},
    {kinds::nic_command_timeout, adapter, "mlx5_core", {{mlx5, "timeout. Will cause a leak of a command resource", reboot}},
     "mlx5", "a firmware command timeout", {&reasons::nic_warning}, dead_firmware},
    {{"nic_hot"}, adapter, "mlx5_core", {{mlx5, "High Temperature", watch}, {mlx5, "High temperature", watch}},
     "mlx5", "overheating", {&reasons::nic_warning, "Check the airflow over the adapter and its transceiver."}},
    {{"cable_error"}, adapter, "mlx5_core", {{mlx5, ", Cable error, ", watch}}, "mlx5", "an error of its cable or transceiver",
     {&reasons::nic_warning, "The line names the error. Reseat the cable or transceiver, and replace it if this recurs.",
      Action::check_fabric}},
    // A port that has no cable logs this at each boot. The rdma_link probe knows which ports are needed.
    {{"cable_unplugged"}, adapter, "mlx5_core", {{mlx5, ", Cable unplugged", harmless}}, "mlx5", "an unplugged cable",
     {&reasons::nic_warning}},
    {kinds::nic_health_issue, adapter, "mlx5_core", {{mlx5, "Health issue observed", watch}},
     "mlx5", "a firmware health issue", minor_nic_error, dead_firmware},
    // Healthy adapters log 27 W too, and run at full bandwidth.
    {{"nic_short_of_power"}, adapter, "mlx5_core",
     {{mlx5, "insufficient power on the PCIe slot (27W)", harmless}, {mlx5, "insufficient power on the PCIe slot", watch}},
     "mlx5", "a lack of power",
     {&reasons::nic_warning, "Move the adapter to a slot that gives it enough power, or update the BIOS."}},
    {{"nic_queue_timeout"}, adapter, "mlx5_core", {{mlx5, "TX timeout", watch}, {mlx5, "RX timeout", watch}},
     "mlx5", "a queue timeout", minor_nic_error},
    // Older kernels misspell the second.
    {kinds::nic_recovered, adapter, "mlx5_core",
     {{mlx5, "health recovery succeeded"}, {mlx5, "health revovery succeded"}, {mlx5, "firmware version: "},
      {efa, "IB device registered"}}},
    {kinds::nic_command_answered, adapter, "mlx5_core", {{mlx5, "Command completion arrived after timeout"}}},
    {{"nic_admin_closed"}, adapter, "Admin", {{efa, "Admin queue is closed", reboot}},
     "efa", "that its EFA admin queue is closed", {&reasons::nic_warning},
     {&reasons::nic_fatal, "Drain the node and reboot it. If this recurs, stop and start the instance, which moves it to "
                           "another host."}},
    {kinds::cpu_stuck_in_nic, none, "lockup", {}, "mlx5", "a soft lockup of a CPU in mlx5's poll loop", minor_nic_error,
     {&reasons::nic_fatal, "Drain the node and reboot it. If this recurs, update the mlx5 driver and the adapters' firmware."}},

    // These name no GPU, so no test of one could end a failure. The gpu and cuda probes tell which GPU is unfit.
    {{"nvlink_undetected"}, none, "NVRM",
     {{nvrm, "Failed to update Rx Detect Link mask", watch}, {nvrm, "postRxDetLinkMask failed", watch}},
     "nvlink", "that NVLink discovery (Rx Detect) failed",
     {&reasons::nvlink_discovery_failed,
      "If `nvidia-smi nvlink -s` shows inactive links or jobs hang, drain the node and reboot it."}},
    {{"reset_required"}, none, "NVRM", {{nvrm, "[NV_ERR_RESET_REQUIRED]", watch}},
     "nvrm", "that a GPU needs a reset (NV_ERR_RESET_REQUIRED)",
     {&reasons::xid_warning,
      "The line names no GPU. Run `accelvitals recheck` while the GPUs are idle, and reset the one that fails."}},
    {{"peermem_context"}, none, "peermem", {{peermem, "detected invalid context", watch}},
     "peermem", "an invalid context in nvidia-peermem",
     {&reasons::peermem_error, "If GPUDirect RDMA jobs fail, update the NVIDIA driver and OFED, and reboot."}},
    {kinds::peermem_refused, none, "peermem", {}, "peermem", "that it refused nvidia_peermem", {&reasons::peermem_error}},
  };
}
// clang-format on

}  // namespace

std::span<const KernelLine> kernel_lines() {
  static const std::vector<KernelLine> rows = table();
  return rows;
}

const KernelLine& row_of(Kind kind) {
  const auto rows = kernel_lines();
  const auto row = std::ranges::find(rows, kind, &KernelLine::kind);
  return row == rows.end() ? rows.front() : *row;
}

std::optional<Match> match_line(Source source, std::string_view text) {
  for (const KernelLine& row : kernel_lines()) {
    for (const Wording& wording : row.wordings) {
      if (wording.source == source && contains(text, wording.words)) return Match{row.kind, wording.severity};
    }
  }
  return std::nullopt;
}

const char* wake_words() {
  static const std::string all = [] {
    Strings each;
    for (const KernelLine& row : kernel_lines()) {
      for (const auto& word : words(row.wakes_on)) add_unique(each, word);
    }
    return join(each, " ");
  }();
  return all.c_str();
}

}  // namespace accelvitals::kernel_log
