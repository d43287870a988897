// libibverbs and librdmacm, as the loader would pick them. Only files are read.
#pragma once

#include "accelvitals/finding.hpp"
#include "support/elf/loader.hpp"

namespace accelvitals::rdma {

struct Libraries {
  Finding finding;    ///< About libibverbs.
  std::string verbs;  ///< Empty if it cannot or may not be loaded.
  std::string cm;
};

Libraries examine_libraries(const Loader& loader);
/// Why librdmacm cannot be used. `load_error` is the loader's complaint, if it was tried.
Finding without_cm_library(const Loader& loader, const Key& key, const std::string& load_error);
/// For a libibverbs that looked sound and did not load.
Finding unloadable_verbs(const NodeFiles& files, const std::string& path, const std::string& load_error);

}  // namespace accelvitals::rdma
