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
#include "support/nvidia/granted_gpus.hpp"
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
bool only_if_idle(const Run& run) { return run.setting("kernel") != "always" || run.deep_budget(); }

/// No ordinary run can disprove what a heavy test found.
void report_deep(const Run& run, Findings findings) {
  for (Finding& finding : findings) {
    if (finding.recovery == Recovery::next_pass) finding.recovery = Recovery::same_condition;
    run.report(std::move(finding).under(Condition::deep));
  }
}

/// The heavy tests need a kernel that passed, so `check --deep` says where they are left out.
void report_kernel(const Run& run, const Finding& kernel) {
  run.report(kernel);
  if (!run.deep_budget() || kernel.status == Status::pass) return;
  Finding left_out = kernel.status == Status::skip && kernel.is_deferral()
                         ? kernel
                         : found(reasons::not_run, kernel.key, "Not tested, since the small kernel did not pass.");
  left_out.key.check = "memory";
  report_deep(run, {left_out});
}

void test_deeply(const Run& run, GpuAccess& access, const CudaContext& context, const GpuTarget& target,
                 Instant deadline) {
  const Key key = target.key("memory");
  access.work_on(key);
  try {
    const Finding memory = test_memory(context, key, deadline);
    report_deep(run, {memory});
    // A process sees only one MIG instance, so it has no siblings to be compared with.
    if (memory.status == Status::pass && target.is_instance())
      report_deep(run, test_transfers(access, {target}, deadline));
  } catch (const CudaError& error) {
    report_deep(run, {judge_call_failure(error, key)});
  }
}

void test_gpu(const Run& run, const Task& task) {
  const GpuTarget& target = task.targets.at(0);
  const Key key = target.key("kernel");
  GpuAccess access(run, Node(run), key);
  std::optional<Finding> not_idle;
  try {
    // A job that begins after this shows as one in the second try.
    const GpuLock lock = access.claim(target, only_if_idle(run));
    if (!only_if_idle(run)) not_idle = access.why_not_idle(target);
    const CudaContext context(access.cuda_for(task.targets), 0);
    const Finding kernel = check_kernel(context, key);
    report_kernel(run, kernel);
    if (kernel.status == Status::pass && task.deep_until) test_deeply(run, access, context, target, *task.deep_until);
  } catch (const CannotRun& stop) {
    report_kernel(run, stop.finding);
  } catch (const CudaError& error) {
    report_kernel(run, judge_call_failure(error, key, not_idle));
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
      report_deep(run, {stop.finding});
    }
  }
  if (claimed.empty()) return;
  try {
    access.work_on({"transfers"});
    access.cuda_for(claimed);
    report_deep(run, test_transfers(access, claimed, task.deep_until.value_or(now())));
  } catch (const std::runtime_error& error) {
    report_deep(run, {found(reasons::not_run, {"transfers"}, text("Copies were not tested: {}", error.what()))});
  }
}

void start_parts(const Run& run, GpuAccess& access, const std::vector<GpuTarget>& targets,
                 std::optional<Instant> deep_until) {
  Task transfers{true, deep_until, {}};
  for (const auto& target : spread_over_gpus(targets)) {
    access.work_on(target.key("kernel"));
    if (const auto skip = access.plainly_in_use(target, only_if_idle(run))) {
      report_kernel(run, *skip);
      continue;
    }
    run.add_part(Task{false, deep_until, {target}}.encode());
    if (!target.is_instance()) transfers.targets.push_back(target);
  }
  // Locks are taken in one order, so that two deep checks cannot wait for each other.
  std::ranges::sort(transfers.targets, {}, &GpuTarget::address);
  if (deep_until && !transfers.targets.empty()) run.add_part(transfers.encode());
}

void test_gpus(const Run& run, GpuAccess& access, InitOutcome outcome, const Strings& granted,
               std::optional<Instant> deep_until) {
  run.report(outcome.findings);
  for (const Card& card : outcome.cards) run.card(card);
  if (run.setting("kernel") == "never" && !deep_until)
    return run.report(found(reasons::switched_off, {"kernel"}, "The config says to run no kernel."));

  Findings& untested = outcome.untested;
  const auto skip_of = [&](const std::string& address) {
    return std::ranges::find(untested, address, [](const Finding& each) { return each.key.device; });
  };
  if (outcome.targets.empty() && skip_of("") == untested.end())
    untested.push_back(found(reasons::not_run, {"kernel"}, "No kernel was run, since CUDA offers no GPU to test."));
  for (const auto& address : granted) {
    if (skip_of(address) != untested.end() || std::ranges::count(outcome.targets, address, &GpuTarget::address) != 0)
      continue;
    Finding skip =
        outcome.targets.empty()
            ? *skip_of("")
            : found(reasons::not_run, {}, "Not tested, since NVML offers neither this GPU nor an instance of it.");
    skip.key = {"kernel", address};
    untested.push_back(std::move(skip));
  }
  for (const Finding& skip : untested) report_kernel(run, skip);
  start_parts(run, access, outcome.targets, deep_until);
}

InitOutcome not_started(Finding obstacle) {
  obstacle.key = {"init"};
  Finding kernel = obstacle.is(reasons::mps_active)
                       ? obstacle
                       : found(reasons::not_run, {}, "No kernel was run, since CUDA was not started.");
  kernel.key = {"kernel"};
  return {{std::move(obstacle)}, {std::move(kernel)}, {}, {}};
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
  const auto budget = run.deep_budget();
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
  run.report(judge_mounts(unresponsive_mounts(node.files())));
  const InitFacts init = InitFacts::gather(node, access);
  const bool gpu_present = has_gpu(node.files());
  const Strings granted = granted_gpus(run, node, {"init"});

  const LibraryOutcome library = check_library(access, gpu_present || toolkits.expected);
  toolkits.driver = library.release;
  run.report(library.finding);
  run.report(judge_toolkits(toolkits));
  run.report(judge_build_tools(tools));
  measure_versions(run, toolkits);

  std::optional<Finding> obstacle = access.driver_obstacle(GpuAccess::Api::cuda);
  if (!library.is_loaded && gpu_present)
    obstacle = found(reasons::not_run, {}, "CUDA was not started, since libcuda was not loaded.");
  if (obstacle && !gpu_present) return run.report(not_started(*obstacle).findings);
  test_gpus(run, access, obstacle ? not_started(*obstacle) : check_init(access, init, only_if_idle(run)), granted,
            deep_until);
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
