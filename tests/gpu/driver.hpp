// What the programs for a real GPU share: the driver, in a process of its own.
#pragma once

#include <functional>

#include "cuda/gather/gpu_load.hpp"
#include "node/nvidia/gpu_claims.hpp"

namespace accelvitals {

struct Driver {
  nvidia::DriverSession session;
  nvidia::GpuClaims claims;

  Driver(const Run& run, const nvidia::AccessFacts& access)
      : session(run, access, {"benchmark"}), claims(run, session) {}
};

/// Gives what `work` gave. An obstacle is thrown as its message.
std::string with_driver(const Run& run, const std::function<std::string(Driver&)>& work);
/// Runs `work` in a process of its own, since the driver starts only once in each, and returns what it gave. Throws if
/// that threw.
std::string in_child(const Run& run, const std::function<std::string(Driver&)>& work);
nvidia::GpuTarget first_gpu(const Run& run);
/// Operations a second by the host's clock, so that the memory's share and the gaps between rounds count too.
double speed_of_load(cuda::GpuLoad& load, cuda::Effort effort, Duration length);
/// The body of main() for PROGRAM [ROOT]. It gives 77 where there is no GPU.
int run_on_node(int count, char** arguments, void (*work)(const Run&));

}  // namespace accelvitals
