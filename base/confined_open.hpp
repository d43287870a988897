// Opening below a folder that is held by descriptor, so that no change of a link or folder can lead elsewhere.
#pragma once

#include "base/descriptor.hpp"

namespace accelvitals {

/// Lets the kernel resolve `path` with `top` as its root. Nothing if the kernel cannot tell: it lacks or refuses
/// openat2, or the path has one of /proc's links or was changed meanwhile. Otherwise errno says why there is no file.
std::optional<Descriptor> open_in_root(int top, const std::string& path, int flags);

/// Opens a path that has no link and no "..", with or without openat2. It fails if a link has appeared in it.
Descriptor open_without_links(int top, const std::string& real_path, int flags);

/// The name under which this process can open the very file that it holds, where /proc is mounted.
std::string name_of(const Descriptor& file);

}  // namespace accelvitals
