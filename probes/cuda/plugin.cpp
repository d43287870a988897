// The cuda probe. Its main run checks libcuda and the toolkits, and starts a part for each GPU that is free.
#include "base/format.hpp"
#include "cuda/build_tools.hpp"
#include "cuda/deep/memory_test.hpp"
#include "cuda/deep/transfers.hpp"
#include "cuda/init_check.hpp"
#include "cuda/kernel_check.hpp"
#include "cuda/reasons.hpp"
#include "cuda/toolkit_fit.hpp"
#include "support/hardware.hpp"
#include "support/mounts.hpp"
#include "support/nvidia/cuda_errors.hpp"
#include "support/nvidia/jobs.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

/// What a part is to do.
struct Task {
  bool is_transfers = false;
  std::optional<Instant> deep_until;
  std::vector<GpuTarget> targets;

  [[nodiscard]] std::string encode() const {
    std::string name =
        text("{} {}", is_transfers ? "transfers" : "gpu", deep_until.value_or(Instant()).time_since_epoch().count());
    for (const auto& target : targets) name += " " + target.encode();
    return name;
  }
  static Task decode(std::string_view name) {
    const Strings fields = words(name);
    Task task{fields.at(0) == "transfers", {}, {}};
    if (const auto until = parse_integer<Duration::rep>(fields.at(1)).value_or(0); until != 0)
      task.deep_until = Instant(Duration(until));
    for (std::size_t index = 2; index < fields.size(); ++index)
      task.targets.push_back(GpuTarget::decode(fields[index]));
    return task;
  }
};

/// Heavy tests would take a job's memory, so they need an idle GPU whatever the option says.
bool only_if_idle(const Run& run) { return run.setting("kernel") != "always" || deep_budget(run); }

void test_gpu(const Run& run, const Task& task) {
  const GpuTarget& target = task.targets.at(0);
  Key key = target.key("kernel");
  GpuAccess access(run, Node(run), key);
  // In the second attempt, a job that began meanwhile shows as one.
  run.retry_on_failure(true);
  try {
    const GpuLock lock = access.claim(target, only_if_idle(run));
    const CudaContext context(access.cuda_for(task.targets), 0);
    Finding finding = check_kernel(context, key);
    if (finding.status == Status::pass && task.deep_until) {
      run.report(finding);
      access.work_on(key = target.key("memory"));
      finding = test_memory(context, key, *task.deep_until);
    }
    if (finding.is(reasons::wrong_result)) run.retry_on_failure(false);
    run.report(finding);
    // A process sees only one MIG instance, so it has no siblings to be compared with.
    if (finding.status == Status::pass && task.deep_until && target.is_instance()) {
      run.retry_on_failure(false);
      run.report(test_transfers(access, task.targets, *task.deep_until));
    }
  } catch (const CannotRun& stop) {
    run.report(stop.finding);
  } catch (const CudaError& error) {
    run.report(judge_call_failure(error, key, only_if_idle(run)));
  }
}

void test_between_gpus(const Run& run, const Task& task) {
  GpuAccess access(run, Node(run), {"transfers"});
  std::vector<GpuLock> locks;
  std::vector<GpuTarget> claimed;
  for (const auto& target : task.targets) {
    try {
      access.work_on(target.key("transfers"));
      locks.push_back(access.claim(target));
      claimed.push_back(target);
    } catch (const CannotRun& stop) {
      run.report(stop.finding);
    }
  }
  if (claimed.empty()) return;
  try {
    access.work_on({"transfers"});
    access.cuda_for(claimed);
    run.report(test_transfers(access, claimed, task.deep_until.value_or(now())));
  } catch (const std::runtime_error& error) {
    run.report(found(reasons::not_run, {"transfers"}, text("Copies were not tested: {}", error.what())));
  }
}

void start_parts(const Run& run, GpuAccess& access, const std::vector<GpuTarget>& targets,
                 std::optional<Instant> deep_until) {
  Task transfers{true, deep_until, {}};
  for (const auto& target : targets) {
    access.work_on(target.key("kernel"));
    if (const auto skip = access.plainly_in_use(target, only_if_idle(run))) {
      run.report(*skip);
      continue;
    }
    run.add_part(Task{false, deep_until, {target}}.encode());
    if (!target.is_instance()) transfers.targets.push_back(target);
  }
  // Locks are taken in one order, so that two deep checks cannot wait for each other.
  std::ranges::sort(transfers.targets, {}, &GpuTarget::address);
  if (deep_until && !transfers.targets.empty()) run.add_part(transfers.encode());
}

void check_gpus(const Run& run, GpuAccess& access, const InitFacts& facts, std::optional<Instant> deep_until) {
  const InitOutcome outcome = check_init(access, facts, only_if_idle(run));
  run.report(outcome.findings);
  if (run.setting("kernel") == "never" && !deep_until) {
    run.report(found(reasons::switched_off, {"kernel"}, "The config says to run no kernel."));
  } else if (outcome.targets.empty()) {
    run.report(found(reasons::not_run, {"kernel"}, "No kernel was run, since CUDA offers no GPU to test."));
  } else {
    start_parts(run, access, outcome.targets, deep_until);
  }
}

void measure_versions(const Run& run, const ToolkitFacts& facts) {
  if (facts.driver) {
    run.measure(
        {"cuda_driver_info",
         "The libcuda that jobs load, and the newest CUDA release that it supports.",
         1,
         {{"version", facts.driver_version ? facts.driver_version->str() : ""}, {"cuda", facts.driver->str()}}});
  }
  for (const auto& toolkit : facts.toolkits) {
    run.measure({"cuda_toolkit_info",
                 "An installed CUDA toolkit.",
                 1,
                 {{"path", toolkit.folder},
                  {"version", toolkit.release.str()},
                  {"default", toolkit.is_default() ? "true" : "false"}}});
  }
}

void check_node(const Run& run) {
  const auto budget = deep_budget(run);
  const auto deep_until = budget ? std::optional(now() + *budget) : std::nullopt;
  const Node node(run);
  report_hardware(run, node.files());
  GpuAccess access(run, node, {"library"});
  ToolkitFacts toolkits{find_toolkits(node),
                        CudaRelease::parse(run.setting("expect.cuda").value_or("")),
                        {},
                        access.cuda_library().version,
                        generations_on_bus(node.files())};
  const BuildTools tools = BuildTools::gather(node, toolkits.toolkits);
  run.report(unresponsive_mounts(node.files()));
  const InitFacts init = InitFacts::gather(node, access);
  const bool gpu_present = has_gpu(node.files());

  const LibraryOutcome library = check_library(access, gpu_present || toolkits.expected);
  toolkits.driver = library.release;
  run.report(library.finding);
  run.report(judge_toolkits(toolkits));
  run.report(judge_build_tools(tools));
  measure_versions(run, toolkits);

  std::optional<Finding> obstacle = access.driver_obstacle(GpuAccess::Api::cuda);
  if (!library.is_loaded && gpu_present)
    obstacle = found(reasons::not_run, {}, "CUDA was not started, since libcuda was not loaded.");
  if (!obstacle) return check_gpus(run, access, init, deep_until);
  obstacle->key = {"init"};
  run.report(*obstacle);
  if (gpu_present) run.report(found(reasons::not_run, {"kernel"}, "No kernel was run, since CUDA was not started."));
}

void run_cuda(const Run& run) {
  if (run.part().empty()) return check_node(run);
  const Task task = Task::decode(run.part());
  task.is_transfers ? test_between_gpus(run, task) : test_gpu(run, task);
}

}  // namespace
}  // namespace accelvitals::cuda

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "cuda",
                       .interval = std::chrono::minutes(5),
                       .timeout = std::chrono::seconds(60),
                       .driver = "nvidia",
                       .builds_on = "driver gpu kernel_log",
                       .wake_on = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE,
                       .options = {{"kernel", AV_OPTION_CHOICE, "idle always never", "idle"}},
                       .run = cuda::run_cuda,
                       .explain = nvidia::explain_cuda_code,
                       .find_job = nvidia::name_a_job});
}
