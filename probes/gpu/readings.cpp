#include "gpu/readings.hpp"

#include "base/format.hpp"
#include "gpu/reasons.hpp"

namespace accelvitals::gpu {
namespace {

using namespace nvidia;

void add_to(Reading& sum, const Reading& more) {
  if (more) sum = sum.value_or(0) + *more;
}

void read_memory(NvmlDevice& device, Readings& gpu) {
  const Nvml& nvml = device.nvml();
  // These two can need CAP_SYS_ADMIN, which the service lacks. Their refusal must not warn on a whole fleet.
  NvmlDevice privileged = device;
  gpu.memory = privileged.memory();
  if (const auto sram = privileged.read<ml::SramStatus>(nvml.sram_status))
    gpu.sram_threshold_exceeded = sram->threshold_exceeded != 0;

  gpu.ecc_corrected = device.read<Count>(nvml.ecc_errors, ml::ecc_corrected, ml::ecc_volatile);
  gpu.ecc_uncorrected = device.read<Count>(nvml.ecc_errors, ml::ecc_uncorrected, ml::ecc_volatile);
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (device.succeeds(nvml.remapped_rows, &corrected, &uncorrected, &pending, &failed))
    gpu.rows = RowRemapping{corrected, uncorrected, pending != 0, failed != 0};
  if (const auto flag = device.read<unsigned>(nvml.unrepairable)) gpu.is_unrepairable = *flag != 0;
  if (const auto repair = device.read<ml::RepairStatus>(nvml.repair_status))
    gpu.is_other_repair_pending = repair->channel_pending != 0 || repair->tpc_pending != 0;
}

void read_fields(NvmlDevice& device, Readings& gpu) {
  std::vector<std::pair<unsigned, unsigned>> wanted;
  std::vector<Reading*> sums;
  const auto want = [&](unsigned field, unsigned scope, Reading& sum) {
    wanted.emplace_back(field, scope);
    sums.push_back(&sum);
  };
  Reading retirement_pending;
  want(ml::field_recovery_action, 0, gpu.recovery_action);
  want(ml::field_retired_single_bit, 0, gpu.retired_pages);
  want(ml::field_retired_double_bit, 0, gpu.retired_pages);
  want(ml::field_retirement_pending, 0, retirement_pending);
  for (const auto* links : {&gpu.nvlinks.active, &gpu.nvlinks.inactive}) {
    for (const unsigned link : *links) {
      want(ml::field_nvlink_replays, link, gpu.errors.nvlink_replays);
      want(ml::field_nvlink_recoveries, link, gpu.errors.nvlink_recoveries);
      want(ml::field_nvlink5_recoveries, link, gpu.errors.nvlink_recoveries);
      want(ml::field_nvlink_crc_errors, link, gpu.errors.nvlink_crc);
    }
  }
  for (std::size_t index = 0; const Reading& value : device.fields(wanted)) add_to(*sums[index++], value);
  gpu.is_other_repair_pending |= retirement_pending.value_or(0) != 0;
}

/// A driver refuses struct versions that are newer than itself.
std::optional<Fabric> read_fabric(NvmlDevice& device) {
  const Nvml& nvml = device.nvml();
  ml::FabricV3 answer;
  if (!device.succeeds(nvml.fabric, &answer)) {
    answer = {ml::FabricV2{}, 0};
    if (!device.succeeds(nvml.fabric, &answer.head) && !device.succeeds(nvml.fabric_v1, &answer.head.info))
      return std::nullopt;
  }
  const ml::FabricV1& info = answer.head.info;
  if (info.state > static_cast<unsigned char>(Fabric::State::completed)) return std::nullopt;
  return Fabric{static_cast<Fabric::State>(info.state), info.status, answer.head.health_mask, answer.health_summary};
}

}  // namespace

Readings read_gpu(NvmlDevice& device, std::string address) {
  const Nvml& nvml = device.nvml();
  Readings gpu;
  gpu.address = std::move(address);
  gpu.uuid = device.label(nvml.uuid);
  gpu.model = device.label(nvml.model);
  gpu.serial = device.label(nvml.serial);
  gpu.vbios = device.label(nvml.vbios);

  gpu.slowdown_reasons = device.read<Count>(nvml.slowdowns ? nvml.slowdowns : nvml.throttles);
  gpu.persistence_mode = device.read<unsigned>(nvml.persistence_mode);
  if (const auto instances = device.instances()) gpu.mig_instances = instances->size();
  read_memory(device, gpu);

  gpu.pcie_width = device.read<unsigned>(nvml.pcie_width);
  gpu.pcie_generation = device.read<unsigned>(nvml.pcie_best_generation);
  gpu.errors.pcie_replays = device.read<unsigned>(nvml.pcie_replays);
  gpu.nvlinks = device.nvlinks();
  read_fields(device, gpu);
  gpu.fabric = read_fabric(device);

  gpu.celsius = device.read<unsigned>(nvml.temperature, ml::sensor_gpu);
  gpu.milliwatts = device.read<unsigned>(nvml.milliwatts);
  if (const auto rates = device.read<ml::Utilization>(nvml.utilization)) gpu.utilization = rates->gpu;
  gpu.distress = device.distress();
  gpu.was_refused = device.was_refused();
  return gpu;
}

Finding unreported(const Readings& gpu, const char* check, std::string_view what) {
  if (gpu.distress) return found(reasons::not_run, gpu.key(check), text("The GPU did not report {}.", what));
  return found(reasons::not_supported, gpu.key(check), text("This GPU or driver does not report {}.", what));
}

}  // namespace accelvitals::gpu
