// The reasons that come from the daemon itself and from `command` probes.
#pragma once

#include "accelvitals/finding.hpp"

namespace accelvitals::reasons {

inline const Reason pending{"pending",   Status::unknown,  Action::none,
                            Layer::site, Role::standalone, "The probe has not finished its first run."};
inline const Reason stale{
    "stale",          Status::unknown,
    Action::none,     Layer::site,
    Role::standalone, "The probe's last result is older than twice its interval and timeout, so it is not served."};
inline const Reason probe_timeout{
    "probe_timeout",  Status::unknown,
    Action::none,     Layer::site,
    Role::standalone, "The probe passed its deadline outside any vendor call. Nothing is known of the hardware."};
inline const Reason probe_crashed{
    "probe_crashed", Status::unknown,  Action::none,
    Layer::site,     Role::standalone, "The probe could not start, died or wrote nonsense, outside any vendor call."};
inline const Reason plugin_refused{
    "plugin_refused",
    Status::unknown,
    Action::fix_software,
    Layer::site,
    Role::standalone,
    "A plugin or script was not run: it is missing, built for another ABI, or another user could replace it."};
inline const Reason driver_hung{
    "driver_hung",  Status::fail,
    Action::reboot, Layer::api_calls,
    Role::symptom,  "A call into a vendor library did not return by the deadline. Jobs will hang in the same place."};
inline const Reason driver_crashed{
    "driver_crashed",     Status::fail,
    Action::fix_software, Layer::api_calls,
    Role::symptom,        "A call into a vendor library ended the process. Jobs will die in the same place."};
inline const Reason no_hardware{
    "no_hardware",    Status::warn,
    Action::none,     Layer::hardware,
    Role::standalone, "No GPU and no RDMA device was found or expected, so only software was checked."};
inline const Reason nothing_checked{"nothing_checked", Status::warn,
                                    Action::none,      Layer::site,
                                    Role::standalone,  "Every check was skipped, so the report proves nothing."};
inline const Reason daemon_unreachable{"daemon_unreachable", Status::unknown,
                                       Action::none,         Layer::site,
                                       Role::standalone,     "`status` got no report from the daemon."};
inline const Reason paused{
    "paused",         Status::skip,
    Action::none,     Layer::site,
    Role::standalone, "`accelvitals pause` has stopped the probes. Their last results are served and do not age."};
inline const Reason state_not_saved{"state_not_saved",
                                    Status::warn,
                                    Action::fix_software,
                                    Layer::site,
                                    Role::standalone,
                                    "The daemon cannot write its state folder. It goes on, but a restart will forget "
                                    "held faults and the devices seen."};
inline const Reason state_discarded{
    "state_discarded",
    Status::warn,
    Action::none,
    Layer::site,
    Role::standalone,
    "The state file was damaged or from a newer release, so the daemon began without it. The warning lasts an hour."};
inline const Reason log_blocked{
    "log_blocked", Status::warn,     Action::fix_software,
    Layer::site,   Role::standalone, "The daemon's standard error takes no more lines. It goes on, and drops them."};
inline const Reason command_warning{"command_warning", Status::warn,     Action::none,
                                    Layer::site,       Role::standalone, "A site's script exited with 1."};
inline const Reason command_failed{"command_failed", Status::fail,     Action::none,
                                   Layer::site,      Role::standalone, "A site's script exited with 2."};
inline const Reason command_unknown{"command_unknown", Status::unknown,  Action::none,
                                    Layer::site,       Role::standalone, "A site's script exited with 3 or more."};

}  // namespace accelvitals::reasons
