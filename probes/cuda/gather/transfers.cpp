#include "cuda/gather/transfers.hpp"

#include <list>

#include "cuda/gather/pattern.hpp"
#include "cuda/gather/stopwatch.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

/// Larger than any GPU's cache, and long enough for a copy to reach its full speed.
constexpr std::size_t largest_copy = 256 << 20;
constexpr int timed_copies = 3;

/// One GPU with two buffers.
struct TestedGpu {
  TestedGpu(Cuda& cuda, GpuTarget its_target, int ordinal)
      : target(std::move(its_target)), context(cuda, ordinal), kernels(context), stopwatch(cuda) {
    const std::uint64_t cells = std::min(largest_copy, context.free_bytes() / 4) / sizeof(Cell);
    source = {context.allocate(cells * sizeof(Cell)), cells, 0};
    sink = {context.allocate(cells * sizeof(Cell)), cells, 0};
  }

  template <class Copy>
  double speed_of(std::size_t bytes, Copy copy) const {
    copy();  // the warm-up
    const double seconds = stopwatch.seconds_for([&] {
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
  Stopwatch stopwatch;
  Extent source;
  Extent sink;
  GpuLink link;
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
  using OnFault = std::function<void(const CopyTest&)>;

  TransferTest(DriverSession& session, const NumaNodes& numa_nodes, Instant deadline, OnFault on_fault)
      : session_(&session),
        cuda_(&session.load_cuda()),
        numa_nodes_(&numa_nodes),
        deadline_(deadline),
        on_fault_(std::move(on_fault)) {}

  void test_alone(const GpuTarget& target, int ordinal) {
    const std::size_t before = gpus_.size();
    const bool is_sound = attempt(target, CopyTest::Kind::host_to_device, [&] {
      TestedGpu& gpu = gpus_.emplace_back(*cuda_, target, ordinal);
      gpu.link = read_link(target);
      const NearMemory near(*numa_nodes_, target.address);
      gpu.link.may_be_far = near.was_refused();
      const HostBuffer host(*cuda_, gpu.source);
      return copy_from_host(gpu, host) && copy_to_host(gpu, host) && copy_within(gpu);
    });
    // A GPU that fails by itself would make its peers look bad.
    if (!is_sound && gpus_.size() > before) gpus_.pop_back();
  }

  void test_peers() {
    if (gpus_.size() < 2) return;
    for (const TestedGpu& from : gpus_)
      attempt(from.target, CopyTest::Kind::peer_copy, [&] { return copy_to_peers(from); });
  }

  [[nodiscard]] const std::vector<CopyTest>& copies() const { return copies_; }

 private:
  /// Whether all the copies of `test` were made, and arrived right. What ends it is noted on the copy under way.
  template <class Test>
  bool attempt(const GpuTarget& target, CopyTest::Kind kind, Test test) {
    begin(target, kind);
    try {
      return has_time() && test();
    } catch (const CudaError& error) {
      copies_.back().interruption = {.call = error.failure};
    } catch (const CannotRun& stop) {
      copies_.back().interruption = {.obstacle = stop.obstacle};
    }
    on_fault_(copies_.back());
    return false;
  }
  void begin(const GpuTarget& target, CopyTest::Kind kind) {
    copies_.push_back({target, kind});
    session_->work_on(copies_.back().key());
  }
  bool has_time() {
    copies_.back().is_out_of_time = now() >= deadline_;
    return !copies_.back().is_out_of_time;
  }
  bool record(const TestedGpu& gpu, double speed, const Damage& damage) {
    CopyTest& copy = copies_.back();
    copy.link = gpu.link;
    copy.bytes_per_second = speed;
    copy.damage = damage;
    if (damage.cells != 0) on_fault_(copy);
    return damage.cells == 0;
  }

  [[nodiscard]] GpuLink read_link(const GpuTarget& target) const {
    NvmlDevice device = session_->device(target);
    const Nvml& nvml = device.nvml();
    GpuLink link{device.label(nvml.model), !device.nvlinks().active.empty()};
    if (target.is_instance()) return link;  // it has only a share of the link
    link.pcie_lanes = device.read<unsigned>(nvml.pcie_width).value_or(0);
    link.pcie_generation = device.read<unsigned>(nvml.pcie_best_generation).value_or(0);
    return link;
  }

  bool copy_from_host(const TestedGpu& gpu, const HostBuffer& host) {
    const Pattern pattern = Pattern::fresh();
    std::ranges::generate(host.cells(), [&, index = std::uint64_t{0}]() mutable { return pattern.at(index++); });
    const Extent& sink = gpu.sink;
    const double speed = gpu.speed_of(
        sink.bytes(), [&] { cuda_->queue_copy_to_device(sink.address, host.cells().data(), sink.bytes(), nullptr); });
    return record(gpu, speed, gpu.damage_in_sink(pattern, sink.cells));
  }

  bool copy_to_host(const TestedGpu& gpu, const HostBuffer& host) {
    begin(gpu.target, CopyTest::Kind::device_to_host);
    const Pattern pattern = Pattern::fresh();
    const Extent& source = gpu.source;
    gpu.kernels.queue_write(source, pattern);
    const double speed = gpu.speed_of(source.bytes(), [&] {
      cuda_->queue_copy_to_host(host.cells().data(), source.address, source.bytes(), nullptr);
    });
    return record(gpu, speed, damage_on_host(host.cells(), [&](std::size_t index) { return pattern.at(index); }));
  }

  bool copy_within(const TestedGpu& gpu) {
    begin(gpu.target, CopyTest::Kind::device_to_device);
    const Pattern pattern = Pattern::fresh();
    const Extent& source = gpu.source;
    gpu.kernels.queue_write(source, pattern);
    const double speed = gpu.speed_of(
        source.bytes(), [&] { cuda_->queue_copy_within(gpu.sink.address, source.address, source.bytes(), nullptr); });
    return record(gpu, speed, gpu.damage_in_sink(pattern, source.cells));
  }

  /// The speed, and what arrived wrong.
  std::pair<double, Damage> copy_to_peer(const TestedGpu& from, const TestedGpu& to) const {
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

  bool copy_to_peers(const TestedGpu& from) {
    // Paths differ by design, so only each GPU's best one is compared.
    double best = 0;
    for (const TestedGpu& to : gpus_) {
      int is_reachable = 0;
      if (&to != &from) cuda_->can_access_peer(&is_reachable, from.context.device(), to.context.device());
      if (is_reachable == 0) continue;
      if (!has_time()) return false;
      const auto [speed, damage] = copy_to_peer(from, to);
      if (damage.cells != 0) {
        copies_.back().damaged_peer = to.target.address;
        return record(from, speed, damage);
      }
      best = std::max(best, speed);
    }
    return record(from, best, {});
  }

  DriverSession* session_;
  Cuda* cuda_;
  const NumaNodes* numa_nodes_;
  Instant deadline_;
  OnFault on_fault_;
  std::list<TestedGpu> gpus_;
  std::vector<CopyTest> copies_;
};

}  // namespace

void test_transfers(const Gathering& gathering, DriverSession& session, const std::vector<GpuTarget>& targets,
                    const NumaNodes& numa_nodes, Instant deadline, std::vector<CopyTest>& copies) {
  TransferTest test(session, numa_nodes, deadline, [&](const CopyTest& copy) {
    copies.push_back(copy);
    gathering.checkpoint();
  });
  for (int ordinal = 0; const auto& target : targets) test.test_alone(target, ordinal++);
  test.test_peers();
  copies = test.copies();
  gathering.checkpoint();  // destroying a context can hang
}

}  // namespace accelvitals::cuda
