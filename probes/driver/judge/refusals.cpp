#include "driver/judge/refusals.hpp"

#include "base/format.hpp"
#include "driver/reasons.hpp"
#include "node/nvidia/platform_advice.hpp"

namespace accelvitals::driver {
namespace {

/// GB10 and Thor use the CPU's memory, and have no BAR for memory of their own.
Bars bars_of(const Gpu& gpu) {
  const auto family = gpu.chip.id >> 6U;
  return family == 0x2b00U >> 6U || family == 0x2e00U >> 6U ? Bars::registers : Bars::registers_and_memory;
}

/// The file that was refused is no longer the one that would be loaded, as after DKMS's build at boot.
bool is_replaced(const Facts& facts, const Refusal& refusal) {
  const auto& written = facts.running.module.written;
  return facts.booted && written && *written > *facts.booted + refusal.line.since_boot;
}

std::optional<Refusal> refusal_of(const Facts& facts, const Gpu& gpu) {
  if (!gpu.driver.empty() || !gpu.answers) return std::nullopt;
  return refusal_of_device(facts.loading.refusals, gpu.address, bars_of(gpu));
}

}  // namespace

std::optional<Finding> refused_module(const Facts& facts, Key key, const std::string& module) {
  const auto refusal = refusal_of_module(facts.loading.refusals, module);
  if (!refusal || is_replaced(facts, *refusal)) return std::nullopt;
  Finding finding = finding_for(*refusal, reasons::module_refused, std::move(key),
                                text("Kernel module {} cannot be loaded, so no CUDA job can run.", module));
  const Installers& installers = facts.installers;
  if (facts.layout.has_managed_driver()) {
    finding.fix = text("Choose a driver that supports kernel {} in {}, then drain the node and reboot it.",
                       facts.running.release, nvidia::driver_setting(facts.layout));
  } else if (installers.has_dkms && !installers.dkms_module.empty() && refusal->kind != Refusal::Kind::unknown_symbol) {
    finding.fix += text(" To rebuild: `dkms remove {0} -k {1}; dkms install {0} -k {1}`.",
                        shell_word(installers.dkms_module), shell_word(facts.running.release));
  }
  return std::move(finding).with("kernel", facts.running.release);
}

std::optional<Finding> refused_gpu(const Facts& facts, Key key, const Gpu& gpu) {
  const auto refusal = refusal_of(facts, gpu);
  if (!refusal) return std::nullopt;
  return finding_for(*refusal, reasons::gpu_unbound, std::move(key),
                     text("Kernel module nvidia did not take GPU {}.", gpu.address));
}

std::optional<Finding> refused_gpus(const Facts& facts, Key key) {
  std::optional<Refusal> first;
  for (const Gpu& gpu : facts.inventory.gpus) {
    if (!gpu.answers) continue;
    const auto refusal = refusal_of(facts, gpu);
    if (!refusal) return std::nullopt;
    const bool may_load =
        refusal->has_loaded || (refusal->kind != Refusal::Kind::no_bar && is_replaced(facts, *refusal));
    if (facts.is_unloaded() && may_load) return std::nullopt;
    if (!first) first = refusal;
  }
  if (!first) return std::nullopt;
  return finding_for(*first, reasons::gpu_unbound, std::move(key), "Kernel module nvidia can take no GPU of this node.")
      .with("gpu", first->address);
}

}  // namespace accelvitals::driver
