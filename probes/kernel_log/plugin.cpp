// The kernel_log probe: reads on from its cursor, and holds what it found until there is cause to let go.
#include "kernel_log/judge.hpp"
#include "kernel_log/recovery.hpp"
#include "support/hardware.hpp"

namespace accelvitals::kernel_log {
namespace {

using std::chrono::seconds;

Passes::ByDevice passes_of(const Run& run, const char* setting) {
  Passes::ByDevice passes;
  for (const auto& value : run.settings(setting)) {
    const auto began = parse_integer<std::int64_t>(after(value, " "));
    if (began) passes[std::string(before(value, " "))] = Instant(Duration(*began));
  }
  return passes;
}

/// A fault makes the other probes run at once, and a device that passes then has not been reset.
constexpr seconds quiet_time(60);

/// A moment that is surely after the line was logged. The log's clock is not corrected by NTP, so it drifts.
Instant surely_after(seconds logged, seconds uptime) {
  const seconds age = uptime - logged - uptime / 1000 - seconds(2);
  return now() - std::clamp(age, seconds(0), std::chrono::floor<seconds>(now().time_since_epoch()));
}

void take_message(const KernelMessage& message, const Event& event, const NodeFiles& files, Facts& facts) {
  const auto logged = std::chrono::floor<seconds>(message.since_boot);
  const Instant settled = surely_after(logged, facts.uptime);
  if (!is_fault(event.kind) || event.lifted) return note_recovery(facts.ledger, event, settled);
  Entry fault{.event = event,
              .logged = logged,
              .settled = settled + quiet_time,
              .line = printable(message.text, Ledger::line_limit)};
  if (is_of_nic(event.kind)) {
    const std::string folder = "/sys/bus/pci/devices/" + event.address;
    const Strings names = files.list(folder + "/infiniband");
    if (!names.empty()) fault.name = printable(names.front(), 64);
    fault.is_virtual = files.link_target(folder + "/physfn").has_value();
  }
  facts.ledger.record(std::move(fault));
}

void read_on(const NodeFiles& files, Facts& facts) {
  Ledger& ledger = facts.ledger;
  EventParser parser;
  const auto visit = [&](const KernelMessage& message) {
    if (const auto event = message.from_kernel ? parser.parse(message.text) : std::nullopt)
      take_message(message, *event, files, facts);
  };
  facts.reading = read_kernel_log(files, ledger.cursor, visit);
  if (facts.reading.error == 0 && facts.reading.next < ledger.cursor) {
    // The log began anew. With no boot id to go by, that is the only sign of a reboot.
    if (ledger.boot.empty()) ledger = {};
    ledger.cursor = 0;
    facts.reading = read_kernel_log(files, 0, visit);
  }
  if (ledger.cursor > 0) ledger.lost += facts.reading.lost;
  ledger.cursor = std::max(ledger.cursor, facts.reading.next);
}

void run_kernel_log(const Run& run) {
  const NodeFiles files(run.root());
  report_hardware(run, files);

  Facts facts;
  facts.ledger = Ledger::decode(run.state());
  const std::string boot = printable(files.value("/proc/sys/kernel/random/boot_id"), 64);
  if (facts.ledger.boot != boot) facts.ledger = {.boot = boot, .entries = {}};
  facts.uptime = seconds(parse_integer<std::uint32_t>(before(files.value("/proc/uptime"), ".")).value_or(0));
  if (facts.uptime > seconds(0)) {
    const std::string booted(before(after(files.read("/proc/stat").value_or(""), "btime "), "\n"));
    if (const auto time = parse_integer<std::uint32_t>(booted)) facts.booted = WallTime(seconds(*time));
  }

  // First, so that a fault which is logged after the command is not lost.
  for (const auto& device : run.settings("clear")) note_clear(facts.ledger, device);
  read_on(files, facts);
  facts.has_hardware = facts.reading.is_forbidden() && (has_gpu(files) || has_rdma(files));
  note_passes(facts.ledger, {passes_of(run, "passed.cuda.kernel"), passes_of(run, "passed.gpu.recovery_action"),
                             passes_of(run, "passed.gpu.ecc"), passes_of(run, "passed.rdma.qp_loopback")});

  run.report(judge(facts, Policy::of(run)));
  for (const auto& metric : measurements(facts.ledger)) run.measure(metric);
  run.set_state(facts.ledger.encode());
}

}  // namespace
}  // namespace accelvitals::kernel_log

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "kernel_log",
                       .builds_on = "driver",
                       .wake_on = AV_EVENT_KERNEL_LOG,
                       .options = {{"fail", AV_OPTION_LIST, nullptr, nullptr},
                                   {"warn", AV_OPTION_LIST, nullptr, nullptr},
                                   {"ignore", AV_OPTION_LIST, nullptr, nullptr},
                                   {"warn_for", AV_OPTION_TEXT, nullptr, nullptr}},
                       .run = kernel_log::run_kernel_log,
                       .explain = kernel_log::explain_code,
                       .follows = "cuda.kernel gpu.recovery_action gpu.ecc rdma.qp_loopback",
                       .log_words = "NVRM nvidia-nvswitch mlx5_core [10de:"});
}
