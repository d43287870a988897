#pragma once

#include <functional>
#include <map>

#include "base/node_files.hpp"

namespace accelvitals::driver {

/// What one run leaves for the next.
class Memory {
 public:
  /// Anything that it did not write itself reads as empty.
  static Memory decode(std::string_view state);
  /// Readings that this run did not ask for are left out.
  [[nodiscard]] std::string encode() const;

  /// What `read` gave when `stamp` was the same, or else what it gives now. Nothing, from `read`, is not kept.
  using Reader = std::function<std::optional<Strings>()>;
  std::optional<Strings> recall(const std::string& name, const std::string& stamp, const Reader& read);
  /// The same, for as long as the file is neither changed nor replaced.
  std::optional<Strings> recall_file(const NodeFiles& files, const std::string& path, const Reader& read);

  /// Whether the module was loaded since the last run of this boot. `module` is its version, or empty while absent.
  bool note_module(const std::string& boot, const std::string& module);

  Strings gpus;  ///< The addresses of the most GPUs that were seen working at once.
  int fabric_manager_pid = 0;

 private:
  std::optional<std::string> boot_;  ///< In which `module_` was seen.
  std::string module_;
  std::map<std::string, Strings> earlier_;  ///< Each is its stamp, then its values.
  std::map<std::string, Strings> current_;
};

}  // namespace accelvitals::driver
