#include "inspect/report/causes.hpp"

#include <tuple>

#include "base/format.hpp"
#include "inspect/files/folder_index.hpp"
#include "inspect/files/python.hpp"
#include "inspect/reasons.hpp"

namespace accelvitals::inspect {
namespace {

constexpr std::size_t cause_limit = 200;
constexpr std::size_t listed_limit = 40;

/// A package may ship a build for each CUDA release and load the one that fits: libx_cuda118.so, libx_cuda126.so.
/// This is the path that such builds share, or empty for any other file.
std::string build_family(const std::string& path) {
  const std::string name = base_name(path);
  if (!matches("*cuda[0-9][0-9]*", name) && !matches("*[_-]cu[0-9][0-9]*", name)) return "";
  std::string shared = name;
  std::erase_if(shared, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text("{}/{}", parent_folder(path), shared);
}

/// Replaces the findings that are skipped with one that lists them.
void fold_optional_parts(Findings& findings) {
  const auto skipped = std::ranges::find(findings, Status::skip, &Finding::status);
  if (skipped == findings.end()) return;
  Finding folded =
      found(reasons::optional_part, {"optional_parts"},
            "Some files do not load by themselves, as is usual for plugins and optional builds; -v lists them.");
  for (auto each = skipped; each != findings.end() && folded.evidence.size() < listed_limit; ++each)
    folded.add(text("{} {}", each->reason, folded.evidence.size() + 1), each->message);
  findings.erase(skipped, findings.end());
  findings.push_back(std::move(folded));
}

}  // namespace

Causes::FileId Causes::add_file(std::string path, const std::string& folder) {
  std::string package = package_of(path);
  if (!is_within(package, folder)) package = folder;
  ++sizes_[folder];
  if (package != folder) ++sizes_[package];
  files_.push_back({std::move(path), folder, std::move(package)});
  return files_.size() - 1;
}

void Causes::blame(FileId file, const Fault& fault, const std::function<Finding()>& describe) {
  const auto [entry, is_new] = causes_.try_emplace(fault.key);
  Cause& cause = entry->second;
  // A graver fault is told before a newer need, so that an optional part does not speak for the rest.
  const bool outranks = std::tie(fault.severity, fault.need) > std::tie(cause.told.severity, cause.told.need);
  if (is_new || outranks) {
    cause.finding = describe();
    cause.finding.key = fault.key;
    cause.told = fault;
  }
  cause.files[file] = std::max(cause.files[file], fault.severity);
  files_[file].is_faulty = true;
}

void Causes::note(Finding finding) {
  if (!causes_.contains(finding.key) && std::ranges::count(notes_, finding.key, &Finding::key) == 0)
    notes_.push_back(std::move(finding));
}

Status Causes::status_of(const Cause& cause, const std::set<std::string>& working_builds) const {
  Status status = Status::skip;
  std::map<std::string, std::size_t> broken;
  for (const auto& [id, severity] : cause.files) {
    const File& file = files_[id];
    if (file.folder.empty()) return Status::fail;
    if (working_builds.contains(build_family(file.path))) continue;
    const std::string& group = severity == Severity::usual ? file.folder : file.package;
    if (severity == Severity::certain || ++broken[group] * 2 > sizes_.at(group)) return Status::fail;
    if (severity == Severity::doubtful) status = Status::warn;
  }
  return status;
}

Finding Causes::finding_for(const Cause& cause, const std::set<std::string>& working_builds) const {
  Finding finding = cause.finding;
  Strings paths;
  for (const auto& [id, severity] : cause.files) paths.push_back(files_[id].path);
  if (paths.size() > 1) finding.message += text(" This affects {} files.", paths.size());
  if (files_.size() > 1) finding.add("affects", list_in_prose(paths, 5));
  const Status status = status_of(cause, working_builds);
  if (status == Status::warn) finding.message += " That may be an optional part, which no job here loads.";
  finding.status = std::min(finding.status, status);
  return finding;
}

Findings Causes::findings() const {
  std::set<std::string> working_builds;
  for (const auto& file : files_) {
    if (!file.is_faulty) working_builds.insert(build_family(file.path));
  }
  working_builds.erase("");

  std::vector<const Cause*> ranked;
  ranked.reserve(causes_.size());
  for (const auto& [key, cause] : causes_) ranked.push_back(&cause);
  std::ranges::stable_sort(ranked, std::greater(), [](const Cause* cause) { return cause->files.size(); });
  Findings all;
  for (const Cause* cause : ranked) all.push_back(finding_for(*cause, working_builds));
  std::ranges::stable_sort(all, std::greater(), &Finding::status);
  fold_optional_parts(all);
  if (all.size() > cause_limit) {
    all[cause_limit - 1].message += text(" Another {} are not shown.", counted(all.size() - cause_limit, "cause"));
    all.resize(cause_limit);
  }
  append(all, notes_);
  return all;
}

}  // namespace accelvitals::inspect
