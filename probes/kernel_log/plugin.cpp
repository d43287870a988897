// The kernel_log probe: reads on from its cursor, and holds what it found until there is cause to let go.
#include "kernel_log/judge.hpp"
#include "kernel_log/log_clock.hpp"
#include "kernel_log/recovery.hpp"
#include "support/hardware.hpp"
#include "support/nvidia/jobs.hpp"

namespace accelvitals::kernel_log {
namespace {

using std::chrono::seconds;

Passes::ByDevice passes_of(const std::vector<Outcome>& outcomes, std::string_view check) {
  Passes::ByDevice passes;
  for (const Outcome& outcome : outcomes) {
    if (outcome.check == check && !outcome.is_busy) passes[outcome.device] = outcome.began;
  }
  return passes;
}

/// Zero if it is not known.
Duration read_uptime(const NodeFiles& files) {
  const double uptime = parse_decimal(before(files.value("/proc/uptime"), " ")).value_or(0);
  return std::chrono::round<Duration>(std::chrono::duration<double>(uptime > 0 && uptime < UINT32_MAX ? uptime : 0));
}

std::string folder_of(const Event& event) { return "/sys/bus/pci/devices/" + event.address; }

bool is_of_virtual_function(const NodeFiles& files, const Event& event) {
  return files.link_target(folder_of(event) + "/physfn").has_value();
}

/// Virtual functions start with each pod or guest, and no link trains for that.
bool tells_of_a_start(const NodeFiles& files, const Event& event) {
  if (event.kind != Kind::gpu_enumerated && event.kind != Kind::nic_recovered) return event.kind == Kind::driver_loaded;
  return files.exists(folder_of(event)) && !is_of_virtual_function(files, event);
}

bool may_have_been_reset(const Event& event, const Policy& policy) {
  const Gravity gravity = policy.gravity_of(event);
  return event.kind == Kind::xid && !event.is_off_bus() && is_fatal(gravity) && gravity != Gravity::service;
}

void read_on(const NodeFiles& files, const LogClock& clock, const Policy& policy, Facts& facts) {
  Ledger& ledger = facts.ledger;
  const bool is_first_start = ledger.is_new();
  EventParser parser;
  const auto visit = [&](const KernelMessage& message) {
    const auto event = message.from_kernel ? parser.parse(message.text) : std::nullopt;
    if (!event) return;
    const auto stamp = std::chrono::floor<Duration>(message.since_boot);
    if (tells_of_a_start(files, *event)) ledger.started = std::max(ledger.started, clock.as_stamped(stamp));
    if (!is_fault(event->kind) || event->lifted) return note_recovery(ledger, *event, clock.surely_after(stamp));
    Entry fault{.event = *event,
                .logged = std::chrono::floor<seconds>(stamp),
                .settled = clock.surely_after(stamp) + policy.quiet_time,
                .line = printable(message.text, Ledger::line_limit),
                .dated = std::max(clock.for_ordering(stamp), ledger.read_at)};
    if (is_first_start && clock.uptime - stamp >= policy.old_after && may_have_been_reset(*event, policy))
      fault.age = Age::old;
    if (is_of_nic(event->kind)) {
      const Strings names = files.list(folder_of(*event) + "/infiniband");
      if (!names.empty()) fault.name = printable(names.front(), 64);
      fault.is_virtual = is_of_virtual_function(files, *event);
    }
    ledger.record(std::move(fault));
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
  if (facts.reading.error == 0) ledger.read_at = clock.present;
}

/// The cuda probe tells of jobs too, but only after the node would have failed for a moment.
void look_for_jobs(const Run& run, const NodeFiles& files, Ledger& ledger) {
  if (std::ranges::none_of(ledger.entries,
                           [](const Entry& each) { return each.age == Age::old && each.phase == Phase::open; }))
    return;
  // A hung driver can keep this look waiting. With the ledger saved, the next run is no first start and goes without.
  run.set_state(ledger.encode());
  for (const nvidia::Job& job : nvidia::find_jobs(files)) {
    for (const auto& gpu : job.gpus) note_job(ledger, gpu, job.started);
  }
}

void run_kernel_log(const Run& run) {
  const NodeFiles files = NodeFiles(run.root()).strict();
  report_hardware(run, files);
  const Policy policy = Policy::of(run);

  Facts facts;
  Ledger& ledger = facts.ledger = Ledger::decode(run.state());
  if (ledger.boot != run.boot_id()) ledger = {.boot = run.boot_id(), .entries = {}};
  const LogClock clock{now(), read_uptime(files)};
  // With no boot id to go by, the times of an earlier boot can lie in the future.
  if (ledger.read_at > clock.present) ledger.read_at = ledger.started = {};
  facts.uptime = std::chrono::floor<seconds>(clock.uptime);
  if (facts.uptime > seconds(0)) {
    const std::string booted(before(after(files.read("/proc/stat").value_or(""), "btime "), "\n"));
    if (const auto time = parse_integer<std::uint32_t>(booted)) facts.booted = WallTime(seconds(*time));
  }

  const bool is_first_start = ledger.is_new();
  read_on(files, clock, policy, facts);
  facts.has_hardware = facts.reading.is_forbidden() && (has_gpu(files) || has_rdma(files));
  for (const Clear& clear : run.clears()) note_clear(ledger, clear);
  if (is_first_start) look_for_jobs(run, files, ledger);
  const std::vector<Outcome> outcomes = run.outcomes();
  for (const Outcome& outcome : outcomes) {
    if (outcome.is_busy && outcome.check == "cuda.kernel") note_job(ledger, outcome.device, std::nullopt);
  }
  note_passes(ledger, {passes_of(outcomes, "cuda.kernel"), passes_of(outcomes, "gpu.recovery_action"),
                       passes_of(outcomes, "gpu.ecc"), passes_of(outcomes, "rdma.qp_loopback")});
  facts.adapters = read_adapter_uses(run, files, ledger);
  note_removals(ledger, facts.adapters);

  // First, so that a run which is cut short has not reported a fault that the ledger lacks.
  run.set_state(ledger.encode());
  if (ledger.started != Instant()) run.started(ledger.started);
  run.report(judge(facts, policy));
  for (const auto& metric : measurements(facts.ledger)) run.measure(metric);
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
                                   {"warn_for", AV_OPTION_TEXT, nullptr, nullptr},
                                   {"old_after", AV_OPTION_DURATION, nullptr, nullptr},
                                   {"quiet_time", AV_OPTION_DURATION, nullptr, nullptr}},
                       .run = kernel_log::run_kernel_log,
                       .explain = kernel_log::explain_code,
                       // rdma_link is followed for its `include` and `exclude`.
                       .follows = "cuda.kernel gpu.recovery_action gpu.ecc rdma.qp_loopback rdma_link.state",
                       .log_words = "NVRM nvidia-nvswitch mlx5_core [10de:"});
}
