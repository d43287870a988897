// The gpu probe: opens NVML, reads and judges each GPU, and closes it again.
#include "base/format.hpp"
#include "gpu/condition.hpp"
#include "gpu/links.hpp"
#include "gpu/measurements.hpp"
#include "gpu/memory.hpp"
#include "gpu/reasons.hpp"
#include "model/interests.hpp"
#include "model/nvidia/advice.hpp"
#include "support/hardware.hpp"
#include "support/nvidia/access.hpp"
#include "support/nvidia/gpu_claims.hpp"
#include "support/nvidia/granted_gpus.hpp"
#include "support/nvidia/jobs.hpp"
#include "support/pci.hpp"

namespace accelvitals::gpu {
namespace {

using namespace nvidia;

Finding judge_start(const AccessFacts& access, const Nvml& nvml, const char* call, ml::Result result) {
  const Key key{"nvml"};
  const std::string error = nvml.failure(call, result).describe();
  if (auto refusal = access.refusal(key)) return std::move(*refusal).with("error", error);
  switch (result) {
    case ml::version_mismatch: return versions_differ(key, error, access.nvml_library, access.stack.module.version);
    case ml::no_permission:
    case ml::blocked_by_system:
      return found(reasons::not_permitted, key, text("The GPUs were not read, since {}.", error),
                   "Run as root, with the NVIDIA devices allowed in this process's cgroup.");
    case ml::out_of_memory:
    case ml::insufficient_resources:
    case ml::gpu_is_lost: return judge_distress(key, result, error);
    default:
      return found(
          reasons::nvml_failed, key, error + ".",
          "`dmesg | grep NVRM` says why the driver does not answer. In a container that worked before, start it "
          "again: a systemd reload can take its devices away.");
  }
}

/// Whether the GPU answers. An answer that is an error cannot show that an earlier distress has ended.
Finding judge_answers(const Readings& gpu) {
  const Key key = gpu.key("nvml");
  if (const auto& distress = gpu.distress) return judge_distress(key, distress->result, distress->describe());
  return gpu.unread.empty() ? passed(key, "It answers NVML.") : not_judged(key, gpu.unread.begin()->second);
}

Finding not_listed(const std::string& device, std::string_view which) {
  return found(reasons::gpu_not_listed, {"listed", device},
               text("The NVIDIA driver holds {} on the bus, but NVML does not list it.", which),
               "`dmesg | grep NVRM` says why the driver did not start it. Drain the node and reboot it. If it comes "
               "back, have the GPU's power and slot checked.");
}

class Survey {
 public:
  Survey(const Run& run, const Node& node)
      : run_(run),
        access_(read_access(node, Api::nvml)),
        session_(run, access_, {"nvml"}),
        topology_(Topology::gather(node.files())),
        granted_(granted_gpus(run, node, pci_devices(node.files(), {PciDevice::nvidia}), {"nvml"})),
        slowdown_for_(parse_duration(run.setting("slowdown_for").value_or("")).value_or(std::chrono::minutes(2))),
        history_(History::decode(run.state(), printable(run.boot_id(), 64))) {}

  void run() {
    try {
      if (!access_.driver_obstacle(Api::nvml)) session_.enter_driver_root();
      read_all();
    } catch (const CannotRun& stop) {
      not_started(finding_for(stop.obstacle, access_, {"nvml"}));
    }
  }

 private:
  struct Unreached {
    unsigned index;
    ml::Result result;
    std::string error;
  };

  void not_started(const Finding& why) const {
    run_.report(why);
    for (const auto& address : granted_) run_.report(not_judged({"listed", address}, "NVML was not started"));
  }

  void read_all() {
    const Nvml& nvml = session_.load_nvml();
    if (nvml.init_result != 0) return not_started(judge_start(access_, nvml, nvml.init.name(), nvml.init_result));
    unsigned count = 0;
    if (const ml::Result result = nvml.count(&count); result != 0)
      return not_started(judge_start(access_, nvml, nvml.count.name(), result));
    for (unsigned index = 0; index < count; ++index) read(nvml, index, count);
    report_unreached();
    report_unlisted(count);
    for (const Readings& gpu : gpus_) run_.report(judge_links(gpu, gpus_, topology_, history_of(gpu), at_));
    session_.work_on({"nvml"});
    run_.report(gpus_.empty() ? found(reasons::not_run, {"nvml"}, "NVML starts, but shows this process no GPU.")
                              : passed({"nvml"}, text("NVML starts, and reads {}.", counted(gpus_.size(), "GPU"))));
    run_.set_state(history_.encode());
  }

  /// Reports what needs no sibling at once, so that a GPU which hangs hides nothing of those before it.
  void read(const Nvml& nvml, unsigned index, unsigned count) {
    // NVML's order is by address where it shows all, which names the GPU if the very first call hangs.
    session_.work_on({"nvml", count == topology_.gpus.size() ? topology_.gpus[index] : ""});
    ml::Device handle = nullptr;
    if (const ml::Result result = nvml.by_index(index, &handle); result != 0) {
      // The count includes GPUs that belong to other containers.
      if (result != ml::no_permission)
        unreached_.push_back({index, result, nvml.failure(nvml.by_index.name(), result).describe()});
      return;
    }
    NvmlDevice device(nvml, handle);
    const std::string address = device.address();
    if (address.empty()) {
      const auto failure = device.take_failure();
      return unreached_.push_back({index, device.distress() ? device.distress()->result : device.last_result(),
                                   failure ? failure->describe() : "NVML gives no address"});
    }
    session_.work_on({"nvml", address});
    const Readings& gpu = gpus_.emplace_back(read_gpu(device, address));
    run_.card({address, gpu.uuid, gpu.serial});
    run_.report({passed(gpu.key("listed"), "NVML lists it."), judge_answers(gpu)});
    if (!gpu.uuid.empty()) forget_others_in_slot(gpu);
    if (run_.clears(address)) history_of(gpu) = {};
    history_of(gpu).advance(gpu, at_);
    run_.report(judge_condition(gpu, history_of(gpu), at_, slowdown_for_));
    run_.report(judge_memory(gpu, history_of(gpu)));
    for (const Metric& metric : measurements(gpu)) run_.measure(metric);
  }

  [[nodiscard]] Strings not_read_among(Strings addresses) const {
    std::erase_if(addresses,
                  [&](const auto& address) { return std::ranges::count(gpus_, address, &Readings::address) != 0; });
    return addresses;
  }

  void report_unlisted(std::size_t count) const {
    const Strings left_over = not_read_among(granted_);
    const std::size_t nameless = count - gpus_.size();
    if (nameless == 0) {
      for (const auto& address : left_over) run_.report(not_listed(address, "GPU " + address));
    } else if (left_over.size() > nameless) {
      run_.report(not_listed("", text("a GPU among {}", list_in_prose(left_over))));
    } else if (!left_over.empty()) {
      run_.report(not_judged({"listed"}, "NVML counts GPUs that it does not name"));
    }
  }

  /// NVML gives no address for a GPU that it cannot open, but the bus shows which ones are left over.
  void report_unreached() {
    const Strings left_over = not_read_among(topology_.gpus);
    for (std::size_t place = 0; const auto& [index, result, error] : unreached_) {
      const Key key = left_over.size() == unreached_.size() ? Key{"nvml", left_over[place++]}
                                                            : Key{"nvml", "", text("index {}", index)};
      run_.report(judge_distress(key, result, error));
    }
  }

  static std::string name_of(const Readings& gpu) { return text("{} {}", gpu.address, printable(gpu.uuid, 96)); }
  GpuHistory& history_of(const Readings& gpu) {
    // A UUID that could not be read does not make it another card.
    const auto known = history_.gpus.lower_bound(gpu.address);
    if (gpu.uuid.empty() && known != history_.gpus.end() && known->first.starts_with(gpu.address)) return known->second;
    return history_.gpus[name_of(gpu)];
  }
  void forget_others_in_slot(const Readings& gpu) {
    std::erase_if(history_.gpus, [&](const auto& entry) {
      return entry.first.starts_with(gpu.address) && entry.first != name_of(gpu);
    });
  }

  Run run_;
  AccessFacts access_;
  DriverSession session_;
  Topology topology_;
  Strings granted_;
  Duration slowdown_for_;
  History history_;
  Instant at_ = now();
  std::vector<Readings> gpus_;
  std::vector<Unreached> unreached_;
};

void run_gpu(const Run& run) {
  const Node node(run);
  report_hardware(run, node.files());
  Survey(run, node).run();
}

}  // namespace
}  // namespace accelvitals::gpu

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "gpu",
                       .interval = std::chrono::minutes(1),
                       .timeout = std::chrono::seconds(60),
                       .driver = "nvidia",
                       .builds_on = "driver kernel_log",
                       .wake_on = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE,
                       .interests = interests::of_gpu(),
                       .options = {{"slowdown_for", AV_OPTION_DURATION, nullptr, nullptr}},
                       .run = gpu::run_gpu,
                       .find_job = nvidia::name_a_job});
}
