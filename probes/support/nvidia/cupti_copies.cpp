#include "support/nvidia/cupti_copies.hpp"

#include "base/format.hpp"
#include "model/reasons.hpp"

namespace accelvitals::nvidia {
namespace {

Strings candidate_paths(const Node& node, const std::vector<Toolkit>& toolkits, const Strings& more_folders) {
  const NodeFiles& files = node.files();
  Strings paths;
  for (const auto& folder : node.loader().folders()) append(paths, files.glob(folder, "libcupti.so*"));
  for (const auto& entry : node.loader().cache().starting_with("libcupti.so")) paths.push_back(entry.path);

  Strings prefixes = more_folders;
  for (const auto& toolkit : toolkits) add_unique(prefixes, toolkit.folder);
  for (const auto& folder : files.glob("/usr/local/cuda*"))
    add_unique(prefixes, files.real_path(folder).value_or(folder));
  for (const auto& folder : shared_environments(node)) add_unique(prefixes, folder);
  for (const char* folder : {"/usr/local", "/usr"}) add_unique(prefixes, std::string(folder));
  for (const auto& prefix : prefixes) {
    for (const char* layout : {"", "lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64", "nvidia/*/lib",
                               "lib/python3*/*-packages/nvidia/*/lib", "lib64/python3*/*-packages/nvidia/*/lib"}) {
      append(paths, files.glob(prefix, text("{}/libcupti.so*", layout)));
    }
  }
  return paths;
}

}  // namespace

std::vector<CuptiCopy> find_cupti_copies(const Node& node, const Strings& more_folders) {
  const Node guarded = node.guarded();
  std::vector<CuptiCopy> copies;
  for (const auto& path : candidate_paths(guarded, find_toolkits(node), more_folders)) {
    const auto real = guarded.files().real_path(path);
    const std::string name = base_name(path);
    if (!real || (name != "libcupti.so" && !Version::parse(after(name, "libcupti.so.")))) continue;
    auto copy = std::ranges::find_if(copies, [&](const CuptiCopy& each) { return each.library.real_path == *real; });
    if (copy == copies.end()) {
      auto library = guarded.loader().find(path).library;
      if (!library) continue;
      copy = copies.insert(copies.end(), {std::move(*library), {}});
    }
    const std::string located = text("{}/{}", guarded.files().real_path(parent_folder(path)).value_or(""), name);
    const bool has_proper_name = !copy->names.empty() && base_name(copy->library.path) == copy->library.header.soname;
    if (copy->names.empty() || (name == copy->library.header.soname && !has_proper_name)) copy->library.path = located;
    add_unique(copy->names, located);
  }
  return copies;
}

std::optional<CudaRelease> release_of_cupti_name(std::string_view file_name) {
  return CudaRelease::parse(after(file_name, "libcupti.so."));
}

std::string fix_by_adding_to_path(const std::string& folder) {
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
      "release's copy cannot stand in for it.",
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
                   fix_by_adding_to_path(parent_folder(library.path)))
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
