#include "base/format.hpp"
#include "cuda/judge/checks.hpp"
#include "cuda/reasons.hpp"

namespace accelvitals::cuda {
namespace {

constexpr const char* fix_for_peer_path =
    "Check NVLink with `nvidia-smi nvlink -s`, and the fabric manager. On PCIe, switch ACS off and boot with iommu=pt. "
    "`NCCL_DEBUG=INFO all_reduce_perf -g N` of nccl-tests shows the path that NCCL takes.";

/// "NCCL 2.32.3". Up to 2.8, the number had one digit less.
std::string nccl_name(int version) {
  const int scale = version < 10000 ? 1000 : 10000;
  return text("NCCL {}.{}.{}", version / scale, version % scale / 100, version % 100);
}

std::string failure_text(const NcclFailure& failure) {
  return failure.code == 0 ? text("{} {}", failure.call, failure.words)
                           : text("{} returned {} ({})", failure.call, failure.code, failure.words);
}

/// As nccl-tests defines it: what each link carries, whatever the number of GPUs.
double bus_speed(const AllReduce& test) {
  const auto ranks = static_cast<double>(test.gpus.size());
  return static_cast<double>(test.bytes) / test.seconds * 2 * (ranks - 1) / ranks;
}

/// With a floor, the site counts on this test, so its absence leaves the node unproven.
std::optional<Finding> judge_absence(const AllReduce& test, const LoadFacts& facts, const Key& key, bool has_floor) {
  if (test.library.empty())
    return found(has_floor ? reasons::not_run : reasons::not_installed, key,
                 "The loader finds no NCCL (libnccl.so.2).");
  if (facts.gpus.size() + facts.unclaimed.size() < 2)
    return found(has_floor ? reasons::not_run : reasons::not_supported, key,
                 "An all-reduce needs two idle GPUs or more.");
  if (!test.objection.empty()) {
    return found(reasons::library_untrusted, key, text("{} was not loaded, since {}.", test.library, test.objection),
                 "Let only root write to it and to the folders above it, or run accelvitals as its owner.");
  }
  if (!test.load_error.empty())
    return found(reasons::nccl_failed, key, text("{} does not load: {}.", test.library, test.load_error),
                 "Install NCCL again.");
  if (test.gpus.size() < 2) return found(reasons::not_run, key, "Fewer than two GPUs came through the load.");
  return std::nullopt;
}

Finding judge_all_reduce(const AllReduce& test, const LoadFacts& facts, const Key& key, double floor) {
  const std::string name = nccl_name(test.version);
  if (test.failure || test.interruption) {
    const std::string error = test.failure ? failure_text(*test.failure) : describe(*test.interruption, facts.access);
    if (test.has_started)
      return found(reasons::nccl_failed, key, text("An all-reduce with {} failed: {}.", name, error), fix_for_peer_path)
          .as(Status::fail)
          .as(Action::check_fabric);
    if (!test.failure) return found(reasons::not_run, key, text("Not tested: {}", error));
    return found(reasons::nccl_failed, key, text("{} does not start: {}.", name, error),
                 "Check that this NCCL was built for a CUDA release that the driver supports, that /dev/shm has room, "
                 "and that the fabric manager runs.");
  }
  if (test.damage.cells != 0) {
    return found(
        reasons::peer_copy_corrupt, key,
        text("An all-reduce with {} left wrong sums on GPU {}: {}.", name, test.damaged_gpu, describe(test.damage)),
        fix_for_peer_path);
  }
  const std::string figure =
      text("{} of bus bandwidth over {}", speed_text(bus_speed(test)), counted(test.gpus.size(), "GPU"));
  if (bus_speed(test) >= floor) return passed(key, text("{} sums right, at {}.", name, figure));
  return found(
             reasons::speed_below_floor, key,
             text("{} reaches {}, where expect.all_reduce_gb_per_second asks for {}.", name, figure, speed_text(floor)),
             fix_for_peer_path)
      .as(Action::check_fabric);
}

}  // namespace

void add_all_reduce(Judgement& judgement, const AllReduce& test, const LoadFacts& facts, double floor) {
  const Key key{"all_reduce"};
  if (auto absence = judge_absence(test, facts, key, floor > 0)) return add_deep(judgement, std::move(*absence));
  Finding finding = judge_all_reduce(test, facts, key, floor).with("library", test.library);
  if (test.seconds > 0) {
    finding.add("bus_bytes_per_second", text("{:.0f}", bus_speed(test)));
    finding.add("bytes", std::to_string(test.bytes));
    judgement.metrics.push_back({"all_reduce_bus_bytes_per_second",
                                 "Under --load, NCCL's bus bandwidth, as nccl-tests defines it.", bus_speed(test)});
  }
  add_deep(judgement, std::move(finding).covering(test.gpus));
}

}  // namespace accelvitals::cuda
