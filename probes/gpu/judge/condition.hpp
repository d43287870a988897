// The GPU as a whole: whether it answers, what the driver wants done, its clocks and its modes.
#pragma once

#include "gpu/judge/history.hpp"

namespace accelvitals::gpu {

/// For an NVML answer that says the GPU is in trouble or cannot be reached. `error` is that answer in words.
Finding judge_distress(const Key& key, nvidia::ml::Result result, std::string_view error);

/// A slowdown counts once it has lasted for `lasting`.
Findings judge_condition(const Readings& gpu, const Facts& facts, const GpuHistory& history, Duration lasting);

}  // namespace accelvitals::gpu
