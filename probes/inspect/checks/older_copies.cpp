#include <array>

#include "base/format.hpp"
#include "inspect/checks/checks.hpp"
#include "inspect/files/python.hpp"
#include "inspect/symbols/symbol_names.hpp"

namespace accelvitals::inspect {
namespace {

using Object = Load::Object;

constexpr std::size_t header_start = 64 << 10;
constexpr int first_year = 2000;

/// Where a library's header states its version.
struct VersionMacros {
  std::string_view library;
  const char* header;
  const char* prefix;
};
constexpr auto version_macros =
    std::to_array<VersionMacros>({{"cudnn", "cudnn_version.h", "CUDNN"}, {"nccl", "nccl.h", "NCCL"}});

std::optional<Version> version_in_header(const NodeFiles& files, const Library& library, std::string_view family) {
  const auto* macros = std::ranges::find(version_macros, family, &VersionMacros::library);
  if (macros == version_macros.end()) return std::nullopt;
  const std::string path = text("{}/../include/{}", parent_folder(library.real_path), macros->header);
  const std::string header = files.read(path, header_start).value_or("");
  const auto number = [&](const char* part) {
    return trim(before(after(header, text("#define {}_{} ", macros->prefix, part)), "\n"));
  };
  return Version::parse(text("{}.{}", number("MAJOR"), number("MINOR")));
}

/// Every version that something beside a copy gives it. CUPTI has two: its year's, and its CUDA release's.
std::vector<Version> versions_of(Inspection& inspection, const Library& library, std::string_view family) {
  std::vector<std::optional<Version>> told;
  // A soname's own number says nothing, since both copies have it.
  if (base_name(library.real_path) != library.header.soname)
    told.push_back(Version::parse(after(base_name(library.real_path), ".so.")));
  const WheelFile* wheel =
      owner_of(inspection.files, inspection.wheels_in(site_folder_of(library.real_path)), library.real_path);
  if (wheel != nullptr && wheel->wheel.starts_with("nvidia-")) told.push_back(Version::find_in(wheel->version));
  told.push_back(version_in_header(inspection.files, library, family));
  if (is_among(family, std::array{"cupti", "nvJitLink", "nvrtc", "cudart"})) {
    // NVIDIA's installers put the release in the toolkit's name.
    told.push_back(Version::parse(before(after(library.real_path, "/cuda-"), "/")));
  }
  std::vector<Version> versions;
  for (const auto& version : told) {
    if (version && version->size() >= 2) versions.push_back(*version);
  }
  return versions;
}

/// In words that complete "the picked copy ...", how it is older than the package's own; empty if it is not.
std::string lag_of(Inspection& inspection, const Library& picked, const Library& own, std::string_view family) {
  for (const auto& theirs : versions_of(inspection, picked, family)) {
    for (const auto& ours : versions_of(inspection, own, family)) {
      if ((theirs.part(0) > first_year) != (ours.part(0) > first_year)) continue;
      // Patch releases are interchangeable.
      const bool is_older = std::pair(theirs.part(0), theirs.part(1)) < std::pair(ours.part(0), ours.part(1));
      return is_older ? text("is release {} and not {}", theirs.str(), ours.str()) : "";
    }
  }
  const auto theirs = inspection.binder.table(picked.real_path);
  const auto ours = inspection.binder.table(own.real_path);
  return theirs && ours && theirs->exports_less_than(*ours) ? "is an older release with fewer calls" : "";
}

void compare_with_own_copy(const Load& load, const Object& asker, const Object& picked, const Family& family) {
  for (const auto& own : load.other_copies(asker, picked)) {
    if (own.origin == Origin::library_path || own.origin >= Origin::cache) continue;
    const std::string lag = lag_of(load.inspection, picked.library, own, family.name);
    if (lag.empty()) return;
    // Frameworks refuse these when they are too old, or look up their newer calls by name.
    const bool is_fatal = is_among(std::string_view(family.name), std::array{"cudnn", "nccl", "cupti", "nvJitLink"});
    return load.blame({{"symbols", "", picked.library.real_path}}, [&] {
      Finding finding = load.shadowed(asker, picked, own, lag);
      if (!is_fatal) finding.status = Status::warn;
      return finding;
    });
  }
}

}  // namespace

void check_older_copies(const Load& load) {
  for (const auto& edge : load.map().edges()) {
    if (edge.to == nullptr || edge.is_preload || !edge.to->library.is_sound()) continue;
    const Origin origin = edge.to->library.origin;
    const bool is_from_outside = edge.to->preloaded || origin == Origin::library_path || origin >= Origin::cache ||
                                 (origin == Origin::rpath && edge.to->library.rpath_owner != edge.from->library.path);
    if (is_from_outside && is_made_by(Family::Maker::cuda_toolkit, edge.name))
      compare_with_own_copy(load, *edge.from, *edge.to, *family_of_library(edge.name));
  }
}

}  // namespace accelvitals::inspect
