// Container Device Interface specs, which list the driver's files by their versioned names.
#include <sys/sysmacros.h>

#include <cerrno>

#include "base/format.hpp"
#include "base/yaml.hpp"
#include "driver/gather/gather.hpp"

namespace accelvitals::driver {
namespace {

constexpr std::size_t spec_limit = 1 << 20;
constexpr std::size_t value_limit = 50'000;
constexpr std::size_t file_limit = 64;

void add_references(const Yaml& edits, Strings& references) {
  for (const auto& mount : edits["mounts"].items) references.push_back(" " + mount["hostPath"].scalar);
  for (const auto& node : edits["deviceNodes"].items) {
    const std::string& host_path = node["hostPath"].scalar;
    references.push_back(text("{} {}", node["major"].scalar, host_path.empty() ? node["path"].scalar : host_path));
  }
}

/// The spec's kind, then "MAJOR PATH" for each thing that it needs, with no major where it gives none.
/// Empty for another vendor's spec, or a file that is none.
Strings summary_of(std::string source) {
  if (!contains(source, "nvidia.com/gpu")) return {};
  try {
    const Yaml spec = parse_yaml(std::move(source), value_limit);
    if (!spec["kind"].scalar.ends_with("nvidia.com/gpu")) return {};
    Strings references;
    add_references(spec["containerEdits"], references);
    for (const auto& device : spec["devices"].items) add_references(device["containerEdits"], references);
    std::ranges::sort(references);
    references.erase(std::ranges::unique(references).begin(), references.end());
    references.insert(references.begin(), spec["kind"].scalar);
    return references;
  } catch (const YamlError&) {
    return {};
  }
}

std::optional<StaleReference> staleness(const NodeFiles& files, std::string_view reference) {
  const std::string path(after(reference, " "));
  if (!path.starts_with('/')) return std::nullopt;
  const auto major_number = parse_integer<unsigned>(before(reference, " ")).value_or(0);
  const auto status = files.guarded().status(path);
  // Given its numbers, a runtime makes the node without looking at the host's.
  if (!status) return errno == ENOENT && major_number == 0 ? std::optional(StaleReference{path}) : std::nullopt;
  if (major_number == 0 || !S_ISCHR(status->st_mode) || major(status->st_rdev) == major_number) return std::nullopt;
  return StaleReference{path, major_number, major(status->st_rdev)};
}

}  // namespace

std::vector<CdiSpec> read_cdi_specs(const NodeFiles& files, ReadingCache& cache) {
  std::vector<CdiSpec> specs;
  Strings overridden;  // a kind in /run/cdi wins over the same kind in /etc/cdi
  for (const std::string folder : {files.is_folder("/run/cdi") ? "/run/cdi" : "/var/run/cdi", "/etc/cdi"}) {
    Strings paths = files.glob(folder, "*.yaml");
    append(paths, files.glob(folder, "*.json"));
    paths.resize(std::min(paths.size(), file_limit));
    Strings kinds;
    for (const auto& path : paths) {
      const auto summary = cache.recall_file(files, path, [&]() -> std::optional<Strings> {
        auto source = files.read(path, spec_limit);
        if (!source) return std::nullopt;
        return source->size() < spec_limit ? summary_of(std::move(*source)) : Strings{};
      });
      if (!summary || summary->empty() || is_among(summary->front(), overridden)) continue;
      kinds.push_back(summary->front());
      CdiSpec spec{path, {}};
      for (std::size_t index = 1; index < summary->size(); ++index) {
        if (auto stale = staleness(files, (*summary)[index])) spec.stale.push_back(std::move(*stale));
      }
      specs.push_back(std::move(spec));
    }
    overridden = std::move(kinds);
  }
  return specs;
}

}  // namespace accelvitals::driver
