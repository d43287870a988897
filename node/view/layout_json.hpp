#pragma once

#include "node/view/layout.hpp"
#include "node/view/packages_json.hpp"

namespace accelvitals {

ACCELVITALS_JSON_ENUM(Place, {{Place::host, "host"},
                              {Place::operator_host, "operator_host"},
                              {Place::guest, "guest"},
                              {Place::wsl, "wsl"}})
ACCELVITALS_JSON_ENUM(JobPlace, {{JobPlace::host, "host"}, {JobPlace::pods, "pods"}})
ACCELVITALS_JSON_ENUM(DriverSource, {{DriverSource::packages, "packages"},
                                     {DriverSource::system_image, "system_image"},
                                     {DriverSource::gpu_operator, "gpu_operator"},
                                     {DriverSource::gke_installer, "gke_installer"},
                                     {DriverSource::flatcar_service, "flatcar_service"},
                                     {DriverSource::cluster, "cluster"},
                                     {DriverSource::site_installer, "site_installer"}})
ACCELVITALS_JSON(NodeLayout, place, in_container, jobs, awaits_installer, kernel_release, driver_root,
                 driver_library_dirs, driver_module_dir, module_dir, firmware_dirs, device_dir, packages, driver_source,
                 is_jetson, next_module_dir, loose_module_dirs, program_dirs)

}  // namespace accelvitals
