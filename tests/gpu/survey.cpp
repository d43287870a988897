// gpu_survey start|readings|job [ROOT]: prints what the driver does where its manuals leave doubt. It judges nothing.
//
//   start     the cost of cuInit and of a context, and the libraries that the JIT compiler maps
//   readings  NVML's raw answers, for each GPU
//   job       works on the first GPU for a minute, as a job would, and prints its speed each second
#include <fcntl.h>
#include <unistd.h>

#include <iostream>
#include <set>

#include "base/format.hpp"
#include "cuda/gather/gpu_load.hpp"
#include "cuda/judge/judge.hpp"
#include "node/nvidia/probe_kernel.hpp"
#include "tests/gpu/driver.hpp"

namespace accelvitals {
namespace {

using namespace nvidia;

template <class Value>
std::string shown(const std::optional<Value>& value) {
  return value ? text("{}", *value) : "none";
}

std::string used_mebibytes(NvmlDevice gpu) {
  const auto memory = gpu.memory();
  return memory ? std::to_string(memory->used >> 20U) : "unknown";
}

std::set<std::string> mapped_libraries(const Descriptor& maps) {
  ::lseek(maps.get(), 0, SEEK_SET);
  std::set<std::string> names;
  for (const auto& line : lines(read_up_to(maps.get(), 16 << 20).value_or(""))) {
    if (contains(line, ".so")) names.insert(base_name(line));
  }
  return names;
}

void survey_start(const Run& run) {
  const GpuTarget target = first_gpu(run);
  const Descriptor maps(::open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  std::cout << with_driver(run, [&](Driver& driver) {
    const GpuLock lock = driver.claims.claim(target);
    const std::string idle = used_mebibytes(driver.session.device(target));
    const Instant start = now();
    Cuda& cuda = driver.session.start_cuda({target});
    const Instant initialised = now();
    const CudaContext context(cuda, 0);
    const Instant created = now();
    const std::string with_context = used_mebibytes(driver.session.device(target));
    const auto before = mapped_libraries(maps);
    const KernelOutcome outcome = run_probe_kernel(context);
    Strings added;
    std::ranges::set_difference(mapped_libraries(maps), before, std::back_inserter(added));
    return text(
        "cuInit {} ms, context {} ms, JIT and kernel {} ms\nGPU memory in use: {} MiB idle, {} MiB with a context\n"
        "PTX 6.0 for sm_50: {} of {} words wrong\nthe JIT compiler mapped: {}\n",
        (initialised - start).count(), (created - initialised).count(), (now() - created).count(), idle, with_context,
        outcome.wrong_words, outcome.words, added.empty() ? "nothing more" : join(added));
  });
}

/// Its value, or else NVML's code.
std::string field_text(const NvmlDevice& gpu, unsigned field, unsigned scope = 0) {
  ml::FieldValue value{.field = field, .scope = scope};
  const ml::Result result = gpu.nvml().fields(gpu.handle(), 1, &value);
  if (result != 0 || value.result != 0) return text("code {}", result != 0 ? result : value.result);
  return std::to_string(value.bits & 0xffff'ffffU);
}

std::string fabric_text(const NvmlDevice& gpu) {
  const Nvml& nvml = gpu.nvml();
  ml::FabricV3 third;
  ml::FabricV2 second;
  ml::FabricV1 first;
  const std::array codes{nvml.fabric(gpu.handle(), &third), nvml.fabric(gpu.handle(), &second),
                         nvml.fabric_v1(gpu.handle(), &first)};
  const ml::FabricV1& info = codes[1] == 0 ? second.info : first;
  return text("fabric structs 3, 2 and 1 give codes {}, {} and {}; state {}, status {}", codes[0], codes[1], codes[2],
              static_cast<int>(info.state), info.status);
}

std::string readings_of(Driver& driver, const std::string& address) {
  NvmlDevice gpu = driver.session.device({address});
  const Nvml& nvml = gpu.nvml();
  const Occupancy use = driver.claims.occupancy_of(gpu, {address});
  const NvLinks links = gpu.nvlinks();
  const auto instances = gpu.instances();
  return text(
      "{} {}\n  {} processes (list is whole: {}), {} MiB used, utilisation {}\n  PCIe: {} lanes, generation {}\n"
      "  recovery action (field 230): {}; slowdown temperature: {}; MIG instances: {}\n  {}\n"
      "  NVLinks: {} active, {} inactive; field 165 of link {}: {}\n",
      address, gpu.label(nvml.model), shown(use.processes), use.lists_all_processes ? "yes" : "no", used_mebibytes(gpu),
      shown(use.utilization), shown(gpu.read<unsigned>(nvml.pcie_width)),
      shown(gpu.read<unsigned>(nvml.pcie_current_generation)), field_text(gpu, ml::field_recovery_action),
      shown(gpu.read<unsigned>(nvml.temperature_limit, ml::threshold_slowdown)),
      instances ? std::to_string(instances->size()) : "off", fabric_text(gpu), links.active.size(),
      links.inactive.size(), links.inactive.empty() ? 0 : links.inactive[0],
      field_text(gpu, ml::field_nvlink_state, links.inactive.empty() ? 0 : links.inactive[0]));
}

void survey_readings(const Run& run) {
  std::cout << with_driver(run, [](Driver& driver) {
    std::string all;
    for (const Card& card : driver.session.list_gpus().cards) all += readings_of(driver, card.device);
    return all;
  });
}

void be_a_job(const Run& run) {
  const GpuTarget target = first_gpu(run);
  with_driver(run, [&](Driver& driver) {
    static_cast<void>(driver.claims.claim(target));  // a job holds none of our locks
    cuda::GpuLoad load(driver.session.start_cuda({target}), 0);
    const cuda::Effort effort = load.sufficient_effort({});
    for (int second = 0; second < 60; ++second)
      std::cout << cuda::flops_text(speed_of_load(load, effort, std::chrono::seconds(1))) << '\n' << std::flush;
    return "";
  });
}

}  // namespace
}  // namespace accelvitals

int main(int count, char** arguments) {
  using namespace accelvitals;
  const std::string_view mode = count > 1 ? arguments[1] : "";
  const auto work = mode == "start"      ? survey_start
                    : mode == "readings" ? survey_readings
                    : mode == "job"      ? be_a_job
                                         : nullptr;
  if (work != nullptr) return run_on_node(count - 1, arguments + 1, work);
  std::cerr << "usage: gpu_survey start|readings|job [ROOT]\n";
  return 2;
}
