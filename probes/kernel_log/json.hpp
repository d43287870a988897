// The stored form of the kernel_log probe's facts and state.
#pragma once

#include "kernel_log/facts.hpp"
#include "model/kmsg/record_json.hpp"
#include "model/nvidia/job_json.hpp"
#include "model/pci_json.hpp"
#include "model/process_json.hpp"
#include "model/rdma/adapter_json.hpp"

namespace accelvitals::kernel_log {

/// The text is stored as /dev/kmsg spells it, so that no byte is lost.
inline void to_json(nlohmann::json& to, const Line& line) {
  to = {{"sequence", line.sequence},
        {"since_boot", line.since_boot},
        {"text", kmsg_escaped(line.text)},
        {"gpu_named", line.gpu_named},
        {"repeats", line.repeats}};
  if (line.stuck_for.count() != 0) to["stuck_for"] = line.stuck_for;
}
inline void from_json(const nlohmann::json& from, Line& line) {
  line = {from.value("sequence", line.sequence),  from.value("since_boot", line.since_boot),
          kmsg_unescaped(from.value("text", "")), from.value("gpu_named", ""),
          from.value("repeats", line.repeats),    from.value("stuck_for", line.stuck_for)};
}
ACCELVITALS_JSON(Function, address, is_virtual, rdma_devices, interfaces, pci, bridges)
ACCELVITALS_JSON(Facts, has_hardware, read_at, uptime, booted, cursor, began_anew, reading, lines, functions,
                 has_peermem, has_pci_bus, rdma, jobs, processes)

ACCELVITALS_JSON_ENUM(Severity, {{Severity::unknown, "unknown"},
                                 {Severity::harmless, "harmless"},
                                 {Severity::watch, "watch"},
                                 {Severity::reset, "reset"},
                                 {Severity::reboot, "reboot"},
                                 {Severity::service, "service"}})
ACCELVITALS_JSON_ENUM(Kind, {{Kind::xid, "xid"},
                             {Kind::sxid, "sxid"},
                             {Kind::off_bus, "off_bus"},
                             {Kind::init_failed, "init_failed"},
                             {Kind::nic_failed, "nic_failed"},
                             {Kind::nic_command_timeout, "nic_command_timeout"},
                             {Kind::nic_hot, "nic_hot"},
                             {Kind::nic_short_of_power, "nic_short_of_power"},
                             {Kind::nic_queue_timeout, "nic_queue_timeout"},
                             {Kind::nic_health_issue, "nic_health_issue"},
                             {Kind::nic_not_started, "nic_not_started"},
                             {Kind::nic_admin_closed, "nic_admin_closed"},
                             {Kind::pcie_fatal, "pcie_fatal"},
                             {Kind::pcie_unrecovered, "pcie_unrecovered"},
                             {Kind::iommu_fault, "iommu_fault"},
                             {Kind::nvlink_undetected, "nvlink_undetected"},
                             {Kind::reset_required, "reset_required"},
                             {Kind::peermem_context, "peermem_context"},
                             {Kind::peermem_refused, "peermem_refused"},
                             {Kind::cpu_stuck_in_nic, "cpu_stuck_in_nic"}})
ACCELVITALS_JSON_ENUM(Owner, {{Owner::unknown, ""}, {Owner::gpu, "gpu"}, {Owner::adapter, "adapter"}})
ACCELVITALS_JSON_ENUM(Phase, {{Phase::open, "open"}, {Phase::restarted, "restarted"}, {Phase::over, "over"}})
ACCELVITALS_JSON_ENUM(Age, {{Age::fresh, "fresh"}, {Age::old, "old"}, {Age::old_and_in_use, "old_and_in_use"}})

/// An entry is an array, since a full ledger with the fields' names would be too large to save. New fields go last.
auto fields_of(auto& entry) {
  return std::tie(entry.event.kind, entry.event.address, entry.event.code, entry.event.severity, entry.count,
                  entry.phase, entry.logged, entry.settled, entry.dated, entry.age, entry.is_virtual, entry.name,
                  entry.line, entry.event.owner);
}
inline void to_json(nlohmann::json& to, const Entry& entry) { to = fields_of(entry); }
inline void from_json(const nlohmann::json& from, Entry& entry) {
  std::size_t index = 0;
  std::apply([&](auto&... field) { ((index < from.size() ? void(from.at(index++).get_to(field)) : void()), ...); },
             fields_of(entry));
}
ACCELVITALS_JSON(Ledger, boot, cursor, lost, entries, read_at, started)

}  // namespace accelvitals::kernel_log
