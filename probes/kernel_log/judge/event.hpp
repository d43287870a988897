// Recognises the kernel's lines about GPUs, NVSwitches and mlx5 adapters.
#pragma once

#include "kernel_log/judge/catalogue.hpp"

namespace accelvitals::kernel_log {

/// Only a message's start says what it is, since a process chooses its name and the driver prints that in the middle.
std::optional<Event> parse_event(const Line& line);

/// Follows a message that goes on over several records. Give it each line in order, with the same `named`, and it fills
/// in `gpu_named`.
void carry_gpu_name(std::string& named, Line& line);

/// With the site's own classes.
Severity severity_of(const Event& event, const Options& options);

}  // namespace accelvitals::kernel_log
