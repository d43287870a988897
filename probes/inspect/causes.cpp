#include "inspect/causes.hpp"

#include "base/format.hpp"
#include "inspect/python.hpp"

namespace accelvitals::inspect {
namespace {

constexpr std::size_t cause_limit = 200;

/// A package may ship a build for each CUDA release and load the one that fits: libx_cuda118.so, libx_cuda126.so.
/// This is the path that such builds share, or empty for any other file.
std::string build_family(const std::string& path) {
  const std::string name = base_name(path);
  if (!matches("*cuda[0-9][0-9]*", name) && !matches("*[_-]cu[0-9][0-9]*", name)) return "";
  std::string shared = name;
  std::erase_if(shared, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text("{}/{}", parent_folder(path), shared);
}

}  // namespace

Causes::FileId Causes::add_file(std::string path, const std::string& folder) {
  std::string package = folder.empty() ? "" : package_of(path);
  if (package.empty()) package = folder;
  ++package_sizes_[package];
  files_.push_back({std::move(path), std::move(package)});
  return files_.size() - 1;
}

void Causes::blame(FileId file, const Fault& fault, const std::function<Finding()>& describe) {
  const auto [entry, is_new] = causes_.try_emplace(fault.key);
  Cause& cause = entry->second;
  if (is_new || fault.need > cause.need) {
    cause.finding = describe();
    cause.finding.key = fault.key;
    cause.need = fault.need;
  }
  cause.files.insert(file);
  if (fault.gravity == Gravity::certain) cause.certain.insert(file);
  files_[file].is_faulty = true;
}

void Causes::note(Finding finding) {
  if (std::ranges::count(notes_, finding.key, &Finding::key) == 0) notes_.push_back(std::move(finding));
}

bool Causes::stops_jobs(const Cause& cause, const std::set<std::string>& working_builds) const {
  std::map<std::string, std::size_t> broken;
  for (const FileId id : cause.files) {
    const File& file = files_[id];
    if (file.package.empty()) return true;
    if (working_builds.contains(build_family(file.path))) continue;
    if (cause.certain.contains(id) || ++broken[file.package] * 2 > package_sizes_.at(file.package)) return true;
  }
  return false;
}

Finding Causes::told(const Cause& cause, const std::set<std::string>& working_builds) const {
  Finding finding = cause.finding;
  Strings paths;
  for (const FileId id : cause.files) paths.push_back(files_[id].path);
  if (paths.size() > 1) finding.message += text(" This affects {} files.", paths.size());
  if (files_.size() > 1) finding.add("affects", list_in_prose(paths, 5));
  if (finding.status == Status::fail && !stops_jobs(cause, working_builds)) {
    finding.status = Status::warn;
    finding.message += " That may be an optional part, which no job here loads.";
  }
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
  for (const Cause* cause : ranked) all.push_back(told(*cause, working_builds));
  std::ranges::stable_sort(all, std::greater(), &Finding::status);
  if (all.size() > cause_limit) {
    all[cause_limit - 1].message += text(" Another {} are not shown.", counted(all.size() - cause_limit, "cause"));
    all.resize(cause_limit);
  }
  append(all, notes_);
  return all;
}

}  // namespace accelvitals::inspect
