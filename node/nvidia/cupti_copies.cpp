#include "node/nvidia/cupti_copies.hpp"

#include "base/format.hpp"
#include "node/reasons.hpp"

namespace accelvitals::nvidia {

std::optional<CudaRelease> release_of_cupti_name(std::string_view file_name) {
  return CudaRelease::parse(after(file_name, "libcupti.so."));
}

std::string fix_by_adding_to_path(const std::string& folder, const Packages& packages) {
  if (packages.is_immutable()) return text("Add {} to the job's LD_LIBRARY_PATH.", shell_word(folder));
  return text(
      "Put its folder on the loader's path: `echo {0} > /etc/ld.so.conf.d/cupti.conf && ldconfig`, or add {0} to the "
      "job's LD_LIBRARY_PATH.",
      shell_word(folder));
}

std::string fix_by_installing_cupti(const std::string& soname, const Packages& packages) {
  const CudaRelease release = release_of_cupti_name(soname).value_or(CudaRelease{});
  // From CUDA 12 on, the soname leaves out the minor release, and any will do.
  const bool any_minor = release.major_number >= 12;
  const std::string wanted = any_minor ? std::to_string(release.major_number) : release.str();
  const std::string package = text("cuda-cupti-{}-{}", release.major_number, release.minor_number);
  return text(
      "Install the CUPTI of CUDA {0}: {1} from NVIDIA's repository{2}, or `conda install cuda-cupti={0}`. Another "
      "release's copy cannot replace it.",
      wanted, packages.install({package}, {package}), any_minor ? " (any minor release will do)" : "");
}

Finding cupti_not_found(Key key, const std::string& soname, const std::vector<CuptiCopy>& copies,
                        const Packages& packages) {
  Strings others;
  for (const auto& [library, names] : copies) {
    if (!library.is_sound()) continue;
    if (library.header.soname == soname && base_name(library.path) == soname) {
      return found(reasons::cupti_missing, std::move(key),
                   text("{} is installed as {}, where the loader does not look.", soname, library.path),
                   fix_by_adding_to_path(parent_folder(library.path), packages))
          .with("copy", library.path);
    }
    others.push_back(library.path);
  }
  return found(reasons::cupti_missing, std::move(key),
               text("The loader finds no {}; {}.", soname,
                    others.empty() ? "no CUPTI is installed" : "this node has " + list_in_prose(others, 4)),
               fix_by_installing_cupti(soname, packages))
      .with("copies", join(others));
}

}  // namespace accelvitals::nvidia
