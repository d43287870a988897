#pragma once

#include "base/version.hpp"
#include "support/node.hpp"

namespace accelvitals::nvidia {

struct LoadedModule {
  /// A sandbox may show no list of modules, and WSL has no module.
  enum class State : std::uint8_t { loaded, absent, unknown };

  State state = State::unknown;
  State uvm = State::unknown;
  std::optional<Version> version;
  bool is_open = false;  ///< The open flavour, and not the proprietary one.
};

/// Where the node's NVIDIA driver lies and whether it is up, from files that do not call into it.
class DriverStack {
 public:
  explicit DriverStack(const Node& node);

  [[nodiscard]] const NodeFiles& files() const { return files_; }
  /// The GPU Operator's driver root, or empty where the driver is installed on the node itself.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// Finds the driver's libraries. Its paths lie within folder().
  [[nodiscard]] const Loader& loader() const { return loader_; }
  [[nodiscard]] const LoadedModule& module() const { return module_; }

  /// The node's path for a name such as "nvidiactl".
  [[nodiscard]] std::string device_node(std::string_view name) const;
  /// The errno with which opening it would be refused, or 0. It is not opened.
  [[nodiscard]] int access_error(std::string_view name) const;
  /// Whether a job's first call loads modules and makes nodes, through a setuid nvidia-modprobe.
  [[nodiscard]] bool sets_itself_up() const { return sets_itself_up_; }

  /// `module_not_loaded` for "nvidia" or "nvidia_uvm".
  [[nodiscard]] Finding unloaded(Key key, std::string_view name) const;
  /// `device_node_missing`. `what` is the subject of "... is missing".
  [[nodiscard]] Finding missing_node(Key key, std::string_view what) const;

 private:
  NodeFiles files_;
  std::string folder_;
  Loader loader_;
  LoadedModule module_;
  bool in_container_;
  bool sets_itself_up_;
  bool makes_nodes_;
};

}  // namespace accelvitals::nvidia
