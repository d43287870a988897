#pragma once

#include "base/time.hpp"

namespace accelvitals {

/// Why the file system at `path` cannot be used, as in "did not answer within 2s"; empty if it answers.
///
/// A child process makes the calls, so this returns after `patience` at the latest. The child holds none of the
/// caller's descriptors and is in a session of its own, so one that cannot be killed holds nobody up. While it lasts,
/// no process of this user starts another for the same `identity`.
std::string trouble_with_mount(const std::string& path, std::string_view identity, Duration patience);

}  // namespace accelvitals
