// One simulated GPU's memory, with its defects, and its clock.
#pragma once

#include <cuda.h>

#include <map>
#include <vector>

#include "tests/fakes/world.hpp"

namespace accelvitals::fake {

/// Ends the current call with this result.
struct Refusal {
  CUresult code;
};

/// Notes a breach of the API's contract in the journal, and refuses the call.
[[noreturn]] void breach(CUresult code, const std::string& what);

class Device {
 public:
  explicit Device(Unit unit);

  [[nodiscard]] const Unit& unit() const { return unit_; }
  [[nodiscard]] std::size_t total_bytes() const { return memory_.size(); }
  [[nodiscard]] std::size_t free_bytes() const;

  CUdeviceptr allocate(std::size_t bytes, const void* owner);
  void release(CUdeviceptr address);
  void release_all_of(const void* owner);

  /// Both refuse a range that is not within one allocation.
  void load(CUdeviceptr address, void* into, std::size_t bytes) const;
  void store(CUdeviceptr address, const void* from, std::size_t bytes);

  /// Moves the clock on by the time that these bytes take at the speed in a setting.
  void spend(std::size_t bytes, const char* speed_setting, const char* usual_speed);
  /// The same for arithmetic, at `mflops`. Heat takes up to `slows_percent` of that away.
  void spend_on_arithmetic(double operations);
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  struct Allocation {
    std::size_t bytes;
    const void* owner;
  };

  [[nodiscard]] CUdeviceptr base() const { return reinterpret_cast<CUdeviceptr>(memory_.data()); }
  [[nodiscard]] std::size_t offset_of(CUdeviceptr address, std::size_t bytes) const;

  Unit unit_;
  std::vector<unsigned char> memory_;
  std::map<std::size_t, Allocation> allocations_;  ///< By offset.
  std::size_t address_mask_;
  std::optional<std::size_t> stuck_byte_;    ///< Its lowest bit always reads as 1.
  std::optional<std::size_t> flipped_byte_;  ///< Its lowest bit reads inverted.
  double seconds_ = 1;
};

}  // namespace accelvitals::fake
