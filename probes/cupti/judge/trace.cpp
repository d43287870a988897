#include "base/format.hpp"
#include "cupti/judge/judge.hpp"
#include "cupti/reasons.hpp"

namespace accelvitals::cupti {
namespace {

Finding trace_failed(const Key& key, Status status, std::string_view why) {
  return found(reasons::cupti_trace_failed, key, text("{} does not trace: {}.", key.subject, why),
               "Use the CUPTI of a CUDA release that supports this GPU and is no newer than the driver.")
      .as(status);
}

Finding judge_failure(const CuptiFailure& failure, const Key& key, Status status) {
  const auto& [call, code, name] = failure;
  const std::string error = text("{} returned {} ({})", call, code, name.empty() ? "unnamed" : name);
  if (is_among(code, not_applicable))
    return found(reasons::not_supported, key, text("CUPTI cannot trace in this set-up: {}.", error));
  if (code == hardware_busy || code == multiple_subscribers)
    return found(reasons::gpu_busy, key, text("Not traced, since another profiler is running: {}.", error));
  if (code == out_of_memory) return found(reasons::not_run, key, text("Not traced, since {}.", error));
  if (code == insufficient_privileges) {
    return found(
        reasons::not_permitted, key, text("Not traced, since {}.", error),
        "Give accelvitals CAP_PERFMON, or CAP_SYS_ADMIN before driver 565; or set probes.cupti.trace to never.");
  }
  if (code == invalid_device) return trace_failed(key, status, error + ", as when it does not support the GPU");
  return trace_failed(key, status, code == not_initialized ? error + ", as when the driver is too old for it" : error);
}

Finding judge_trace(const TraceFacts& facts, const Part& part, Status status) {
  // The cuda probe and the load check say why.
  if (const auto why = facts.cuda_failure ? facts.cuda_failure->describe() : facts.other_failure)
    return found(reasons::not_run, {"trace", "", part.path}, text("Not traced, since {}.", *why));
  const Key key{"trace", facts.gpu.value_or(""), part.path};
  if (facts.obstacle) return finding_for(*facts.obstacle, facts.access, key);
  if (!facts.gpu) return found(reasons::not_run, key, "Not traced, since CUDA offers no GPU.");
  if (facts.cupti_failure) return judge_failure(*facts.cupti_failure, key, status);
  if (facts.kernel_nanoseconds) {
    return passed(key, text("{} recorded the probe's kernel.", part.soname))
        .with("kernel_nanoseconds", std::to_string(*facts.kernel_nanoseconds));
  }
  return trace_failed(key, status,
                      facts.has_record ? "its record of the probe's kernel has no times"
                                       : "it has no record of the probe's kernel")
      .with("dropped_records", std::to_string(facts.dropped_records));
}

}  // namespace

Judgement judge(const TraceFacts& facts, const Part& part, const Options& options) {
  // A replay's config may switch off what was traced.
  if (!options.traces) return {};
  Judgement judgement{{judge_trace(facts, part, status_of_fault(part.picked_for, options))}};
  nvidia::name_jobs(judgement.findings, facts.users);
  return judgement;
}

}  // namespace accelvitals::cupti
