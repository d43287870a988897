#pragma once

#include "knowledge/packages.hpp"
#include "node/json.hpp"

namespace accelvitals {

ACCELVITALS_JSON_ENUM(Packages::Family, {{Packages::Family::other, "other"},
                                         {Packages::Family::debian, "debian"},
                                         {Packages::Family::ubuntu, "ubuntu"},
                                         {Packages::Family::redhat, "redhat"},
                                         {Packages::Family::suse, "suse"},
                                         {Packages::Family::cos, "cos"},
                                         {Packages::Family::bottlerocket, "bottlerocket"},
                                         {Packages::Family::talos, "talos"},
                                         {Packages::Family::flatcar, "flatcar"},
                                         {Packages::Family::nixos, "nixos"},
                                         {Packages::Family::coreos, "coreos"}})
ACCELVITALS_JSON_ENUM(Packages::InitramfsTool, {{Packages::InitramfsTool::dracut, "dracut"},
                                                {Packages::InitramfsTool::update_initramfs, "update_initramfs"},
                                                {Packages::InitramfsTool::mkinitcpio, "mkinitcpio"}})
ACCELVITALS_JSON(Packages::Owner, file, package)
ACCELVITALS_JSON(Packages, distribution, initramfs_tool, owners)

}  // namespace accelvitals
