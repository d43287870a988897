#include "knowledge/gpu_reset.hpp"

#include "base/format.hpp"

namespace accelvitals::nvidia {

std::string fix_by_reset(const std::string& address) {
  // A probe that has the GPU open would make the reset fail, so the reset depends on the pause.
  return text(
      "Drain the GPU and run `accelvitals pause && nvidia-smi --gpu-reset -i {}; accelvitals resume`; reboot if the "
      "reset is refused.",
      address.empty() ? "ADDRESS" : address);
}

}  // namespace accelvitals::nvidia
