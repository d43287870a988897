#include "cuda/init_check.hpp"

#include "base/format.hpp"
#include "cuda/reasons.hpp"
#include "support/pci.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;
using Targets = std::vector<GpuTarget>;

std::string uuid_text(const cu::Uuid& bytes) {
  std::string uuid = "GPU";
  for (std::size_t index = 0; index < bytes.size(); ++index)
    uuid += text("{}{:02x}", is_among(index, std::array<std::size_t, 5>{0, 4, 6, 8, 10}) ? "-" : "", bytes.at(index));
  return uuid;
}

Targets seen_by_cuda(const Cuda& cuda) {
  int count = 0;
  cuda.device_count(&count);
  Targets targets;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cu::Device device = 0;
    cu::Uuid uuid{};
    std::array<char, 32> address{};
    cuda.device(&device, ordinal);
    (cuda.uuid ? cuda.uuid : cuda.whole_uuid)(&uuid, device);
    cuda.pci_address(address.data(), static_cast<int>(address.size() - 1), device);
    targets.push_back({parse_pci_address(address.data()).value_or(""), uuid_text(uuid)});
  }
  return targets;
}

/// Takes out, and reports, the GPUs that the variable hides: their owner may not be us.
void leave_out_hidden(InitOutcome& outcome, const Targets& visible, const std::string& variable) {
  Strings hidden;
  std::erase_if(outcome.targets, [&](const GpuTarget& target) {
    // CUDA spells an instance's id like a GPU's.
    const bool is_visible = std::ranges::any_of(
        visible, [&](const GpuTarget& each) { return after(each.uuid, "-") == after(target.uuid, "-"); });
    if (is_visible) return false;
    hidden.push_back(target.is_instance() ? target.uuid : target.address);
    outcome.untested.push_back(found(reasons::not_run, target.key("kernel"), "Not tested, since it is hidden."));
    return true;
  });
  if (hidden.empty()) return;
  outcome.findings.push_back(hidden_by_variable({"visible_devices"}, variable, list_in_prose(hidden, 4)));
}

}  // namespace

LibraryOutcome check_library(GpuAccess& access, bool is_needed) {
  const Key key{"library"};
  const DriverLibrary& library = access.cuda_library();
  if (!is_needed && !library.lookup.library && library.lookup.passed_over.empty())
    return {found(reasons::not_installed, key, "The NVIDIA driver is not installed, and there is no GPU."), {}, false};
  try {
    int number = 0;
    access.work_on(key);
    access.cuda().driver_version(&number);
    const CudaRelease release = CudaRelease::from_number(number);
    return {passed(key, text("{} loads, and supports CUDA {}.", base_name(library.real_path()), release.str()))
                .with("library", access.stack().folder + library.real_path())
                .with("picked_because", library.why),
            release, true};
  } catch (const CannotRun& stop) {
    // A library that we may not load still serves jobs, and its name tells its release.
    return {stop.finding, stop.finding.status == Status::fail ? std::nullopt : library.cuda(), false};
  } catch (const std::runtime_error& error) {
    const auto* refusal = dynamic_cast<const CudaError*>(&error);
    const bool is_stub = refusal != nullptr && refusal->code == cu::stub_library;
    if (refusal != nullptr && refusal->code == cu::out_of_memory)
      return {found(reasons::not_run, key, text("The host is short of memory: {}.", error.what())), library.cuda(),
              false};
    const std::string removal = library.removal_from_path();
    return {found(is_stub ? reasons::library_stub : reasons::library_corrupt, key,
                  text("{} is not a working libcuda: {}.", library.real_path(), error.what()),
                  removal.empty() ? "Put the driver's own libcuda in its place." : removal)
                .as(refusal != nullptr ? Onset::second_try : Onset::at_once),
            {},
            false};
  }
}

InitOutcome check_init(GpuAccess& access, InitFacts facts, bool only_if_idle) {
  const Key key{"init"};
  access.work_on(key);
  InitOutcome outcome;
  std::optional<Finding> without_nvml;
  try {
    GpuListing listing = access.list();
    outcome.targets = std::move(listing.targets);
    outcome.cards = std::move(listing.cards);
    for (const auto& [address, error] : listing.errors)
      outcome.untested.push_back(found(reasons::not_run, {"kernel", address}, text("Not tested, since {}.", error)));
    facts.has_only_empty_mig = outcome.targets.empty() && listing.errors.empty() && listing.has_empty_mig;
  } catch (const CannotRun& stop) {
    without_nvml = stop.finding;
    without_nvml->key = {"kernel"};
  }
  try {
    access.cuda().init(0);
    const Targets visible = seen_by_cuda(access.cuda());
    outcome.findings.push_back(passed(key, text("CUDA starts, and sees {}.", counted(visible.size(), "GPU"))));
    if (facts.visible_devices) leave_out_hidden(outcome, visible, *facts.visible_devices);
    if (without_nvml && only_if_idle) outcome.untested.push_back(*without_nvml);
    if (without_nvml && !only_if_idle) outcome.targets = visible;
  } catch (const CudaError& error) {
    outcome.findings.push_back(judge_init_failure(error, facts, key));
    // One bad GPU can give these for all. Each is then tried alone, which tells it from the good ones.
    const bool may_be_one_gpu = error.code == cu::unknown || error.code == cu::invalid_device;
    if (!may_be_one_gpu || outcome.targets.size() < 2 || facts.visible_devices || facts.refusal)
      outcome.targets.clear();
  }
  return outcome;
}

}  // namespace accelvitals::cuda
