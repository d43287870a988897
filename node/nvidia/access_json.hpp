#pragma once

#include "node/nvidia/access.hpp"
#include "node/nvidia/driver_library_json.hpp"
#include "node/nvidia/driver_stack_json.hpp"
#include "node/nvidia/occupancy_json.hpp"
#include "node/view/layout_json.hpp"
#include "node/view/root_refusal_json.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON_ENUM(Api, {{Api::nvml, "nvml"}, {Api::cuda, "cuda"}})
ACCELVITALS_JSON_ENUM(Obstacle::Kind, {{Obstacle::Kind::no_gpu, "no_gpu"},
                                       {Obstacle::Kind::module_absent, "module_absent"},
                                       {Obstacle::Kind::control_node_missing, "control_node_missing"},
                                       {Obstacle::Kind::uvm_absent, "uvm_absent"},
                                       {Obstacle::Kind::uvm_node_missing, "uvm_node_missing"},
                                       {Obstacle::Kind::mps_daemon, "mps_daemon"},
                                       {Obstacle::Kind::unloading, "unloading"},
                                       {Obstacle::Kind::first_client, "first_client"},
                                       {Obstacle::Kind::library_unusable, "library_unusable"},
                                       {Obstacle::Kind::library_untrusted, "library_untrusted"},
                                       {Obstacle::Kind::root_refused, "root_refused"},
                                       {Obstacle::Kind::load_shortage, "load_shortage"},
                                       {Obstacle::Kind::load_failed, "load_failed"},
                                       {Obstacle::Kind::nvml_init_failed, "nvml_init_failed"},
                                       {Obstacle::Kind::nvml_count_failed, "nvml_count_failed"},
                                       {Obstacle::Kind::nvml_lacks_gpu, "nvml_lacks_gpu"},
                                       {Obstacle::Kind::lock_held, "lock_held"},
                                       {Obstacle::Kind::open_lock_held, "open_lock_held"},
                                       {Obstacle::Kind::occupied, "occupied"}})
ACCELVITALS_JSON(Obstacle, kind, api, hides_occupancy, root, load_error, packages, nvml, occupancy, only_if_idle)
ACCELVITALS_JSON(ModuleHistory, load, read_at, loaded, removed)
ACCELVITALS_JSON(AccessFacts, layout, stack, has_gpu, has_control_node, control_node_error, nvml_library,
                 nvml_objection, modules, is_confidential_vm, unheld_gpus, mig_without_nodes, has_uvm_node,
                 is_mps_running, cuda_library, cuda_objection)

}  // namespace accelvitals::nvidia
