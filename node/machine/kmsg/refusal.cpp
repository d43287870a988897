#include "node/machine/kmsg/refusal.hpp"

#include <array>

#include "base/format.hpp"
#include "node/machine/kmsg/reasons.hpp"
#include "node/machine/pci.hpp"

namespace accelvitals {
namespace {

struct RefusalSign {
  std::string_view words;
  Refusal::Kind kind;
};

/// What follows "MODULE: ".
constexpr std::array module_signs{
    RefusalSign{"Unknown symbol ", Refusal::Kind::unknown_symbol},
    RefusalSign{"disagrees about version of symbol module_layout", Refusal::Kind::other_kernel},
    RefusalSign{"no symbol version for module_layout", Refusal::Kind::other_kernel},
    RefusalSign{"disagrees about version of symbol ", Refusal::Kind::other_build},
    RefusalSign{"exports duplicate symbol ", Refusal::Kind::other_build},
    RefusalSign{"version magic '", Refusal::Kind::other_kernel},
    RefusalSign{".gnu.linkonce.this_module section size must match", Refusal::Kind::other_kernel},
};

/// Anywhere after "DRIVER ADDRESS: ". The PCI core's "no space for" is not here: it often succeeds at a second try.
constexpr std::array device_signs{
    RefusalSign{"Missing registers BAR", Refusal::Kind::no_bar},
    RefusalSign{"can't enable device: BAR ", Refusal::Kind::no_bar},
    RefusalSign{"]: not assigned; can't enable device", Refusal::Kind::no_bar},
    RefusalSign{"]: not claimed; can't enable device", Refusal::Kind::no_bar},
    RefusalSign{"Cannot find PCI device base address", Refusal::Kind::no_bar},
    RefusalSign{"initializing state, aborting", Refusal::Kind::no_firmware},
    RefusalSign{"Device isn't ready", Refusal::Kind::no_firmware},
    RefusalSign{"Firmware not responding", Refusal::Kind::no_firmware},
    RefusalSign{"probe with driver ", Refusal::Kind::probe_failed},
};

/// A module, and those that modprobe loads before it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> module_needs{{
    {"mlx5_core", "mlx_compat mlxfw mlxdevm auxiliary"},
    {"mlx5_ib", "mlx_compat ib_core ib_uverbs"},
    {"mlx4_ib", "mlx_compat ib_core ib_uverbs"},
    {"efa", "ib_core ib_uverbs"},
    {"irdma", "ib_core ib_uverbs"},
    {"bnxt_re", "ib_core ib_uverbs"},
    {"ib_uverbs", "mlx_compat ib_core"},
    {"rdma_ucm", "mlx_compat ib_core ib_uverbs ib_cm iw_cm rdma_cm"},
}};

/// Empty for what is no module's name. An auxiliary driver is MODULE.NAME.
std::string module_name(std::string_view word) {
  const std::string name = replace_all(std::string(before(word, ".")), "-", "_");
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos ? name : "";
}

/// Empty for anything else, such as an auxiliary device's name.
std::string whole_address(std::string_view word) {
  return word.size() < 12 ? "" : parse_pci_address(word).value_or("");
}

std::optional<Refusal> parse_nvidia_refusal(std::string_view rest) {
  if (rest.starts_with("This PCI I/O region")) rest = after(rest, "NVRM: ");
  if (rest.starts_with("BAR") && contains(rest, " is 0M @ "))
    return Refusal{Refusal::Kind::no_bar, "nvidia", whole_address(before(after(rest, "(PCI:"), ")"))};
  if (rest.starts_with("The NVIDIA GPU ") && contains(rest, "not supported"))
    return Refusal{Refusal::Kind::unsupported, "nvidia", whole_address(before(after(rest, "GPU "), " "))};
  return std::nullopt;
}

/// `head` is "DRIVER DEVICE", and may go on with an interface's name.
std::optional<Refusal> parse_device_refusal(std::string_view head, std::string_view rest) {
  const auto* sign = std::ranges::find_if(device_signs, [&](const auto& each) { return contains(rest, each.words); });
  // "NAME[PID]" begins a line about a process.
  if (sign == device_signs.end() || head.ends_with(']')) return std::nullopt;
  return Refusal{sign->kind, module_name(before(head, " ")), whole_address(before(after(head, " "), " "))};
}

std::optional<Refusal> parse_any_refusal(std::string_view message) {
  if (message.starts_with("failed to validate module ["))
    return Refusal{Refusal::Kind::other_kernel, module_name(before(after(message, "["), "]"))};
  if (message.starts_with("module ")) message = after(message, " ");
  const std::string_view head = before(message, ": ");
  const std::string_view rest = after(message, ": ");
  if (head == "NVRM") return parse_nvidia_refusal(rest);
  if (contains(head, " ")) return parse_device_refusal(head, rest);
  if (rest.starts_with("probe of ") && contains(rest, " failed with error"))
    return Refusal{Refusal::Kind::probe_failed, module_name(head), whole_address(before(after(rest, "of "), " "))};
  for (const auto& [start, kind] : module_signs) {
    if (!rest.starts_with(start)) continue;
    const std::string_view symbol = start.ends_with(' ') ? before(after(rest, start), " ") : "";
    return Refusal{kind, module_name(head), "", printable(symbol, 100)};
  }
  return std::nullopt;
}

struct Load {
  std::string module;
  std::string address{};  ///< The device that it begins to probe.
};

std::optional<Load> parse_load(std::string_view message) {
  if (message.starts_with("NVRM: loading NVIDIA UNIX ")) return Load{"nvidia"};
  if (message.starts_with("nvidia-uvm: Loaded the UVM driver")) return Load{"nvidia_uvm"};
  if (message.starts_with("mlx5_core ") && after(message, ": ").starts_with("firmware version: "))
    return Load{"mlx5_core", whole_address(before(after(message, " "), ": "))};
  return std::nullopt;
}

void note_load(std::vector<Refusal>& standing, const Load& load) {
  // NVIDIA's other modules come with the one that loaded, so their refusals were of another driver, or for want of it.
  std::erase_if(standing, [&](const Refusal& each) {
    if (!each.is_of_module()) return !load.address.empty() && each.address == load.address;
    return each.module == load.module || each.module.starts_with(load.module + "_");
  });
  for (Refusal& each : standing) each.has_loaded |= each.module == load.module;
}

/// The kernel ends a refusal with a general line, which must not hide the reason that it gave before.
bool only_concludes(const Refusal& later, const Refusal& earlier) {
  if (later.kind == Refusal::Kind::probe_failed) return earlier.kind != later.kind && !earlier.has_loaded;
  return later.kind == Refusal::Kind::unknown_symbol && earlier.kind == Refusal::Kind::other_build &&
         later.line.since_boot - earlier.line.since_boot <= std::chrono::seconds(1);
}

/// One for each module and device.
std::vector<Refusal> standing_refusals(const RefusalFacts& facts) {
  std::vector<Refusal> standing;
  for (const LoadingLine& line : facts.lines) {
    if (const auto load = parse_load(line.text)) note_load(standing, *load);
    auto refusal = parse_refusal(line.text);
    if (!refusal) continue;
    refusal->line = line;
    const auto known = std::ranges::find_if(standing, [&](const Refusal& each) {
      return each.address == refusal->address && each.is_of_module() == refusal->is_of_module() &&
             (!each.address.empty() || each.module == refusal->module);
    });
    if (known == standing.end()) {
      standing.push_back(std::move(*refusal));
    } else if (!only_concludes(*refusal, *known)) {
      *known = std::move(*refusal);
    }
  }
  return standing;
}

template <class Predicate>
std::optional<Refusal> refusal_where(const RefusalFacts& facts, Predicate predicate) {
  const std::vector<Refusal> standing = standing_refusals(facts);
  const auto refusal = std::ranges::find_if(standing, predicate);
  return refusal == standing.end() ? std::nullopt : std::optional(*refusal);
}

/// A row is "START END FLAGS". A BAR that got no address is all zeros, or has the flag IORESOURCE_UNSET.
bool is_assigned(const std::string& row) {
  constexpr std::uint64_t unset = 0x20000000;
  const Strings fields = words(row);
  if (fields.size() != 3) return true;
  return parse_integer<std::uint64_t>(fields[0], 16) != 0U &&
         (parse_integer<std::uint64_t>(fields[2], 16).value_or(0) & unset) == 0;
}

bool lacks_a_bar(const Strings& rows, Bars needed) {
  if (rows.size() < 3) return false;
  // The second BAR is in the third row where the first has 64 bits.
  return !is_assigned(rows[0]) ||
         (needed == Bars::registers_and_memory && !is_assigned(rows[1]) && !is_assigned(rows[2]));
}

std::string fix_for_symbols(const Refusal& refusal) {
  const std::string& module = refusal.module;
  if (module == "nvidia_peermem" || module == "nv_peer_mem") {
    return text(
        "{} was built for another RDMA stack. Install OFED if it is missing, then rebuild the NVIDIA modules and "
        "reboot. "
        "Jobs that use dma-buf do not need the module.",
        module);
  }
  if (!module.starts_with("nvidia")) {
    return text(
        "{} does not fit the kernel or the other RDMA modules, as when OFED's modules are mixed with the kernel's own. "
        "Reinstall OFED or the vendor's driver for this kernel, or remove it fully. Then rebuild the initramfs and "
        "reboot.",
        module);
  }
  if (refusal.kind == Refusal::Kind::unknown_symbol && !refusal.symbol.starts_with("nv")) {
    return text(
        "This kernel does not give {} the symbol {}. Install an NVIDIA driver release that supports this kernel, or "
        "go back to the earlier kernel, and reboot.",
        module, refusal.symbol);
  }
  return "Rebuild or reinstall all NVIDIA modules from one driver release, for exactly this kernel, and reboot.";
}

}  // namespace

std::string Refusal::quotation() const {
  if (line.text.empty()) return "A PCI BAR of the device has no address.";
  return text("The kernel logged \"{}\".", printable(replace_all(line.text, "\n", " "), 240));
}

std::string Refusal::fix() const {
  switch (kind) {
    case Kind::unknown_symbol:
    case Kind::other_build: return fix_for_symbols(*this);
    case Kind::other_kernel:
      return text(
          "{} was built for another kernel. Rebuild or reinstall it for exactly this one, rebuild the initramfs, and "
          "reboot.",
          module);
    case Kind::no_bar:
      return "The firmware left too little address space (MMIO) for the device's BARs. In the BIOS, switch on Above 4G "
             "Decoding and boot with UEFI. In a virtual machine, use UEFI and a larger 64-bit MMIO window. If that "
             "does "
             "not help, boot with pci=realloc, or with pci=realloc=off if the kernel already reallocates.";
    case Kind::no_firmware:
      return "The adapter's firmware does not start. Drain the node and power-cycle it. If that does not help, write "
             "the firmware again or have the adapter replaced.";
    case Kind::unsupported:
      return "Install a driver release that supports this GPU, and reboot. A vGPU needs the vGPU (GRID) guest driver.";
    case Kind::probe_failed: break;
  }
  return text(
      "`dmesg | grep -e NVRM -e {}` shows the lines before it. If they name no setting, drain the node and "
      "power-cycle it.",
      shell_word(address.empty() ? module : address));
}

std::optional<Refusal> parse_refusal(std::string_view message) {
  auto refusal = parse_any_refusal(message);
  if (!refusal || refusal->module.empty()) return std::nullopt;
  const bool needs_address = !refusal->is_of_module() && refusal->kind != Refusal::Kind::probe_failed;
  return needs_address && refusal->address.empty() ? std::nullopt : refusal;
}

bool tells_of_a_load(std::string_view message) { return parse_load(message).has_value(); }

std::optional<Refusal> refusal_of_module(const RefusalFacts& facts, std::string_view module) {
  Strings names{std::string(module)};
  for (const auto& [name, needs] : module_needs) {
    if (name == module) append(names, words(needs));
  }
  return refusal_where(facts, [&](const Refusal& each) { return each.is_of_module() && is_among(each.module, names); });
}

std::optional<Refusal> failed_probe_of(const RefusalFacts& facts, std::string_view module) {
  return refusal_where(facts, [&](const Refusal& each) {
    return !each.is_of_module() && each.address.empty() && each.module == module;
  });
}

std::optional<Refusal> refusal_of_device(const RefusalFacts& facts, const std::string& address, Bars needed) {
  auto refusal = refusal_where(facts, [&](const Refusal& each) { return !address.empty() && each.address == address; });
  const auto resource = facts.resources.find(address);
  if (resource == facts.resources.end() || !lacks_a_bar(lines(resource->second), needed)) return refusal;
  if (!refusal || refusal->has_loaded)
    refusal = Refusal{.address = address, .line = refusal ? refusal->line : LoadingLine{}};
  refusal->kind = Refusal::Kind::no_bar;
  return refusal;
}

Finding finding_for(const Refusal& refusal, const Reason& otherwise, Key key, std::string_view what) {
  const Reason* reason = refusal.is_of_module() ? &reasons::module_refused : &otherwise;
  if (refusal.kind == Refusal::Kind::no_bar) reason = &reasons::bar_unassigned;
  Finding finding = found(*reason, std::move(key), text("{} {}", what, refusal.quotation()), refusal.fix());
  const bool is_stuck = refusal.kind == Refusal::Kind::no_firmware || refusal.kind == Refusal::Kind::probe_failed;
  return std::move(finding).as(is_stuck ? Action::reboot : Action::fix_software).with("symbol", refusal.symbol);
}

}  // namespace accelvitals
