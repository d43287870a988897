#pragma once

#include <functional>

#include "base/node_files.hpp"
#include "driver/facts.hpp"

namespace accelvitals::driver {

/// Spares a run the costly reads that the last one made, such as unpacking a module.
class ReadingCache {
 public:
  explicit ReadingCache(std::vector<Reading> earlier = {}) : earlier_(std::move(earlier)) {}

  using Reader = std::function<std::optional<Strings>()>;
  /// What `read` gave when `stamp` was the same, or else what it gives now. Nothing, from `read`, is not kept.
  std::optional<Strings> recall(const std::string& name, const std::string& stamp, const Reader& read);
  /// The same, for as long as the file is neither changed nor replaced.
  std::optional<Strings> recall_file(const NodeFiles& files, const std::string& path, const Reader& read);

  /// The readings that this run asked for; none if they would not fit into the probe's state.
  [[nodiscard]] std::vector<Reading> worth_keeping() const;

 private:
  std::vector<Reading> earlier_;
  std::vector<Reading> current_;
};

}  // namespace accelvitals::driver
