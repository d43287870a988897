// The cupti probe. Its main run finds the copies, and starts a part to load each and a part to trace.
#include "base/format.hpp"
#include "cupti/layout.hpp"
#include "cupti/reasons.hpp"
#include "cupti/trace.hpp"
#include "model/interests.hpp"
#include "support/hardware.hpp"
#include "support/nvidia/access.hpp"
#include "support/nvidia/gpu_claims.hpp"
#include "support/nvidia/jobs.hpp"

namespace accelvitals::cupti {
namespace {

using namespace nvidia;

constexpr std::size_t most_copies_loaded = 32;

/// What a part is to do.
struct Task {
  bool is_trace = false;
  std::optional<CudaRelease> driver;
  Candidate copy;

  [[nodiscard]] std::string encode() const {
    return text("{}|{}|{:d}|{}|{}", is_trace ? "trace" : "load", driver ? driver->str() : "", copy.is_expected,
                replace_all(copy.soname, "|", "?"), copy.path);
  }
  static Task decode(std::string_view name) {
    Strings fields = split(name, '|');
    const std::string path = join({fields.begin() + 4, fields.end()}, "|");
    return {fields[0] == "trace", CudaRelease::parse(fields[1]), {path, fields[3], fields[2] == "1"}};
  }
};

Candidate candidate_of(const Copy& copy) { return {copy.library.path, copy.soname(), copy.is_expected}; }

/// libcuda is loaded only if its name does not tell.
std::optional<CudaRelease> driver_release(const Run& run, const AccessFacts& access) {
  const DriverLibrary& library = access.cuda_library;
  if (library.usable() == nullptr) return std::nullopt;
  if (const auto release = library.cuda()) return release;
  try {
    int number = 0;
    DriverSession session(run, access, {"trace"}, StepKind::advisory);
    session.enter_driver_root();
    session.load_cuda().driver_version(&number);
    return CudaRelease::from_number(number);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

/// The expected copies; or else the one that a job is likeliest to get.
std::vector<const Copy*> copies_to_trace(const std::vector<Copy>& copies, CudaRelease driver) {
  std::vector<const Copy*> chosen;
  for (const Copy& copy : copies) {
    const auto release = release_of_cupti_name(copy.soname());
    const bool fits = release && fit_of(driver, *release) != Fit::driver_too_old;
    if (!copy.may_be_loaded() || !fits) continue;
    if (chosen.empty() || copy.is_expected) chosen.push_back(&copy);
  }
  return chosen;
}

void start_traces(const Run& run, const AccessFacts& access, const std::vector<Copy>& copies,
                  std::optional<CudaRelease> driver) {
  const Key key{"trace"};
  if (run.setting("trace") == "never")
    return run.report(found(reasons::switched_off, key, "The config says not to trace."));
  for (const auto& obstacle : {access.driver_obstacle(Api::cuda), access.library_obstacle(Api::cuda)}) {
    if (!obstacle) continue;
    const Finding finding = finding_for(*obstacle, access, key);
    // Faults of the driver are other probes' to report.
    return run.report(finding.status == Status::skip ? finding
                                                     : found(reasons::not_run, key, "Not traced: " + finding.message));
  }
  const auto chosen = driver ? copies_to_trace(copies, *driver) : std::vector<const Copy*>{};
  if (chosen.empty())
    run.report(found(reasons::not_run, key, "Not traced, since no copy that may be loaded fits the driver."));
  for (const Copy* copy : chosen) run.add_part(Task{true, driver, candidate_of(*copy)}.encode());
}

void check_node(const Run& run) {
  const Node node(run);
  report_hardware(run, node.files());
  Layout layout = Layout::gather(node, run.settings("expect.cupti"), run.settings("paths"));
  run.report(judge_layout(layout));
  if (layout.copies.empty()) return;
  std::ranges::stable_sort(layout.copies, std::greater(), [](const Copy& copy) {
    return std::tuple(copy.is_expected, copy.is_default, copy.is_reached, release_of_cupti_name(copy.soname()));
  });

  const AccessFacts access = read_access(node, Api::cuda);
  const auto driver = driver_release(run, access);
  for (std::size_t loaded = 0; const Copy& copy : layout.copies) {
    const auto release = release_of_cupti_name(copy.soname());
    if (!copy.may_be_loaded()) {
      if (release) run.report(judge_fit(candidate_of(copy), *release, driver));
    } else if (loaded++ < most_copies_loaded) {
      run.add_part(Task{false, driver, candidate_of(copy)}.encode());
    } else {
      run.report(found(reasons::not_run, {"load", "", copy.library.path},
                       text("Only {} copies are loaded.", most_copies_loaded)));
    }
  }
  start_traces(run, access, layout.copies, driver);
}

void run_cupti(const Run& run) {
  if (run.part().empty()) return check_node(run);
  const Task task = Task::decode(run.part());
  task.is_trace ? run.report(check_trace(run, task.copy)) : check_load(run, task.copy, task.driver);
}

}  // namespace
}  // namespace accelvitals::cupti

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe(
      {.name = "cupti",
       .interval = std::chrono::minutes(30),
       .timeout = std::chrono::seconds(60),
       .driver = "nvidia",
       .builds_on = "cuda",
       .wake_on = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE,
       .interests = interests::of_cupti(),
       .options = {{"paths", AV_OPTION_PATHS, nullptr, nullptr}, {"trace", AV_OPTION_CHOICE, "idle never", "idle"}},
       .run = cupti::run_cupti,
       .find_job = nvidia::name_a_job});
}
