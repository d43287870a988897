#pragma once

#include "node/stages/judgement.hpp"
#include "rdma_link/facts.hpp"

namespace accelvitals::rdma_link {

/// At a checkpoint it judges only the ports' states. Throws std::length_error for more than 4096 ports.
Judgement judge(const Facts& facts, const Options& options, State& state, const Context& context);

}  // namespace accelvitals::rdma_link
