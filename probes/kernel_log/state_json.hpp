// The stored form of the kernel_log probe's state, and of the faults in its memos.
#pragma once

#include "kernel_log/facts.hpp"
#include "node/json.hpp"

namespace accelvitals::kernel_log {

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

template <class... Fields>
void read_array(const nlohmann::json& from, Fields&... fields) {
  std::size_t index = 0;
  ((index < from.size() ? void(from.at(index++).get_to(fields)) : void()), ...);
}

// These are arrays, since there can be too many to save with the fields' names. New fields go last.
inline void to_json(nlohmann::json& to, const Entry& entry) {
  const Event& event = entry.event;
  to = {event.kind,   event.address, event.code, event.severity, entry.count,      entry.phase,
        entry.logged, entry.settled, 0,          entry.age,      entry.is_virtual, entry.name,
        entry.line,   event.owner};
}
inline void from_json(const nlohmann::json& from, Entry& entry) {
  Event& event = entry.event;
  Instant unused;
  read_array(from, event.kind, event.address, event.code, event.severity, entry.count, entry.phase, entry.logged,
             entry.settled, unused, entry.age, entry.is_virtual, entry.name, entry.line, event.owner);
}

inline void to_json(nlohmann::json& to, const Tally& tally) {
  const Event& event = tally.event;
  to = {event.kind, event.address, event.code, event.severity, event.owner, tally.count, tally.logged, tally.name};
}
inline void from_json(const nlohmann::json& from, Tally& tally) {
  Event& event = tally.event;
  read_array(from, event.kind, event.address, event.code, event.severity, event.owner, tally.count, tally.logged,
             tally.name);
}

ACCELVITALS_JSON(LogPlace, boot, cursor, lost, read_at, started, has_looked_for_jobs, tallies)

}  // namespace accelvitals::kernel_log
