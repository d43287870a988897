// What can keep a module that is on disk from loading, or from starting a GPU.
#include "base/format.hpp"
#include "driver/facts/gather.hpp"
#include "support/kmsg/kernel_messages.hpp"

namespace accelvitals::driver {
namespace {

constexpr unsigned firmware_mode_mask = 0x0F;
constexpr unsigned firmware_fallback_bit = 0x10;

/// For each sign, the kernel's last message that has it.
Strings last_logged(const NodeFiles& files, const Strings& signs) {
  Strings messages(signs.size());
  read_kernel_log(files, 0, [&](const KernelMessage& message) {
    for (std::size_t index = 0; index < signs.size(); ++index) {
      if (message.from_kernel && contains(message.text, signs[index])) messages[index] = printable(message.text, 300);
    }
  });
  return messages;
}

std::string block_on_loading(const NodeFiles& files) {
  for (const auto& rule : modprobe_rules(files)) {
    // A `blacklist` line stops only loading by alias, and nvidia-modprobe asks by name.
    const std::string target = rule.words.size() > 2 ? base_name(rule.words[2]) : "";
    if (is_among(target, Strings{"false", "true", "off", "null"}))
      return text("`{}` in {}", join(rule.words, " "), rule.file);
  }
  for (const auto& word : words(files.value("/proc/cmdline"))) {
    if (word.starts_with("module_blacklist=") && is_among("nvidia", split(after(word, "="), ',')))
      return text("`{}` on the kernel's command line", word);
  }
  return "";
}

bool has_firmware(const Facts& facts, const std::string& name) {
  const NodeFiles& files = facts.node.files();
  const std::string& release = facts.running.release;
  const Strings folders{files.value("/sys/module/firmware_class/parameters/path"),
                        "/lib/firmware",
                        "/lib/firmware/updates",
                        "/lib/firmware/" + release,
                        "/lib/firmware/updates/" + release,
                        facts.stack.folder + "/usr/lib/firmware",
                        facts.stack.folder + "/lib/firmware"};
  for (const auto& folder : folders) {
    if (folder.empty()) continue;
    for (const auto& path : files.glob(folder, name + "*")) {
      const auto status = files.status(path);
      const bool is_loaded_by_kernel =
          path.ends_with(".bin") || path.ends_with(".bin.xz") || path.ends_with(".bin.zst");
      if (is_loaded_by_kernel && status && status->st_size > 0) return true;
    }
  }
  return false;
}

}  // namespace

std::string signature_enforcement(const NodeFiles& files) {
  const std::string variable =
      files.read("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", 16).value_or("");
  const bool secure_boot = variable.size() == 5 && variable.back() == 1;
  const std::string lockdown = files.value("/sys/kernel/security/lockdown");
  const bool is_locked = contains(lockdown, "[integrity]") || contains(lockdown, "[confidentiality]");
  const bool is_enforced = files.value("/sys/module/module/parameters/sig_enforce") == "Y" ||
                           is_among("module.sig_enforce=1", words(files.value("/proc/cmdline")));
  // Some kernels do not tie module signatures to Secure Boot, and then say that they are not locked down.
  if (secure_boot && (is_enforced || !contains(lockdown, "[none]"))) return "Secure Boot is on";
  if (is_enforced) return "module.sig_enforce is set";
  return is_locked ? "the kernel is locked down" : "";
}

Loading read_loading(const NodeFiles& files, const ModuleFile& module) {
  Loading loading;
  loading.blocked_by = block_on_loading(files);
  loading.enforcement = signature_enforcement(files);
  if (loading.enforcement.empty()) return loading;
  const std::string keys = files.read("/proc/keys").value_or("");
  if (module.signer && !module.signer->empty() && contains(keys, "asymmetri"))
    loading.signer_is_trusted = contains(keys, *module.signer);
  for (auto& message :
       last_logged(files, {"unsigned module loading is restricted", "Loading of unsigned module is rejected",
                           "Loading of module with unavailable key is rejected",
                           "PKCS#7 signature not signed with a trusted key"})) {
    if (!message.empty()) loading.logged_rejection = std::move(message);
  }
  return loading;
}

Firmware read_firmware(const Facts& facts) {
  const NodeFiles& files = facts.node.files();
  Firmware firmware;
  if (!facts.module_version()) return firmware;
  const Version& version = *facts.module_version();
  const Flavour flavour = facts.flavour();
  const auto setting = parse_integer<unsigned>(module_parameter(files, "EnableGpuFirmware"));
  if (flavour != Flavour::open && setting && (*setting & firmware_mode_mask) == 0) return firmware;
  Strings found;
  for (const auto& gpu : facts.inventory.gpus) {
    const std::string_view file = gpu.chip.firmware(version.part(0));
    const std::string name = text("nvidia/{}/{}", version.str(), file);
    if (file.empty() || is_among(name, found)) continue;
    firmware.is_used = true;
    if (has_firmware(facts, name)) {
      found.push_back(name);
      continue;
    }
    firmware.missing = "/lib/firmware/" + name;
    firmware.is_optional = flavour != Flavour::open && !gpu.chip.is_hopper_or_newer() &&
                           (setting.value_or(firmware_fallback_bit) & firmware_fallback_bit) != 0;
    const Strings logged =
        last_logged(files, {text("Direct firmware load for nvidia/{}/gsp", version.str()), "RmInitAdapter failed"});
    firmware.logged_failure = logged[0];
    firmware.logged_init_failure = !logged[1].empty();
    break;
  }
  return firmware;
}

}  // namespace accelvitals::driver
