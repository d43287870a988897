#include "rdma/stack/device_nodes.hpp"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <cerrno>

#include "base/format.hpp"
#include "rdma/reasons.hpp"
#include "rdma/stack/kernel_drivers.hpp"
#include "support/hardware.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {
namespace {

using State = VerbsNode::State;

constexpr const char* verbs_class = "/sys/class/infiniband_verbs";
constexpr const char* how_to_pass_in =
    "Give the container its devices: an rdma/ resource in Kubernetes, or `--device /dev/infiniband` for Docker.";

std::string numbers_of(dev_t device) { return text("{}:{}", major(device), minor(device)); }

VerbsNode read_node(const Run& run, const NodeFiles& files, const std::string& entry, const Key& key) {
  VerbsNode node{State::missing, "/dev/infiniband/" + base_name(entry), files.value(entry + "/dev")};
  const auto status = files.status(node.path);
  if (!status && errno != EACCES) return node;
  if (status) node.status = *status;
  const bool is_stale =
      status && (!S_ISCHR(status->st_mode) || (!node.numbers.empty() && numbers_of(status->st_rdev) != node.numbers));
  node.state = is_stale ? State::stale : State::present;
  if (is_stale) return node;
  node.open_error = !status ? EACCES : run.step(text("open({})", node.path).c_str(), key, [&] {
    return Descriptor(::open(files.host_path(node.path).c_str(), O_RDWR | O_CLOEXEC)) ? 0 : errno;
  });
  return node;
}

/// The kernel fills a devtmpfs with every node. A runtime fills a tmpfs with those that it grants.
bool has_private_dev(const NodeFiles& files) {
  const auto folder = files.status(files.exists("/dev/infiniband") ? "/dev/infiniband" : "/dev");
  if (!folder) return false;
  const std::string numbers = text(" {} ", numbers_of(folder->st_dev));
  return std::ranges::any_of(lines(files.read("/proc/self/mountinfo").value_or("")), [&](const auto& mount) {
    return contains(mount, numbers) && contains(mount, " - tmpfs ");
  });
}

bool has_own_network(const NodeFiles& files) {
  const auto first = files.link_target("/proc/1/ns/net");
  return first && first != files.link_target("/proc/self/ns/net");
}

Finding in_wrong_namespace(const NodeFiles& files, Key key, const std::string& devices) {
  Finding finding =
      found(reasons::wrong_namespace, std::move(key),
            text("RDMA namespaces are exclusive, and {} cannot be used from this network namespace.", devices),
            "Use the host's network, or move a device here with `rdma dev set DEVICE netns NAME` (rdma-cni does that). "
            "The shared-device plugin needs `rdma system set netns shared`.");
  const bool is_among_jobs = files.root().empty() && (is_container(files) || has_own_network(files));
  return std::move(finding).as(is_among_jobs ? Status::fail : Status::warn);
}

std::string what_is_wrong(const VerbsNode& node) {
  if (node.state == State::missing) return node.path + " is missing";
  return text("{} is not the kernel's device {}", node.path, node.numbers);
}

std::string how_to_make(const VerbsNode& node, bool is_in_pod) {
  if (is_in_pod) return how_to_pass_in;
  return text("Run `mkdir -p /dev/infiniband && rm -f {0} && mknod -m 666 {0} c {1}`, and find what removed it.",
              shell_word(node.path), replace_all(node.numbers, ":", " "));
}

/// A node that is open to a group is a site's policy, and no fault.
bool is_for_root_only(const FileStatus& status) {
  const auto allows = [&](unsigned bits) { return (status.st_mode & bits) == bits; };
  const bool lets_others_in =
      allows(0006) || (allows(0060) && status.st_gid != 0) || (allows(0600) && status.st_uid != 0);
  return !lets_others_in;
}

std::optional<Finding> refusal(const Reason& reason, const Key& key, const VerbsNode& node, bool is_in_pod) {
  if (node.open_error == EPERM) {
    return found(is_in_pod ? reason : reasons::not_permitted, key,
                 text("The device cgroup does not let this process open {}.", node.path),
                 is_in_pod ? how_to_pass_in : "Allow /dev/infiniband/* in this process's device cgroup.");
  }
  if (is_for_root_only(node.status)) {
    return found(reason, key, text("Only root may open {}, so other users' jobs cannot use it.", node.path),
                 text("Run `chmod 755 /dev/infiniband && chmod 666 {}`, and correct the udev rule that set the mode.",
                      shell_word(node.path)))
        .with("mode", text("{:04o}", node.status.st_mode & 07777U))
        .as(node.open_error == EACCES ? Status::fail : Status::warn);
  }
  if (node.open_error != EACCES) return std::nullopt;
  return found(reasons::not_permitted, key, text("This user may not open {}.", node.path),
               text("Run as root, or in group {}, which owns the node.", node.status.st_gid));
}

Finding without_entry(const NodeFiles& files, const std::string& device) {
  if (files.exists(verbs_class)) {
    return found(
        reasons::uverbs_unavailable, {"open", device}, text("ib_uverbs is loaded, but has no entry for {}.", device),
        text("Look in `dmesg` for why. If {} is for the kernel's use only, add it to probes.rdma.exclude.", device));
  }
  return found(reasons::uverbs_unavailable, {"open"},
               "The ib_uverbs module is not loaded, so programs see no RDMA device.", how_to_load(files, "ib_uverbs"))
      .as(loads_on_first_use(files, "ib_uverbs") ? Status::warn : Status::fail);
}

}  // namespace

bool VerbsNode::is_reachable() const { return state == State::present && open_error != EPERM; }

bool VerbsNode::is_openable() const { return is_reachable() && open_error != EACCES; }

Vantage Vantage::of(const NodeFiles& files, bool reaches_some) {
  return {is_container(files) || (files.root().empty() && has_private_dev(files)), reaches_some};
}

std::string verbs_entry_of(const NodeFiles& files, const std::string& device) {
  Strings entries = files.glob("/sys/class/infiniband/" + device, "device/infiniband_verbs/uverbs*");
  if (entries.empty()) entries = files.glob(verbs_class, "uverbs*");
  for (const auto& entry : entries) {
    if (files.value(entry + "/ibdev") == device) return entry;
  }
  return "";
}

VerbsNode read_verbs_node(const Run& run, const NodeFiles& files, const std::string& device) {
  const std::string entry = verbs_entry_of(files, device);
  return entry.empty() ? VerbsNode{} : read_node(run, files, entry, {"open", device});
}

std::optional<Finding> judge_verbs_node(const NodeFiles& files, const std::string& device, const VerbsNode& node,
                                        Vantage vantage) {
  const Key key{"open", device};
  if (node.state == State::no_entry) {
    if (read_adapter(files, device).ports.empty())
      return found(reasons::port_inactive, key, "The device went away during the test.");
    return without_entry(files, device);
  }
  if (vantage.reaches_some && (node.open_error == EPERM || (node.state == State::missing && vantage.is_in_pod)))
    return found(reasons::not_assigned, key, text("{} was not given to this container or job.", node.path));
  if (node.state != State::present) {
    return found(reasons::uverbs_node_missing, key, text("{}, so programs cannot use {}.", what_is_wrong(node), device),
                 how_to_make(node, vantage.is_in_pod));
  }
  if (node.open_error == EPERM && has_exclusive_namespaces(files)) return in_wrong_namespace(files, key, device);
  return refusal(reasons::uverbs_node_denied, key, node, vantage.is_in_pod);
}

std::optional<Finding> judge_hidden_devices(const NodeFiles& files) {
  if (!has_exclusive_namespaces(files)) return std::nullopt;
  Strings devices;
  for (const auto& file : files.glob(verbs_class, "uverbs*/ibdev")) devices.push_back(files.value(file));
  if (devices.empty()) return std::nullopt;
  return in_wrong_namespace(files, {"devices"}, list_in_prose(devices));
}

std::optional<Finding> judge_cm_node(const Run& run, const NodeFiles& files, const Key& key) {
  const std::string entry = "/sys/class/misc/rdma_cm";
  if (!files.exists(entry)) {
    return found(reasons::rdma_cm_unavailable, key,
                 "The rdma_ucm module is not loaded, so programs cannot connect by IP address.",
                 how_to_load(files, "rdma_ucm"))
        .as(loads_on_first_use(files, "rdma_ucm") ? Status::warn : Status::fail);
  }
  const VerbsNode node = read_node(run, files, entry, key);
  if (node.is_openable()) return std::nullopt;
  const bool is_in_pod = Vantage::of(files, true).is_in_pod;
  if (node.state == State::present) return refusal(reasons::rdma_cm_unavailable, key, node, is_in_pod);
  return found(reasons::rdma_cm_unavailable, key, text("rdma_ucm is loaded, but {}.", what_is_wrong(node)),
               how_to_make(node, is_in_pod));
}

}  // namespace accelvitals::rdma
