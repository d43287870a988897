#include "cupti/load.hpp"

#include "base/format.hpp"
#include "cupti/reasons.hpp"
#include "support/nvidia/cupti_copies.hpp"
#include "support/packages.hpp"

namespace accelvitals::cupti {

using nvidia::CudaRelease;

std::optional<CudaRelease> release_of_api(std::uint32_t version) {
  if (version >= 130'000) return CudaRelease{static_cast<int>(version / 10'000), static_cast<int>(version / 100 % 100)};
  // Before CUDA 12, the soname tells the release better.
  constexpr std::uint32_t first_of_cuda_12 = 19;
  constexpr std::array minors{0, 2, 3, 4, 5, 6, 7, 8, 9, 9};
  if (version < first_of_cuda_12 || version - first_of_cuda_12 >= minors.size()) return std::nullopt;
  return CudaRelease{12, minors.at(version - first_of_cuda_12)};
}

Finding judge_fit(const Candidate& copy, CudaRelease release, std::optional<CudaRelease> driver) {
  const Key key{"fit", "", copy.path};
  if (!driver) return found(reasons::not_run, key, text("There is no usable driver to compare with {}.", copy.soname));
  const std::string both =
      text("{} is of CUDA {}, and the driver supports {}", copy.soname, release.str(), driver->str());
  switch (nvidia::fit_of(*driver, release)) {
    case nvidia::Fit::full: return passed(key, both + ".");
    case nvidia::Fit::minor_compatible: return found(reasons::minor_version_compat, key, both + ", which is enough.");
    case nvidia::Fit::driver_too_old: break;
  }
  const std::string needed = nvidia::oldest_driver_for(release);
  return found(reasons::driver_too_old, key, text("{}: it needs {}.", both, needed),
               text("Install {} and reboot, or use the CUPTI of CUDA {} or older.", needed, driver->str()))
      .as(copy.status_of_fault());
}

void check_load(const Run& run, const Candidate& copy, std::optional<CudaRelease> driver) {
  const Key key{"load", "", copy.path};
  if (const auto refusal = enter_root(NodeFiles(run.root()))) return run.report(finding_for(*refusal, key));
  std::uint32_t version = 0;
  Onset onset = Onset::at_once;
  try {
    const Cupti cupti(run, copy.path, key, copy.step_kind());
    onset = Onset::second_try;
    const Result code = cupti.version(&version);
    const std::string error = text("cuptiGetVersion returned {}", code);
    if (code == out_of_memory) throw LoadShortage(error);
    if (code != 0) throw LoadError(error);
  } catch (const LoadShortage& error) {
    return run.report(
        found(reasons::not_run, key, text("The host lacks the resources to load {}: {}.", copy.path, error.what())));
  } catch (const LoadError& error) {
    return run.report(
        found(reasons::library_corrupt, key, text("{} does not load: {}.", copy.path, error.what()),
              text("`accelvitals inspect {}` says what it lacks. If it is damaged, put it back with {}.",
                   shell_word(copy.path), packages_owning(NodeFiles(), copy.path).reinstall_owner_of(copy.path)))
            .as(copy.status_of_fault())
            .as(onset));
  }
  run.report(passed(key, text("{} loads, with API version {}.", copy.soname, version))
                 .with("path", copy.path)
                 .with("soname", copy.soname)
                 .with("version", std::to_string(version)));
  run.measure({"cupti_info",
               "A copy of CUPTI that loads, with its API version.",
               1,
               {{"path", copy.path}, {"soname", copy.soname}, {"version", std::to_string(version)}}});
  auto release = release_of_api(version);
  if (!release) release = nvidia::release_of_cupti_name(copy.soname);
  if (release) run.report(judge_fit(copy, *release, driver));
}

}  // namespace accelvitals::cupti
