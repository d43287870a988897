// The reasons that more than one probe gives.
#pragma once

#include "accelvitals/finding.hpp"

namespace accelvitals::reasons {

inline const Reason not_permitted{
    "not_permitted",
    Status::warn,
    Action::none,
    Layer::site,
    Role::deferral,
    "accelvitals lacks the privilege for this check, so it is blind here. Nothing is known to be broken."};
inline const Reason library_untrusted{
    "library_untrusted",
    Status::warn,
    Action::fix_software,
    Layer::libraries,
    Role::deferral,
    "Another user could replace this library, or it is for another processor, so it was read and not run."};
inline const Reason library_missing{
    "library_missing", Status::fail, Action::fix_software,
    Layer::libraries,  Role::source, "The loader finds no such library, or only a link that leads nowhere."};
inline const Reason library_corrupt{"library_corrupt",
                                    Status::fail,
                                    Action::fix_software,
                                    Layer::libraries,
                                    Role::source,
                                    "The file that the loader picks is empty, cut short or otherwise cannot be loaded. "
                                    "The loader does not go on to a good copy."};
inline const Reason library_stub{
    "library_stub",
    Status::fail,
    Action::fix_software,
    Layer::libraries,
    Role::source,
    "The loader picks a toolkit's link-time stub in place of the driver's library. Every call into it fails."};
inline const Reason library_shadowed{
    "library_shadowed",
    Status::fail,
    Action::fix_software,
    Layer::libraries,
    Role::source,
    "A copy that fits is installed, but the loader picks another one that comes earlier on its path."};
inline const Reason not_run{
    "not_run",
    Status::skip,
    Action::none,
    Layer::site,
    Role::deferral,
    "A check that this one needs did not pass, so this one did not run. An earlier failure of it stands."};
inline const Reason not_supported{
    "not_supported",
    Status::skip,
    Action::none,
    Layer::site,
    Role::standalone,
    "This hardware, driver or platform does not offer what the check reads. That is neither a pass nor a fault."};
inline const Reason switched_off{"switched_off", Status::skip,     Action::none,
                                 Layer::site,    Role::standalone, "The config switches this check off."};
inline const Reason driver_too_old{
    "driver_too_old",     Status::fail,
    Action::fix_software, Layer::toolkits,
    Role::standalone,     "The NVIDIA driver is older than the CUDA release that a toolkit, library or program needs."};
inline const Reason minor_version_compat{"minor_version_compat",
                                         Status::pass,
                                         Action::none,
                                         Layer::toolkits,
                                         Role::standalone,
                                         "The toolkit is a newer minor release than the driver. Compiled kernels run; "
                                         "its PTX and the newest driver calls do not."};
inline const Reason cupti_missing{
    "cupti_missing",
    Status::fail,
    Action::fix_software,
    Layer::toolkits,
    Role::standalone,
    "The loader finds no CUPTI of the soname that is needed. A copy of another release cannot stand in."};
inline const Reason no_gpu{"no_gpu",        Status::skip,     Action::none,
                           Layer::hardware, Role::standalone, "The node has no NVIDIA GPU to check."};
inline const Reason not_installed{
    "not_installed",  Status::skip,     Action::none,
    Layer::libraries, Role::standalone, "The software that this check is about is neither installed nor expected."};

}  // namespace accelvitals::reasons
