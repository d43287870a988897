#include "support/packages.hpp"

#include "base/format.hpp"

namespace accelvitals {
namespace {

std::string shell_words(Strings names) {
  for (auto& name : names) name = shell_word(name);
  return join(names, " ");
}

}  // namespace

Packages::Packages(NodeFiles files) : files_(std::move(files)) {
  auto release = files_.read("/etc/os-release");
  if (!release) release = files_.read("/usr/lib/os-release");
  std::string ids;
  for (const auto& line : lines(release.value_or(""))) {
    if (line.starts_with("ID=") || line.starts_with("ID_LIKE=")) ids += line;
  }
  if (contains(ids, "ubuntu")) {
    family_ = Family::ubuntu;
  } else if (contains(ids, "debian")) {
    family_ = Family::debian;
  } else if (contains(ids, "suse")) {
    family_ = Family::suse;
  } else if (contains(ids, "rhel") || contains(ids, "fedora") || contains(ids, "centos")) {
    family_ = Family::redhat;
  }
}

std::string Packages::install(const Strings& deb_names, const Strings& rpm_names) const {
  if (uses_apt()) return text("`apt-get install {}`", shell_words(deb_names));
  if (family_ == Family::other) return text("your package manager's install command for {}", list_in_prose(rpm_names));
  return text("`{} install {}`", family_ == Family::suse ? "zypper" : "dnf", shell_words(rpm_names));
}

std::string Packages::reinstall(const Strings& deb_names, const Strings& rpm_names) const {
  if (uses_apt()) return text("`apt-get install --reinstall {}`", shell_words(deb_names));
  if (family_ == Family::redhat) return text("`dnf install {0} && dnf reinstall {0}`", shell_words(rpm_names));
  if (family_ == Family::suse) return text("`zypper install --force {}`", shell_words(rpm_names));
  return install(deb_names, rpm_names);
}

// Only the lists of likely packages are read: a node has thousands.
std::string Packages::deb_owner_of(const std::string& path) const {
  const std::string line = text("/{}\n", base_name(path));
  for (const auto& list : files_.list("/var/lib/dpkg/info")) {
    const auto is_in_name = [&](const char* word) { return contains(list, word); };
    if (!list.ends_with(".list") ||
        std::ranges::none_of(std::vector{"nv", "cuda", "cupti", "verbs", "rdma"}, is_in_name))
      continue;
    if (contains(files_.read("/var/lib/dpkg/info/" + list).value_or(""), line))
      return shell_word(before(before(list, ".list"), ":"));
  }
  return text("$(dpkg -S {} | cut -d: -f1)", shell_word(base_name(path)));
}

std::string Packages::remove_owner_of(const std::string& path) const {
  if (uses_apt()) return text("`apt-get purge {}`", deb_owner_of(path));
  if (family_ == Family::other) return text("the installer that brought {}", shell_word(path));
  return text("`{} remove $(rpm -qf {})`", family_ == Family::suse ? "zypper" : "dnf", shell_word(path));
}

std::string Packages::reinstall_owner_of(const std::string& path) const {
  const std::string file = shell_word(path);
  if (family_ == Family::redhat) return text("`dnf reinstall $(rpm -qf {})`", file);
  if (family_ == Family::suse) return text("`zypper install --force $(rpm -qf {})`", file);
  if (!uses_apt()) return text("the installer that brought {}", file);
  return text("`apt-get install --reinstall {}`", deb_owner_of(path));
}

std::string Packages::repair() const {
  if (uses_apt()) return "`dpkg --configure -a && apt-get install --fix-broken`";
  if (family_ == Family::redhat) return "`dnf distro-sync '*nvidia*'`";
  return family_ == Family::suse ? "`zypper verify`" : "the driver's installer";
}

std::string Packages::rebuild_initramfs(const std::string& kernel) const {
  const bool has_only_dracut = files_.exists("/usr/bin/dracut") && !files_.exists("/usr/sbin/update-initramfs");
  if (uses_apt() && !has_only_dracut) return text("`update-initramfs -u -k {}`", shell_word(kernel));
  if (files_.exists("/usr/bin/mkinitcpio")) return "`mkinitcpio -P`";
  return text("`dracut --force --kver {}`", shell_word(kernel));
}

}  // namespace accelvitals
