#include "support/node.hpp"

#include "base/format.hpp"

namespace accelvitals {

Node::Node(const Run& run)
    : Node(NodeFiles(run.root(), std::make_shared<MountGuard>(run.root())).strict(),
           [run](const char* name) { return run.job_variable(name); }) {}

Node::Node(NodeFiles files, Variables variables)
    : variables_(std::move(variables)), loader_(std::move(files), variable("LD_LIBRARY_PATH").value_or("")) {}

Node Node::guarded() const { return {variables_, loader_.guarded()}; }

std::optional<std::string> Node::variable(const char* name) const {
  return variables_ ? variables_(name) : std::nullopt;
}

std::optional<std::string> Node::which(const std::string& program) const {
  for (const auto& folder : split(variable("PATH").value_or(""), ':')) {
    std::string path = text("{}/{}", folder, program);
    const auto status = folder.starts_with('/') ? files().status(path) : std::nullopt;
    if (status && S_ISREG(status->st_mode) && (status->st_mode & 0111U) != 0) return path;
  }
  return std::nullopt;
}

std::vector<int> processes_named(const NodeFiles& files, std::string_view name) {
  // A node has thousands of processes, so the root is resolved once and not for each.
  const std::string proc = files.host_path("/proc");
  const NodeFiles own;
  std::vector<int> ids;
  for (const auto& entry : own.list(proc)) {
    const auto id = parse_integer(entry);
    if (!id || own.value(text("{}/{}/comm", proc, entry)) != name.substr(0, 15)) continue;
    if (!contains(own.value(text("{}/{}/stat", proc, entry)), ") Z ")) ids.push_back(*id);
  }
  return ids;
}

}  // namespace accelvitals
