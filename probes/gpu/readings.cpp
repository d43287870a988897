#include "gpu/readings.hpp"

#include "base/format.hpp"
#include "gpu/reasons.hpp"

namespace accelvitals::gpu {
namespace {

using namespace nvidia;

/// Puts an error in the calls since the last note down to this topic.
void note_error(NvmlDevice& device, Readings& gpu, Topic topic) {
  if (const auto failure = device.take_failure()) gpu.unread.emplace(topic, failure->describe());
}

/// The sum of those that are supported.
Reading sum_of(NvmlDevice& device, const std::vector<unsigned>& fields, const std::vector<unsigned>& scopes = {0}) {
  std::vector<std::pair<unsigned, unsigned>> wanted;
  for (const unsigned field : fields) {
    for (const unsigned scope : scopes) wanted.emplace_back(field, scope);
  }
  Reading sum;
  for (const Reading& value : device.fields(wanted)) {
    if (value) sum = sum.value_or(0) + *value;
  }
  return sum;
}

void read_memory(NvmlDevice& device, Readings& gpu) {
  const Nvml& nvml = device.nvml();
  // These two can need CAP_SYS_ADMIN, which the service lacks. Their refusal must not warn on a whole fleet.
  gpu.memory = NvmlDevice(device).memory();
  NvmlDevice privileged(nvml, device.handle());
  if (const auto sram = privileged.read<ml::SramStatus>(nvml.sram_status))
    gpu.sram_threshold_exceeded = sram->threshold_exceeded != 0;
  gpu.was_sram_refused = privileged.was_refused();
  if (!gpu.was_sram_refused) note_error(privileged, gpu, Topic::memory_repair);

  gpu.ecc_uncorrected = device.read<Count>(nvml.ecc_errors, ml::ecc_uncorrected, ml::ecc_volatile);
  note_error(device, gpu, Topic::ecc);
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (device.succeeds(nvml.remapped_rows, &corrected, &uncorrected, &pending, &failed))
    gpu.rows = RowRemapping{corrected, uncorrected, pending != 0, failed != 0};
  if (const auto flag = device.read<unsigned>(nvml.unrepairable)) gpu.is_unrepairable = *flag != 0;
  if (const auto repair = device.read<ml::RepairStatus>(nvml.repair_status))
    gpu.is_other_repair_pending = repair->channel_pending != 0 || repair->tpc_pending != 0;
  gpu.retired_pages = sum_of(device, {ml::field_retired_single_bit, ml::field_retired_double_bit});
  gpu.is_other_repair_pending |= sum_of(device, {ml::field_retirement_pending}).value_or(0) != 0;
  note_error(device, gpu, Topic::memory_repair);
}

void read_links(NvmlDevice& device, Readings& gpu) {
  const Nvml& nvml = device.nvml();
  gpu.pcie_width = device.read<unsigned>(nvml.pcie_width);
  gpu.pcie_generation = device.read<unsigned>(nvml.pcie_best_generation);
  gpu.errors.pcie_replays = device.read<unsigned>(nvml.pcie_replays);
  note_error(device, gpu, Topic::pcie);

  // Links are compared among the GPUs of one model.
  gpu.model = device.label(nvml.model);
  gpu.nvlinks = device.nvlinks();
  note_error(device, gpu, Topic::nvlink_states);
  std::vector<unsigned> links = gpu.nvlinks.active;
  append(links, gpu.nvlinks.inactive);
  const LinkErrors sums{gpu.errors.pcie_replays, sum_of(device, {ml::field_nvlink_replays}, links),
                        sum_of(device, {ml::field_nvlink_recoveries, ml::field_nvlink5_recoveries}, links),
                        sum_of(device, {ml::field_nvlink_crc_errors}, links)};
  note_error(device, gpu, Topic::nvlink_errors);
  // A sum over some of the links would look like a counter that was reset.
  if (!gpu.unread.contains(Topic::nvlink_states) && !gpu.unread.contains(Topic::nvlink_errors)) gpu.errors = sums;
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
  gpu.serial = device.label(nvml.serial);
  gpu.vbios = device.label(nvml.vbios);
  gpu.celsius = device.read<unsigned>(nvml.temperature, ml::sensor_gpu);
  gpu.milliwatts = device.read<unsigned>(nvml.milliwatts);
  gpu.ecc_corrected = device.read<Count>(nvml.ecc_errors, ml::ecc_corrected, ml::ecc_volatile);
  note_error(device, gpu, Topic::other);

  gpu.slowdown_reasons = device.read<Count>(nvml.slowdowns ? nvml.slowdowns : nvml.throttles);
  note_error(device, gpu, Topic::slowdown);
  if (const auto rates = device.read<ml::Utilization>(nvml.utilization)) gpu.utilization = rates->gpu;
  note_error(device, gpu, Topic::utilization);
  gpu.persistence_mode = device.read<unsigned>(nvml.persistence_mode);
  note_error(device, gpu, Topic::persistence);
  if (const auto instances = device.instances()) gpu.mig_instances = instances->size();
  note_error(device, gpu, Topic::mig);
  gpu.recovery_action = sum_of(device, {ml::field_recovery_action});
  note_error(device, gpu, Topic::recovery_action);
  read_memory(device, gpu);
  read_links(device, gpu);
  gpu.fabric = read_fabric(device);
  note_error(device, gpu, Topic::fabric);

  gpu.distress = device.distress();
  gpu.was_refused = device.was_refused();
  return gpu;
}

Finding unreported(const Readings& gpu, const char* check, std::string_view what) {
  return found(reasons::not_supported, gpu.key(check), text("This GPU or driver does not report {}.", what));
}

Finding unless_unread(const Readings& gpu, std::initializer_list<Topic> topics, Finding finding) {
  for (const Topic topic : topics) {
    const auto error = gpu.unread.find(topic);
    if (error == gpu.unread.end() || finding.status == Status::fail) continue;
    if (finding.status != Status::warn) return not_judged(finding.key, error->second);
    finding.role = Role::no_evidence;
    return std::move(finding).with("error", error->second);
  }
  return finding;
}

Finding not_judged(Key key, std::string_view error) {
  return found(reasons::not_run, std::move(key), text("Not checked, since {}.", error));
}

}  // namespace accelvitals::gpu
