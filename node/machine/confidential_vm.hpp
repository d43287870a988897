#pragma once

#include "base/node_files.hpp"

namespace accelvitals {

/// An Intel TDX or AMD SEV-SNP guest. The host of such guests is none.
bool is_confidential_vm(const NodeFiles& files);

}  // namespace accelvitals
