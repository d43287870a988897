#include "daemon/capture/common_words.hpp"

#include <array>
#include <cctype>
#include <set>

#include "base/strings.hpp"

namespace accelvitals::anonymizing {
namespace {

// clang-format off
constexpr std::array word_lists{
    // Folders and files
    "usr local opt var run etc lib libexec bin sbin share include src home users mnt tmp data scratch srv boot dev sys "
    "proc log cache state config conf cfg json yaml txt so ko d h x v sh py out ld origin linux gnu aarch arm sbsa "
    "targets extras stubs compat current default system modules firmware drivers store nix opengl glibc wsl conda "
    "miniconda anaconda miniforge mambaforge envs env venv site dist packages meta pkgs version cdi container toolkit "
    "runtime containerd kubelet kubernetes pods hpc sdk hpcx shim signed mok der dkms build make apt dpkg history",
    // Software
    "accelvitals nvidia cuda cupti nccl nvml nvcc gcc cc clang tesla dcgm exporter smi nv hostengine persistenced "
    "persiste fabricmanager fabricmanage imex mps server control plugin xorg python torch pytorch pt "
    "main thread worker "
    "train test java bash slurm slurmd slurmstepd sshd ssh docker dockerd crio systemd service modprobe "
    "kworker swapper "
    "libibverbs verbs ofed mellanox amazon unattended upgrade installer get ubuntu debian root admin user nobody",
    // Devices and interfaces
    "gpu cpu nic host node localhost dgx hgx mig nvlink nvswitch pci pcie dimm rank csrow memory disk eth enp eno ens "
    "enx ibp ibs ibo bond team vlan vrf veth virbr bridge ovs cali cni flannel tun tap usb net mgmt storage rail mlx "
    "rocep roceo roces rdmap rxe siw efa bnxt irdma iwp hfi ionic erdma qedr infiniband fabric roce rdma all",
    // The kernel's lines and the codes for them
    "nvrm xid sxid unix kernel module driver device adapter port link bus off has the not and for error errors fatal "
    "fault failed fail failure warn pass skip health reset reboot recovery timeout command power temperature queue "
    "loading load poll watchdog watch unknown none open over fresh old harmless restarted name pid check job"};

constexpr std::array system_folders{
    "*/usr/lib", "*/usr/lib64", "*/usr/bin", "*/usr/sbin", "*/usr/src", "*/usr/include",
    "*/lib/modules", "*/lib/firmware",
    "/lib", "/lib64", "/bin", "/sbin", "/boot", "/etc", "/sys", "/proc", "/var/lib/dkms", "/var/log", "/dev/nvidia*",
    "/dev/infiniband", "/dev/char", "/dev/dxg", "/dev/kmsg"};
// clang-format on

const std::set<std::string>& common_words() {
  static const auto all = [] {
    std::set<std::string> found;
    for (const char* list : word_lists) {
      for (auto& word : words(list)) found.insert(std::move(word));
    }
    return found;
  }();
  return all;
}

}  // namespace

bool is_common_word(std::string_view word) { return common_words().contains(lowercase(word)); }

bool is_made_of_common_words(std::string_view name) {
  constexpr std::size_t longest_number = 4;
  std::string letters(name);
  std::string digits(name);
  std::ranges::replace_if(letters, [](unsigned char each) { return each < 0x80 && std::isalpha(each) == 0; }, ' ');
  std::ranges::replace_if(digits, [](unsigned char each) { return std::isdigit(each) == 0; }, ' ');
  return std::ranges::all_of(words(letters), is_common_word) &&
         std::ranges::all_of(words(digits), [](const auto& number) { return number.size() <= longest_number; });
}

bool begins_a_common_word(std::string_view letters) {
  const std::string start = lowercase(letters);
  const auto next = common_words().lower_bound(start);
  return next != common_words().end() && next->starts_with(start);
}

bool is_system_folder(const std::string& path) {
  return std::ranges::any_of(system_folders, [&](const char* pattern) { return matches(pattern, path); });
}

bool holds_home_folders(std::string_view name) { return is_among(lowercase(name), std::array{"home", "users"}); }

}  // namespace accelvitals::anonymizing
