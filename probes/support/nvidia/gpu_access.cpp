#include "support/nvidia/gpu_access.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include "base/format.hpp"
#include "model/nvidia/reasons.hpp"
#include "support/hardware.hpp"
#include "support/nvidia/occupancy.hpp"

namespace accelvitals::nvidia {
namespace {

using namespace std::chrono_literals;

constexpr Duration lock_patience = 20s;
/// NVML's utilisation lags by up to a second, so our own last test can look like a job.
constexpr Duration settling_time = 1500ms;

bool is_mps_running(const Node& node) {
  const NodeFiles& files = node.files();
  if (!files.exists(node.variable("CUDA_MPS_PIPE_DIRECTORY").value_or("/tmp/nvidia-mps") + "/control")) return false;
  // The socket outlives a killed daemon, but a container may simply not see the process.
  return is_container(files) || !files.exists("/proc/1") || !processes_named(files, "nvidia-cuda-mps-control").empty();
}

std::optional<Finding> obstacle_in_library(const DriverLibrary& library, const Node& node, const Key& key) {
  if (auto fault = fault_of(library, key, node.layout())) return fault;
  const Strings opened_later =
      library.soname == libcuda ? Strings{libjit, "libnvidia-nvvm.so.4", "libnvidia-nvvm70.so.4"} : Strings{libcuda};
  const std::string objection = objection_to_loading(node.driver_loader(), *library.usable(), opened_later);
  if (objection.empty()) return std::nullopt;
  return found(reasons::library_untrusted, key, text("{} was not loaded, since {}.", library.real_path(), objection),
               "Let only root write to it and to the folders above it, or run accelvitals as its owner.");
}

std::optional<Finding> obstacle_in_driver(const Node& node, const DriverStack& stack, const Key& key) {
  if (!has_gpu(node.files())) return found(reasons::no_gpu, key, "There is no NVIDIA GPU.");
  if (is_wsl(node.files())) return std::nullopt;
  if (stack.module.state == LoadedModule::State::absent) return stack.unloaded(key, "nvidia");
  if (const auto control = stack.device_node("nvidiactl"); !node.files().exists(control))
    return stack.missing_node(key, control);
  return std::nullopt;
}

std::optional<Finding> obstacle_to_cuda(const Node& node, const DriverStack& stack, const Key& key) {
  if (stack.module.uvm == LoadedModule::State::absent) return stack.unloaded(key, "nvidia_uvm");
  if (const auto uvm = stack.device_node("nvidia-uvm"); !node.files().exists(uvm) && !is_wsl(node.files()))
    return stack.missing_node(key, uvm);
  if (is_mps_running(node))
    return found(reasons::mps_active, key, "Not tested, since the MPS control daemon is running.");
  return std::nullopt;
}

/// The lock is on the GPU's own sysfs folder, which every user and every container with the host's root shares.
Descriptor open_lock_folder(const NodeFiles& files) {
  for (const char* folder : {"/sys/bus/pci/devices", "/dev"}) {
    Descriptor opened(::open(files.host_path(folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (opened) return opened;
  }
  return {};
}

bool try_lock(const GpuLock& lock) { return ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

Occupancy occupancy_of(NvmlDevice gpu, const GpuTarget& target) {
  for (auto& instance :
       target.is_instance() ? gpu.instances().value_or(std::vector<NvmlDevice>{}) : std::vector<NvmlDevice>{}) {
    if (instance.label(gpu.nvml().uuid) == target.uuid) return Occupancy::read(gpu, instance);
  }
  return target.is_instance() ? Occupancy{} : Occupancy::read(gpu, gpu);
}

/// Utilisation by itself may be that of our own last test.
std::optional<Finding> objection_but_for_lag(const Occupancy& occupancy, const Key& key, bool only_if_idle) {
  Occupancy settled = occupancy;
  settled.utilization.reset();
  return objection_to_using(settled, key, only_if_idle) ? objection_to_using(occupancy, key, only_if_idle)
                                                        : std::nullopt;
}

void add_to(GpuListing& listing, NvmlDevice gpu) {
  const Nvml& nvml = gpu.nvml();
  const std::string address = gpu.address();
  if (address.empty()) return;
  listing.cards.push_back({address, gpu.label(nvml.uuid), gpu.label(nvml.serial)});
  gpu.take_error();
  const auto instances = gpu.instances();
  std::string error = gpu.take_error();
  listing.has_empty_mig |= instances && instances->empty() && error.empty();
  for (auto& part : instances.value_or(error.empty() ? std::vector{gpu} : std::vector<NvmlDevice>{})) {
    if (auto uuid = part.label(nvml.uuid); !uuid.empty()) listing.targets.push_back({address, std::move(uuid)});
    if (error.empty()) error = part.take_error();
  }
  if (!error.empty()) listing.errors[address] = error;
}

}  // namespace

std::vector<GpuTarget> spread_over_gpus(std::vector<GpuTarget> targets) {
  std::map<std::string, int> seen;
  std::multimap<int, GpuTarget> by_turn;
  for (const auto& target : targets) by_turn.emplace(seen[target.address]++, target);
  targets.clear();
  for (auto& [turn, target] : by_turn) targets.push_back(std::move(target));
  return targets;
}

GpuAccess::GpuAccess(const Run& run, const Node& node, Key key, StepKind kind)
    : run_(run),
      key_(std::move(key)),
      kind_(kind),
      files_(node.files()),
      stack_(read_driver_stack(node)),
      libcuda_(find_driver_library(node.driver_loader(), libcuda)),
      libnvml_(find_driver_library(node.driver_loader(), libnvml)),
      for_cuda_{obstacle_in_library(libcuda_, node, key_), {}},
      for_nvml_{obstacle_in_library(libnvml_, node, key_), obstacle_in_driver(node, stack_, key_)},
      access_error_(is_wsl(node.files()) ? 0 : device_access_error(node, "nvidiactl")),
      lock_folder_(open_lock_folder(node.files())) {
  for_cuda_.driver = for_nvml_.driver ? for_nvml_.driver : obstacle_to_cuda(node, stack_, key_);
}

std::optional<Finding> GpuAccess::refusal() const {
  if (access_error_ != EACCES && access_error_ != EPERM) return std::nullopt;
  return found(
      reasons::not_permitted, key_,
      text("The GPUs were not tested, since this process may not open /dev/nvidiactl: {}.", error_text(access_error_)),
      access_error_ == EPERM ? "Allow the NVIDIA devices in this process's device cgroup."
                             : "Run as root, or in the group that owns the node.");
}

void GpuAccess::work_on(const Key& key) {
  key_ = key;
  if (nvml_) nvml_->library.work_on(key);
  if (cuda_) cuda_->library.work_on(key);
}

void GpuAccess::stop_at(const std::optional<Finding>& obstacle) const {
  if (!obstacle) return;
  Finding finding = *obstacle;
  finding.key = key_;
  throw CannotRun(std::move(finding));
}

void GpuAccess::enter_node() {
  if (!in_node_) stop_at(enter_root(files_, key_));
  in_node_ = true;
}

template <class Table>
std::unique_ptr<Table> GpuAccess::load(const DriverLibrary& library, Api api) {
  stop_at(library_obstacle(api));
  enter_node();
  if (!in_driver_root_) stop_at(enter_root(NodeFiles(stack_.folder), key_));
  in_driver_root_ = true;
  try {
    return std::make_unique<Table>(run_, library.usable()->path, key_, kind_);
  } catch (const LoadShortage& error) {
    throw CannotRun(found(reasons::not_run, key_,
                          text("The host lacks the resources to load {}: {}.", library.soname, error.what())));
  } catch (const LoadError& error) {
    throw CannotRun(
        found(reasons::library_corrupt, key_, text("{} does not load: {}.", library.soname, error.what()),
              text("Put it back with {}.",
                   packages_owning(NodeFiles(), library.real_path()).reinstall_owner_of(library.real_path()))));
  }
}

Nvml& GpuAccess::nvml() {
  stop_at(driver_obstacle(Api::nvml));
  if (!nvml_) nvml_ = load<Nvml>(libnvml_, Api::nvml);
  return *nvml_;
}

Cuda& GpuAccess::cuda() {
  // Nothing is written to the node, and a cached result cannot hide a broken JIT compiler.
  ::setenv("CUDA_CACHE_DISABLE", "1", 1);
  for (const char* name : {"CUDA_DISABLE_JIT", "CUDA_DISABLE_PTX_JIT"}) ::unsetenv(name);
  if (!cuda_) cuda_ = load<Cuda>(libcuda_, Api::cuda);
  return *cuda_;
}

Cuda& GpuAccess::cuda_for(const std::vector<GpuTarget>& targets) {
  stop_at(driver_obstacle(Api::cuda));
  Strings uuids;
  for (const auto& target : targets) uuids.push_back(target.uuid);
  ::setenv("CUDA_VISIBLE_DEVICES", join(uuids, ",").c_str(), 1);
  cuda().init(0);
  // Without NVML, this is the last chance to see it.
  cu::Device first = 0;
  int mode = 0;
  cuda_->device(&first, 0);
  cuda_->attribute(&mode, cu::attribute_compute_mode, first);
  stop_at(objection_to_using({.compute_mode = static_cast<unsigned>(mode)}, key_, false));
  return *cuda_;
}

Nvml& GpuAccess::working_nvml() {
  std::string why;
  try {
    if (nvml().init_result == 0) return *nvml_;
    why = text("nvmlInit returned {}.", nvml_->describe(nvml_->init_result));
  } catch (const CannotRun& stop) {
    why = stop.what();
  }
  throw CannotRun(found(reasons::not_run, key_, "Not tested, since NVML cannot tell which GPUs are idle: " + why));
}

GpuListing GpuAccess::list() {
  const Nvml& library = working_nvml();
  unsigned count = 0;
  if (const ml::Result result = library.count(&count); result != 0)
    throw CannotRun(found(reasons::not_run, key_,
                          text("Not tested, since {} returned {}.", library.count.name(), library.describe(result))));
  GpuListing listing;
  for (unsigned index = 0; index < count; ++index) {
    ml::Device handle = nullptr;
    if (library.by_index(index, &handle) == 0) add_to(listing, {library, handle});  // else the gpu probe says why
  }
  return listing;
}

NvmlDevice GpuAccess::device(const GpuTarget& target) {
  const Nvml& library = working_nvml();
  ml::Device handle = nullptr;
  if (const ml::Result result = library.by_address(target.address.c_str(), &handle); result != 0)
    throw CannotRun(found(reasons::not_run, key_,
                          text("Not tested, since NVML answers {} for this GPU.", library.describe(result))));
  return {library, handle};
}

GpuLock GpuAccess::open_lock(const GpuTarget& target) const {
  const auto open = [&](const char* name) {
    return Descriptor(::openat(lock_folder_.get(), name, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  };
  GpuLock lock = open(target.address.c_str());
  return lock ? std::move(lock) : open(".");  // a sandbox has one lock for all its GPUs
}

std::optional<Finding> GpuAccess::plainly_in_use(const GpuTarget& target, bool only_if_idle) {
  // While another of our probes has the GPU, it would look like a job.
  const GpuLock lock = open_lock(target);
  if (!try_lock(lock)) return std::nullopt;
  try {
    return objection_but_for_lag(occupancy_of(device(target), target), key_, only_if_idle);
  } catch (const CannotRun&) {
    return std::nullopt;
  }
}

std::optional<Finding> GpuAccess::why_not_idle(const GpuTarget& target) {
  try {
    return objection_but_for_lag(occupancy_of(device(target), target), key_, true);
  } catch (const CannotRun& stop) {
    return stop.finding;
  }
}

GpuLock GpuAccess::claim(const GpuTarget& target, bool only_if_idle) {
  GpuLock lock = open_lock(target);
  const Instant give_up = now() + lock_patience + run_.deep_budget().value_or(Duration(0));
  run_.step(
      "its turn", key_,
      [&] {
        while (!try_lock(lock)) {
          if (now() > give_up)
            throw CannotRun(
                found(reasons::not_run, key_, "Not tested, since another accelvitals is testing this GPU."));
          std::this_thread::sleep_for(20ms);
        }
      },
      StepKind::own);

  std::optional<NvmlDevice> gpu;
  try {
    gpu = device(target);
  } catch (const CannotRun&) {
    if (only_if_idle) throw;
    return lock;
  }
  for (const Instant settled = now() + settling_time;; std::this_thread::sleep_for(250ms)) {
    const Occupancy occupancy = occupancy_of(*gpu, target);
    const auto objection = objection_to_using(occupancy, key_, only_if_idle);
    if (!objection) return lock;
    if (now() > settled || objection_but_for_lag(occupancy, key_, only_if_idle)) throw CannotRun(*objection);
  }
}

}  // namespace accelvitals::nvidia
