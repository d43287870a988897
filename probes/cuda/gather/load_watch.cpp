#include "cuda/gather/load_watch.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

constexpr Duration look_period{500};
constexpr int most_samples = 128;  // those of 32 GPUs fit in a worker's facts

/// Where the hardware halves its own clocks. Some GPUs give only a margin here, or nothing.
unsigned dangerous_celsius(NvmlDevice& device) {
  const unsigned limit = device.read<unsigned>(device.nvml().temperature_limit, ml::threshold_slowdown).value_or(0);
  return limit >= 70 && limit <= 125 ? limit : 95;
}

}  // namespace

LoadWatch::LoadWatch(const GpuClaims& claims, const NvmlDevice& device, Duration length, GpuUnderLoad& gpu)
    : claims_(&claims),
      device_(device),
      gpu_(&gpu),
      alone_(claims.occupancy_of(device, gpu.target)),
      sample_period_(length / most_samples) {
  gpu.dangerous_celsius = dangerous_celsius(device_);
  gpu.milliwatt_limit = device_.read<unsigned>(device_.nvml().milliwatt_limit);
}

void LoadWatch::look(Duration at, const GpuLoad& load) {
  next_look_ = at + look_period;
  const auto earlier = std::exchange(celsius_, device_.read<unsigned>(device_.nvml().temperature, ml::sensor_gpu));
  // Both take two readings, so that one glitch of a sensor counts for nothing.
  gpu_->peak_celsius = std::max(gpu_->peak_celsius, std::min(earlier, celsius_));
  gpu_->has_overheated = gpu_->peak_celsius >= gpu_->dangerous_celsius;
  gpu_->has_job = has_newcomer(claims_->occupancy_of(device_, gpu_->target), alone_);
  if (gpu_->samples.empty() || at >= gpu_->samples.back().at + sample_period_) record(at, load);
}

void LoadWatch::record(Duration at, const GpuLoad& load) {
  const Nvml& nvml = device_.nvml();
  gpu_->samples.push_back({at, load.operations(), load.bytes(), celsius_, device_.read<unsigned>(nvml.milliwatts),
                           device_.read<unsigned>(nvml.megahertz, ml::clock_sm), device_.slowdowns().value_or(0)});
}

}  // namespace accelvitals::cuda
