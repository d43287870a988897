// A probe that uses what scratch.cpp leaves out of ABI 1. Its findings say what the program gave it.
#include <accelvitals/probe.hpp>
#include <filesystem>

namespace {

using namespace accelvitals;

const Reason tally_wrong{{.code = "tally_wrong",
                          .status = Status::fail,
                          .action = Action::reset_gpu,
                          .role = Role::standalone,
                          .meaning = "The unit miscounts."}};
const Reason tally_busy{{.code = "tally_busy",
                         .status = Status::skip,
                         .action = Action::none,
                         .role = Role::deferral,
                         .meaning = "The unit is in use."}};

void echo(const Run& run, const char* name) {
  for (const auto& value : run.settings(name)) run.report(passed({"echo", "", name}, "[" + value + "]"));
}

/// Files in the node's root say how the unit is.
void test_unit(const Run& run) {
  const Key key{"unit", std::string(run.part())};
  const std::string files = run.root() + "/" + key.device;
  run.retry_on_failure(true);
  if (std::filesystem::exists(files + ".busy")) return run.report(found(tally_busy, key, "It is in use."));
  const bool is_wrong = run.step("count", key, [&] {
    return std::filesystem::remove(files + ".wrong-once") || std::filesystem::exists(files + ".wrong");
  });
  run.report(is_wrong ? found(tally_wrong, key, "It miscounts.", "Reset it.").with("sum", "5")
                      : passed(key, "It counts."));
}

void tally(const Run& run) {
  if (!run.part().empty()) return test_unit(run);
  const std::string marks = std::string(run.state()) + "I";
  run.set_state(marks);
  run.hardware(true);
  run.report(passed({"runs"}, marks));
  run.measure(
      {"tally_runs_total", "Runs so far.", static_cast<double>(marks.size()), {{"of", "main"}}, MetricKind::counter});
  for (const char* name : {"expect.gpus", "window"}) echo(run, name);
  for (const Clear& clear : run.clears()) run.report(passed({"echo", "", "clear"}, clear.device));
  for (const auto& [check, device, is_busy, began] : run.outcomes())
    run.report(passed({"echo", "", check}, device + " " + std::to_string(began.time_since_epoch().count())));
  run.add_part("unit0");
  run.add_part("unit1", "abacus");
}

}  // namespace

const av_probe* accelvitals_probe() {
  return export_probe(
      {.name = "tally",
       .interval = std::chrono::hours(1),
       .timeout = std::chrono::minutes(1),
       .options = {{"window", AV_OPTION_DURATION, nullptr, nullptr}},
       .run = tally,
       .explain = [](std::string_view code) { return std::string(code == "7007" ? "A lost bead." : ""); },
       .follows = "witness.main"});
}
