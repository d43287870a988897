// The worker's side of the plugin ABI.
#pragma once

#include "accelvitals/probe.h"
#include "daemon/protocol/messages.hpp"

namespace accelvitals {

/// Writes a record to the daemon. Ends the process if the daemon has gone.
void send(const std::string& record);

PluginDescription describe(const av_probe& given, const WorkerRequest& request);
/// Runs it, or has it find a job. Returns why the run could not finish, or nothing.
std::string run_probe(const av_probe& given, WorkerRequest request);

}  // namespace accelvitals
