// Host lists as Slurm and pdsh write them: gpu-[001-500,600],login1.
#pragma once

#include "base/strings.hpp"

namespace accelvitals::fleet {

inline constexpr std::size_t host_limit = 100'000;

/// Adds the hosts of `list`, which commas or white space separate. Throws std::invalid_argument.
void expand_hosts(std::string_view list, Strings& hosts);

/// One list that expands to these hosts, each once, in an order of its own.
std::string fold_hosts(const Strings& hosts);

}  // namespace accelvitals::fleet
