#pragma once

#include <infiniband/verbs.h>

#include "fabric/net/messages.hpp"

namespace accelvitals::fabric {

/// Connected queue pairs, and two buffers of one size. Byte N of the source always goes to byte N of the target.
struct WritePath {
  std::vector<ibv_qp*> queue_pairs;
  ibv_cq* completions;
  ibv_sge source;
  std::uint64_t target;
  std::uint32_t target_key;
  const char* (*status_text)(ibv_wc_status);
};

// These announce no step, so any thread may call them.
/// One write of the whole buffer.
LegResult write_once(const WritePath& path);
/// Small writes for the latency, and then large ones for the bandwidth.
LegResult write_for(const WritePath& path, const Traffic& traffic);

}  // namespace accelvitals::fabric
