#include "base/node_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <memory>

#include "base/format.hpp"
#include "base/version.hpp"

namespace accelvitals {
namespace {

constexpr int link_limit = 40;  // the kernel's own
constexpr std::size_t entry_limit = 100'000;

// Links and folders are read on every step of a walk, where std::filesystem takes twice as long.
std::optional<std::string> read_link(const std::string& host_path) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t length = ::readlink(host_path.c_str(), buffer.data(), buffer.size());
  if (length < 0) return std::nullopt;
  return std::string(buffer.data(), static_cast<std::size_t>(length));
}

void push_components(Strings& stack, std::string_view path) {
  const Strings components = split(path, '/');
  stack.insert(stack.end(), components.rbegin(), components.rend());
}

std::string working_folder() {
  std::error_code gone;
  return std::filesystem::current_path(gone);
}

struct CloseFolder {
  void operator()(DIR* folder) const { ::closedir(folder); }
};

}  // namespace

NodeFiles::NodeFiles(std::string root) : root_(std::move(root)) {
  while (root_.ends_with('/')) root_.pop_back();
}

NodeFiles::NodeFiles(std::string root, std::shared_ptr<MountGuard> guard) : NodeFiles(std::move(root)) {
  guard_ = std::move(guard);
}

NodeFiles NodeFiles::reaching(Reach reach) const {
  NodeFiles view = *this;
  if (guard_) view.reach_ = reach;
  return view;
}

NodeFiles NodeFiles::strict() const {
  NodeFiles view = *this;
  view.is_strict_ = true;
  return view;
}

bool NodeFiles::may_enter(const std::string& host_path) const {
  if (!guard_ || guard_->admits(host_path, reach_)) return true;
  errno = EHOSTDOWN;
  return false;
}

NodeFiles::Trace NodeFiles::trace(std::string_view path) const {
  Trace trace;
  Strings remaining;
  push_components(remaining, path);
  if (root_.empty() && !path.starts_with('/')) push_components(remaining, working_folder());
  if (path.empty()) trace.error = ENOENT;
  for (int links = 0; !remaining.empty() && trace.error == 0;) {
    const std::string name = std::move(remaining.back());
    remaining.pop_back();
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      if (!trace.path.empty()) trace.path.erase(trace.path.rfind('/'));
      continue;
    }
    const std::size_t folder_length = trace.path.size();
    trace.path += "/" + name;
    const std::string host = root_ + trace.path;
    const auto target = may_enter(host) ? read_link(host) : std::nullopt;
    if (!target && errno != EINVAL) {
      trace.error = errno;
      break;
    }
    trace.visited.push_back(trace.path);
    if (!target) continue;
    if (++links > link_limit) trace.error = ELOOP;
    trace.path.resize(target->starts_with('/') ? 0 : folder_length);
    push_components(remaining, *target);
  }
  if (trace.path.empty()) trace.path = "/";
  return trace;
}

std::optional<std::string> NodeFiles::real_path(std::string_view path) const {
  Trace traced = trace(path);
  errno = traced.error;
  if (traced.error != 0) return std::nullopt;
  return std::move(traced.path);
}

NodeFiles NodeFiles::subtree(std::string_view path) const {
  NodeFiles tree = *this;
  tree.root_ = NodeFiles(root_ + real_path(path).value_or(std::string(path))).root_;
  return tree;
}

std::string NodeFiles::host_path(std::string_view path) const {
  if (root_.empty() && reach_ == Reach::all) return std::string(path);
  const auto real = real_path(path);
  return real ? root_ + *real : "";
}

std::optional<FileStatus> NodeFiles::status(std::string_view path) const {
  const std::string host = host_path(path);
  FileStatus status{};
  if (host.empty() || ::stat(host.c_str(), &status) != 0) return std::nullopt;
  return status;
}

bool NodeFiles::is_folder(std::string_view path) const {
  const auto found = status(path);
  return found && S_ISDIR(found->st_mode);
}

bool NodeFiles::is_file(std::string_view path) const {
  const auto found = status(path);
  return found && S_ISREG(found->st_mode);
}

std::optional<std::string> NodeFiles::link_target(std::string_view path) const {
  const std::string folder = host_path(parent_folder(path));
  if (folder.empty()) return std::nullopt;
  const std::string host = (folder.ends_with('/') ? folder : folder + "/") + base_name(path);
  return may_enter(host) ? read_link(host) : std::nullopt;
}

Descriptor NodeFiles::open(std::string_view path) const {
  const std::string host = host_path(path);
  FileStatus status{};
  if (host.empty() || ::stat(host.c_str(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return {};
  }
  Descriptor file(::open(host.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file && is_strict_) throw_on_shortage(host);
  return file;
}

std::optional<std::string> NodeFiles::read(std::string_view path, std::size_t limit) const {
  const Descriptor file = open(path);
  if (!file) return std::nullopt;
  return read_up_to(file.get(), limit);
}

std::string NodeFiles::read_tail(std::string_view path, std::size_t limit) const {
  const Descriptor file = open(path);
  if (!file) return "";
  ::lseek(file.get(), -static_cast<off_t>(limit), SEEK_END);  // fails, harmlessly, on a shorter file
  return read_up_to(file.get(), limit).value_or("");
}

std::string NodeFiles::value(std::string_view path) const {
  return std::string(trim(before(read(path, 4096).value_or(""), "\n")));
}

Strings NodeFiles::list(std::string_view folder) const {
  Strings names;
  const std::unique_ptr<DIR, CloseFolder> handle(::opendir(host_path(folder).c_str()));
  if (!handle && is_strict_) throw_on_shortage(std::string(folder));
  while (handle && names.size() < entry_limit) {
    const dirent* entry = ::readdir(handle.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names, natural_less);
  return names;
}

Strings NodeFiles::glob(std::string_view pattern) const { return glob("", pattern); }

Strings NodeFiles::glob(const std::string& folder, std::string_view pattern) const {
  Strings paths{folder == "/" ? "" : folder};
  for (const auto& component : split(pattern, '/')) {
    if (component.empty()) continue;
    Strings deeper;
    for (const auto& path : paths) {
      if (component.find_first_of("*?[") == std::string::npos) {
        const std::string entry = text("{}/{}", path, component);
        if (exists(entry) || link_target(entry)) deeper.push_back(entry);
        continue;
      }
      for (const auto& name : list(path + "/")) {
        if (matches(component, name)) deeper.push_back(text("{}/{}", path, name));
      }
    }
    paths = std::move(deeper);
  }
  return paths;
}

}  // namespace accelvitals
