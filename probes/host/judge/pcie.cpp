// AER counters, which are judged by how they grow. Their totals hold what link training and resets have left.
#include <cmath>

#include "base/format.hpp"
#include "host/judge/judge.hpp"
#include "host/reasons.hpp"

namespace accelvitals::host {
namespace {

constexpr int rises_in_window = 30;
constexpr std::uint64_t count_limit = std::uint64_t{1} << 52U;  // so that no sum overflows

/// `harmless` is a kind that software causes by asking a device for something that it does not have.
std::uint64_t total_of(const AerCounts& counts, const char* total, const char* harmless = "") {
  const auto count = [&](const char* name) { return counts.contains(name) ? counts.at(name) : 0; };
  return std::min(count(total) - std::min(count(total), count(harmless)), count_limit);
}

ErrorCounts errors_of(const PciFunction& function) {
  return {total_of(function.correctable, "TOTAL_ERR_COR", "NonFatalErr"),
          total_of(function.nonfatal, "TOTAL_ERR_NONFATAL", "UnsupReq"), total_of(function.fatal, "TOTAL_ERR_FATAL")};
}

void add_to(ErrorCounts& sum, const ErrorCounts& more) {
  sum = {sum.correctable + more.correctable, sum.nonfatal + more.nonfatal, sum.fatal + more.fatal};
}

void note(FunctionHistory& history, const ErrorCounts& current, Instant at, Duration window) {
  // A fall means that the function was removed and found again.
  const auto rise = [](std::uint64_t from, std::uint64_t to) { return to - std::min(from, to); };
  ErrorCounts risen{rise(history.last.correctable, current.correctable), rise(history.last.nonfatal, current.nonfatal)};
  history.fatal += rise(history.last.fatal, current.fatal);
  if (const Duration gap = at - history.read_at; gap > window) {
    // Only the window's share of a longer gap counts, so that a daemon that was stopped sees no burst.
    const double share = std::chrono::duration<double>(window) / gap;
    risen.correctable = static_cast<std::uint64_t>(std::ceil(static_cast<double>(risen.correctable) * share));
  }
  std::erase_if(history.rises, [&](const Rise& each) { return at - each.at >= window; });
  if (risen != ErrorCounts{}) {
    if (history.rises.empty() || at - history.rises.back().at >= window / rises_in_window)
      history.rises.push_back({at});
    add_to(history.rises.back().errors, risen);
  }
  history.last = current;
  history.read_at = at;
}

void note_all(const Facts& facts, const Options& options, State& state, const Context& context) {
  for (const Device& device : facts.devices) {
    if (!context.is_cleared(device.name)) continue;
    for (const auto& address : device.path) state.functions.erase(address);
  }
  for (const PciFunction& function : facts.functions) {
    const FunctionHistory baseline{.last = errors_of(function), .read_at = context.at};
    const auto [entry, is_new] = state.functions.try_emplace(function.address, baseline);
    if (!is_new) note(entry->second, baseline.last, context.at, options.window);
  }
}

/// The errors of one function on a device's path: fatal ones since the boot, and the others within the window.
struct Growth {
  const PciFunction* function = nullptr;
  ErrorCounts errors{};
};

std::vector<Growth> growth_on_path(const Device& device, const Facts& facts, const State& state) {
  std::vector<Growth> path;
  for (const auto& address : device.path) {
    const auto function = std::ranges::find(facts.functions, address, &PciFunction::address);
    if (function == facts.functions.end()) continue;
    const FunctionHistory& history = state.functions.at(address);
    path.push_back({&*function, {.fatal = history.fatal}});
    for (const Rise& rise : history.rises) add_to(path.back().errors, rise.errors);
  }
  return path;
}

std::string counts_text(const AerCounts& counts) {
  Strings parts;
  for (const auto& [name, count] : counts) parts.push_back(text("{} {}", name, count));
  return join(parts);
}

std::string place_of(const Growth& growth, const Device& device) {
  if (growth.function->address == device.path.front()) return "The link of " + title_of(device);
  return text("Bridge {} above {}", growth.function->address, title_of(device));
}

std::string service_advice(const Growth& growth) {
  return text(
      "reseat the card and its riser or cable. `lspci -vvv -s {}` shows the link, and the BMC's event log may name "
      "the slot.",
      shell_word(growth.function->address));
}

Finding fatal_errors(const Growth& growth, const Device& device) {
  const bool is_adapter = device.kind == DeviceKind::adapter;
  Finding finding =
      found(reasons::aer_fatal, {"pcie", device.name},
            text("{} has had {} (AER).", place_of(growth, device), counted(growth.errors.fatal, "fatal PCIe error")),
            text("{} If it happens again, {}",
                 is_adapter ? "Check that its ports are active again." : "Drain the node and reboot it.",
                 service_advice(growth)))
          .with("function", growth.function->address)
          .with("since_boot", counts_text(growth.function->fatal));
  return is_adapter ? std::move(finding).as(Status::warn).as(Action::service_hardware) : std::move(finding);
}

Finding growing_errors(const Growth& growth, const Device& device, const Options& options, bool is_correctable) {
  const std::string errors = is_correctable ? counted(growth.errors.correctable, "correctable PCIe error")
                                            : counted(growth.errors.nonfatal, "uncorrectable, non-fatal PCIe error");
  return found(reasons::aer_errors, {"pcie", device.name},
               text("{} has had {} (AER) within {}; the limit is {}.", place_of(growth, device), errors,
                    duration_text(options.window), is_correctable ? options.max_correctable : options.max_nonfatal),
               "When the node is next drained, " + service_advice(growth))
      .with("function", growth.function->address)
      .with("since_boot", counts_text(is_correctable ? growth.function->correctable : growth.function->nonfatal));
}

Finding judge_path(const Device& device, const std::vector<Growth>& path, const Options& options) {
  const auto worst = [&](std::uint64_t ErrorCounts::* kind) {
    return *std::ranges::max_element(path, {}, [&](const Growth& each) { return each.errors.*kind; });
  };
  if (const Growth growth = worst(&ErrorCounts::fatal); growth.errors.fatal > 0) return fatal_errors(growth, device);
  if (const Growth growth = worst(&ErrorCounts::nonfatal);
      static_cast<double>(growth.errors.nonfatal) > options.max_nonfatal)
    return growing_errors(growth, device, options, false);
  if (const Growth growth = worst(&ErrorCounts::correctable);
      static_cast<double>(growth.errors.correctable) > options.max_correctable)
    return growing_errors(growth, device, options, true);
  return passed(
      {"pcie", device.name},
      text("The PCIe error counters (AER) of {} and the bridges above it were not seen to exceed their limits.",
           title_of(device)));
}

void measure(const Device& device, const std::vector<Growth>& path, Judgement& judgement) {
  ErrorCounts sum;
  for (const Growth& each : path) add_to(sum, errors_of(*each.function));
  for (const auto& [severity, count] :
       {std::pair{"correctable", sum.correctable}, {"nonfatal", sum.nonfatal}, {"fatal", sum.fatal}}) {
    judgement.metrics.push_back({"pcie_aer_errors_total",
                                 "PCIe errors of a device and the bridges above it, since the boot.",
                                 static_cast<double>(count),
                                 {{"device", device.name}, {"severity", severity}},
                                 MetricKind::counter});
  }
}

}  // namespace

void judge_pcie(const Facts& facts, const Options& options, State& state, const Context& context,
                Judgement& judgement) {
  note_all(facts, options, state, context);
  if (facts.functions.empty()) {
    judgement.add(found(reasons::not_supported, {"pcie"},
                        "The kernel shows no PCIe error counters (AER), as is usual in a virtual machine."));
  }
  for (const Device& device : facts.devices) {
    const std::vector<Growth> path = growth_on_path(device, facts, state);
    if (path.empty()) continue;
    judgement.add(judge_path(device, path, options));
    measure(device, path, judgement);
  }
}

}  // namespace accelvitals::host
