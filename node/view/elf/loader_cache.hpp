#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace accelvitals {

/// /etc/ld.so.cache. A damaged cache reads as empty, which is how the loader takes it.
class LoaderCache {
 public:
  struct Entry {
    std::string name;
    std::string path;
    std::uint32_t flags = 0;
    bool needs_cpu_features = false;
  };

  explicit LoaderCache(std::string bytes);

  /// The entries whose names start with `prefix`, in the cache's order.
  [[nodiscard]] std::vector<Entry> starting_with(std::string_view prefix) const;

 private:
  [[nodiscard]] std::string_view string_at(std::size_t offset) const;

  std::string bytes_;
  std::size_t count_ = 0;
};

}  // namespace accelvitals
