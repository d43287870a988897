// An example probe: is there room for jobs on the scratch disk?
#include <sys/statvfs.h>

#include <accelvitals/probe.hpp>

namespace {

using namespace accelvitals;

const Reason scratch_missing{{.code = "scratch_missing",
                              .status = Status::fail,
                              .action = Action::fix_software,
                              .role = Role::standalone,
                              .meaning = "The scratch folder cannot be reached."}};
const Reason scratch_full{{.code = "scratch_full",
                           .status = Status::fail,
                           .action = Action::fix_software,
                           .role = Role::standalone,
                           .meaning = "The scratch disk has less room than a job needs."}};

void check_scratch(const Run& run) {
  const std::string folder = run.setting("folder").value();
  const double wanted = std::stod(run.setting("free_gib").value()) * (1U << 30U);
  const Key key{.check = "space", .subject = folder};

  // As a step, a call that hangs on a dead file server is named in the report.
  struct statvfs disk{};
  if (run.step("statvfs", key, [&] { return ::statvfs((run.root() + folder).c_str(), &disk); }, StepKind::own) != 0) {
    return run.report(found(scratch_missing, key, folder + " cannot be reached.", "Mount it."));
  }

  const double room = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
  run.measure({.name = "scratch_free_bytes", .help = "Room on the scratch disk.", .value = room});
  run.report(room >= wanted ? passed(key, folder + " has room.")
                            : found(scratch_full, key, folder + " is nearly full.", "Delete what ended jobs left."));
}

}  // namespace

const av_probe* accelvitals_probe() {
  return export_probe(
      {.name = "scratch",
       .options = {{"folder", AV_OPTION_TEXT, nullptr, "/scratch"}, {"free_gib", AV_OPTION_NUMBER, nullptr, "100"}},
       .run = check_scratch});
}
