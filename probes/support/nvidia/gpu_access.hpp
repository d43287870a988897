// The way from a probe to a GPU: what must hold first, loading the libraries, and taking turns.
#pragma once

#include <map>
#include <memory>

#include "base/time.hpp"
#include "model/nvidia/advice.hpp"
#include "support/nvidia/cuda_api.hpp"
#include "support/nvidia/driver_library.hpp"
#include "support/nvidia/driver_stack.hpp"
#include "support/nvidia/nvml_device.hpp"

namespace accelvitals::nvidia {

/// A check cannot go on. The finding is reported in its place.
struct CannotRun : std::runtime_error {
  explicit CannotRun(Finding its_finding) : std::runtime_error(its_finding.message), finding(std::move(its_finding)) {}
  Finding finding;
};

/// A GPU, or one MIG instance of it.
struct GpuTarget {
  std::string address;
  std::string uuid;  ///< As CUDA_VISIBLE_DEVICES takes it. NVML and CUDA number devices differently.

  [[nodiscard]] bool is_instance() const { return uuid.starts_with("MIG-"); }
  [[nodiscard]] Key key(std::string check) const { return {std::move(check), address, is_instance() ? uuid : ""}; }
  /// One word, for the name of a part.
  [[nodiscard]] std::string encode() const { return address + "=" + uuid; }
  static GpuTarget decode(std::string_view word) {
    return {std::string(before(word, "=")), std::string(after(word, "="))};
  }
};

/// What NVML shows this process.
struct GpuListing {
  std::vector<GpuTarget> targets;
  std::vector<Card> cards;
  std::map<std::string, std::string> errors;  ///< By address: why the GPU, or an instance of it, is no target.
  bool has_empty_mig = false;                 ///< A GPU is in MIG mode with no instance.
};

/// The same targets, with neighbours on different GPUs, so that workers do not queue for one GPU's lock.
std::vector<GpuTarget> spread_over_gpus(std::vector<GpuTarget> targets);

/// While it exists, no other accelvitals process tests this GPU.
using GpuLock = Descriptor;

/// Loading a library moves this process into the driver's root; the node's files must be read before that.
class GpuAccess {
 public:
  enum class Api : std::uint8_t { nvml, cuda };

  /// Reads files only. Findings get `key`, and calls are steps of `kind`.
  GpuAccess(const Run& run, const Node& node, Key key, StepKind kind = StepKind::vendor);

  [[nodiscard]] const DriverStack& stack() const { return stack_; }
  [[nodiscard]] const DriverLibrary& cuda_library() const { return libcuda_; }
  [[nodiscard]] const DriverLibrary& nvml_library() const { return libnvml_; }
  /// Why the library cannot or may not be loaded.
  [[nodiscard]] const std::optional<Finding>& library_obstacle(Api api) const { return obstacles(api).library; }
  /// Why it may not be initialised: no GPU, MPS, or a module or node that the call would load or create.
  [[nodiscard]] const std::optional<Finding>& driver_obstacle(Api api) const { return obstacles(api).driver; }
  /// `not_permitted` if this process may not open the control node, which then explains any failure.
  [[nodiscard]] std::optional<Finding> refusal() const;

  /// Sets the key of later findings and steps.
  void work_on(const Key& key);
  /// Enters the node's root, for a caller that loads a library of the node's before the driver's. Throws CannotRun.
  void enter_node();
  /// Loaded and initialised, or with the error in `init_result`. Throws CannotRun.
  Nvml& nvml();
  /// Loaded, and not yet initialised. Throws CannotRun.
  Cuda& cuda();
  /// Initialised so that its ordinals are the places in `targets`. Throws CannotRun and CudaError.
  Cuda& cuda_for(const std::vector<GpuTarget>& targets);

  /// The GPUs and MIG instances that this process may use. Throws CannotRun if NVML does not work.
  GpuListing list();
  std::vector<GpuTarget> targets() { return list().targets; }
  /// Throws CannotRun if NVML does not find it.
  NvmlDevice device(const GpuTarget& target);
  /// The skip for a GPU that a job plainly has, so that no part need be started for it.
  std::optional<Finding> plainly_in_use(const GpuTarget& target, bool only_if_idle = true);
  /// The skip for a claimed GPU that is not known to be idle.
  std::optional<Finding> why_not_idle(const GpuTarget& target);
  /// Waits for its turn, then makes sure that the GPU is free. Throws CannotRun with a skip if it is not.
  [[nodiscard]] GpuLock claim(const GpuTarget& target, bool only_if_idle = true);

 private:
  struct Obstacles {
    std::optional<Finding> library;
    std::optional<Finding> driver;
  };

  [[nodiscard]] const Obstacles& obstacles(Api api) const { return api == Api::nvml ? for_nvml_ : for_cuda_; }
  void stop_at(const std::optional<Finding>& obstacle) const;
  template <class Table>
  std::unique_ptr<Table> load(const DriverLibrary& library, Api api);
  Nvml& working_nvml();
  [[nodiscard]] GpuLock open_lock(const GpuTarget& target) const;

  Run run_;
  Key key_;
  StepKind kind_;
  NodeFiles files_;
  DriverStack stack_;
  DriverLibrary libcuda_;
  DriverLibrary libnvml_;
  Obstacles for_cuda_;
  Obstacles for_nvml_;
  int access_error_;
  Descriptor lock_folder_;
  bool in_node_ = false;
  bool in_driver_root_ = false;
  std::unique_ptr<Nvml> nvml_;
  std::unique_ptr<Cuda> cuda_;
};

}  // namespace accelvitals::nvidia
