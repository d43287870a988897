#pragma once

#include "node/nvidia/nvml_api.hpp"
#include "node/nvidia/occupancy.hpp"

namespace accelvitals::nvidia {

/// Readings of one GPU or MIG instance. What is not supported reads as nothing, never as zero. So does a call that
/// fails, and take_failure() tells the two apart.
class NvmlDevice {
 public:
  NvmlDevice(const Nvml& nvml, ml::Device handle) : nvml_(&nvml), handle_(handle) {}

  /// The call's last argument, if it succeeds.
  template <class Value, class Call, class... Leading>
  std::optional<Value> read(const Call& call, Leading... leading) {
    Value value{};
    if (!succeeds(call, leading..., &value)) return std::nullopt;
    return value;
  }
  template <class Call, class... Arguments>
  bool succeeds(const Call& call, Arguments... arguments) {
    return note(call.name(), call(handle_, arguments...));
  }

  std::string label(const Nvml::Text& call);
  /// As sysfs spells it; empty if unknown.
  std::string address();
  std::optional<GpuMemory> memory();
  /// Nothing unless MIG is known to be on.
  std::optional<std::vector<NvmlDevice>> instances();
  NvLinks nvlinks();
  /// The bits that say why its clocks are low.
  std::optional<ml::Count> slowdowns() {
    return read<ml::Count>(nvml_->slowdowns ? nvml_->slowdowns : nvml_->throttles);
  }
  /// One call for all of them. Each is a field's number and its scope.
  std::vector<std::optional<ml::Count>> fields(const std::vector<std::pair<unsigned, unsigned>>& wanted);

  /// The first call that failed since this was last asked.
  std::optional<NvmlFailure> take_failure() { return std::exchange(failure_, {}); }
  /// The first answer that says the GPU itself is in trouble, such as "lost".
  [[nodiscard]] const std::optional<NvmlFailure>& distress() const { return distress_; }
  [[nodiscard]] ml::Result last_result() const { return last_result_; }
  [[nodiscard]] bool was_refused() const { return refused_; }
  [[nodiscard]] const Nvml& nvml() const { return *nvml_; }
  [[nodiscard]] ml::Device handle() const { return handle_; }

 private:
  bool note(const char* call, ml::Result result);

  const Nvml* nvml_;
  ml::Device handle_;
  std::optional<NvmlFailure> distress_;
  ml::Result last_result_ = 0;
  std::optional<NvmlFailure> failure_;
  bool refused_ = false;
};

/// `part` is the GPU itself, or one of its MIG instances.
Occupancy read_occupancy(NvmlDevice& gpu, NvmlDevice& part, bool sees_all_processes);

}  // namespace accelvitals::nvidia
