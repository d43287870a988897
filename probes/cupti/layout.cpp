#include "cupti/layout.hpp"

#include "base/format.hpp"
#include "cupti/reasons.hpp"
#include "support/mounts.hpp"
#include "support/packages.hpp"
#include "support/vendor_library.hpp"

namespace accelvitals::cupti {
namespace {

Finding judge_unloadable(const Copy& copy, const Packages& packages) {
  const Library& library = copy.library;
  const Key key{"load", "", library.path};
  if (!library.is_sound()) {
    return found(reasons::library_corrupt, key, text("{} {}.", library.real_path, library.defect_words()),
                 text("Put it back with {}, or delete it.", packages.reinstall_owner_of(library.real_path)))
        .as(copy.is_expected ? Status::fail : Status::warn);
  }
  if (copy.is_cut_off) {
    return found(
        reasons::not_run, key,
        text("{} was not loaded, since it may need a library on a mount that does not answer.", copy.soname()));
  }
  return found(reasons::library_untrusted, key,
               text("{} was read and not loaded, since {}.", copy.soname(), copy.objection),
               "Let only root write to it and to the folders above it, or run accelvitals as its owner.")
      .as(copy.is_expected ? Status::warn : Status::skip)
      .with("soname", copy.soname());
}

Finding judge_impostor(const std::string& path, const Copy& copy, const Packages& packages) {
  return found(reasons::cupti_wrong_soname, {"soname", "", path},
               text("{} is really {}, whose records are laid out differently.", path, copy.soname()),
               text("Run `rm {} && ldconfig`. {}", shell_word(path),
                    nvidia::fix_by_installing_cupti(base_name(path), packages)))
      .with("file", copy.library.real_path);
}

/// Only an expected copy is worth waiting for the mounts that its libraries lie on.
void examine_loading(Copy& copy, const Loader& patient) {
  const Loader loader = copy.is_expected ? patient : patient.guarded();
  std::size_t refusals = loader.files().refusals();
  const auto met_dead_mount = [&] {
    return std::exchange(refusals, loader.files().refusals()) != loader.files().refusals();
  };
  const bool is_found = !copy.soname().empty() && loader.find(copy.soname()).library;
  copy.is_reached = met_dead_mount() || is_found;
  if (copy.library.is_sound()) copy.objection = objection_to_loading(loader, copy.library, {"libnvperf_host.so"});
  copy.is_cut_off = met_dead_mount();
}

}  // namespace

Layout Layout::gather(const Node& node, Strings expected, const Strings& more_folders) {
  const Loader& loader = node.loader();
  Layout layout{{}, std::move(expected), {}, node.layout().packages};
  Strings picked;
  for (const auto& soname : layout.expected) {
    const auto library = loader.find(soname).library;
    library ? picked.push_back(library->real_path) : layout.unreached.push_back(soname);
  }
  const auto toolkits = nvidia::find_toolkits(node);
  const std::size_t toolkit_mounts = unresponsive_mounts(node.files()).size();
  const std::string home = !toolkits.empty() && toolkits[0].is_default() ? toolkits[0].folder : "";
  for (auto& each : nvidia::find_cupti_copies(node, more_folders)) {
    Copy copy{std::move(each)};
    const std::string& path = copy.library.real_path;
    copy.is_expected = is_among(path, picked);
    copy.is_default = !home.empty() && path.starts_with(home == "/usr" ? "/usr/lib" : home + "/");
    copy.finds_itself = contains(path, "-packages/") || (copy.is_default && node.files().exists(home + "/conda-meta"));
    examine_loading(copy, loader);
    if (!copy.library.is_sound()) note_owner(node.files(), layout.packages, path);
    layout.copies.push_back(std::move(copy));
  }
  layout.mounts = judge_mounts(unresponsive_mounts(node.files()));
  // The cuda probe warns of the toolkits' mounts, and one warning is enough.
  for (std::size_t index = 0; index < toolkit_mounts; ++index) layout.mounts[index].status = Status::skip;
  return layout;
}

bool poses(std::string_view file_name, std::string_view soname) {
  if (!nvidia::release_of_cupti_name(file_name) || !nvidia::release_of_cupti_name(soname)) return false;
  // libcupti.so.11 and libcupti.so.11.8.87 are both honest names for libcupti.so.11.8.
  const std::string name = text("{}.", file_name);
  const std::string own = text("{}.", soname);
  return !name.starts_with(own) && !own.starts_with(name);
}

Findings judge_layout(const Layout& layout) {
  if (layout.copies.empty() && layout.expected.empty() && layout.mounts.empty())
    return {found(reasons::not_installed, {"load"}, "No CUPTI is installed or expected.")};
  Findings findings = layout.mounts;
  const std::vector<nvidia::CuptiCopy> plain(layout.copies.begin(), layout.copies.end());
  for (const auto& soname : layout.unreached)
    findings.push_back(nvidia::cupti_not_found({"load", "", soname}, soname, plain, layout.packages));
  for (const Copy& copy : layout.copies) {
    if (!copy.may_be_loaded()) findings.push_back(judge_unloadable(copy, layout.packages));
    for (const auto& path : copy.names) {
      if (poses(base_name(path), copy.soname())) findings.push_back(judge_impostor(path, copy, layout.packages));
    }
    if (!copy.is_default || copy.is_reached || copy.finds_itself || !copy.library.is_sound() ||
        is_among(copy.soname(), layout.expected))
      continue;
    const std::string folder = parent_folder(copy.library.path);
    findings.push_back(
        found(reasons::cupti_not_on_path, {"path", "", copy.library.path},
              text("The default toolkit's {} is in {}, where the loader does not look.", copy.soname(), folder),
              nvidia::fix_by_adding_to_path(folder)));
  }
  return findings;
}

}  // namespace accelvitals::cupti
