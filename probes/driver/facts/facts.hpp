// What the node's files say about its NVIDIA driver. Evidence that only explains a fault is read only when there is
// one.
#pragma once

#include <map>

#include "base/time.hpp"
#include "driver/chips.hpp"
#include "support/nvidia/driver_library.hpp"
#include "support/nvidia/driver_stack.hpp"

namespace accelvitals::driver {

struct Gpu {
  std::string address;  ///< Or its device node, where there is no bus to ask.
  Chip chip{};
  std::string driver = "nvidia";
  bool is_display_card = false;
  bool answers = true;

  [[nodiscard]] bool is_driven() const { return driver == "nvidia"; }
};

struct Inventory {
  std::vector<Gpu> gpus;
  Strings passed_through;
  bool is_from_bus = false;
  bool has_nvswitch = false;
  Strings seen_before;
};

struct ModuleFile {
  enum class State : std::uint8_t { unknown, absent, unreadable, present };

  State state = State::unknown;
  std::string path;
  bool is_indexed = true;  ///< modprobe finds only what modules.dep lists.
  bool has_uvm = false;
  std::optional<WallTime> written;
  std::optional<Version> version;
  Flavour flavour = Flavour::unknown;
  std::string built_for;              ///< Set only if that is another kernel, and this one would refuse it.
  std::optional<std::string> signer;  ///< Nothing if it is unsigned.

  [[nodiscard]] bool is_missing() const { return state == State::absent || !built_for.empty(); }
  /// Its version, if this kernel would take it.
  [[nodiscard]] std::optional<Version> loadable() const { return is_missing() ? std::nullopt : version; }
};

/// Why a kernel may have been left without a module.
struct Build {
  bool has_headers = false;
  std::string log;
  std::string error;     ///< The first one in DKMS's log of a build for this kernel.
  std::string compiler;  ///< The kernel's, if the error comes from using another.
};

struct Kernel {
  std::string release;
  ModuleFile module;
  std::string initramfs;
  std::optional<WallTime> initramfs_written;
  Build build;
};

/// The ways in which this node gets its modules.
struct Installers {
  std::string dkms_module;  ///< Such as nvidia/550.90.07.
  std::string stale_dkms_tree;
  bool has_dkms = false;
  bool has_akmods = false;
  bool has_runfile = false;
  bool awaits_operator = false;
};

struct Package {
  std::string name;
  std::optional<Version> version;
  bool is_configured = true;
};

struct Upgrade {
  std::string log;
  std::string command;  ///< Empty if the log does not say.
  WallTime time{};
};

/// What stands between a module on disk and the kernel.
struct Loading {
  std::string enforcement;  ///< Why only signed modules load; empty if any does.
  std::optional<bool> signer_is_trusted;
  std::string logged_rejection;
  std::string blocked_by;  ///< The file that forbids loading it, and its line.
};

struct Firmware {
  std::string missing;  ///< The first file that a GPU would ask for in vain.
  bool is_used = false;
  bool is_optional = false;  ///< The module can drive these GPUs without it.
  std::string logged_failure;
  bool logged_init_failure = false;
};

struct PickedLibrary {
  enum class Need : std::uint8_t { required, compute, other };

  nvidia::DriverLibrary file;
  Need need = Need::other;
  bool comes_with_compat = false;
  std::optional<Finding> fault;
  std::vector<nvidia::DriverLibrary> copies;  ///< Read only if the picked one is not of the module's version.

  [[nodiscard]] const nvidia::DriverLibrary* copy_of(const Version& version) const;
};

struct DeviceNumber {
  unsigned major_number = 0;
  unsigned minor_number = 0;

  bool operator==(const DeviceNumber&) const = default;
};

struct DeviceNode {
  std::string path;
  std::optional<DeviceNumber> number;    ///< Nothing if it is no character device.
  std::optional<DeviceNumber> expected;  ///< Nothing if the kernel does not say.
  unsigned mode = 0;
  unsigned group = 0;
  bool is_gpu = false;
  bool is_denied = false;  ///< By this process's device cgroup.
};

struct DeviceNodes {
  std::vector<DeviceNode> present;
  Strings missing;
  bool module_restricts_them = false;  ///< Through its NVreg_DeviceFileMode option.
  std::string unlinked_runtime;        ///< The config of a runtime that needs /dev/char links, which are not there.
};

struct CdiSpec {
  std::string path;
  Strings stale;  ///< Each completes "It names ...".
};

struct Fabric {
  enum class Kind : std::uint8_t { none, on_pci, behind_bridge };

  Kind kind = Kind::none;
  std::optional<bool> is_running;  ///< Nothing where the host's processes are hidden.
  bool is_installed = false;
  std::optional<Version> version;
  std::string package;  ///< Empty if the version is from its log.
  std::string last_logged;
  bool lacks_umad = false;
  bool lacks_subnet_manager = false;
};

struct Expectations {
  std::optional<std::size_t> gpus;
  std::string driver;
};

struct Facts {
  explicit Facts(const Node& its_node)
      : node(its_node), stack(nvidia::read_driver_stack(node)), packages(node.layout().packages) {}

  Node node;
  nvidia::DriverStack stack;
  Packages packages;
  Expectations expect;
  Place place = Place::host;
  bool is_own_view = false;  ///< This process is under the same limits as a job would be.
  std::optional<WallTime> booted;
  Flavour loaded_flavour = Flavour::unknown;

  Inventory inventory;
  Kernel running;
  Kernel next;  ///< The one that the next boot will start, which may be the running one.
  std::vector<PickedLibrary> libraries;
  Firmware firmware;
  DeviceNodes nodes;
  std::vector<CdiSpec> cdi;
  Fabric fabric;

  Installers installers;
  Loading loading;
  std::vector<Package> installed;
  std::optional<Upgrade> upgrade;  ///< What brought the libraries' version.
  Strings holders;                 ///< The programs that keep the loaded module in use.

  [[nodiscard]] const std::optional<Version>& loaded() const { return stack.module.version; }
  [[nodiscard]] bool is_unloaded() const { return stack.module.state == nvidia::LoadedModule::State::absent; }
  /// Of the loaded module, or while none is loaded, of the one that would be.
  [[nodiscard]] const std::optional<Version>& module_version() const {
    return is_unloaded() ? running.module.version : loaded();
  }
  [[nodiscard]] Flavour flavour() const { return is_unloaded() ? running.module.flavour : loaded_flavour; }
  [[nodiscard]] bool has_gpus() const { return !inventory.gpus.empty(); }
  [[nodiscard]] bool has_newer_kernel() const { return next.release != running.release; }
  /// Null if it is neither required nor there.
  [[nodiscard]] const PickedLibrary* library(std::string_view soname) const;
  /// The version of NVML, which cuda-compat never replaces, or else of libcuda.
  [[nodiscard]] std::optional<Version> library_version() const;
};

}  // namespace accelvitals::driver
