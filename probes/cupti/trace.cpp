#include "cupti/trace.hpp"

#include <atomic>
#include <cstring>
#include <memory>

#include "base/format.hpp"
#include "cupti/reasons.hpp"
#include "support/nvidia/access.hpp"
#include "support/nvidia/gpu_claims.hpp"
#include "support/nvidia/probe_kernel.hpp"

namespace accelvitals::cupti {
namespace {

using namespace nvidia;

constexpr std::size_t buffer_words = 8192;

/// The callbacks take no argument of ours, and may run on CUPTI's own thread.
struct Catch {
  decltype(Cupti::next_record)::Pointer next_record = nullptr;
  std::atomic<bool> has_record = false;
  std::atomic<bool> has_times = false;
  std::atomic<std::uint64_t> nanoseconds = 0;
} caught;

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = reinterpret_cast<std::uint8_t*>(new std::uint64_t[buffer_words]);  // records need 8-byte alignment
  *size = buffer_words * sizeof(std::uint64_t);
  *most_records = 0;
}

void take_buffer(void* /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t valid) {
  const std::unique_ptr<std::uint64_t[]> owner(reinterpret_cast<std::uint64_t*>(buffer));
  for (void* cursor = nullptr; valid > 0 && caught.next_record(buffer, valid, &cursor) == 0;) {
    KernelRecord record{};
    std::memcpy(&record.kind, cursor, sizeof record.kind);
    if (record.kind != concurrent_kernel) continue;
    std::memcpy(&record, cursor, sizeof record);
    if (record.name == nullptr || std::string_view(record.name) != probe_kernel_name) continue;
    caught.has_record = true;
    if (record.start == 0 || record.start > record.end) continue;
    caught.nanoseconds = record.end - record.start;
    caught.has_times = true;
  }
}

void ignore_callback(void* /*user*/, int /*domain*/, std::uint32_t /*id*/, const void* /*data*/) {}

/// The finding is reported in the check's place.
struct Stopped : std::runtime_error {
  explicit Stopped(Finding its_finding) : std::runtime_error(its_finding.message), finding(std::move(its_finding)) {}
  Finding finding;
};

class Tracer {
 public:
  Tracer(const Cupti& cupti, const Candidate& copy) : cupti_(&cupti), copy_(&copy) {}

  Finding trace(Cuda& cuda) const {
    caught.next_record = cupti_->next_record.unannounced();
    void* subscriber = nullptr;
    call(cupti_->subscribe, &subscriber, ignore_callback, nullptr);
    call(cupti_->register_buffers, give_buffer, take_buffer);
    std::size_t dropped = 0;
    // CUPTI 12.4 and 12.5 can miss records until collection has been on once.
    for (int attempt = 0; attempt < 2 && !caught.has_times; ++attempt) {
      call(cupti_->enable, concurrent_kernel);
      const CudaContext context(cuda, 0);
      run_probe_kernel(context);
      call(cupti_->flush, flush_forced);
      cupti_->dropped_records(nullptr, 0, &dropped);
      call(cupti_->disable, concurrent_kernel);
    }
    if (caught.has_times) {
      return passed(cupti_->library.key(), text("{} recorded the probe's kernel.", copy_->soname))
          .with("kernel_nanoseconds", std::to_string(caught.nanoseconds));
    }
    return failed(caught.has_record ? "its record of the probe's kernel has no times"
                                    : "it has no record of the probe's kernel")
        .with("dropped_records", std::to_string(dropped));
  }

 private:
  template <class Call, class... Arguments>
  void call(const Call& function, Arguments... arguments) const {
    if (const Result code = function(arguments...); code != 0) throw Stopped(judge_code(function.name(), code));
  }

  [[nodiscard]] Finding failed(std::string_view why) const {
    return found(reasons::cupti_trace_failed, cupti_->library.key(), text("{} does not trace: {}.", copy_->path, why),
                 "Use the CUPTI of a CUDA release that knows this GPU and is no newer than the driver.")
        .as(copy_->status_of_fault());
  }

  [[nodiscard]] Finding judge_code(const char* function, Result code) const {
    const char* name = nullptr;
    cupti_->result_name(code, &name);
    const std::string error = text("{} returned {} ({})", function, code, name != nullptr ? name : "unnamed");
    const Key& key = cupti_->library.key();
    if (is_among(code, not_applicable))
      return found(reasons::not_supported, key, text("CUPTI cannot trace in this set-up: {}.", error));
    if (code == hardware_busy || code == multiple_subscribers)
      return found(reasons::gpu_busy, key, text("Not traced, since another tool is at work: {}.", error));
    if (code == out_of_memory) return found(reasons::not_run, key, text("Not traced, since {}.", error));
    if (code == insufficient_privileges) {
      return found(
          reasons::not_permitted, key, text("Not traced, since {}.", error),
          "Give accelvitals CAP_PERFMON, or CAP_SYS_ADMIN before driver 565; or set probes.cupti.trace to never.");
    }
    if (code == invalid_device) return failed(error + ", as when it does not know the GPU");
    return failed(code == not_initialized ? error + ", as when the driver is too old for it" : error);
  }

  const Cupti* cupti_;
  const Candidate* copy_;
};

/// Throws CannotRun, for the whole check, if none is idle.
std::pair<GpuTarget, GpuLock> claim_any(const AccessFacts& access, DriverSession& session, GpuClaims& claims,
                                        const Key& key) {
  Finding skip = found(reasons::not_run, key, "Not traced, since CUDA offers no GPU.");
  for (const auto& target : session.list_gpus().targets) {
    try {
      session.work_on({key.check, target.address, key.subject});
      return {target, claims.claim(target)};
    } catch (const CannotRun& stop) {
      skip = finding_for(stop.obstacle, access, key);
    }
  }
  skip.key = key;
  throw Stopped(std::move(skip));
}

}  // namespace

Finding check_trace(const Run& run, const Candidate& copy) {
  const Key key{"trace", "", copy.path};
  const AccessFacts access = read_access(Node(run), Api::cuda);
  DriverSession session(run, access, key, copy.step_kind());
  GpuClaims claims(run, session);
  try {
    // Before the driver's libraries, whose root may be another one.
    session.enter_node_root();
    Cupti cupti(run, copy.path, key, copy.step_kind());
    session.enter_driver_root();
    const auto [target, lock] = claim_any(access, session, claims, key);
    cupti.library.work_on({key.check, target.address, key.subject});
    return Tracer(cupti, copy).trace(session.start_cuda({target}));
  } catch (const CannotRun& stop) {
    return finding_for(stop.obstacle, access, session.key());
  } catch (const Stopped& stop) {
    return stop.finding;
  } catch (const std::runtime_error& error) {
    // The cuda probe and the load check say why.
    return found(reasons::not_run, key, text("Not traced, since {}.", error.what()));
  }
}

}  // namespace accelvitals::cupti
