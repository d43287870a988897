#include "knowledge/packages.hpp"

#include "base/format.hpp"

namespace accelvitals {
namespace {

std::string shell_words(Strings names) {
  for (auto& name : names) name = shell_word(name);
  return join(names, " ");
}

/// How an immutable host gets other software.
const char* system_change(Packages::Family family) {
  if (family == Packages::Family::nixos) return "`nixos-rebuild switch`";
  return family == Packages::Family::talos ? "`talosctl upgrade`" : "an upgrade of the node's image";
}

}  // namespace

std::string Packages::install(const Strings& deb_names, const Strings& rpm_names) const {
  if (is_immutable()) return text("{} to a system that has {}", system_change(distribution), list_in_prose(rpm_names));
  if (uses_apt()) return text("`apt-get install {}`", shell_words(deb_names));
  if (distribution == Family::other)
    return text("your package manager's install command for {}", list_in_prose(rpm_names));
  return text("`{} install {}`", distribution == Family::suse ? "zypper" : "dnf", shell_words(rpm_names));
}

std::string Packages::reinstall(const Strings& deb_names, const Strings& rpm_names) const {
  if (uses_apt()) return text("`apt-get install --reinstall {}`", shell_words(deb_names));
  if (distribution == Family::redhat) return text("`dnf install {0} && dnf reinstall {0}`", shell_words(rpm_names));
  if (distribution == Family::suse) return text("`zypper install --force {}`", shell_words(rpm_names));
  return install(deb_names, rpm_names);
}

std::string Packages::deb_owner_of(const std::string& path) const {
  const auto owner = std::ranges::find(owners, base_name(path), &Owner::file);
  if (owner != owners.end()) return shell_word(owner->package);
  return text("$(dpkg -S {} | cut -d: -f1)", shell_word(base_name(path)));
}

std::string Packages::remove_owner_of(const std::string& path) const {
  if (is_immutable()) return text("{} to a system without {}", system_change(distribution), shell_word(path));
  if (uses_apt()) return text("`apt-get purge {}`", deb_owner_of(path));
  if (distribution == Family::other) return text("the installer that brought {}", shell_word(path));
  return text("`{} remove $(rpm -qf {})`", distribution == Family::suse ? "zypper" : "dnf", shell_word(path));
}

std::string Packages::reinstall_owner_of(const std::string& path) const {
  if (is_immutable()) return repair();
  const std::string file = shell_word(path);
  if (distribution == Family::redhat) return text("`dnf reinstall $(rpm -qf {})`", file);
  if (distribution == Family::suse) return text("`zypper install --force $(rpm -qf {})`", file);
  if (!uses_apt()) return text("the installer that brought {}", file);
  return text("`apt-get install --reinstall {}`", deb_owner_of(path));
}

std::string Packages::repair() const {
  if (distribution == Family::nixos) return "`nix-store --verify --check-contents --repair`";
  if (is_immutable()) return "a fresh install of the node's image";
  if (uses_apt()) return "`dpkg --configure -a && apt-get install --fix-broken`";
  if (distribution == Family::redhat) return "`dnf distro-sync '*nvidia*'`";
  return distribution == Family::suse ? "`zypper verify`" : "the driver's installer";
}

std::string Packages::rebuild_initramfs(const std::string& kernel) const {
  if (is_immutable()) return system_change(distribution);
  if (initramfs_tool == InitramfsTool::update_initramfs) return text("`update-initramfs -u -k {}`", shell_word(kernel));
  if (initramfs_tool == InitramfsTool::mkinitcpio) return "`mkinitcpio -P`";
  return text("`dracut --force --kver {}`", shell_word(kernel));
}

}  // namespace accelvitals
