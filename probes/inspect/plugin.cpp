// The inspect probe: why a program, an environment or a process cannot use this node's libraries. It only reads files.
#include "base/time.hpp"
#include "inspect/process/process_checks.hpp"
#include "inspect/reasons.hpp"
#include "node/stages/interests.hpp"

namespace accelvitals::inspect {
namespace {

constexpr Duration between_progress{200};

/// Beside the config's options, `accelvitals inspect` sets "asked", "tree" and "pid".
Findings inspect_as_set(const Run& run) {
  Instant last_told = now();
  const Progress progress = [&](const std::string& activity) {
    if (now() - last_told < between_progress) return;
    last_told = now();
    run.announce(activity.c_str());
  };
  const Request request{run.settings("paths"), run.settings("ignore"), run.setting("tree").has_value(),
                        run.setting("asked") ? Status::unknown : Status::warn};
  const NodeFiles files(run.root());
  if (const auto id = parse_integer(run.setting("pid").value_or("")))
    return inspect_process(files, *id, request, progress);
  if (request.paths.empty()) return {found(reasons::switched_off, {"load"}, "The config lists no paths to inspect.")};

  const Strings library_path = run.settings("library_path");
  const Node node(files, [&](const char* name) {
    const bool is_set = std::string_view(name) == "LD_LIBRARY_PATH" && !library_path.empty();
    return is_set ? join(library_path, ":") : run.job_variable(name);
  });
  Inspection inspection(node, progress);
  return inspect_paths(inspection, request);
}

void run_inspect(const Run& run) {
  for (Finding& finding : inspect_as_set(run)) {
    // A broken driver explains its own libraries' faults, and nothing else that is wrong with an environment.
    const bool is_the_drivers = finding.key.subject.starts_with("libcuda.so") || finding.key.check == "driver";
    if (finding.role != Role::deferral) finding.role = is_the_drivers ? finding.role : Role::standalone;
    run.report(finding);
  }
}

}  // namespace
}  // namespace accelvitals::inspect

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "inspect",
                       .interval = std::chrono::minutes(15),
                       .timeout = std::chrono::minutes(5),
                       .builds_on = "driver",
                       .wake_on = AV_EVENT_SOFTWARE,
                       .interests = interests::of_inspect(),
                       .options = {{"paths", AV_OPTION_PATHS, nullptr, nullptr},
                                   {"library_path", AV_OPTION_PATHS, nullptr, nullptr},
                                   {"ignore", AV_OPTION_LIST, nullptr, nullptr}},
                       .run = inspect::run_inspect,
                       .opt_in = true});
}
