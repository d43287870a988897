#include "tests/fakes/cuda/device.hpp"

#include <cstring>

namespace accelvitals::fake {
namespace {

constexpr std::size_t alignment = 256;

std::size_t aligned(std::size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

}  // namespace

void breach(CUresult code, const std::string& what) {
  journal("breach " + what);
  throw Refusal{code};
}

Device::Device(Unit unit)
    : unit_(unit),
      memory_(number(unit.gpu, "cuda_memory_kib", "1280").value_or(0) << 10U),
      address_mask_(~number(unit.gpu, "stuck_address_bits", "0").value_or(0)),
      stuck_byte_(number(unit.gpu, "stuck_byte")),
      flipped_byte_(number(unit.gpu, "flipped_byte")) {}

std::size_t Device::free_bytes() const {
  std::size_t free = memory_.size();
  for (const auto& [offset, allocation] : allocations_) free -= aligned(allocation.bytes);
  return free;
}

CUdeviceptr Device::allocate(std::size_t bytes, const void* owner) {
  if (bytes == 0) breach(CUDA_ERROR_INVALID_VALUE, "an allocation of no bytes");
  std::size_t start = 0;
  for (const auto& [offset, allocation] : allocations_) {
    if (start + bytes <= offset) break;
    start = offset + aligned(allocation.bytes);
  }
  if (start + bytes > memory_.size()) throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  allocations_[start] = {bytes, owner};
  return base() + start;
}

void Device::release(CUdeviceptr address) {
  if (allocations_.erase(address - base()) == 0) breach(CUDA_ERROR_INVALID_VALUE, "a free of what was not allocated");
}

void Device::release_all_of(const void* owner) {
  std::erase_if(allocations_, [&](const auto& entry) { return entry.second.owner == owner; });
}

std::size_t Device::offset_of(CUdeviceptr address, std::size_t bytes) const {
  const std::size_t offset = address - base();
  const auto next = allocations_.upper_bound(offset);
  if (address < base() || next == allocations_.begin() ||
      offset + bytes > std::prev(next)->first + std::prev(next)->second.bytes)
    breach(CUDA_ERROR_ILLEGAL_ADDRESS, "an access outside any allocation");
  return offset;
}

void Device::load(CUdeviceptr address, void* into, std::size_t bytes) const {
  const std::size_t offset = offset_of(address, bytes);
  auto* out = static_cast<unsigned char*>(into);
  if (~address_mask_ == 0) {
    std::memcpy(out, &memory_[offset], bytes);
  } else {
    for (std::size_t index = 0; index < bytes; ++index) out[index] = memory_[(offset + index) & address_mask_];
  }
  if (stuck_byte_ && *stuck_byte_ - offset < bytes) out[*stuck_byte_ - offset] |= 1U;
  if (flipped_byte_ && *flipped_byte_ - offset < bytes) out[*flipped_byte_ - offset] ^= 1U;
}

void Device::store(CUdeviceptr address, const void* from, std::size_t bytes) {
  const std::size_t offset = offset_of(address, bytes);
  const auto* in = static_cast<const unsigned char*>(from);
  if (~address_mask_ == 0) {
    std::memcpy(&memory_[offset], in, bytes);
  } else {
    for (std::size_t index = 0; index < bytes; ++index) memory_[(offset + index) & address_mask_] = in[index];
  }
}

void Device::spend(std::size_t bytes, const char* speed_setting, const char* usual_speed) {
  seconds_ += static_cast<double>(bytes) /
              (1e9 * static_cast<double>(number(unit_.gpu, speed_setting, usual_speed).value_or(1)));
}

void Device::spend_on_arithmetic(double operations) {
  const auto figure = [&](const char* key, const char* usual) {
    return static_cast<double>(number(unit_.gpu, key, usual).value_or(1));
  };
  seconds_ += operations / (1e6 * figure("mflops", "50") * (1 - heat(unit_.gpu) * figure("slows_percent", "0") / 100));
}

}  // namespace accelvitals::fake
