#include "inspect/report/causes.hpp"

#include <tuple>

#include "base/format.hpp"
#include "inspect/files/folder_index.hpp"
#include "inspect/files/python.hpp"
#include "inspect/files/relocations.hpp"
#include "inspect/reasons.hpp"

namespace accelvitals::inspect {
namespace {

constexpr std::size_t cause_limit = 200;
constexpr std::size_t listed_limit = 40;
constexpr std::size_t error_limit = 700;

std::string words_of(const NodeFiles& files, const LoaderError& error) {
  if (error.undefined.empty()) return error.words;
  const Import& first = bound_first(files, error.words, error.undefined);
  return text("{}: undefined symbol: {}{}", error.words, first.name,
              first.version.empty() ? "" : ", version " + first.version);
}

Severity severity_for(const Usage& usage, const Fault& fault) {
  switch (usage.kind) {
    case Usage::Kind::plugin: return Severity::usual;
    case Usage::Kind::optional: return std::min(fault.severity, Severity::doubtful);
    case Usage::Kind::imported: return fault.error ? Severity::certain : fault.severity;
    case Usage::Kind::unknown: break;
  }
  return fault.severity;
}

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

void Causes::blame(FileId id, const Fault& fault, const std::function<Finding()>& describe) {
  File& file = files_[id];
  if (!file.is_faulty && !file.folder.empty()) file.usage = usages_.of(file.path, file.folder);
  file.is_faulty = true;
  note_stop(file, fault);
  const Severity severity = severity_for(file.usage, fault);
  const auto [entry, is_new] = causes_.try_emplace(fault.key);
  Cause& cause = entry->second;
  // A graver fault is told before a newer need, so that an optional part does not speak for the rest.
  const auto rank = std::tuple(severity, file.usage.kind, fault.need);
  const bool is_met_sooner =
      fault.error && cause.told_error && cause.files.contains(id) && fault.error->turn < cause.told_error->turn;
  if (is_new || rank > cause.told || (rank == cause.told && is_met_sooner)) {
    cause.finding = describe();
    cause.finding.key = fault.key;
    cause.told = rank;
    cause.told_error = fault.error;
  }
  cause.files[id] = std::max(cause.files[id], severity);
}

void Causes::note_stop(const File& file, const Fault& fault) {
  if (!fault.error || (file.usage.kind != Usage::Kind::imported && !file.folder.empty())) return;
  const Stop stop{file.usage.turn, *fault.error, fault.key};
  Stop& first = stops_.try_emplace(file.usage.module, stop).first->second;
  if (std::tie(stop.turn, stop.error.turn) < std::tie(first.turn, first.error.turn)) first = stop;
}

void Causes::add_stops(Finding& finding) const {
  Strings imports;
  std::string words;
  for (const auto& [module, stop] : stops_) {
    if (stop.cause != finding.key) continue;
    if (imports.empty()) words = printable(words_of(node_files_, stop.error), error_limit);
    if (!module.empty()) imports.push_back(text("`import {}`", module));
  }
  finding.add("loader_error", words);
  finding.add("breaks", list_in_prose(imports));
  if (!imports.empty()) finding.message += text(" {} fails with \"{}\".", imports.front(), words);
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
    // Where a file's use is known, the number of its like says nothing more.
    if (file.usage.kind == Usage::Kind::unknown && ++broken[group] * 2 > sizes_.at(group)) return Status::fail;
    if (severity == Severity::certain) return Status::fail;
    if (severity == Severity::doubtful) status = Status::warn;
  }
  return status;
}

Finding Causes::finding_for(const Cause& cause, const std::set<std::string>& working_builds) const {
  Finding finding = cause.finding;
  add_stops(finding);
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
  std::ranges::stable_sort(ranked, std::greater(), [&](const Cause* cause) {
    const bool is_seen =
        std::ranges::any_of(stops_, [&](const auto& entry) { return entry.second.cause == cause->finding.key; });
    return std::pair(is_seen, cause->files.size());
  });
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
