#include "daemon/state/set_aside.hpp"

#include <cstdio>

#include "base/format.hpp"
#include "base/node_files.hpp"

namespace accelvitals {

std::string set_aside(const std::string& path, const char* suffix) {
  constexpr int most_copies = 9;  // then the last name is used again, so that a crash loop fills no disk
  std::string aside = path + suffix;
  for (int number = 2; number <= most_copies && NodeFiles().exists(aside); ++number)
    aside = text("{}{}.{}", path, suffix, number);
  return std::rename(path.c_str(), aside.c_str()) == 0 ? aside : "";
}

}  // namespace accelvitals
