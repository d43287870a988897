#include "cuda/deep/transfers.hpp"

#include <list>

#include "base/format.hpp"
#include "cuda/deep/memory_test.hpp"
#include "cuda/deep/pattern.hpp"
#include "cuda/deep/transfer_verdict.hpp"
#include "cuda/kernel_check.hpp"
#include "cuda/reasons.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

/// Larger than any GPU's cache, and long enough for a copy to reach its full speed.
constexpr std::size_t largest_copy = 256 << 20;
constexpr int timed_copies = 3;

/// One GPU with two buffers.
struct Station {
  Station(Cuda& cuda, GpuTarget its_target, int ordinal)
      : target(std::move(its_target)), context(cuda, ordinal), kernels(context) {
    const std::uint64_t cells = std::min(largest_copy, context.free_bytes() / 4) / sizeof(Cell);
    source = {context.allocate(cells * sizeof(Cell)), cells, 0};
    sink = {context.allocate(cells * sizeof(Cell)), cells, 0};
  }

  template <class Copy>
  double speed_of(std::size_t bytes, Copy copy) const {
    copy();  // the warm-up
    const double seconds = kernels.seconds_for([&] {
      for (int round = 0; round < timed_copies; ++round) copy();
    });
    return timed_copies * static_cast<double>(bytes) / seconds;
  }
  [[nodiscard]] Damage damage_in_sink(Pattern pattern, std::uint64_t cells) const {
    kernels.queue_verify({sink.address, cells, 0}, pattern);
    return kernels.take_damage();
  }

  GpuTarget target;
  CudaContext context;
  PatternKernels kernels;
  Extent source;
  Extent sink;
  std::string model;
  double link = 0;
  bool has_nvlink = false;
};

/// Page-locked, as the copy engines need it for their full speed.
class HostBuffer {
 public:
  HostBuffer(const Cuda& cuda, const Extent& like) : cuda_(&cuda), size_(like.cells) {
    cuda.allocate_pinned(&memory_, like.bytes());
  }
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): an export throws only if it is absent
  ~HostBuffer() { static_cast<void>(cuda_->free_pinned.attempt(memory_)); }

  [[nodiscard]] std::span<Cell> cells() const { return {static_cast<Cell*>(memory_), size_}; }

 private:
  const Cuda* cuda_;
  std::size_t size_;
  void* memory_ = nullptr;
};

class TransferTest {
 public:
  TransferTest(GpuAccess& access, Instant deadline) : access_(&access), cuda_(&access.cuda()), deadline_(deadline) {}

  void test_alone(const GpuTarget& target, int ordinal) {
    const std::size_t before = stations_.size();
    const bool is_sound = attempt(target.key("host_to_device"), [&] {
      Station& station = stations_.emplace_back(*cuda_, target, ordinal);
      describe(station);
      const HostBuffer host(*cuda_, station.source);
      return copy_from_host(station, host) && copy_to_host(station, host) && copy_within(station);
    });
    // A GPU that fails by itself would make its peers look bad.
    if (!is_sound && stations_.size() > before) stations_.pop_back();
  }

  void test_peers() {
    if (stations_.size() < 2) return;
    for (const Station& from : stations_) attempt(from.target.key("peer_copy"), [&] { return copy_to_peers(from); });
  }

  Findings conclude() {
    append(findings_, judge_speeds(speeds_));
    return std::move(findings_);
  }

 private:
  template <class Test>
  bool attempt(const Key& key, Test test) {
    work_on(key);
    if (now() >= deadline_) return report(out_of_time(key));
    try {
      return test();
    } catch (const CudaError& error) {
      return report(judge_call_failure(error, key_));
    } catch (const CannotRun& stop) {
      return report(stop.finding);
    }
  }
  void work_on(const Key& key) {
    key_ = key;
    access_->work_on(key);
  }
  /// Returns false, for a test to end with.
  bool report(Finding finding) {
    findings_.push_back(std::move(finding));
    return false;
  }

  void describe(Station& station) const {
    NvmlDevice gpu = access_->device(station.target);
    const Nvml& nvml = gpu.nvml();
    station.model = gpu.label(nvml.model);
    station.has_nvlink = !gpu.nvlinks().active.empty();
    if (station.target.is_instance()) return;  // it has only a share of the link
    station.link = pcie_bytes_per_second(gpu.read<unsigned>(nvml.pcie_best_generation).value_or(0),
                                         gpu.read<unsigned>(nvml.pcie_width).value_or(0));
  }

  bool record(const Station& station, const char* what, double speed, double link, const Damage& damage) {
    if (damage.cells != 0) {
      return report(found(reasons::wrong_result, key_,
                          text("GPU {} damages copies {}: {}.", key_.device, what, damage.describe()),
                          fix_for_wrong_data));
    }
    speeds_.push_back({key_, what, speed, station.model, link});
    return true;
  }

  bool copy_from_host(const Station& station, const HostBuffer& host) {
    const Pattern pattern = Pattern::fresh();
    std::ranges::generate(host.cells(), [&, index = std::uint64_t{0}]() mutable { return pattern.at(index++); });
    const Extent& sink = station.sink;
    const double speed = station.speed_of(
        sink.bytes(), [&] { cuda_->queue_copy_to_device(sink.address, host.cells().data(), sink.bytes(), nullptr); });
    return record(station, "from the host", speed, station.link, station.damage_in_sink(pattern, sink.cells));
  }

  bool copy_to_host(const Station& station, const HostBuffer& host) {
    work_on(station.target.key("device_to_host"));
    const Pattern pattern = Pattern::fresh();
    const Extent& source = station.source;
    station.kernels.queue_write(source, pattern);
    const double speed = station.speed_of(source.bytes(), [&] {
      cuda_->queue_copy_to_host(host.cells().data(), source.address, source.bytes(), nullptr);
    });
    return record(station, "to the host", speed, station.link, damage_on_host(host.cells(), pattern));
  }

  bool copy_within(const Station& station) {
    work_on(station.target.key("device_to_device"));
    const Pattern pattern = Pattern::fresh();
    const Extent& source = station.source;
    station.kernels.queue_write(source, pattern);
    const double speed = station.speed_of(source.bytes(), [&] {
      cuda_->queue_copy_within(station.sink.address, source.address, source.bytes(), nullptr);
    });
    return record(station, "within its memory", speed, 0, station.damage_in_sink(pattern, source.cells));
  }

  /// The speed, and what arrived wrong.
  std::pair<double, Damage> copy_to_peer(const Station& from, const Station& to) const {
    const Pattern pattern = Pattern::fresh();
    const Extent source{from.source.address, std::min(from.source.cells, to.sink.cells), 0};
    from.context.make_current();
    cuda_->enable_peer(to.context.handle(), 0);
    from.kernels.queue_write(source, pattern);
    const double speed = from.speed_of(source.bytes(), [&] {
      cuda_->queue_copy_to_peer(to.sink.address, to.context.handle(), source.address, from.context.handle(),
                                source.bytes(), nullptr);
    });
    cuda_->disable_peer(to.context.handle());  // without NVSwitch, a GPU has room for only eight peers
    to.context.make_current();
    return {speed, to.damage_in_sink(pattern, source.cells)};
  }

  bool copy_to_peers(const Station& from) {
    // Paths differ by design, so only each GPU's best one is compared.
    double best = 0;
    for (const Station& to : stations_) {
      int is_reachable = 0;
      if (&to != &from) cuda_->can_access_peer(&is_reachable, from.context.device(), to.context.device());
      if (is_reachable == 0) continue;
      if (now() >= deadline_) return report(out_of_time(key_));
      const auto [speed, damage] = copy_to_peer(from, to);
      if (damage.cells != 0) {
        return report(found(
            reasons::peer_copy_corrupt, key_,
            text("Copies from GPU {} to {} arrive damaged: {}.", key_.device, to.target.address, damage.describe()),
            "On bare metal, boot with iommu=pt and switch ACS off in the firmware. If that is so "
            "already, have the link serviced. NCCL_P2P_DISABLE=1 avoids the path meanwhile."));
      }
      best = std::max(best, speed);
    }
    if (best == 0) return report(found(reasons::not_supported, key_, "This GPU has no direct path to another."));
    speeds_.push_back({key_, "to other GPUs", best, from.model + (from.has_nvlink ? " with NVLink" : ""), 0});
    return true;
  }

  GpuAccess* access_;
  Cuda* cuda_;
  Instant deadline_;
  Key key_;
  std::list<Station> stations_;
  std::vector<Speed> speeds_;
  Findings findings_;
};

}  // namespace

Findings test_transfers(GpuAccess& access, const std::vector<GpuTarget>& targets, Instant deadline) {
  TransferTest test(access, deadline);
  for (int ordinal = 0; const auto& target : targets) test.test_alone(target, ordinal++);
  test.test_peers();
  return test.conclude();
}

}  // namespace accelvitals::cuda
