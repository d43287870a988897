#include "node/view/node.hpp"

#include "base/format.hpp"

namespace accelvitals {
namespace {

LayoutSettings layout_settings(const Run& run) {
  Strings folders = split(run.setting("driver_library_dirs").value_or(""), ':');
  std::erase(folders, "");
  return {run.setting("driver_root").value_or(""), std::move(folders)};
}

}  // namespace

Node::Node(const Run& run)
    : Node(
          NodeFiles(run.root(), std::make_shared<MountGuard>(run.root())).strict(),
          [run](const char* name) { return run.job_variable(name); }, layout_settings(run)) {}

Node::Node(NodeFiles files, Variables variables, LayoutSettings settings)
    : variables_(std::move(variables)),
      loader_(std::move(files), variable("LD_LIBRARY_PATH").value_or("")),
      settings_(std::move(settings)) {}

Node Node::guarded() const {
  Node view = *this;
  view.loader_ = loader_.guarded();
  view.driver_loader_.reset();
  return view;
}

const NodeLayout& Node::layout() const {
  if (!layout_) layout_ = detect_layout(files(), settings_);
  return *layout_;
}

const Loader& Node::driver_loader() const {
  const auto& root = layout().driver_root;
  const auto& folders = layout().driver_library_dirs;
  if (root.empty() && folders.empty()) return loader_;
  if (!driver_loader_) driver_loader_ = (root.empty() ? loader_ : Loader(files().subtree(root), "")).searching(folders);
  return *driver_loader_;
}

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
  const NodeFiles proc = files.subtree("/proc");
  std::vector<int> ids;
  for (const auto& entry : proc.list("/")) {
    const auto id = parse_integer(entry);
    if (!id || proc.value(text("/{}/comm", entry)) != name.substr(0, 15)) continue;
    if (!contains(proc.value(text("/{}/stat", entry)), ") Z ")) ids.push_back(*id);
  }
  return ids;
}

}  // namespace accelvitals
