// The copies of CUPTI on a node, and the advice for one that is missing.
#pragma once

#include "accelvitals/finding.hpp"
#include "knowledge/packages.hpp"
#include "knowledge/releases.hpp"
#include "node/view/library.hpp"

namespace accelvitals::nvidia {

/// One CUPTI file, however many names lead to it.
struct CuptiCopy {
  Library library;  ///< Its path is the one named like its soname, where there is one.
  Strings names;    ///< Every path that was found to lead to it.
};

/// libcupti.so.11.8 is of CUDA 11.8, and libcupti.so.12 of 12.0 or later. A year is no release.
std::optional<CudaRelease> release_of_cupti_name(std::string_view file_name);

/// `cupti_missing` for a soname that the loader does not find: the copies that exist, and what to do.
Finding cupti_not_found(Key key, const std::string& soname, const std::vector<CuptiCopy>& copies,
                        const Packages& packages);
/// How to make the loader search a folder.
std::string fix_by_adding_to_path(const std::string& folder, const Packages& packages);
/// How to get the CUPTI of a soname.
std::string fix_by_installing_cupti(const std::string& soname, const Packages& packages);

}  // namespace accelvitals::nvidia
