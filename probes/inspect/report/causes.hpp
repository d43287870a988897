// Gathers the faults of many files into one finding a cause.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "accelvitals/finding.hpp"
#include "base/strings.hpp"
#include "base/version.hpp"

namespace accelvitals::inspect {

/// What a fault means for a folder, since working environments have parts that load only if they can.
/// For a file that was named, every fault is certain.
enum class Severity : std::uint8_t {
  usual,     ///< Plugins are like that. It is only listed, unless it breaks most of the folder.
  doubtful,  ///< It warns, unless it breaks most of a package.
  certain
};

struct Fault {
  Key key;
  Severity severity = Severity::certain;
  /// Of the faults with one key, the one that needs the newest release is told, since its fix cures them all.
  std::optional<Version> need{};
};

class Causes {
 public:
  using FileId = std::size_t;

  /// `folder` is the inspected folder that the file was found in, or empty for a file that was named.
  FileId add_file(std::string path, const std::string& folder);
  /// `describe` is called only if this fault is the one to be told. Its finding's key is ignored.
  void blame(FileId file, const Fault& fault, const std::function<Finding()>& describe);
  /// A finding that stands for itself, such as a pass. The first with a key is kept.
  void note(Finding finding);

  [[nodiscard]] std::size_t file_count() const { return files_.size(); }
  [[nodiscard]] bool is_faulty(FileId file) const { return files_[file].is_faulty; }
  /// The cause that breaks the most files comes first.
  [[nodiscard]] Findings findings() const;

 private:
  struct File {
    std::string path;
    std::string folder;  ///< Empty for a file that was named.
    std::string package;
    bool is_faulty = false;
  };
  struct Cause {
    Finding finding;
    Fault told;
    std::map<FileId, Severity> files;
  };

  [[nodiscard]] Status status_of(const Cause& cause, const std::set<std::string>& working_builds) const;
  [[nodiscard]] Finding finding_for(const Cause& cause, const std::set<std::string>& working_builds) const;

  std::vector<File> files_;
  std::map<std::string, std::size_t> sizes_;  ///< Of each folder and package, in files.
  std::map<Key, Cause> causes_;
  Findings notes_;
};

}  // namespace accelvitals::inspect
